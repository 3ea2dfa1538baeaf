/* bigfft: distributed FFTs of the largest sizes.
 *
 * Describe a transform with options, plan it on a communicator, ask for the local share,
 * allocate, execute as often as needed, and destroy. A complex element has its real part first,
 * as `double complex`, `fftw_complex` and `std::complex` do. Rows follow one another without
 * gaps, unless an option asks for padding or ghost cells.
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

/* Only a convolution has a kernel. */
enum bigfft_side { BIGFFT_INPUT = 0, BIGFFT_OUTPUT = 1, BIGFFT_KERNEL = 2 };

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
    BIGFFT_TRANSPOSED = 2,
    /* Two axes are divided, on a grid of P x Q ranks in row-major order, so more ranks than planes
     * can work. The time domain has ceil(n0 / P) x ceil(n1 / Q) x n2 x ... elements on a rank. The
     * spectrum stays where the last pass leaves it: in the transposed order, with
     * ceil(n1 / P) x n0 x ceil(n2 / Q) x ... on a rank. In two dimensions Q is 1 by default, and
     * the spectrum is the transposed one on any grid. A batch keeps the block layout. */
    BIGFFT_PENCIL = 3
};

/* What is computed along an axis: a DFT, or a cosine or sine transform of type 1 to 4. Those are
 * scaled as in scipy.fft and FFTW. An inverse of type 2 is the transform of type 3, and the
 * reverse; types 1 and 4 are their own inverses. */
enum bigfft_kind {
    BIGFFT_DFT = 0,
    BIGFFT_DCT1 = 1,
    BIGFFT_DCT2 = 2,
    BIGFFT_DCT3 = 3,
    BIGFFT_DCT4 = 4,
    BIGFFT_DST1 = 5,
    BIGFFT_DST2 = 6,
    BIGFFT_DST3 = 7,
    BIGFFT_DST4 = 8,
    /* FFTW's other real-to-real kinds, which keep all modes. BIGFFT_R2HC is the DFT of reals in
     * halfcomplex order: the real parts of the bins 0 to N / 2, and then the imaginary parts of the
     * bins (N - 1) / 2 down to 1. It and BIGFFT_HC2R are each other's inverses. The Hartley
     * transform gives each bin's real part minus its imaginary part, and is its own inverse. */
    BIGFFT_R2HC = 9,
    BIGFFT_HC2R = 10,
    BIGFFT_DHT = 11,
    /* The same as not naming the axis. If no axis is transformed, a plan only moves the data from
     * one layout to the other, and takes no scale. */
    BIGFFT_NO_TRANSFORM = 12
};

/* The events that a callback receives. A plan may give several warnings, about poor binding or
 * options that have no effect, each on the ranks that it concerns. A device's failure is only a
 * warning too, because the CPU does the device's work. */
enum bigfft_event { BIGFFT_WARNING = 0, BIGFFT_PROGRESS = 1, BIGFFT_DEVICE_FAILURE = 2 };

typedef struct bigfft_options bigfft_options;
typedef struct bigfft_plan bigfft_plan;

/* The callback runs on the thread that called the library, and may call only bigfft_stop. `text` is
 * the warning, or names the work in progress, of which `fraction` is done. */
typedef void bigfft_callback(int event, const char *text, double fraction, void *context);

BIGFFT_API const char *bigfft_version(void);

/* Returns one line that explains this thread's latest failed call. */
BIGFFT_API const char *bigfft_error_message(void);

/* Returns the least length from `length` on that is fast for complex and real transforms, and so
 * the one to pad to: a power of two, times an odd number below 256 that has no prime factor over 7.
 * From 2 on it is even, and from 64 on a multiple of 8. From 1024 on it exceeds `length` by less
 * than 7%. Returns -1 unless `length` is from 1 to 2^BIGFFT_MAX_LOG2N. */
BIGFFT_API int64_t bigfft_next_fast_length(int64_t length);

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
 * Its elements are then reals. Along the DFT axis that is named last, N of them have the bins 0 to
 * N / 2, as in NumPy's rfftn. Without a DFT axis, the spectrum is real too. Default: 0. */
BIGFFT_API void bigfft_set_real(bigfft_options *options, int real);

