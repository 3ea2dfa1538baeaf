/* bigfft: distributed FFTs of the largest sizes.
 *
 * Describe a transform with options, plan it on a communicator, ask for the local share,
 * allocate, execute as often as needed, and destroy. A complex element has its real part first,
 * as `double complex`, `fftw_complex` and `std::complex` do. Rows follow one another, unpadded.
 *
 * The library never prints, exits or aborts. A call marked collective is made by every rank of
 * the plan's communicator, from a thread that may call MPI, and returns the same status and
 * message on all of them. Failures inside MPI go to the communicator's error handler.
 *
 * The baselines, and lengths with a prime factor over 13, use FFTW. It aborts if its own memory
 * runs out, and no other thread may plan with it meanwhile.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BIGFFT_H
#define BIGFFT_H

#include "bigfft_device.h"
#include "bigfft_machine.h"

#include <mpi.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define BIGFFT_API __attribute__((visibility("default")))

/* The limits on a plan's points (2^BIGFFT_MAX_LOG2N) and dimensions, on a rank's threads and
 * devices, and on an OpenCL device's DFT length (2^BIGFFT_MAX_ACCEL_LOG2N). */
enum {
    BIGFFT_MAX_LOG2N = 48,
    BIGFFT_MAX_DIMENSIONS = 8,
    BIGFFT_MAX_THREADS = 4096,
    BIGFFT_MAX_DEVICES = 16,
    BIGFFT_MAX_ACCEL_LOG2N = 26
};

/* A value for bigfft_set_accel_length that imposes the limits of the China Accelerator: each call
 * is one transform of exactly 2^22 bytes. */
enum { BIGFFT_CHINA_ACCELERATOR = -1 };

enum bigfft_status {
    BIGFFT_OK = 0,
    BIGFFT_INVALID = 1,     /* a wrong argument, or ranks that disagree */
    BIGFFT_UNSUPPORTED = 2, /* this build, this processor or the algorithm cannot do it */
    BIGFFT_NO_MEMORY = 3,
    BIGFFT_FAILED = 4 /* a failure at run time */
};

/* The direction of a transform is the sign of the exponent in its DFT. */
enum bigfft_direction { BIGFFT_FORWARD = -1, BIGFFT_INVERSE = 1 };

enum bigfft_side { BIGFFT_INPUT = 0, BIGFFT_OUTPUT = 1 };

enum bigfft_precision { BIGFFT_DOUBLE = 0, BIGFFT_SINGLE = 1 };

/* A layout says how an array is distributed over the ranks. Where an element lives depends on the
 * shape, on whether the data is real, on the layout, the shares and the rank count P, and on
 * nothing else. An element's index counts in row-major order, as in C and NumPy. */
enum bigfft_layout {
    /* Natural order, in contiguous shares. With two or more dimensions, a rank has whole planes:
     * ceil(n0 / P) indices of the first axis. */
    BIGFFT_BLOCK = 0,
    /* For 1-D transforms: element i is on rank i mod P. This layout saves an all-to-all exchange if
     * P^2 divides N. */
    BIGFFT_CYCLIC = 1,
    /* For the spectrum: an order that saves an all-to-all exchange. With two or more dimensions it
     * is n1 x n0 x n2 x ..., divided along n1, as in FFTW-MPI. A batch keeps the block layout. */
    BIGFFT_TRANSPOSED = 2
};

/* The events that a callback receives. A plan may give several warnings, about poor binding or
 * options that have no effect, each on the ranks that it concerns. A device's failure is only a
 * warning too, because the CPU does the device's work. */
enum bigfft_event { BIGFFT_WARNING = 0, BIGFFT_PROGRESS = 1, BIGFFT_DEVICE_FAILURE = 2 };

typedef struct bigfft_options bigfft_options;
typedef struct bigfft_plan bigfft_plan;

/* The callback runs on the thread that called the library, and must not call the library. `text` is
 * the warning, or names the work in progress, of which `fraction` is done. */
typedef void bigfft_callback(int event, const char *text, double fraction, void *context);

BIGFFT_API const char *bigfft_version(void);

/* Returns one line that explains this thread's latest failed call. */
BIGFFT_API const char *bigfft_error_message(void);

/* ---- Options. Values are checked at planning. Strings are copied. ---- */

/* Returns options with their defaults, or null if memory runs out. The setters accept that null,
 * and planning then reports it. */
BIGFFT_API bigfft_options *bigfft_options_create(void);
BIGFFT_API void bigfft_options_destroy(bigfft_options *options);

