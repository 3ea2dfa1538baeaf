#include "src/job/view.h"

#include <string.h>

void bf_copy_elements(const bf_array_view *array, bf_range local, void *packed, bool into_array)
{
    int64_t size = bf_kind_bytes(array->kind), step;
    for (char *next = packed; bf_length(local);) {
        int64_t count = bf_min(bigfft_index_run(array->plan, array->side, local.begin, &step),
                               bf_length(local));
        char *run = bf_element_address(array, local.begin);
        memcpy(into_array ? run : next, into_array ? next : run, (size_t)(count * size));
        next += count * size;
        local.begin += count;
    }
}

/* An axis with one index may stand anywhere in the order. It goes first, which keeps rows long. */
static int64_t slowness(const int64_t *count, const int64_t *stride, int axis)
{
    return count[axis] > 1 ? stride[axis] : INT64_MAX;
}

bf_local_axes bf_local_axes_of(const bf_array_view *array)
{
    int axes = array->run->problem.shape.axes;
    int64_t start[BF_MAX_AXES], count[BF_MAX_AXES], stride[BF_MAX_AXES];
    bf_local_axes local = {.count = axes};
    local.is_box = axes > 1 && array->count > 0 &&
                   bigfft_local_box(array->plan, array->side, start, count) == axes;
    if (local.is_box)
        bigfft_local_strides(array->plan, array->side, stride);
    for (int axis = 0; axis < axes; axis++) {
        int a = axis;
        for (; local.is_box && a > 0 &&
               slowness(count, stride, local.axis[a - 1]) < slowness(count, stride, axis);
             a--)
            local.axis[a] = local.axis[a - 1];
        local.axis[a] = axis;
    }
    int64_t elements = 1;
    for (int a = axes - 1; a >= 0; elements *= local.length[a--]) {
        local.start[a] = local.is_box ? start[local.axis[a]] : 0;
        local.length[a] = local.is_box ? count[local.axis[a]] : bf_view_length(array, a);
        local.stride[a] = elements;
    }
    return local;
}
