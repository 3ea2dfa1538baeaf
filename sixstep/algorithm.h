/* What the front asks of an algorithm: the pipeline, or one of the two baselines. */
#ifndef BF_ALGORITHM_H
#define BF_ALGORITHM_H

#include "bigfft_machine.h"
#include "core/layout.h"
#include "core/phases.h"
#include "cpu/kernels.h"
#include "mpi/shared.h"
#include "sixstep/run/device_selection.h"

#include <stdio.h>

/* Which of its plans the pipeline may take. */
typedef enum { BF_EITHER, BF_EXACT, BF_ONE_EXCHANGE } bf_method;

/* It outlives the algorithm's state. */
typedef struct {
    bf_team team;
    bf_shape shape;
    bf_layout layout[BF_SIDES]; /* as asked for */
    bf_precision precision;
    bool inverse, in_place, overwrite_input, shared_memory;
    double scale, tolerance;
    bf_method method;
    bf_limits limits;

    int threads, planned_arrays;
    int64_t cache_bytes;
    const bf_kernels *kernels;
    double plan_seconds;
    bool tuning;
    const char *wisdom_file, *tuning_folder;
    bf_accel_request accel;
    bf_topology topology; /* during planning only */

    void (*progress)(void *context, double fraction);
    void (*device_failed)(void *context, const char *warning);
    void *context;
} bf_problem;

static inline int64_t bf_side_element_bytes(const bf_problem *problem, bf_side side)
{
    bool real = problem->shape.real && side != bf_spectrum_side(problem->inverse);
    return bf_element_bytes(problem->precision) / (real ? 2 : 1);
}

/* The points of one transform: in a batch, those of one row. */
static inline int64_t bf_transform_points(const bf_problem *problem)
{
    return problem->shape.points * (problem->shape.planar ? problem->shape.rows : 1);
}

/* What this rank's devices did. */
typedef struct {
    int devices, failures;
    const char *name[BF_MAX_DEVICES];
    bf_recipe recipe;
    bool has_opencl, some_left_out;
    const char *unused;     /* why there is no device, or why some are left out */
    int64_t offered, taken; /* DFTs of the latest execution */
} bf_device_use;

/* This rank's part in the transform. */
typedef struct {
    bf_layout layout[BF_SIDES];
    int64_t array_length;         /* in complex elements */
    int64_t used_bytes[BF_SIDES]; /* of each side's array */
    int64_t workspace_bytes;
    int planning_arrays; /* allocated while it prepares, and freed again */
    bool shares_arrays;  /* it gains from arrays that its whole group maps */
    bf_shared_part seat; /* in those */
    const char *kernels;
    bool has_tilings; /* its passes are large enough for tuning to have a choice */
    bool cut_short;
    double oversampling;             /* over 1 in a plan with one exchange */
    char choice[256];                /* why it is the pipeline or that plan */
    const bf_plan *executed;         /* the latest that ran; null for a baseline */
    const bf_device_use *device_use; /* null for a baseline */
} bf_footprint;

/* Collective. Zeroed, and shared in the group where that helps. The second accepts null. */
bf_status bf_array_allocate(const bf_problem *problem, const bf_footprint *footprint, void **array);
void bf_array_free(void *array);

/* The calls that return a status are collective, and the caller makes the ranks agree on it. */
typedef struct {
    const char *name;
    size_t state_bytes; /* the state starts as zeros */
    /* Allocates nothing large, so that a problem that does not fit is refused at once. */
    bf_status (*outline)(void *state, const bf_problem *problem, bf_footprint *footprint);
    bf_status (*prepare)(void *state, bf_footprint *footprint);
    bf_status (*execute)(void *state, void *input, void *output, bf_phases *phases);
    void (*print)(const void *state, FILE *stream);
    void (*release)(void *state); /* at any point */
    /* For outline, prepare and execute, on paper and without MPI. Null where there is no model. */
    bf_status (*predict)(void *state, const bf_problem *problem, const bigfft_machine *machine,
                         bf_footprint *footprint, bf_phases *phases);
} bf_algorithm;

extern const bf_algorithm bf_pipeline, bf_classic, bf_fftw_mpi;

#endif