/* Sets a forward or an inverse transform. Default: BIGFFT_FORWARD. */
BIGFFT_API void bigfft_set_direction(bigfft_options *options, int direction);

/* Sets the precision of the arrays and of the arithmetic. Default: BIGFFT_DOUBLE. */
BIGFFT_API void bigfft_set_precision(bigfft_options *options, int precision);

/* Whether the time domain is real: the input of a forward transform, or the output of an inverse.
 * Its elements are then reals, and N of them along the last axis have the bins 0 to N / 2, as in
 * NumPy's rfft. Default: 0. */
BIGFFT_API void bigfft_set_real(bigfft_options *options, int real);

/* Sets the number of transforms, which lie one after another in the array. With 2 or more, the
 * batch is one more dimension before those of the shape, and each transform is held and computed by
 * one rank. Default: 1. */
BIGFFT_API void bigfft_set_batch(bigfft_options *options, int64_t count);

/* Sets the axes of the shape to transform; the other axes form a batch. Negative numbers count from
 * the end. A real transform halves the axis that is named last, which must be the shape's last.
 * Default: null, for all axes. */
BIGFFT_API void bigfft_set_axes(bigfft_options *options, int count, const int *axes);

/* Sets a factor by which the output is multiplied, at no extra cost. Default: 1, so that both
 * directions are unnormalised. */
BIGFFT_API void bigfft_set_scale(bigfft_options *options, double scale);

/* Whether input and output are one array. Default: 0. */
BIGFFT_API void bigfft_set_in_place(bigfft_options *options, int in_place);

/* Whether an out-of-place transform may destroy its input. Between nodes that can save a copy of
 * the data. Default: 0. */
BIGFFT_API void bigfft_set_overwrite_input(bigfft_options *options, int may_overwrite);

/* The layout of the input or the output; only one of them can be transposed. Default:
 * BIGFFT_BLOCK. */
BIGFFT_API void bigfft_set_layout(bigfft_options *options, int side, int layout);

/* Sets how many elements of the input or the output this rank holds, unless that side is cyclic.
 * Either all ranks set a share or none; the shares follow one another in rank order. Default: -1,
 * which gives all but the last ranks ceil(N / P) elements, rows or pairs of reals. */
BIGFFT_API void bigfft_set_share(bigfft_options *options, int side, int64_t count);

/* The box of the input or the output that this rank holds, in place of a share: `count[d]` indices
 * from `start[d]` on in each dimension, stored in row-major order without gaps. A batch is the
 * first of those dimensions. Either all ranks give a box or none. The boxes must cover the array
 * without overlap, and may be empty. Unless they are whole planes in rank order, they cost a work
 * array and an exchange. Default: 0 dimensions, for no box. */
BIGFFT_API void bigfft_set_box(bigfft_options *options, int side, int dimensions,
                               const int64_t *start, const int64_t *count);

/* Whether the ranks of a node may work in each other's buffers, and in each other's arrays from
 * bigfft_alloc, instead of sending messages. Default: 1. */
BIGFFT_API void bigfft_set_shared_memory(bigfft_options *options, int allowed);

/* Sets the number of threads in this rank. More than one needs MPI_THREAD_FUNNELED. Planning starts
 * them, and returns BIGFFT_FAILED if the system's limits do not allow so many. Default: 0, which
 * takes OMP_NUM_THREADS, or else this rank's part of the processors in its affinity mask. */
BIGFFT_API void bigfft_set_threads(bigfft_options *options, int threads);

/* Sets the algorithm: "pipeline"; "soi", which has one all-to-all exchange and a workspace of 1.25
 * arrays; "auto" (the default); or a baseline, "sixstep" or "fftw". Out of place on several nodes,
 * "auto" times the links and takes the faster of "pipeline" and "soi", so near a tie its last bits
 * may differ from run to run. */
BIGFFT_API void bigfft_set_algorithm(bigfft_options *options, const char *name);

/* Sets the relative L2 error that the caller accepts. A looser tolerance lets messages between
 * nodes have fewer bits, and the algorithm "soi" and the arithmetic "int8" do less work. Planning
 * refuses a tolerance under 1/16 of the precision's epsilon, and warns of one under the usual
 * rounding error. Default: 0, which allows only rounding error. */
BIGFFT_API void bigfft_set_tolerance(bigfft_options *options, double tolerance);

/* The CPU kernels of this rank: "auto" (the default), "avx512", "avx2" or "portable". */
BIGFFT_API void bigfft_set_kernels(bigfft_options *options, const char *name);

