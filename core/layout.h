/* A layout says where each element of a transform's input or output lives. It maps the element's
 * index, counted in row-major order, to a position, and its distribution divides the positions. */
#ifndef BF_LAYOUT_H
#define BF_LAYOUT_H

#include "core/distribution.h"

typedef struct {
    bf_distribution distribution;
    /* The digits of an index, from the most significant on, as a box whose addresses are positions.
     * The digits are the array's axes, except in a transposed 1-D layout, which has three. */
    bf_box digits;
    int order[BF_MAX_AXES]; /* the digits as a position has them, from the most significant on */
    bool transposed;        /* a distribution in boxes never is, since it has an order of its own */
} bf_layout;

/* The position of each element is its index. */
bf_layout bf_natural_layout(int axes, const int64_t *length, bf_distribution distribution);

/* The positions have two of the digits exchanged. */
bf_layout bf_transposed_layout(int axes, const int64_t *length, int first, int second,
                               bf_distribution distribution);

/* The box of digits that a rank has. False if its elements are not one box. */
bool bf_layout_box(const bf_layout *layout, int rank, bf_box *box);

/* A rank's elements are numbered in the order of their addresses. These two give their count, and
 * the address of one. */
int64_t bf_layout_count(const bf_layout *layout, int rank);
int64_t bf_layout_address(const bf_layout *layout, int rank, int64_t local);

/* The index of a rank's element `local`. */
int64_t bf_layout_index(const bf_layout *layout, int rank, int64_t local);

/* How many of a rank's elements, from `local` on, are adjacent in memory, and have indices `step`
 * apart. */
int64_t bf_layout_run(const bf_layout *layout, int rank, int64_t local, int64_t *step);

/* The rank that has an element, as its element `local`. */
int bf_layout_locate(const bf_layout *layout, int64_t index, int64_t *local);

#endif
