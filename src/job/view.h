/* This rank's part of a plan's input or output array, with what is needed to interpret it. */
#ifndef BF_VIEW_H
#define BF_VIEW_H

#include "src/job/run.h"

typedef struct {
    const bf_run *run;
    const bigfft_plan *plan;
    int side;
    bool spectrum; /* otherwise the array is in the time domain */
    int layout;    /* the bigfft_layout of this side */
    bf_element_kind kind;
    char *data;
    int64_t count; /* of this rank's elements */
} bf_array_view;

/* The length of one of the whole array's axes. */
static inline int64_t bf_view_length(const bf_array_view *array, int axis)
{
    return bf_axis_length(&array->run->problem.shape, axis, array->spectrum);
}

/* Whether the array has only the bins 0 to N / 2 of real rows of N samples. */
static inline bool bf_is_half_spectrum(const bf_array_view *array)
{
    return array->spectrum && bf_is_real(&array->run->problem.shape);
}

/* Along the last axis of half a spectrum, most bins also stand for a mirror image that is not
 * stored. The edges, which are the bins 0 and N / 2, do not. */
static inline bool bf_is_edge(const bf_array_view *array, int64_t bin)
{
    const bf_shape *shape = &array->run->problem.shape;
    return bin == 0 || 2 * bin == shape->length[shape->axes - 1];
}

/* Elements that are adjacent in memory, and whose global indices rise from `index` by `step`. */
typedef struct {
    int64_t index, step, count;
} bf_index_run;

/* The longest run at the start of a range of local positions. */
static inline bf_index_run bf_first_run(const bf_array_view *array, bf_range local)
{
    bf_index_run run = {.index = bigfft_global_index(array->plan, array->side, local.begin)};
    run.count = bf_min(bigfft_index_run(array->plan, array->side, local.begin, &run.step),
                       bf_length(local));
    return run;
}

#endif