/* Sets the most seconds that planning may spend on measurements. On a node with 16 or more threads,
 * a long 1-D transform out of place times the memory, and takes the better of two plans whose last
 * bits differ. With 0 it does not, and the algorithm "auto" takes the pipeline without measuring
 * the links. Default: 30. */
BIGFFT_API void bigfft_set_plan_time(bigfft_options *options, double seconds);

/* Whether "pipeline" and "soi" autotune their cache tilings during planning, on temporary arrays,
 * unless the tuning folder already has the tilings. Otherwise they tune during their first
 * executions, in shorter trials. All tilings give the same bits. Tuning also times rival plans, and
 * the folder keeps the fastest; its results may differ within the tolerance. Default: 0. */
BIGFFT_API void bigfft_set_tuning(bigfft_options *options, int measures);

/* Sets the folder in which rank 0 keeps the autotuned tilings; jobs may share it. Default: null,
 * for none. */
BIGFFT_API void bigfft_set_tuning_folder(bigfft_options *options, const char *path);

/* Sets the file in which rank 0 keeps FFTW's wisdom for the baselines. Default: null, for none. */
BIGFFT_API void bigfft_set_wisdom_file(bigfft_options *options, const char *path);

/* How many arrays the caller has yet to allocate. Unless they and the workspace fit on every
 * node, planning fails at once and says how much memory the job needs. Default: 0. */
BIGFFT_API void bigfft_set_planned_arrays(bigfft_options *options, int count);

BIGFFT_API void bigfft_set_callback(bigfft_options *options, bigfft_callback *callback,
                                    void *context);

/* ---- Accelerators. These options may differ between ranks. The baselines use none. ---- */

/* Chooses the devices: "none" (the default); "auto", for GPUs and accelerators where they help;
 * "gpu", which fails without one; "opencl", for the best devices of any type; or "opencl:P.D", for
 * device D of platform P. */
BIGFFT_API void bigfft_set_accel(bigfft_options *options, const char *name);

/* Gives OpenCL devices the fixed interface of bigfft_device.h, with DFTs of this length: a power of
 * two from 2 on, or BIGFFT_CHINA_ACCELERATOR. A plan uses such a device only for DFTs whose length
 * is a multiple of it, and warns if there are none. Default: 0, for devices that take whole passes.
 */
BIGFFT_API void bigfft_set_accel_length(bigfft_options *options, int64_t length);

/* Limits the memory that a rank takes of each OpenCL device, to 1 MiB or more. The device then
 * works in buffers of its own, even if it could reach the host's memory. Default: 0, which is the
 * rank's part of nine tenths of it. */
BIGFFT_API void bigfft_set_accel_memory(bigfft_options *options, int64_t bytes);

/* Sets the kernel for OpenCL devices: the FFT "stockham", or "mm-dft" or "mv-fft", which use matrix
 * products. Naming "stockham" asks for the fixed interface, at a length that suits the plan unless
 * one is set. Default: null, which is that FFT in native arithmetic and otherwise "mm-dft". */
BIGFFT_API void bigfft_set_accel_kernel(bigfft_options *options, const char *name);

/* Sets the arithmetic of the matrix products: "native" (the default), "bf16", or "int8", which cuts
 * each number into as many 8-bit slices as the tolerance needs. Planning refuses an arithmetic that
 * cannot meet the tolerance. */
BIGFFT_API void bigfft_set_accel_arithmetic(bigfft_options *options, const char *name);

/* Sets how blocks of DFTs are assigned to the CPU and the devices: "static" divides them once,
 * "dynamic" gives each to whichever has room, and "faia" keeps redividing them by the times
 * observed. Default: null, which is "faia", or "static" if the devices' share is fixed. */
BIGFFT_API void bigfft_set_schedule(bigfft_options *options, const char *name);

/* Fixes the fraction of the blocks that the devices compute, from 0 to 1. Default: -1, which leaves
 * it to the schedule. */
BIGFFT_API void bigfft_set_accel_share(bigfft_options *options, double share);

/* A device that finishes no call for so many seconds has failed. Default: 20. */
BIGFFT_API void bigfft_set_accel_timeout(bigfft_options *options, double seconds);

/* Adds a device of the caller's own. The struct is copied. The device's context serves one plan,
 * and must outlast that plan. */
BIGFFT_API void bigfft_add_device(bigfft_options *options, const bigfft_device *device);

/* The next two structs describe what a rank finds on its node. Later releases may append fields to
 * both. Processors are listed by the operating system's numbers, as in "0-3,8". */