/* Whether real samples are padded as in FFTW: a rank's part of the halved axis is followed by two
 * unused reals, or by one if N is odd, and then by any ghost cells. A whole row so has the room of
 * its bins, which is the fastest way to transform real data. The transform may overwrite the
 * padding of an array that it writes. A single series has no padding. Default: 0. */
BIGFFT_API void bigfft_set_padded_rows(bigfft_options *options, int padded);

/* Sets the number of transforms, which lie one after another in the array. With 2 or more, the
 * batch is one more dimension before those of the shape, and each transform is held and computed by
 * one rank. Default: 1. */
BIGFFT_API void bigfft_set_batch(bigfft_options *options, int64_t count);

/* Sets the axes of the shape to transform; the other axes form a batch. Negative numbers count from
 * the end. Default: null, for all axes. */
BIGFFT_API void bigfft_set_axes(bigfft_options *options, int count, const int *axes);

/* Sets one bigfft_kind for all transformed axes, or one for each, in the order in which they are
 * named. Default: null, for DFTs. */
BIGFFT_API void bigfft_set_kinds(bigfft_options *options, int count, const int *kinds);

/* Sets the number of fields: arrays of the same shape, which are transformed together and share
 * their messages. Each rank has its box of every field. They lie one after another, or interleaved
 * element by element. In global indices, they are one more axis before all others, or after them if
 * they are interleaved. Default: 1. */
BIGFFT_API void bigfft_set_fields(bigfft_options *options, int count, int interleaved);

/* Keeps only the lowest modes: the spectrum is that of an array of `modes[0] x ...` points, while
 * the time domain has the plan's shape. A forward transform drops the other bins, and an inverse
 * takes them as zeros, which it neither sends nor transforms. For dealiasing by the 3/2 rule, the
 * shape is 3/2 of the modes. M modes of a DFT axis have the wavenumbers -(M / 2) to (M - 1) / 2, or
 * 0 to M / 2 if it is halved; a cosine or sine axis keeps its first M. Default: 0 dimensions, for
 * all modes. */
BIGFFT_API void bigfft_set_modes(bigfft_options *options, int dimensions, const int64_t *modes);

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

/* Sets the grid of `rows` x `columns` ranks, for the pencil layout and for any pencils that the
 * transform goes through on its way. Their product is the rank count, and one column makes slabs.
 * Default: 0 x 0, for the grid with the least work on its busiest rank, which depends only on the
 * shape of the spectrum and the rank count. */
BIGFFT_API void bigfft_set_grid(bigfft_options *options, int rows, int columns);

/* Sets how many elements of the input or the output this rank holds, in the block or the transposed
 * layout. Either all ranks set a share or none; the shares follow one another in rank order.
 * Default: -1, which gives all but the last ranks ceil(N / P) elements, rows or pairs of reals. */
BIGFFT_API void bigfft_set_share(bigfft_options *options, int side, int64_t count);

/* The box of the input or the output that this rank holds, in place of a share: `count[d]` indices
 * from `start[d]` on in each dimension. A batch is the first of those dimensions, and the fields
 * are none of them. Either all ranks give a box or none. The boxes must cover the array without
 * overlap. An empty box needs no array, and the plan may report another empty one in its place. An
 * axis that every box has whole is transformed where it lies. Default: 0 dimensions, for no box. */
BIGFFT_API void bigfft_set_box(bigfft_options *options, int side, int dimensions,
                               const int64_t *start, const int64_t *count);

/* Lists the dimensions of a side's boxes as they lie in memory, from the slowest to the fastest.
 * {2, 1, 0} is Fortran's order. All ranks give the same. Default: 0 dimensions, for the layout's
 * own order, which for the caller's boxes is row-major. */
BIGFFT_API void bigfft_set_memory_order(bigfft_options *options, int side, int dimensions,
                                        const int *order);

/* Surrounds this rank's box with ghost cells: `before[d]` and `after[d]` more indices in each
 * dimension, which the array has room for and the transform neither reads nor writes. In place,
 * only those cells are kept that are no elements of the other side. Either all ranks give ghost
 * cells or none, and their numbers may differ. Default: 0 dimensions, for none. */
