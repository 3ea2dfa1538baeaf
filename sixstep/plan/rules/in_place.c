#include "sixstep/plan/rules/in_place.h"

#include "core/pass.h"
#include "sixstep/plan/grids.h"

/* An owner's box, with addresses that count reals. */
static bf_box box_in_reals(const bf_buffer *buffer, int owner)
{
    bf_box box = bf_owner_box(&buffer->distribution, owner);
    int reals = buffer->real ? 1 : 2;
    box.origin *= reals;
    for (int a = 0; a < box.axes; a++)
        box.axis[a].stride *= reals;
    return box;
}

/* Index i has the addresses from i s to (i + 1) s, modulo the strides of the outer axes. So the
 * inner axes must stay within the stride s, and the outer strides have a common divisor that spans
 * the axis.
 */
static bool is_confined(const bf_box box[BF_SIDES], const int reals[BF_SIDES], int axis)
{
    int64_t count = bf_length(box->axis[axis].index), stride = box->axis[axis].stride, period = 0;
    if (count == 1)
        return true;
    if (stride != box[BF_TARGET].axis[axis].stride ||
        bf_box_first_address(&box[BF_SOURCE]) != bf_box_first_address(&box[BF_TARGET]))
        return false;
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        int64_t inner = reals[side];
        for (int a = 0; a < box->axes; a++) {
            const bf_box_axis *other = &box[side].axis[a];
            if (a != axis && other->stride < stride)
                inner += (bf_length(other->index) - 1) * other->stride;
            else if (a != axis && bf_length(other->index) > 1)
                period = bf_gcd(period, other->stride);
        }
        if (inner > stride)
            return false;
    }
    return !period || period >= count * stride;
}

/* Chunks count from the start of each rank's portion, so owners that exchange elements must have
 * the same indices of the axis. In a grid, any two ranges are equal or disjoint. */
static unsigned with_same_ranges(const bf_distribution *one, const bf_distribution *other,
                                 unsigned axes)
{
    bool regular = (!one->boxes && !other->boxes) || bf_same_boxes(one, other);
    for (int a = 0; a < one->axes; a++)
        if (!bf_same_ranges(one, other, a) || !(regular || bf_is_whole_axis(one, a)))
            axes &= ~(1U << a);
    return axes;
}

unsigned bf_confined_axes(const bf_buffer *source, const bf_buffer *target, unsigned axes)
{
    const int reals[] = {source->real ? 1 : 2, target->real ? 1 : 2};
    axes = with_same_ranges(&source->distribution, &target->distribution, axes);
    for (int owner = 0; owner < source->distribution.owners && axes; owner++) {
        const bf_box box[] = {box_in_reals(source, owner), box_in_reals(target, owner)};
        for (int a = 0; a < box->axes && bf_box_volume(box) && bf_box_volume(box + 1); a++)
            if (axes >> a & 1 && !is_confined(box, reals, a))
                axes &= ~(1U << a);
    }
    return axes;
}

unsigned bf_ordered_axes(const bf_buffer *source, const bf_buffer *target, unsigned axes,
                         bool *backwards)
{
    const bf_distribution *from = &source->distribution, *to = &target->distribution;
    unsigned leading = 0;
    int last = 0;
    axes = from->ghosts || to->ghosts ? 0 : with_same_ranges(from, to, axes);
    for (int place = 0; place < from->axes; place++) {
        int axis = from->order[place];
        if (axis != to->order[place] || !(axes >> axis & 1) || from->padding[axis] ||
            to->padding[axis])
            break;
        leading |= 1U << (last = axis);
    }
    bool grows = false, shrinks = false;
    for (int owner = 0; owner < from->owners && leading; owner++) {
        const bf_box read = box_in_reals(source, owner), written = box_in_reals(target, owner);
        if (!bf_box_volume(&read) || !bf_box_volume(&written))
            continue;
        grows |= written.axis[last].stride > read.axis[last].stride;
        shrinks |= written.axis[last].stride < read.axis[last].stride;
    }
    *backwards = grows;
    return grows && shrinks ? 0 : leading;
}

bool bf_is_square_transposition(const bf_buffer *source, const bf_buffer *target, int inner)
{
    const bf_distribution *from = &source->distribution, *to = &target->distribution;
    int outer = from->axes - inner - 2;
    if (from->owners > 1 || outer < 0 || from->ghosts || to->ghosts)
        return false;
    const bf_box read = box_in_reals(source, 0), written = box_in_reals(target, 0);
    for (int place = 0; place < from->axes; place++) {
        int mirror = place == outer ? outer + 1 : place == outer + 1 ? outer : place;
        int axis = from->order[place], other = from->order[mirror];
        if (to->order[place] != other ||
            (place <= outer + 1 && (from->length[axis] != from->length[other] ||
                                    read.axis[axis].stride != written.axis[other].stride)))
            return false;
    }
    return true;
}

static int64_t room_in_reals(const bf_buffer *buffer, int owner)
{
    return bf_length(bf_array_range(&buffer->distribution, owner)) * (buffer->real ? 1 : 2);
}

bool bf_fits_in(const bf_buffer *buffer, const bf_buffer *one, const bf_buffer *other)
{
    for (int owner = 0; owner < buffer->distribution.owners; owner++)
        if (room_in_reals(buffer, owner) >
            bf_max(room_in_reals(one, owner), room_in_reals(other, owner)))
            return false;
    return true;
}
