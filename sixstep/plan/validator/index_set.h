/* The validator's own arithmetic on strided sets of indices. Its cost depends on the number of
 * axes, not on the number of indices. The planner does not use it, so the two share no mistake. */
#ifndef BF_INDEX_SET_H
#define BF_INDEX_SET_H

#include "core/arith.h"

enum { BF_SET_AXES = 12 };

typedef struct {
    int64_t count, stride;
} bf_set_axis;

/* The indices first + sum of i[a] stride[a], for 0 <= i[a] < count[a]. Strides may be negative. */
typedef struct {
    int64_t first;
    int axes;
    bf_set_axis axis[BF_SET_AXES];
} bf_index_set;

static inline bf_index_set bf_set_of_range(bf_range range)
{
    return (bf_index_set){range.begin, 1, {{bf_length(range), 1}}};
}

static inline void bf_set_add_axis(bf_index_set *set, int64_t count, int64_t stride)
{
    set->axis[set->axes++] = (bf_set_axis){count, stride};
}

/* The set in which each index i has become the `factor` indices from i factor on. */
bf_index_set bf_set_expanded(bf_index_set set, int64_t factor);

/* The subset with one axis restricted to `range`. */
bf_index_set bf_set_slice(bf_index_set set, int axis, bf_range range);

/* The size counts an index as often as the axes produce it. The hull is the least range that has
 * all indices. */
int64_t bf_set_size(const bf_index_set *set);
bf_range bf_set_hull(const bf_index_set *set);

/* Whether each stride exceeds the extent of all smaller ones, so that no index occurs twice. */
bool bf_set_is_nested(const bf_index_set *set);

/* How many indices of a nested set lie in `range`. */
int64_t bf_set_count_within(const bf_index_set *set, bf_range range);

/* These two err on the safe side only: sets that they cannot prove disjoint overlap, and a set that
 * they cannot prove to be inside the other is not. */
bool bf_sets_overlap(const bf_index_set *one, const bf_index_set *other);
bool bf_set_contains(const bf_index_set *outer, const bf_index_set *inner);

#endif