typedef struct {
    const char *id;          /* "opencl:P.D", as bigfft_set_accel takes it */
    const char *name, *type; /* the type is "gpu", "accelerator" or "cpu" */
    const char *near_processors;
    int64_t memory_bytes;
    int double_precision;
    int matched; /* a plan with these options would give the device to this rank */
} bigfft_surveyed_device;

typedef struct {
    const char *binding;
    int node_cores, threads, devices;
    const bigfft_surveyed_device *const *device;
    int64_t cache_bytes; /* a thread's part of the level-2 cache */
} bigfft_survey_result;

/* Collective. Surveys each rank's processors and devices, and calls `receive` once on each rank.
 * The result is valid until `receive` returns. */
BIGFFT_API int bigfft_survey(MPI_Comm comm, const bigfft_options *options,
                             void (*receive)(const bigfft_survey_result *result, void *context),
                             void *context);

/* ---- Plans ---- */

/* Collective. Plans a transform of `shape[0] x ... x shape[dimensions - 1]` time-domain
 * points, in 1 to BIGFFT_MAX_DIMENSIONS dimensions of any lengths. The communicator is duplicated,
 * the options are copied, and no user data is touched. On failure *plan is null. */
BIGFFT_API int bigfft_plan_create(MPI_Comm comm, int dimensions, const int64_t *shape,
                                  const bigfft_options *options, bigfft_plan **plan);

/* Does the same as bigfft_plan_create, but takes the communicator's Fortran handle, which other
 * languages can pass. */
BIGFFT_API int bigfft_plan_create_f(MPI_Fint comm, int dimensions, const int64_t *shape,
                                    const bigfft_options *options, bigfft_plan **plan);

/* Predicts the plan that rank 0 of `machine` would get. Unless the accelerator is "none", it takes
 * the machine's GPUs where "auto" would. The call needs no MPI and allocates nothing large, and the
 * plan cannot run. The queries below answer as after an execution, with predicted phases that add
 * up to the predicted time. */
BIGFFT_API int bigfft_plan_predict(const bigfft_machine *machine, int dimensions,
                                   const int64_t *shape, const bigfft_options *options,
                                   bigfft_plan **plan);

/* The time of a predicted plan's transform without GPUs; and with them, even where they do not
 * help. The second is 0 if the machine has none, or "auto" would not look for any. */
BIGFFT_API double bigfft_predicted_cpu_seconds(const bigfft_plan *plan);
BIGFFT_API double bigfft_predicted_gpu_seconds(const bigfft_plan *plan);

/* Destroys a plan, and accepts null. Collective, except for a predicted plan. */
BIGFFT_API void bigfft_plan_destroy(bigfft_plan *plan);

/* How many elements of the input or output this rank holds; possibly none. */
BIGFFT_API int64_t bigfft_local_count(const bigfft_plan *plan, int side);

/* Gives the box of the input or the output that this rank holds, as bigfft_set_box takes it, and
 * returns the number of its dimensions. In the transposed layout, the box's first two axes are
 * swapped in memory. Returns 0 if the share is not a box, as in the cyclic and the transposed 1-D
 * layouts. */
BIGFFT_API int bigfft_local_box(const bigfft_plan *plan, int side, int64_t *start, int64_t *count);

/* Returns the index in the whole array of this rank's element `local`. In 2-D that is
 * row * columns + column in every layout, the transposed one too. This function and the next two
 * may be called from any thread. */
BIGFFT_API int64_t bigfft_global_index(const bigfft_plan *plan, int side, int64_t local);

/* Returns how many of this rank's elements, from `local` on, have evenly spaced global indices, and
 * sets *step to their spacing. In the block layout that is all of them. */
BIGFFT_API int64_t bigfft_index_run(const bigfft_plan *plan, int side, int64_t local,
                                    int64_t *step);

/* Returns the rank that holds the element with this global index, and sets *local to the element's
 * place on that rank. Returns -1 if there is no such element. */
BIGFFT_API int bigfft_locate(const bigfft_plan *plan, int side, int64_t index, int64_t *local);

/* The room that an array needs, in complex elements and in bytes: the larger of the input's and the
 * output's share, or more for a baseline. Out of place, the pipeline accesses only each side's own
 * share. */
BIGFFT_API int64_t bigfft_array_length(const bigfft_plan *plan);
BIGFFT_API int64_t bigfft_array_bytes(const bigfft_plan *plan);

/* The memory that this rank's plan takes beside the arrays. */
BIGFFT_API int64_t bigfft_workspace_bytes(const bigfft_plan *plan);

