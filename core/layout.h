/* Where each element of an input or output lives. */
#ifndef BF_LAYOUT_H
#define BF_LAYOUT_H

#include "core/shares.h"

/* What is transformed: one series of so many time-domain points, or rows of them. */
typedef struct {
    int64_t points;
    int64_t rows; /* 0 for one series */
    bool planar;  /* the columns are transformed too */
    bool real;
} bf_shape;

/* In the spectrum of a series or a row. */
static inline int64_t bf_bins(const bf_shape *shape)
{
    return shape->real ? shape->points / 2 + 1 : shape->points;
}

/* The shares divide positions. An element's position is its index, except in the transposed
 * layout: the index has three digits of B, N / A B and A values, and the position has them in the
 * reverse order. */
typedef struct {
    bf_shares shares;
    int64_t outer, inner; /* A and B, or 0 for natural order */
} bf_layout;

int64_t bf_layout_index(const bf_layout *layout, int rank, int64_t local);

/* How many of a rank's elements, from `local` on, have indices `step` apart. */
int64_t bf_layout_run(const bf_layout *layout, int rank, int64_t local, int64_t *step);

/* The rank that holds an element. */
int bf_layout_locate(const bf_layout *layout, int64_t index, int64_t *local);

#endif
