/* Presents a file's array with other lengths, as NumPy's n= and s= do. An axis that is too long is
 * cut at its end, and one that is too short gets padding there. The padding is zero, or the mean of
 * the elements that its transform takes from the file. */
#ifndef BF_PADDING_H
#define BF_PADDING_H

#include "src/io/contents.h"

/* The axes are in the file's order, from the slowest to the fastest. */
typedef struct {
    int axes; /* 0 if the array is not padded or cut */
    int64_t stored[BF_MAX_AXES], length[BF_MAX_AXES];
    bool transformed[BF_MAX_AXES];
    /* One complex mean for each transform, in the order of the axes that are not transformed. It is
     * null for zeros, and otherwise for free(). */
    double *means;
} bf_padding;

/* Reads ranges of the array as the file stores it. */
typedef struct {
    bf_status (*read)(void *context, bf_range range, bf_element_kind kind, void *data);
    void *context;
} bf_stored_array;

/* Reads a range of the padded array. Elements that are cut off are never read. It writes nothing
 * but `data`, so threads may call it at once. */
bf_status bf_padding_read(const bf_padding *padding, bf_stored_array stored, bf_range range,
                          bf_element_kind kind, void *data);

/* The shortest range of the stored array that has all that a range of the padded one takes. */
bf_range bf_stored_range(const bf_padding *padding, bf_range range);

/* What a step along an axis adds to an element's place in the table of means. */
static inline int64_t bf_mean_stride(const bf_padding *padding, int axis)
{
    int64_t stride = !padding->transformed[axis];
    for (int a = axis + 1; a < padding->axes; a++)
        stride *= padding->transformed[a] ? 1 : padding->length[a];
    return stride;
}

/* The place in the table of means of a row's first element. Rows lie along the fastest axis. */
int64_t bf_first_mean_of_row(const bf_padding *padding, int64_t row);

#endif
