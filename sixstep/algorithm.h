/* The interface through which the public API drives an algorithm: the pipeline, or one of the two
 * baselines. */
#ifndef BF_ALGORITHM_H
#define BF_ALGORITHM_H

#include "bigfft_machine.h"
#include "core/phases.h"
#include "mpi/shared.h"
#include "sixstep/plan/local_plan.h"
#include "sixstep/resources.h"

#include <stdio.h>

/* What this rank's devices did. */
typedef struct {
    int devices, failures;
    const char *name[BF_MAX_DEVICES];
    bf_recipe recipe;
    bool has_opencl, some_left_out;
    const char *unused; /* why no device is used, or why some are left out */
    /* The latest execution's DFTs that were offered to devices, and done by them. */
    bf_dft_count offered, taken;
    int64_t transferred_bytes; /* uploaded and downloaded in that execution */

    /* What planning measured on one offered step: the rates of bigfft_machine.h for one device, and
     * the host's seconds for an element of the device's blocks and of the CPU's. */
    const bf_local_plan *measured_plan;
    int measured_step;
    double bus_rate, memory_rate, host_seconds, cpu_seconds;
} bf_device_use;

/* What an algorithm reports of one rank: its layouts, its memory, and the choices made in
 * planning. */
typedef struct {
    bf_layout layout[BF_SIDES];
    /* The room that an array needs, in complex elements and in bytes. */
    int64_t array_length, array_bytes;
    int64_t used_bytes[BF_SIDES]; /* how much of the input and of the output array is accessed */
    int64_t workspace_bytes;
    int planning_arrays; /* the arrays that planning allocates for measurements, and frees again */
    bool shares_arrays;  /* the plan gains from arrays that all ranks of a group map */
    bf_shared_part shared_part[BF_SIDES]; /* this rank's part of such a shared array */
    bool sides_differ;                    /* a side's shared array then cannot serve the other */
    const char *kernels;
    bool has_tilings; /* the passes are large enough for autotuning to have a choice */
    bool cut_short;
    double thread_use;               /* of the plan that ran last, or else of the likeliest one */
    double oversampling;             /* the growth of the exchanged data; over 1 only for "soi" */
    double wire_part;                /* the part of the exchanged bytes that travels */
    double cpu_seconds, gpu_seconds; /* predicted without GPUs; with them, or 0 */
    char choice[256];                /* why "auto" chose the exact pipeline or "soi" */
    const bf_plan *executed;         /* the plan of the latest execution; null for a baseline */
    const bf_device_use *device_use; /* null for a baseline */
} bf_footprint;

/* The room for one side of the problem, or for either if that is BF_SIDES. */
int64_t bf_array_bytes(const bf_footprint *footprint, bf_side side);

/* Collective. Allocates a zeroed array of that size, in the group's shared memory where
 * that helps. bf_array_free releases it, and accepts null. */
bf_status bf_array_allocate(const bf_resources *resources, const bf_footprint *footprint,
                            bf_side side, void **array);
void bf_array_free(void *array);

/* An algorithm's functions. Those that return a status are collective, and their caller makes the
 * ranks agree on the status. */
typedef struct {
    const char *name;
    size_t state_bytes; /* the size of the `state` that the functions get, which starts as zeros */
    /* Plans the transform, and fills in the footprint. It allocates nothing large, so that a
     * problem that does not fit is refused at once. The problem and the resources outlive the
     * state. */
    bf_status (*outline)(void *state, const bf_problem *problem, const bf_resources *resources,
                         bf_footprint *footprint);
    bf_status (*prepare)(void *state, bf_footprint *footprint);
    bf_status (*execute)(void *state, void *input, void *output, bf_phases *phases);
    void (*print)(const void *state, FILE *stream);
    void (*release)(void *state); /* may be called at any stage, even after a failure */
    /* Replaces outline, prepare and execute by a prediction from the cost model, without MPI. A
     * baseline has no such model, so it fills in the footprint only. */
    bf_status (*predict)(void *state, const bf_problem *problem, const bf_resources *resources,
                         const bigfft_machine *machine, bf_footprint *footprint, bf_phases *phases);
} bf_algorithm;

extern const bf_algorithm bf_pipeline, bf_classic, bf_fftw_mpi;

#endif
