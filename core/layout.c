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
    if (distribution->kind == BF_GIVEN_BOXES) {
        *box = bf_given_box(distribution, rank);
        return true;
    }
    *box = layout->digits;
    bf_box_axis *divided = &box->axis[layout->order[0]];
    bf_range share = bf_array_range(distribution, rank);
    divided->index = (bf_range){share.begin / divided->stride, share.end / divided->stride};
    return distribution->kind == BF_CONTIGUOUS && share.begin % divided->stride == 0 &&
           share.end % divided->stride == 0;
}

/* The rank's element `local` has the number `*number` in the box that this returns, when the box's
 * axes are taken in the layout's order. */
static bf_box box_of_element(const bf_layout *layout, int rank, int64_t local, int64_t *number)
{
    const bf_distribution *distribution = &layout->distribution;
    *number = distribution->kind == BF_CYCLIC ? rank + local * distribution->owners
                                              : bf_array_range(distribution, rank).begin + local;
    return distribution->kind == BF_GIVEN_BOXES ? bf_given_box(distribution, rank) : layout->digits;
}

int64_t bf_layout_index(const bf_layout *layout, int rank, int64_t local)
{
    int64_t number, index = 0;
    bf_box box = box_of_element(layout, rank, local, &number);
    if (!layout->transposed && layout->distribution.kind != BF_GIVEN_BOXES)
        return number;
    for (int a = 0; a < box.axes && bf_box_volume(&box); a++) {
        const bf_box_axis *axis = &box.axis[a];
        index = index * values_of(layout, a) + axis->index.begin +
                number / axis->stride % bf_length(axis->index);
    }
    return index;
}

/* A run ends with the innermost digit, or with the trailing axes that are in natural order. */
int64_t bf_layout_run(const bf_layout *layout, int rank, int64_t local, int64_t *step)
{
    const bf_distribution *distribution = &layout->distribution;
    int64_t number, left = bf_max(bf_length(bf_array_range(distribution, rank)) - local, 0);
    bf_box box = box_of_element(layout, rank, local, &number);
    *step = distribution->kind == BF_CYCLIC ? distribution->owners : 1;
    if (!left && !layout->transposed)
        return 0;
    int64_t run = 1;
    int a = box.axes - 1;
    for (bool whole = true; a >= 0 && layout->order[a] == a && whole; a--) {
        run *= bf_length(box.axis[a].index);
        whole = bf_length(box.axis[a].index) == values_of(layout, a);
    }
    if (layout->transposed && run == 1) {
        run = values_of(layout, 0);
        *step = distribution->total / run;
    }
    return bf_min(left, run - number % run);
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

/* Whether the box has the element with this index. If so, `address` gets the element's. */
static bool find_in_box(const bf_layout *layout, const bf_box *box, int64_t index, int64_t *address)
{
    *address = box->origin;
    for (int a = box->axes - 1; a >= 0; index /= values_of(layout, a--)) {
        int64_t digit = index % values_of(layout, a);
        if (digit < box->axis[a].index.begin || digit >= box->axis[a].index.end)
            return false;
        *address += digit * box->axis[a].stride;
    }
    return true;
}

int bf_layout_locate(const bf_layout *layout, int64_t index, int64_t *local)
{
    const bf_distribution *distribution = &layout->distribution;
    for (int rank = 0; distribution->kind == BF_GIVEN_BOXES; rank++) {
        bf_box box = bf_given_box(distribution, rank);
        if (find_in_box(layout, &box, index, local))
            return rank;
    }
    if (distribution->kind == BF_CYCLIC) {
        *local = index / distribution->owners;
        return (int)(index % distribution->owners);
    }
    int64_t position;
    find_in_box(layout, &layout->digits, index, &position);
    int rank = owner_of_position(distribution, position);
    *local = position - bf_array_range(distribution, rank).begin;
    return rank;
}
