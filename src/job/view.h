/* This rank's part of a plan's input or output array, with what is needed to interpret it. */
#ifndef BF_VIEW_H
#define BF_VIEW_H

#include "src/job/run.h"

typedef struct {
    const bf_run *run;
    const bigfft_plan *plan;
    int side;
    bool spectrum; /* otherwise the array is in the time domain */
    bool padded;   /* whether the rows have gaps between them */
    bf_element_kind kind;
    char *data;
    int64_t count; /* of this rank's elements */
    int64_t first; /* the local position of the element at `data`; 0 unless that is a file's run */
} bf_array_view;

/* The length of one of the whole array's axes. */
static inline int64_t bf_view_length(const bf_array_view *array, int axis)
{
    return bf_axis_length(&array->run->problem.shape, axis, array->spectrum);
}

/* Whether the array has only the bins 0 to N / 2 of an axis of N real samples. */
static inline bool bf_is_half_spectrum(const bf_array_view *array)
{
    return array->spectrum && bf_real_axis(&array->run->problem.shape) >= 0;
}

static inline char *bf_element_address(const bf_array_view *array, int64_t local)
{
    int64_t offset = array->padded ? bigfft_local_offset(array->plan, array->side, local) : local;
    return array->data + (offset - array->first) * bf_kind_bytes(array->kind);
}

/* Copies a range of this rank's elements to a buffer that has no gaps, or back. */
void bf_copy_elements(const bf_array_view *array, bf_range local, void *packed, bool into_array);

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

/* The axes of this rank's box as they lie in memory, from the slowest to the fastest. An index into
 * them is a local position. In 1-D a share need not be a box. The axes are then those of the whole
 * array, and an index into them is a global one. */
typedef struct {
    int count;
    bool is_box;
    int axis[BF_MAX_AXES]; /* their numbers in the shape */
    int64_t start[BF_MAX_AXES], length[BF_MAX_AXES];
    int64_t stride[BF_MAX_AXES]; /* what a step along the axis adds to the index */
} bf_local_axes;

bf_local_axes bf_local_axes_of(const bf_array_view *array);

/* Splits an index into the element's coordinates in the whole array, in the order of these axes. */
static inline void bf_split_index(const bf_local_axes *axes, int64_t index,
                                  int64_t coordinate[BF_MAX_AXES])
{
    for (int a = axes->count - 1; a > 0; index /= axes->length[a--])
        coordinate[a] = axes->start[a] + index % axes->length[a];
    coordinate[0] = axes->start[0] + index;
}

#endif
