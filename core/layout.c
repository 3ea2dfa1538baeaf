#include "core/layout.h"

bf_layout bf_natural_layout(int axes, const int64_t *length, bf_distribution distribution)
{
    bf_layout layout = {.distribution = distribution, .digits = bf_dense_box(axes, length)};
    for (int a = 0; a < axes; a++)
        layout.order[a] = a;
    return layout;
}

bf_layout bf_transposed_layout(int axes, const int64_t *length, int first, int second,
                               bf_distribution distribution)
{
    bf_layout layout = bf_natural_layout(axes, length, distribution);
    layout.transposed = true;
    layout.order[first] = second;
    layout.order[second] = first;
    int64_t stride = 1;
    for (int a = axes - 1; a >= 0; stride *= length[layout.order[a--]])
        layout.digits.axis[layout.order[a]].stride = stride;
    return layout;
}

static int64_t values_of(const bf_layout *layout, int digit)
{
    return bf_length(layout->digits.axis[digit].index);
}

/* A contiguous share is a box if it is a range of the digit that comes first in a position. */
bool bf_layout_box(const bf_layout *layout, int rank, bf_box *box)
{
    const bf_distribution *distribution = &layout->distribution;
    if (distribution->kind == BF_BOXES) {
        *box = bf_owner_box(distribution, rank);
        return true;
    }
    *box = layout->digits;
    bf_box_axis *divided = &box->axis[layout->order[0]];
    bf_range share = bf_array_range(distribution, rank);
    divided->index = (bf_range){share.begin / divided->stride, share.end / divided->stride};
    return distribution->kind == BF_CONTIGUOUS && share.begin % divided->stride == 0 &&
           share.end % divided->stride == 0;
}

/* ---- Boxes ---- */

/* The rank's box, narrowed to the indices from those of its element `local` on. */
static bf_box box_from_element(const bf_distribution *boxes, int rank, int64_t local)
{
    bf_box box = bf_owner_box(boxes, rank);
    for (int place = box.axes - 1; place >= 0 && bf_box_volume(&box); place--) {
        bf_range *index = &box.axis[boxes->order[place]].index;
        int64_t count = bf_length(*index);
        index->begin += local % count;
        local /= count;
    }
    return box;
}

/* A run goes on through each axis that continues it, both in memory and in the indices. */
static int64_t run_in_box(const bf_layout *layout, int rank, int64_t local, int64_t *step)
{
    const bf_box box = bf_owner_box(&layout->distribution, rank);
    int64_t run = 1;
    for (int place = box.axes - 1; place >= 0; place--) {
        int a = layout->distribution.order[place];
        int64_t count = bf_length(box.axis[a].index), weight = layout->digits.axis[a].stride;
        if (count == 1)
            continue;
        *step = run == 1 ? weight : *step;
        if (box.axis[a].stride != run || weight != run * *step)
            break;
        run *= count;
    }
    return local < bf_box_volume(&box) ? run - local % run : 0;
}

/* In a grid of equal spacing, the search starts at the right owner. */
static int locate_in_boxes(const bf_layout *layout, int64_t index, int64_t *local)
{
    const bf_distribution *boxes = &layout->distribution;
    int64_t digit[BF_MAX_AXES], rank = 0;
    for (int a = boxes->axes - 1; a >= 0; index /= values_of(layout, a--))
        digit[a] = index % values_of(layout, a);
    if (!boxes->boxes && !boxes->borders && boxes->axes > 1)
        rank = bf_min(digit[boxes->divided[0]] / boxes->spacing * boxes->columns,
                      boxes->owners - boxes->columns);
    for (;; rank++) {
        const bf_box box = bf_owner_box(boxes, (int)rank);
        bool inside = true;
        *local = 0;
        for (const int *a = boxes->order; a < boxes->order + box.axes && inside; a++) {
            bf_range range = box.axis[*a].index;
            inside = digit[*a] >= range.begin && digit[*a] < range.end;
            *local = *local * bf_length(range) + digit[*a] - range.begin;
        }
        if (inside)
            return (int)rank;
    }
}

/* ---- Any layout ---- */

int64_t bf_layout_count(const bf_layout *layout, int rank)
{
    if (layout->distribution.kind != BF_BOXES)
        return bf_length(bf_array_range(&layout->distribution, rank));
    const bf_box box = bf_owner_box(&layout->distribution, rank);
    return bf_box_volume(&box);
}

int64_t bf_layout_address(const bf_layout *layout, int rank, int64_t local)
{
    if (layout->distribution.kind != BF_BOXES)
        return local;
    const bf_box box = box_from_element(&layout->distribution, rank, local);
    return bf_box_first_address(&box);
}

static int64_t position_of(const bf_distribution *distribution, int rank, int64_t local)
{
    return distribution->kind == BF_CYCLIC ? rank + local * distribution->owners
                                           : bf_array_range(distribution, rank).begin + local;
}

int64_t bf_layout_index(const bf_layout *layout, int rank, int64_t local)
{
    int64_t index = 0;
    if (layout->distribution.kind == BF_BOXES) {
        const bf_box box = box_from_element(&layout->distribution, rank, local);
        for (int a = 0; a < box.axes; a++)
            index = index * values_of(layout, a) + box.axis[a].index.begin;
        return index;
    }
    int64_t position = position_of(&layout->distribution, rank, local);
    for (int a = 0; a < layout->digits.axes && layout->transposed; a++)
        index = index * values_of(layout, a) +
                position / layout->digits.axis[a].stride % values_of(layout, a);
    return layout->transposed ? index : position;
}

/* A run ends with the innermost digit, or with the trailing axes that are in natural order. */
int64_t bf_layout_run(const bf_layout *layout, int rank, int64_t local, int64_t *step)
{
    const bf_distribution *distribution = &layout->distribution;
    *step = distribution->kind == BF_CYCLIC ? distribution->owners : 1;
    if (distribution->kind == BF_BOXES)
        return run_in_box(layout, rank, local, step);
    int64_t run = 1, left = bf_max(bf_layout_count(layout, rank) - local, 0);
    if (!layout->transposed)
        return left;
    for (int a = layout->digits.axes - 1; a >= 0 && layout->order[a] == a; a--)
        run *= values_of(layout, a);
    if (run == 1) {
        run = values_of(layout, 0);
        *step = distribution->total / run;
    }
    return bf_min(left, run - position_of(distribution, rank, local) % run);
}

static int owner_of_position(const bf_distribution *distribution, int64_t position)
{
    if (!distribution->borders)
        return (int)bf_min(position / (distribution->spacing * distribution->weight),
                           distribution->owners - 1);
    int low = 0;
    for (int high = distribution->owners; high - low > 1;) {
        int middle = low + (high - low) / 2;
        *(bf_array_range(distribution, middle).begin <= position ? &low : &high) = middle;
    }
    return low;
}

int bf_layout_locate(const bf_layout *layout, int64_t index, int64_t *local)
{
    const bf_distribution *distribution = &layout->distribution;
    if (distribution->kind == BF_BOXES)
        return locate_in_boxes(layout, index, local);
    if (distribution->kind == BF_CYCLIC) {
        *local = index / distribution->owners;
        return (int)(index % distribution->owners);
    }
    int64_t position = 0;
    for (int a = layout->digits.axes - 1; a >= 0; index /= values_of(layout, a--))
        position += index % values_of(layout, a) * layout->digits.axis[a].stride;
    int rank = owner_of_position(distribution, position);
    *local = position - bf_array_range(distribution, rank).begin;
    return rank;
}