/* Collective. Allocates a zeroed array on huge pages, first touched by the plan's threads. Any plan
 * with the same shares may use it. */
BIGFFT_API int bigfft_alloc(bigfft_plan *plan, void **array);

/* Frees an array from bigfft_alloc. It calls no MPI, and accepts null for the plan and the
 * array. */
BIGFFT_API void bigfft_free(bigfft_plan *plan, void *array);

/* Collective. Computes the transform. The arrays come from bigfft_alloc or from the caller; they
 * are the same array for an in-place plan, and otherwise do not overlap. A rank that needs no room
 * may pass null. */
BIGFFT_API int bigfft_execute(bigfft_plan *plan, void *input, void *output);

/* ---- Queries about a plan and its latest execution on this rank ----
 *
 * The strings that they return last as long as the plan. */

BIGFFT_API const char *bigfft_plan_text(const bigfft_plan *plan); /* one line for each step */
BIGFFT_API const char *bigfft_plan_algorithm(const bigfft_plan *plan);
/* Why that algorithm was chosen. */
BIGFFT_API const char *bigfft_plan_choice(const bigfft_plan *plan);
BIGFFT_API const char *bigfft_plan_kernels(const bigfft_plan *plan);
BIGFFT_API int bigfft_plan_threads(const bigfft_plan *plan);
BIGFFT_API int bigfft_plan_nodes(const bigfft_plan *plan);

/* The factor by which the exchanged data exceeds the array: 1, or more for "soi". */
BIGFFT_API double bigfft_plan_oversampling(const bigfft_plan *plan);

/* Whether the planning time ran out before the measurements ended, which may leave the plan slower
 * than it could be. */
BIGFFT_API int bigfft_plan_cut_short(const bigfft_plan *plan);

/* The fraction of the threads that the plan keeps busy during its passes, if equal tasks take equal
 * times: an even share of the work, over the time that this rank's threads need for theirs. The
 * least over the ranks is that of the job. It is -1 for a baseline. */
BIGFFT_API double bigfft_plan_thread_use(const bigfft_plan *plan);

/* The all-to-all exchanges of the latest execution, and the bytes and messages that this rank sent
 * to others; -1 where FFTW does the sending. */
BIGFFT_API int bigfft_exchanges(const bigfft_plan *plan);
BIGFFT_API int64_t bigfft_sent_bytes(const bigfft_plan *plan);
BIGFFT_API int64_t bigfft_sent_messages(const bigfft_plan *plan);

/* The number and the names of the devices that this rank's plan began with, and how many have
 * failed since planning began. */
BIGFFT_API int bigfft_device_count(const bigfft_plan *plan);
BIGFFT_API const char *bigfft_device_name(const bigfft_plan *plan, int device);
BIGFFT_API int bigfft_device_failures(const bigfft_plan *plan);
BIGFFT_API const char *bigfft_plan_schedule(const bigfft_plan *plan);
BIGFFT_API const char *bigfft_plan_accel_kernel(const bigfft_plan *plan);
BIGFFT_API const char *bigfft_plan_accel_arithmetic(const bigfft_plan *plan);
/* The 8-bit slices in each operand of a matrix product; 0 unless the arithmetic is "int8". */
BIGFFT_API int bigfft_plan_accel_slices(const bigfft_plan *plan);

/* The number of DFTs in the passes that were offered to devices, and how many of them the devices
 * computed. */
BIGFFT_API int64_t bigfft_offered_transforms(const bigfft_plan *plan);
BIGFFT_API int64_t bigfft_device_transforms(const bigfft_plan *plan);

/* The bytes that this rank uploaded to its devices and downloaded from them, added up. */
BIGFFT_API int64_t bigfft_device_bytes(const bigfft_plan *plan);

/* The rates that planning measured for this rank's first device, as `gpu_rate` and `bus_rate` of a
 * bigfft_machine; 0 without a device. The second is infinite where no transfers could be timed. */
BIGFFT_API double bigfft_device_memory_rate(const bigfft_plan *plan);
BIGFFT_API double bigfft_device_bus_rate(const bigfft_plan *plan);

/* The phases into which the latest execution's time is divided. Every rank has the same phases in
 * the same order. */
BIGFFT_API int bigfft_phase_count(const bigfft_plan *plan);
BIGFFT_API const char *bigfft_phase_name(const bigfft_plan *plan, int phase);
BIGFFT_API double bigfft_phase_seconds(const bigfft_plan *plan, int phase);

#ifdef __cplusplus
}
#endif

#endif
