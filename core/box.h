/* A box is a range of indices on each of a few axes, together with the place of each element.
 *
 * The element with the indices x has the address origin + sum of x[a] stride[a]. Depending on its
 * use, an address is a position in a whole distributed array, or a place in one owner's memory.
 *
 * A box with a step over 1 describes a cyclic distribution. It has only those elements whose
 * addresses are multiples of the step, and they lie at address / step. Its last axis has stride 1.
 *
 * The elements of a box are numbered in row-major order, so the last axis varies fastest. */
#ifndef BF_BOX_H
#define BF_BOX_H

#include "core/arith.h"

/* A range of consecutive elements of a box is at most BF_BOXES_IN_RANGE boxes. */
enum { BF_MAX_AXES = 8, BF_BOXES_IN_RANGE = 2 * BF_MAX_AXES - 1 };

typedef struct {
    bf_range index;
    int64_t stride;
} bf_box_axis;

typedef struct {
    int axes;
    bool in_overhang; /* it lies in its owner's overhang (core/distribution.h), not in its array */
    int64_t origin, step;
    bf_box_axis axis[BF_MAX_AXES];
} bf_box;

/* A box of these lengths without gaps, whose first element has the address 0. */
bf_box bf_dense_box(int axes, const int64_t *length);

/* The number of index combinations; and of elements, which is less in a box with a step. */
int64_t bf_box_volume(const bf_box *box);
int64_t bf_box_elements(const bf_box *box);

/* The address of the box's first index combination. */
int64_t bf_box_first_address(const bf_box *box);

/* Lists the axes from the one with the largest stride to the one with the least. Of two axes with
 * the same stride, the shorter one counts as the inner. */
void bf_box_sort_axes(const bf_box *box, int order[BF_MAX_AXES]);

/* The same box, in which axis a is the given box's axis order[a]. */
bf_box bf_box_permuted(const bf_box *box, const int order[BF_MAX_AXES]);

/* These two give a part of a box as a list of boxes, and return their count. The first takes the
 * index combinations whose row-major numbers lie in a range. The second takes those whose addresses
 * do, in ascending order; each stride must exceed the extent of all smaller ones. */
int bf_box_cut_by_number(const bf_box *box, bf_range numbers, bf_box parts[BF_BOXES_IN_RANGE]);
int bf_box_cut_by_address(const bf_box *box, bf_range addresses, bf_box parts[BF_BOXES_IN_RANGE]);

#endif
