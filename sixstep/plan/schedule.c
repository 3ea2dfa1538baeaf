#include "sixstep/plan/schedule.h"

#include "core/wire.h"

static bool is_exchange(const bf_plan *plan, const bf_step *step)
{
    return bf_has_messages(step) && step->route >= BF_AHEAD && bf_plan_owners(plan) > 1;
}

/* The owners of a cyclic array would all write to the same cache lines of a shared panel, so on one
 * node messages are faster. MPI's all-to-all counts in ints, so it gets no chunk whose messages
 * might come near 8 GiB. */
static bf_transport transport_of(const bf_plan *plan, const bf_step *step)
{
    if (!is_exchange(plan, step))
        return BF_POINT_TO_POINT;
    bf_side side = bf_side_in(step, BF_ARRAY_SPACE);
    const bf_buffer *array = &step->buffer[side];
    if (side == BF_SOURCE && array->distribution.kind == BF_CYCLIC &&
        plan->strategy.ring_group == bf_plan_ranks(plan))
        return BF_POINT_TO_POINT;
    int64_t at_array = bf_length(bf_array_range(&array->distribution, 0)) /
                       (plan->strategy.group * bf_chunk_count(&step->partition));
    bool large = bf_max(bf_panel_bytes(plan, step),
                        at_array * bf_buffer_element_bytes(plan, array)) > 1024 * BF_MIB;
    return large && plan->strategy.transport == BF_COLLECTIVE ? BF_POINT_TO_POINT
                                                              : plan->strategy.transport;
}

/* The ranks' messages of a step travel in so many turns while they compute. A shared ring waits a
 * turn even on one node, because a panel that has just been written is slow to read from another
 * core. That does not hold for the large panels of boxes, which leave the caches anyway. */
static int overlapped_hops(const bf_plan *plan, const bf_step *step)
{
    if (!step || bf_plan_owners(plan) == 1 || step->transport == BF_COLLECTIVE)
        return 0;
    if (bf_is_on_boxes(step) && plan->strategy.ring_group == bf_plan_ranks(plan) &&
        bf_panel_bytes(plan, step) > plan->strategy.level3_bytes / 2)
        return 0;
    return 1 + (step->transport == BF_TWO_HOPS);
}

/* The encodings may take a quarter of the tolerance. The passes keep the size of a relative error,
 * except that undoing a window or a chirp can magnify it four times. The transforms of a batch may
 * differ in scale, so they must not share exponents. */
static int wire_bits_of(const bf_plan *plan)
{
    if (!plan->strategy.may_encode || plan->problem.precision != BF_DOUBLE ||
        bf_transform_count(&plan->problem.shape) > 1)
        return 0;
    double encodings = 0;
    for (const bf_step *step = plan->step; step < plan->step + plan->steps; step++)
        encodings += is_exchange(plan, step) ? overlapped_hops(plan, step) : 0;
    if (plan->strategy.segments.count || bf_find_pass(plan, BF_CHIRP))
        encodings *= 4;
    for (int bits = 16; bits <= 32; bits *= 2)
        if (encodings > 0 && encodings * bf_wire_error(bits) <= plan->problem.tolerance / 4)
            return bits;
    return 0;
}

/* One chunk is computed while others are fetched and delivered, if the ring has a slot for each. */
static void schedule_stage(const bf_plan *plan, bf_step *first, bf_step *end)
{
    bf_step *fetch = NULL, *delivery = NULL;
    for (bf_step *step = first; step < end; step++)
        if (bf_has_messages(step))
            *(bf_side_in(step, BF_ARRAY_SPACE) == BF_SOURCE ? &fetch : &delivery) = step;
    int64_t chunks = bf_chunk_count(&first->partition), limit = plan->strategy.limits.ring_slots;
    int64_t ahead = overlapped_hops(plan, fetch), behind = overlapped_hops(plan, delivery);
    int64_t slots = bf_min(bf_min(chunks, 1 + ahead + behind), limit ? limit : chunks);
    ahead = bf_min(ahead, slots - 1);
    behind = bf_min(behind, slots - 1 - (slots == chunks ? 0 : ahead));
    if (fetch)
        fetch->duration = (int)ahead;
    if (delivery)
        delivery->duration = (int)behind;
    for (bf_step *step = first; step < end; step++) {
        step->slots = bf_side_in(step, BF_RING_SPACE) == BF_SIDES ? 0 : (int)slots;
        if (step > first)
            step->lag =
                step->awaits_round ? bf_chunks_in_round(&step->partition) : step[-1].duration;
    }
    /* A round is complete only when its last delivery has ended. */
    for (bf_step *step = first + 1; step < end; step++)
        step->lag += step->awaits_round ? bf_max(step[-1].duration - 1, 0) : 0;
}

void bf_schedule_plan(bf_plan *plan)
{
    for (bf_step *step = plan->step; step < plan->step + plan->steps; step++)
        step->transport = transport_of(plan, step);
    int bits = wire_bits_of(plan);
    /* A real inverse ignores two imaginary parts, which may be so large that they would spoil their
     * neighbours. */
    bool has_ignored_parts = bf_is_real(&plan->problem.shape) && plan->problem.inverse;
    for (bf_step *step = plan->step; step < plan->step + plan->steps; step++) {
        has_ignored_parts &= step->kind != BF_PASS || step->pass.operation == BF_ZERO;
        step->wire_bits = is_exchange(plan, step) && !has_ignored_parts ? bits : 0;
    }
    for (int first = 0; first < plan->steps; first = bf_stage_end(plan, first))
        schedule_stage(plan, plan->step + first, plan->step + bf_stage_end(plan, first));
}
