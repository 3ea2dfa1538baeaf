/* This rank's share of a plan's input or output. */
#ifndef BF_VIEW_H
#define BF_VIEW_H

#include "bigfft.h"
#include "src/cli/task.h"

typedef struct {
    const bigfft_plan *plan;
    int side;
    bool in_blocks; /* every rank's indices are consecutive */
    const bf_task *task;
    bool spectrum;
    bf_element_kind kind;
    int64_t columns; /* elements in a row */
    char *data;
    int64_t count;
    MPI_Comm comm;
    int threads;
} bf_array_view;

/* Whether the array has the bins 0 to C / 2 of real rows; and whether a column of those stands for
 * itself alone, not for its mirror image too. */
static inline bool bf_is_half_spectrum(const bf_array_view *array)
{
    return array->spectrum && array->task->real;
}

static inline bool bf_is_edge(const bf_array_view *array, int64_t column)
{
    return column == 0 || 2 * column == array->task->length;
}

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
