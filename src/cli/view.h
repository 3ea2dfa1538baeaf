/* This rank's share of a plan's input or output. */
#ifndef BF_VIEW_H
#define BF_VIEW_H

#include "bigfft.h"
#include "core/arith.h"

typedef struct {
    const bigfft_plan *plan;
    int side;
    bool in_blocks; /* every rank's indices are consecutive */
    double *data;
    int64_t count, points;
    MPI_Comm comm;
    int threads;
} bf_array_view;

/* Elements whose indices are `step` apart. */
typedef struct {
    int64_t index, step, count;
} bf_run_of_indices;

/* The longest one at the start of a range of local positions. */
static inline bf_run_of_indices bf_first_run(const bf_array_view *array, bf_range local)
{
    bf_run_of_indices run = {.index = bigfft_global_index(array->plan, array->side, local.begin)};
    run.count = bf_min(bigfft_index_run(array->plan, array->side, local.begin, &run.step),
                       bf_length(local));
    return run;
}

#endif
