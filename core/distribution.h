/* A distribution says which elements of an array each owner has, and where in its memory they lie.
 * An owner is one rank, or the ranks of a node that map their arrays together.
 *
 * The array's elements have the positions 0 to total - 1. An owner's part is a few boxes of any
 * tensor that is laid over those positions, and bf_owned_boxes gives them in closed form. */
#ifndef BF_DISTRIBUTION_H
#define BF_DISTRIBUTION_H

#include "core/box.h"

typedef enum {
    BF_CONTIGUOUS, /* each owner has a range of positions, in the owners' order */
    BF_CYCLIC,     /* position i is on owner i mod owners */
    BF_BOXES /* each owner has one box of a tensor, whose row-major indices are the positions */
} bf_distribution_kind;

typedef struct {
    bf_distribution_kind kind;
    int owners;
    int64_t total;

    /* In a contiguous distribution, an owner's array starts at `weight` times its border. The last
     * array ends at the total. */
    int64_t weight;
    int64_t spacing;        /* between equal borders */
    const int64_t *borders; /* if set, these owners + 1 borders replace the equal ones */

    /* A pass may need whole rows of `unit` positions. A row then belongs to the owner in whose
     * array it starts. If it ends beyond that array, all of it lies in the overhang, a spare
     * buffer. */
    int64_t unit;
    /* If set, the array is panel-major. Its rows are cut into ranges of so many columns, and an
     * owner keeps the first range of all its rows together, then the second, and so on. A message
     * to or from a panel of that width is then one run. It has no overhang. */
    int64_t panel_width;

    /* The rest is for boxes, of a tensor with these lengths. */
    int axes;
    int64_t length[BF_MAX_AXES];
    /* If set, these are the caller's boxes: for each owner, a range on each axis. An axis with a
     * bit in `whole` is whole in all that are not empty, whatever length it has now. */
    const bf_range *boxes;
    unsigned whole;
    /* Otherwise the owners form a grid in row-major order. Its rows divide one axis by the spacing
     * or the borders above, and its columns divide another into equal ranges. An axis of -1 leaves
     * all to the first row or column. */
    int columns, divided[2];

    int order[BF_MAX_AXES];       /* the axes as they lie in memory, outermost first */
    int64_t padding[BF_MAX_AXES]; /* the unused indices after a box, which may be overwritten */
    /* If set, for each owner and axis, the ghost cells before the box as `begin` and those after
     * its padding as `end`. They are never touched. */
    const bf_range *ghosts;
} bf_distribution;

enum { BF_MAX_OWNED_BOXES = 2 * BF_BOXES_IN_RANGE };

/* The contiguous distribution with ceil(total / owners) positions on all but the last owners. */
static inline bf_distribution bf_equal_shares(int64_t total, int owners)
{
    return (bf_distribution){.owners = owners,
                             .total = total,
                             .weight = 1,
                             .spacing = bf_ceil_div(total, owners),
                             .unit = 1};
}

/* The same borders for an array that has `weight` elements where this one has its own weight. */
static inline bf_distribution bf_with_weight(bf_distribution distribution, int64_t weight)
{
    distribution.total = distribution.total / distribution.weight * weight;
    distribution.weight = weight;
    return distribution;
}

static inline bf_distribution bf_with_unit(bf_distribution distribution, int64_t unit)
{
    distribution.unit = unit;
    return distribution;
}

/* Joins each `group` consecutive owners of equal shares into one. */
static inline bf_distribution bf_grouped(bf_distribution distribution, int group)
{
    distribution.owners /= group;
    distribution.spacing *= group;
    return distribution;
}

/* Whether every position that both have lies at the same place of the same owner's array. */
bool bf_same_arrays(const bf_distribution *one, const bf_distribution *other);

/* How many of the positions below `end` an owner of a cyclic distribution has. */
static inline int64_t bf_cyclic_count(int owners, int owner, int64_t end)
{
    return (end + owners - 1 - owner) / owners;
}

/* The positions that an owner's array has room for. Unless the distribution is contiguous, only the
 * length counts, and the range starts at 0. Boxes need room for their padding and ghost cells too.
 */
bf_range bf_array_range(const bf_distribution *distribution, int owner);

/* For a contiguous distribution: the positions of the owner's whole rows, and those of them that
 * lie in the overhang. */
bf_range bf_owned_range(const bf_distribution *distribution, int owner);
bf_range bf_overhang_range(const bf_distribution *distribution, int owner);

/* The shape of an owner's part of a panel-major array. The width is 0 for any other array. */
typedef struct {
    int64_t width, row, rows;
} bf_panel_major;

bf_panel_major bf_panel_major_of(const bf_distribution *distribution, int owner);

/* Where that array keeps what would otherwise have this address. It converts strides too, since a
 * chunk never runs from one range of columns into the next. */
static inline int64_t bf_panel_major_address(bf_panel_major order, int64_t address)
{
    if (!order.width)
        return address;
    int64_t column = address % order.row;
    return (column / order.width * order.rows + address / order.row) * order.width +
           column % order.width;
}

bf_box bf_panel_major_box(bf_panel_major order, bf_box box);

/* For boxes: whether every owner that has elements has all indices of an axis. */
bool bf_is_whole_axis(const bf_distribution *distribution, int axis);

/* Whether the boxes are slabs of equal spacing across their outermost axis, without ghost cells.
 * The arrays of consecutive owners then continue one another. */
bool bf_is_plain_slabs(const bf_distribution *distribution);

/* Such slabs as contiguous shares, in which the padding counts. Other distributions stay as they
 * are. */
bf_distribution bf_shares_of_slabs(const bf_distribution *distribution);

/* For boxes: the owner's box, with the addresses of its array. */
bf_box bf_owner_box(const bf_distribution *distribution, int owner);

/* `view` is a box whose addresses are positions. This gives the boxes of it that the owner has,
 * with the addresses of the owner's memory, and returns their count. For a distribution in boxes,
 * axis a of the view must be axis tensor_axis[a] of the tensor. */
int bf_owned_boxes(const bf_distribution *distribution, int owner, const bf_box *view,
                   const int tensor_axis[BF_MAX_AXES], bf_box boxes[BF_MAX_OWNED_BOXES]);

/* Folds all that the distribution says into a hash. */
uint64_t bf_distribution_hash(uint64_t hash, const bf_distribution *distribution);

#endif
