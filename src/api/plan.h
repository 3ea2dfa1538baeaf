/* The public plan: a problem, the resources and the algorithm that solve it,
 * and that algorithm's state. */
#ifndef BF_API_PLAN_H
#define BF_API_PLAN_H

#include "sixstep/algorithm.h"
#include "src/api/options.h"

_Static_assert((int)BIGFFT_INVALID == BF_INVALID && (int)BIGFFT_UNSUPPORTED == BF_UNSUPPORTED &&
                   (int)BIGFFT_NO_MEMORY == BF_NO_MEMORY && (int)BIGFFT_FAILED == BF_FAILED,
               "statuses are returned as they are");

struct bigfft_plan {
    bigfft_options options;
    bf_problem problem;
    bf_resources resources;
    bf_footprint footprint;
    const bf_algorithm *algorithm;
    void *state;
    char *text;
    bf_phases phases;
    int64_t *borders; /* the borders between the ranks' shares, if the caller set them */
    bf_range *boxes;  /* the boxes and the ghost cells of all ranks, if the caller set them */
};

#endif