BIGFFT_API void bigfft_set_ghost_cells(bigfft_options *options, int side, int dimensions,
                                       const int64_t *before, const int64_t *after);

/* Whether the ranks of a node may work in each other's buffers, and in each other's arrays from
 * bigfft_alloc, instead of sending messages. Default: 1. */
BIGFFT_API void bigfft_set_shared_memory(bigfft_options *options, int allowed);

/* Sets the number of threads in this rank. More than one needs MPI_THREAD_FUNNELED. Planning starts
 * them, and returns BIGFFT_FAILED if the system's limits do not allow so many. Default: 0, which
 * takes OMP_NUM_THREADS, or else this rank's part of the processors in its affinity mask. */
BIGFFT_API void bigfft_set_threads(bigfft_options *options, int threads);

/* Whether a rank may have several threads even after a plain MPI_Init. Only the calling thread ever
 * calls MPI. The standard does not promise that this works, but FFTW-MPI does the same. Default: 0.
 */
BIGFFT_API void bigfft_set_ignore_thread_level(bigfft_options *options, int ignores);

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

/* Sets the file in which rank 0 keeps FFTW's wisdom for the baselines. For single precision,
 * ".single" is appended to the path. Default: null, for none. */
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

/* Plans a transform for this process alone, without MPI, which need not be running. No call on the
 * plan uses MPI, so any thread may make it, and threads may use different plans at once. The
 * baselines have no serial plans. */
BIGFFT_API int bigfft_plan_create_serial(int dimensions, const int64_t *shape,
                                         const bigfft_options *options, bigfft_plan **plan);

/* Predicts the plan that rank 0 of `machine` would get. Unless the accelerator is "none", it takes
 * the machine's GPUs where "auto" would. The call needs no MPI and allocates nothing large, and the
 * plan cannot run. The queries below answer as after an execution, with predicted phases that add
 * up to the predicted time. Of a baseline, only the memory is predicted. */
BIGFFT_API int bigfft_plan_predict(const bigfft_machine *machine, int dimensions,
                                   const int64_t *shape, const bigfft_options *options,
                                   bigfft_plan **plan);

/* The time of a predicted plan's transform without GPUs; and with them, even where they do not
 * help. The second is 0 if the machine has none, or "auto" would not look for any. */
BIGFFT_API double bigfft_predicted_cpu_seconds(const bigfft_plan *plan);
BIGFFT_API double bigfft_predicted_gpu_seconds(const bigfft_plan *plan);

/* Destroys a plan, and accepts null. Collective, except for a predicted plan. */
BIGFFT_API void bigfft_plan_destroy(bigfft_plan *plan);

/* How many elements of the input or output this rank holds, in all fields; possibly none. They are
 * numbered from 0 in the order of their addresses. Padding and ghost cells do not count. */
BIGFFT_API int64_t bigfft_local_count(const bigfft_plan *plan, int side);

/* Where this rank's element `local` lies, in elements from the array's start. Without padding and
 * ghost cells, that is `local`. */
BIGFFT_API int64_t bigfft_local_offset(const bigfft_plan *plan, int side, int64_t local);

/* Gives the box of the input or the output that this rank holds, as bigfft_set_box takes it, and
 * returns the number of its dimensions. Returns 0 if the share is not a box, as in the cyclic and
 * the transposed 1-D layouts. */
BIGFFT_API int bigfft_local_box(const bigfft_plan *plan, int side, int64_t *start, int64_t *count);

/* Gives the distance in elements between neighbours in each dimension of that box, and returns the
 * distance between fields, or 0 for one field. The box starts at bigfft_local_offset(plan, side,
 * 0). */
BIGFFT_API int64_t bigfft_local_strides(const bigfft_plan *plan, int side, int64_t *strides);

/* Gives the wavenumber of each index that this rank's box of the spectrum has in one dimension, and
 * returns their count; `wavenumbers` may be null. Along a DFT axis they are integers, as from
 * NumPy's fftfreq(n, 1 / n), and count whole waves in the domain. Along a cosine or sine axis they
 * count half waves, so a wavenumber k stands for cos(pi k x / L) or sin(pi k x / L). A halfcomplex
 * or Hartley axis counts as a DFT axis, and one that is not transformed has its indices. Returns -1
 * if there is no such dimension, or no box. */
