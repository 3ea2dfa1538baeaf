#include "sixstep/plan/grids.h"

#include <string.h>

static void set_lengths(bf_distribution *self, const int64_t *length)
{
    self->total = 1;
    for (int a = 0; a < self->axes; a++)
        self->total *= self->length[a] = length[a];
    self->weight = self->divided[0] < 0 ? 1 : self->total / length[self->divided[0]];
}

bf_distribution bf_grid_boxes(int axes, const int64_t *length, int owners, int columns,
                              const int divided[2])
{
    bf_distribution self = {.kind = BF_BOXES,
                            .owners = owners,
                            .spacing = bf_ceil_div(length[divided[0]], owners / columns),
                            .unit = 1,
                            .axes = axes,
                            .columns = columns,
                            .divided = {divided[0], columns > 1 ? divided[1] : -1}};
    set_lengths(&self, length);
    for (int a = 0; a < axes; a++)
        self.order[a] = a;
    return self;
}

bf_distribution bf_boxes_of_layout(const bf_layout *layout)
{
    bf_distribution self = layout->distribution;
    if (self.kind == BF_BOXES)
        return self;
    self.kind = BF_BOXES;
    self.axes = layout->digits.axes;
    self.columns = 1;
    self.divided[0] = layout->order[0];
    self.divided[1] = -1;
    memcpy(self.order, layout->order, sizeof self.order);
    for (int a = 0; a < self.axes; a++)
        self.length[a] = bf_length(layout->digits.axis[a].index);
    return self;
}

bf_distribution bf_dense_boxes(bf_distribution boxes, const int64_t *length)
{
    set_lengths(&boxes, length);
    memset(boxes.padding, 0, sizeof boxes.padding);
    boxes.ghosts = NULL;
    return boxes;
}

/* With equal spacing, the first owner has most. */
int64_t bf_longest_range(const bf_distribution *boxes, int axis)
{
    int64_t longest = 1;
    for (int owner = 0; owner < (boxes->boxes || boxes->borders ? boxes->owners : 1); owner++)
        longest = bf_max(longest, bf_length(bf_owner_box(boxes, owner).axis[axis].index));
    return longest;
}

static bool have_same_division(const bf_distribution *one, const bf_distribution *other, int axis)
{
    if (one->boxes || other->boxes)
        return one->boxes == other->boxes;
    if (one->columns != other->columns || one->length[axis] != other->length[axis])
        return false;
    if (one->divided[0] == axis)
        return other->divided[0] == axis && one->borders == other->borders &&
               (one->borders || one->spacing == other->spacing);
    return one->divided[1] == axis && other->divided[1] == axis;
}

bool bf_same_ranges(const bf_distribution *one, const bf_distribution *other, int axis)
{
    bool whole = bf_is_whole_axis(one, axis);
    if (whole || bf_is_whole_axis(other, axis))
        return whole && bf_is_whole_axis(other, axis);
    if (have_same_division(one, other, axis))
        return true;
    if (!one->boxes && !other->boxes)
        return false;
    for (int owner = 0; owner < one->owners; owner++) {
        const bf_box a = bf_owner_box(one, owner), b = bf_owner_box(other, owner);
        bf_range first = a.axis[axis].index, second = b.axis[axis].index;
        if (!bf_box_volume(&a) != !bf_box_volume(&b) ||
            (bf_box_volume(&a) && (first.begin != second.begin || first.end != second.end)))
            return false;
    }
    return true;
}

/* Where every axis is whole, one owner has everything, but not necessarily the same in both. */
bool bf_same_boxes(const bf_distribution *one, const bf_distribution *other)
{
    bool all_whole = true;
    for (int a = 0; a < one->axes; a++) {
        if (!bf_same_ranges(one, other, a))
            return false;
        all_whole &= bf_is_whole_axis(one, a);
    }
    for (int owner = 0; owner < one->owners && all_whole; owner++) {
        const bf_box a = bf_owner_box(one, owner), b = bf_owner_box(other, owner);
        if (!bf_box_volume(&a) != !bf_box_volume(&b))
            return false;
    }
    return true;
}

/* The cost counts the elements of the busiest rank in each of the three passes, with the last axis
 * in whole SIMD vectors, and twice in each exchange. A message costs as much as 1024 elements. */
int bf_usual_grid_columns(const int64_t length[3], int ranks)
{
    int best = 1;
    int64_t least = INT64_MAX;
    for (int columns = 1; columns <= ranks; columns++) {
        if (ranks % columns)
            continue;
        int rows = ranks / columns;
        int64_t planes = bf_ceil_div(length[0], rows);
        int64_t depth = columns > 1 ? bf_round_up(bf_ceil_div(length[2], columns), 8) : length[2];
        int64_t first = planes * bf_ceil_div(length[1], columns) * length[2];
        int64_t second = planes * length[1] * depth;
        int64_t third = length[0] * bf_ceil_div(length[1], rows) * depth;
        int64_t cost = first + second + third + 2 * (columns > 1) * bf_max(first, second) +
                       2 * (rows > 1) * bf_max(second, third) + 1024 * (int64_t)(rows + columns);
        /* A single row would divide the last axis, where slabs can divide the second. */
        if (cost < least && (rows > 1 || ranks == 1 || length[0] < ranks)) {
            least = cost;
            best = columns;
        }
    }
    return best;
}
