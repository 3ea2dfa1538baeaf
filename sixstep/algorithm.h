/* What the front asks of an algorithm: the pipeline, or one of the two baselines. */
#ifndef BF_ALGORITHM_H
#define BF_ALGORITHM_H

#include "bigfft_machine.h"
#include "core/phases.h"
#include "mpi/shared.h"
#include "sixstep/resources.h"

#include <stdio.h>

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
    int64_t array_length, array_bytes; /* the length counts complex elements */
    int64_t used_bytes[BF_SIDES];      /* of each side's array */
    int64_t workspace_bytes;
    int planning_arrays;        /* allocated while it prepares, and freed again */
    bool shares_arrays;         /* it gains from arrays that its whole group maps */
    bf_shared_part shared_part; /* this rank's, in such an array */
    const char *kernels;
    bool has_tilings; /* its passes are large enough for tuning to have a choice */
    bool cut_short;
    double oversampling;             /* over 1 in a plan with one exchange */
    char choice[256];                /* why it is the pipeline or that plan */
    const bf_plan *executed;         /* the latest that ran; null for a baseline */
    const bf_device_use *device_use; /* null for a baseline */
} bf_footprint;

/* Collective. Zeroed, and shared in the group where that helps. The second accepts null. */
bf_status bf_array_allocate(const bf_resources *resources, const bf_footprint *footprint,
                            void **array);
void bf_array_free(void *array);

/* The calls that return a status are collective, and the caller makes the ranks agree on it. */
typedef struct {
    const char *name;
    size_t state_bytes; /* the state starts as zeros */
    /* The problem and the resources outlive the state. This call allocates nothing large,
     * so that a problem that does not fit is refused at once. */
    bf_status (*outline)(void *state, const bf_problem *problem, const bf_resources *resources,
                         bf_footprint *footprint);
    bf_status (*prepare)(void *state, bf_footprint *footprint);
    bf_status (*execute)(void *state, void *input, void *output, bf_phases *phases);
    void (*print)(const void *state, FILE *stream);
    void (*release)(void *state); /* at any point */
    /* For outline, prepare and execute, on paper and without MPI. Null where there is no model. */
    bf_status (*predict)(void *state, const bf_problem *problem, const bf_resources *resources,
                         const bigfft_machine *machine, bf_footprint *footprint, bf_phases *phases);
} bf_algorithm;

extern const bf_algorithm bf_pipeline, bf_classic, bf_fftw_mpi;

#endif