BIGFFT_API int64_t bigfft_local_wavenumbers(const bigfft_plan *plan, int dimension,
                                            double *wavenumbers);

/* The factor by which a forward and an inverse transform together multiply the data, if neither is
 * scaled: the product of N for each DFT, halfcomplex or Hartley axis, and of 2 N for each cosine or
 * sine axis. Type 1 has 2 (N - 1) for the cosine, and 2 (N + 1) for the sine. */
BIGFFT_API double bigfft_round_trip_factor(const bigfft_plan *plan);

/* Gives the grid of ranks of a pencil layout, or else the grid that was set, or else P x 1. */
BIGFFT_API void bigfft_plan_grid(const bigfft_plan *plan, int *rows, int *columns);

/* Returns the index in the whole array of this rank's element `local`. In 2-D that is
 * row * columns + column in every layout, the transposed one too. This function and the next two
 * may be called from any thread. */
BIGFFT_API int64_t bigfft_global_index(const bigfft_plan *plan, int side, int64_t local);

/* Returns how many of this rank's elements, from `local` on, are adjacent in memory and have evenly
 * spaced global indices, and sets *step to their spacing. In the block layout without gaps, that is
 * all of them. */
BIGFFT_API int64_t bigfft_index_run(const bigfft_plan *plan, int side, int64_t local,
                                    int64_t *step);

/* Returns the rank that holds the element with this global index, and sets *local to the element's
 * number on that rank. Returns -1 if there is no such element. */
BIGFFT_API int bigfft_locate(const bigfft_plan *plan, int side, int64_t index, int64_t *local);

/* The room that an array needs, in complex elements and in bytes: the larger of the input's and the
 * output's share with its padding and ghost cells, or more for a baseline. Out of place, the
 * pipeline accesses only each side's own share. Where both sides are real, the length may be
 * rounded up, and an array from bigfft_alloc has only the bytes. */
BIGFFT_API int64_t bigfft_array_length(const bigfft_plan *plan);
BIGFFT_API int64_t bigfft_array_bytes(const bigfft_plan *plan);

/* The room that an array needs if it serves only one side, as it may out of place. */
BIGFFT_API int64_t bigfft_side_bytes(const bigfft_plan *plan, int side);

/* The memory that this rank's plan takes beside the arrays. */
BIGFFT_API int64_t bigfft_workspace_bytes(const bigfft_plan *plan);

/* Collective. Allocates a zeroed array on huge pages, first touched by the plan's threads. Any plan
 * with the same shares may use it. */
BIGFFT_API int bigfft_alloc(bigfft_plan *plan, void **array);

/* Collective. The same for an array that serves only one side, of bigfft_side_bytes. A plan that
 * keeps only some modes is fastest on such arrays, and its spectrum's is much smaller. */
BIGFFT_API int bigfft_alloc_side(bigfft_plan *plan, int side, void **array);

/* Allocates an array on this rank alone, for a program that has no plan yet. It starts on a cache
 * line, and is not zeroed. Returns null if memory runs out. Once MPI is running, an array of 32 MiB
 * or more is shared memory, which fork() does not copy. If all ranks pass the starts of such arrays
 * to a plan, and its shares are multiples of 2 MiB, they are as fast as those of bigfft_alloc. */
BIGFFT_API void *bigfft_malloc(int64_t bytes);

/* Frees an array from any of these calls. It calls no MPI, and accepts null for the plan and the
 * array. */
BIGFFT_API void bigfft_free(bigfft_plan *plan, void *array);

/* Collective. Computes the transform. The arrays come from bigfft_alloc or from the caller; they
 * are the same array for an in-place plan, and otherwise do not overlap. A rank that needs no room
 * may pass null. */
BIGFFT_API int bigfft_execute(bigfft_plan *plan, void *input, void *output);

/* Gives up the execution under way, which returns BIGFFT_FAILED on every rank and leaves the arrays
 * that it writes undefined. This rank's threads take no further tile, while messages, devices and
 * baselines go on to their end. The plan can be executed again. Any thread may call this, and so
 * may a signal handler or the callback. Between executions it has no effect. */
