#include "core/box.h"

bf_box bf_dense_box(int axes, const int64_t *length)
{
    bf_box box = {.axes = axes, .step = 1};
    int64_t stride = 1;
    for (int a = axes - 1; a >= 0; stride *= length[a--])
        box.axis[a] = (bf_box_axis){{0, length[a]}, stride};
    return box;
}

int64_t bf_box_volume(const bf_box *box)
{
    int64_t volume = 1;
    for (int a = 0; a < box->axes; a++)
        volume *= bf_length(box->axis[a].index);
    return volume;
}

int64_t bf_box_first_address(const bf_box *box)
{
    int64_t address = box->origin;
    for (int a = 0; a < box->axes; a++)
        address += box->axis[a].index.begin * box->axis[a].stride;
    return address;
}

/* ---- Counting the elements of a box with a step ---- */

/* The sum of floor((slope i + offset) / divisor) over 0 <= i < count. It counts the lattice points
 * under a line, and swaps the axes as Euclid's algorithm does. No argument is negative. */
static int64_t floor_sum(int64_t count, int64_t slope, int64_t offset, int64_t divisor)
{
    int64_t sum = 0;
    while (count > 0 && divisor > 0) {
        sum += count * (count - 1) / 2 * (slope / divisor) + count * (offset / divisor);
        slope %= divisor;
        int64_t top = slope * count + offset % divisor, old_divisor = divisor;
        count = top / divisor;
        offset = top % divisor;
        divisor = slope;
        slope = old_divisor;
    }
    return sum;
}

/* The multiples of `step` in runs of `width` < step addresses, which start at `address` and follow
 * along one axis. The starts repeat modulo the step, so `step` runs always have the same count. */
static int64_t multiples_in_runs(int64_t address, const bf_box_axis *axis, int64_t width,
                                 int64_t step)
{
    int64_t runs = bf_length(axis->index), slope = axis->stride % step;
    int64_t offset = bf_modulo(address - 1, step), total = 0;
    const int64_t lengths[] = {step, runs % step}, times[] = {runs / step, 1};
    for (int i = runs < step; i < 2; i++)
        total += times[i] * (floor_sum(lengths[i], slope, offset + width, step) -
                             floor_sum(lengths[i], slope, offset, step));
    return total;
}

/* Each run along the last axis has width / step elements, and some have one more. Those are counted
 * in closed form along the longest other axis, and in a loop over the rest. */
int64_t bf_box_elements(const bf_box *box)
{
    int64_t volume = bf_box_volume(box);
    if (box->step == 1 || !volume)
        return volume;
    int last = box->axes - 1, longest = 0;
    int64_t width = bf_length(box->axis[last].index), runs = volume / width;
    int64_t elements = runs * (width / box->step);
    for (int a = 1; a < last; a++)
        if (bf_length(box->axis[a].index) > bf_length(box->axis[longest].index))
            longest = a;
    const bf_box_axis along = last ? box->axis[longest] : (bf_box_axis){{0, 1}, 0};
    for (int64_t i = 0; width % box->step && i < runs / bf_length(along.index); i++) {
        int64_t address = bf_box_first_address(box), rest = i;
        for (int a = 0; a < last; a++) {
            int64_t count = a == longest ? 1 : bf_length(box->axis[a].index);
            address += rest % count * box->axis[a].stride;
            rest /= count;
        }
        elements += multiples_in_runs(address, &along, width % box->step, box->step);
    }
    return elements;
}

/* ---- Orders of axes ---- */

static bool is_outside(const bf_box_axis *one, const bf_box_axis *other)
{
    if (one->stride != other->stride)
        return one->stride > other->stride;
    return bf_length(one->index) > bf_length(other->index);
}

void bf_box_sort_axes(const bf_box *box, int order[BF_MAX_AXES])
{
    for (int a = 0; a < box->axes; a++) {
        int place = a;
        for (; place > 0 && is_outside(&box->axis[a], &box->axis[order[place - 1]]); place--)
            order[place] = order[place - 1];
        order[place] = a;
    }
}

bf_box bf_box_permuted(const bf_box *box, const int order[BF_MAX_AXES])
{
    bf_box permuted = *box;
    for (int a = 0; a < box->axes; a++)
        permuted.axis[a] = box->axis[order[a]];
    return permuted;
}

/* ---- Ranges as boxes ---- */

/* From the range's start, each part takes as many whole indices of the outermost axis as it can.
 * The parts therefore grow to a middle one, and then shrink again. */
int bf_box_cut_by_number(const bf_box *box, bf_range numbers, bf_box parts[BF_BOXES_IN_RANGE])
{
    int count = 0;
    while (bf_length(numbers) > 0) {
        bf_box *part = &parts[count++];
        int64_t inner = bf_box_volume(box), rest = numbers.begin;
        *part = *box;
        for (int a = 0; a < box->axes; a++) {
            bf_range *index = &part->axis[a].index;
            inner /= bf_length(*index);
            index->begin += rest / inner;
            rest %= inner;
            int64_t whole = rest ? 0 : bf_min(bf_length(numbers) / inner, bf_length(*index));
            index->end = index->begin + bf_max(whole, 1);
            numbers.begin += whole * inner;
            if (whole)
                break;
        }
    }
    return count;
}

/* How many index combinations of a box with descending strides have a lower address. */
static int64_t count_below(const bf_box *sorted, int64_t address)
{
    int64_t rest = address - bf_box_first_address(sorted), inner = bf_box_volume(sorted), below = 0;
    for (int a = 0; a < sorted->axes && rest > 0; a++) {
        int64_t count = bf_length(sorted->axis[a].index);
        if (count == 1)
            continue;
        int64_t digit = bf_min(rest / sorted->axis[a].stride, count - 1);
        inner /= count;
        below += digit * inner;
        rest -= digit * sorted->axis[a].stride;
    }
    return below + (rest > 0);
}

int bf_box_cut_by_address(const bf_box *box, bf_range addresses, bf_box parts[BF_BOXES_IN_RANGE])
{
    if (!bf_length(addresses) || !bf_box_volume(box))
        return 0;
    int order[BF_MAX_AXES] = {0}, inverse[BF_MAX_AXES] = {0};
    bf_box_sort_axes(box, order);
    bf_box sorted = bf_box_permuted(box, order);
    bf_range numbers = {count_below(&sorted, addresses.begin), count_below(&sorted, addresses.end)};
    int count = bf_box_cut_by_number(&sorted, numbers, parts);
    for (int a = 0; a < box->axes; a++)
        inverse[order[a]] = a;
    for (int i = 0; i < count; i++)
        parts[i] = bf_box_permuted(&parts[i], inverse);
    return count;
}