BIGFFT_API void bigfft_stop(bigfft_plan *plan);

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

/* ---- Convolutions ----
 *
 * A convolution is planned for the shapes of an input and a kernel, is given the kernel once, and
 * then convolves any number of inputs with it, as scipy.signal.fftconvolve does. All three arrays
 * are the caller's, in row-major order and the block layout. The convolution allocates the padded
 * arrays that it transforms; docs/convolution.md says how large they are. */

/* The part of the result that the output has, on an axis where the input has N elements and the
 * kernel K. */
enum bigfft_convolution_mode {
    BIGFFT_FULL = 0, /* all N + K - 1 elements */
    BIGFFT_SAME = 1, /* the N in the middle, from element (K - 1) / 2 on */
    /* The |N - K| + 1 in which one array lies wholly within the other. That must be the same array
     * on all axes on which both have more than one element. */
    BIGFFT_VALID = 2,
    /* N elements of the convolution with an input of period N: y[i] is the sum of
     * k[j] x[(i - j) mod N]. K must not exceed N. */
    BIGFFT_CIRCULAR = 3
};

typedef struct bigfft_convolution bigfft_convolution;

/* Sets a bigfft_convolution_mode. Plans ignore this option and the next. Default: BIGFFT_FULL. */
BIGFFT_API void bigfft_set_convolution_mode(bigfft_options *options, int mode);

/* Whether to correlate, as scipy.signal.correlate does: the kernel is reversed and conjugated. In
 * the circular mode, y[i] is the sum of conj(k[j]) x[(i + j) mod N]. Default: 0. */
BIGFFT_API void bigfft_set_correlate(bigfft_options *options, int correlates);

/* Collective. Plans a convolution. With bigfft_set_real, all three arrays have reals. The options
 * may set the precision, the scale, the shares of the input and the output in whole planes, the
 * tolerance, and all about threads, tuning and devices. Those for other transforms and layouts are
 * refused. On failure *convolution is null. */
BIGFFT_API int bigfft_convolution_create(MPI_Comm comm, int dimensions, const int64_t *shape,
                                         const int64_t *kernel_shape, const bigfft_options *options,
                                         bigfft_convolution **convolution);

/* The same with a communicator's Fortran handle, and for this process alone without MPI. */
BIGFFT_API int bigfft_convolution_create_f(MPI_Fint comm, int dimensions, const int64_t *shape,
                                           const int64_t *kernel_shape,
                                           const bigfft_options *options,
                                           bigfft_convolution **convolution);
BIGFFT_API int bigfft_convolution_create_serial(int dimensions, const int64_t *shape,
                                                const int64_t *kernel_shape,
                                                const bigfft_options *options,
                                                bigfft_convolution **convolution);

/* Collective. Destroys a convolution, and accepts null. */
BIGFFT_API void bigfft_convolution_destroy(bigfft_convolution *convolution);

/* These two give the whole shape of the input, the output or the kernel, and this rank's box of it.
 * A box has a range of the first axis, which may be empty, and all of the others. They return the
 * number of dimensions, or 0 if there is no such side. */
BIGFFT_API int bigfft_convolution_shape(const bigfft_convolution *convolution, int side,
                                        int64_t *shape);
BIGFFT_API int bigfft_convolution_box(const bigfft_convolution *convolution, int side,
                                      int64_t *start, int64_t *count);

/* Collective. Transforms the kernel, of which each rank passes its box, and keeps the spectrum in
 * place of any earlier one. The array is not needed afterwards. */
BIGFFT_API int bigfft_convolution_set_kernel(bigfft_convolution *convolution, const void *kernel);

/* Collective. Convolves an input with the kernel. The input is kept, and must not overlap the
 * output. A rank may pass null for an empty box. */
BIGFFT_API int bigfft_convolution_execute(bigfft_convolution *convolution, const void *input,
                                          void *output);

/* The memory that the convolution takes on this rank, and its method and plans as text. */
BIGFFT_API int64_t bigfft_convolution_workspace_bytes(const bigfft_convolution *convolution);
BIGFFT_API const char *bigfft_convolution_text(const bigfft_convolution *convolution);

#ifdef __cplusplus
}
#endif

#endif
