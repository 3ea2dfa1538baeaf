/* Checks that the steps of a stage may run together, chunk by chunk: that no chunk overwrites what
 * a later one has yet to read, and that each finds its panel or its scratch as the step before left
 * it.
 */
#include "sixstep/plan/validator/checks.h"

/* ---- Chunks ---- */

static bool are_cut_alike(const bf_step *one, const bf_step *other, int cuts)
{
    const bf_partition *a = &one->partition, *b = &other->partition;
    if (a->cuts != b->cuts)
        return false;
    for (int c = 0; c < a->cuts; c++)
        if (a->cut[c].count != b->cut[c].count ||
            (c < cuts && (a->cut[c].length != b->cut[c].length ||
                          (a->cut[c].axis == a->axis) != (b->cut[c].axis == b->axis))))
            return false;
    return true;
}

/* Whether two steps give each rank the same chunks, although they may number their axes otherwise.
 */
static bool are_partitioned_alike(const bf_step *one, const bf_step *other)
{
    const bf_partition *a = &one->partition, *b = &other->partition;
    for (int rank = 0; rank < a->ranks; rank++) {
        bf_range of_one = bf_portion_range(a, rank), of_other = bf_portion_range(b, rank);
        if (of_one.begin != of_other.begin || of_one.end != of_other.end)
            return false;
    }
    return (a->division == BF_IN_TURN) == (b->division == BF_IN_TURN) &&
           are_cut_alike(one, other, BF_MAX_AXES);
}

/* How many chunks a step runs behind the first of its stage. */
static int64_t delay_of(const bf_step *step)
{
    int64_t delay = 0;
    for (; !step->starts_stage; step--)
        delay += step->lag;
    return delay;
}

/* ---- Panels and the scratch ---- */

/* The axes of a panel that have several indices or are divided, from the outermost on. */
static int panel_axes(const bf_step *step, const bf_index_set *set, int order[BF_MAX_AXES])
{
    int count = 0;
    for (int a = 0; a < bf_step_axes(step); a++) {
        if (set->axis[a].count == 1)
            continue;
        int place = count++;
        for (; step->kind == BF_PASS && place > 0 &&
               set->axis[order[place - 1]].stride < set->axis[a].stride;
             place--)
            order[place] = order[place - 1];
        order[place] = a;
    }
    return count;
}

/* A step reads the panel that the step before it has written. Both must lay it out alike. Where one
 * of them is a pass, both must also mean the same positions by it. */
static bf_status check_handover(const bf_plan *plan, const bf_step *step)
{
    const bf_step *before = step - 1;
    if (step->starts_stage || before->buffer[BF_TARGET].memory != step->buffer[BF_SOURCE].memory ||
        step->lag < before->duration)
        return bf_plan_fault(step, "reads a panel that no step has filled");
    const bf_step *const pair[] = {before, step};
    const bf_index_set sets[] = {bf_access_of(plan, before, BF_TARGET).set,
                                 bf_access_of(plan, step, BF_SOURCE).set};
    int order[2][BF_MAX_AXES], axes = panel_axes(before, &sets[0], order[0]);
    bool alike = axes == panel_axes(step, &sets[1], order[1]) &&
                 are_partitioned_alike(before, step) && step->slots == before->slots;
    bool same_positions = before->kind == BF_PASS || step->kind == BF_PASS;
    for (int a = 0; a < axes && alike; a++) {
        int64_t traits[2][4];
        for (int i = 0; i < 2; i++) {
            const bf_partition *partition = &pair[i]->partition;
            const bf_cut *cut = bf_cut_of_axis(partition, order[i][a]);
            traits[i][0] = sets[i].axis[order[i][a]].count;
            traits[i][1] = same_positions ? sets[i].axis[order[i][a]].stride : 0;
            traits[i][2] = cut ? cut - partition->cut : -1;
            traits[i][3] = partition->axis == order[i][a];
        }
        for (int t = 0; t < BF_COUNT(traits[0]); t++)
            alike &= traits[0][t] == traits[1][t];
    }
    const bf_step *pass = step->kind == BF_PASS ? step : before;
    if (!alike || (same_positions &&
                   (sets[0].first != sets[1].first ||
                    bf_pass_is_mirrored(&pass->pass) != (step->mirrored || before->mirrored))))
        return bf_plan_fault(step, "reads its panel in another order than '%s' writes it",
                             before->name);
    return BF_OK;
}

/* A pass between two sides of one panel must leave each DFT where it was. */
static bf_status check_panel_in_place(const bf_plan *plan, const bf_step *step)
{
    int order[BF_SIDES][BF_MAX_AXES], axes[BF_SIDES];
    bf_index_set sets[BF_SIDES];
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        sets[side] = bf_access_of(plan, step, side).set;
        /* Bin N / 2 makes one side a point longer, but those points are outermost. */
        sets[side].axis[BF_POINTS].count = step->pass.axis[BF_POINTS].count;
        axes[side] = panel_axes(step, &sets[side], order[side]);
    }
    bool same = axes[BF_SOURCE] == axes[BF_TARGET];
    for (int a = 0; a < axes[BF_SOURCE] && same; a++)
        same = order[BF_SOURCE][a] == order[BF_TARGET][a];
    return same ? BF_OK : bf_plan_fault(step, "reorders its panel in place");
}

/* A chunk keeps its slot from the first step that uses the ring to the end of the last. All steps
 * that use the scratch must be at the same chunk. */
static bf_status check_ring_and_scratch(const bf_plan *plan, const bf_step *first,
                                        const bf_step *end)
{
    const bf_step *ring_user = NULL, *scratch_user = NULL;
    bf_status status = BF_OK;
    for (const bf_step *step = first; step < end && !status; step++) {
        const bf_buffer *source = &step->buffer[BF_SOURCE];
        if (bf_side_in(step, BF_SCRATCH_SPACE) != BF_SIDES) {
            scratch_user = scratch_user ? scratch_user : step;
            if (delay_of(step) != delay_of(scratch_user) ||
                !(bf_is_on_boxes(step) || are_partitioned_alike(scratch_user, step)))
                return bf_plan_fault(step, "is at another chunk than '%s', whose scratch it shares",
                                     scratch_user->name);
        }
        if (bf_side_in(step, BF_RING_SPACE) == BF_SIDES)
            continue;
        if (ring_user && !bf_is_in(source, BF_RING_SPACE) &&
            bf_side_in(step, BF_SCRATCH_SPACE) == BF_SIDES)
            return bf_plan_fault(step, "shares the ring with '%s'", ring_user->name);
        ring_user = ring_user ? ring_user : step;
        int64_t span = delay_of(step) + step->duration - delay_of(ring_user) + 1;
        if (step->slots != ring_user->slots ||
            step->slots < bf_min(span, bf_chunk_count(&step->partition)))
            return bf_plan_fault(step, "is still using a slot of the ring when '%s' takes it again",
                                 ring_user->name);
        if (bf_is_on_boxes(step))
            continue;
        if (bf_is_in(source, BF_RING_SPACE))
            status = check_handover(plan, step);
        if (!status && bf_is_in(source, BF_RING_SPACE) &&
            source->memory == step->buffer[BF_TARGET].memory)
            status = check_panel_in_place(plan, step);
    }
    return status;
}

/* ---- Overwriting ---- */

/* Threads take DFTs in any order, and read each whole before they write it. A move or a map takes
 * single elements, except that the real split takes a row. */
static bool works_in_place(const bf_step *step, const bf_access *read, const bf_access *write)
{
    bf_operation operation = step->pass.operation;
    return step->kind == BF_PASS && !bf_are_aliased(&read->buffer, &write->buffer) &&
           (operation == BF_DFT || bf_is_confined(read, BF_POINTS, write, BF_POINTS)) &&
           (operation == BF_REAL_SPLIT || bf_is_confined(read, BF_LANES, write, BF_LANES)) &&
           bf_is_confined(read, BF_BATCH, write, BF_BATCH);
}

/* A later step may overwrite what an earlier one has read in the same chunk. That holds across the
 * ranks of an owner only if they meet in a redistribution with other owners. Otherwise each rank
 * must keep to the elements that it has read itself. */
static bool overwrites_own_chunk(const bf_plan *plan, const bf_step *reader, const bf_access *read,
                                 const bf_step *writer, const bf_access *write)
{
    const bf_partition *of_reader = &reader->partition, *of_writer = &writer->partition;
    bool meet =
        plan->strategy.group == 1 || bf_is_guarded(plan, reader) || bf_is_guarded(plan, writer);
    if (delay_of(writer) < delay_of(reader) + reader->duration)
        return false;
    if (meet && bf_chunk_count(of_reader) == 1)
        return true;
    bool confined = !bf_are_aliased(&read->buffer, &write->buffer) &&
                    are_partitioned_alike(reader, writer) && reader->mirrored == writer->mirrored &&
                    (meet || bf_is_confined(read, of_reader->axis, write, of_writer->axis));
    for (int c = 0; c < of_reader->cuts && confined; c++)
        confined = of_reader->cut[c].count == 1 ||
                   bf_is_confined(read, of_reader->cut[c].axis, write, of_writer->cut[c].axis);
    return confined;
}

/* A step that awaits a round starts it when the earlier step has done that round on all ranks, and
 * no later one. So its round must touch nothing of the earlier step's later rounds. */
static bool keeps_to_rounds(const bf_step *earlier, const bf_access *of_earlier,
                            const bf_step *waiter, const bf_step *later, const bf_access *of_later)
{
    const bf_cut *cuts[] = {earlier->partition.cut, later->partition.cut};
    if (!earlier->partition.cuts || !are_cut_alike(earlier, later, 1) ||
        !are_cut_alike(waiter, later, 1) || cuts[0]->axis == earlier->partition.axis ||
        bf_are_aliased(&of_earlier->buffer, &of_later->buffer) ||
        delay_of(waiter) <
            delay_of(earlier) + earlier->duration + bf_chunks_in_round(&waiter->partition) - 1)
        return false;
    int64_t indices = of_earlier->set.axis[cuts[0]->axis].count, length = cuts[0]->length;
    for (int64_t end = length; end < indices; end += length) {
        bf_index_set undone =
            bf_set_slice(of_earlier->set, cuts[0]->axis, (bf_range){end, indices});
        bf_index_set round =
            bf_set_slice(of_later->set, cuts[1]->axis, (bf_range){end - length, end});
        if (bf_sets_overlap(&undone, &round))
            return false;
    }
    return true;
}

/* Checks one side of a step against one side of the same or a later step. */
static bf_status check_pair(const bf_plan *plan, const bf_step *earlier, bf_side earlier_side,
                            const bf_step *later, bf_side later_side)
{
    const bf_buffer *buffer = &earlier->buffer[earlier_side];
    bf_space space =
        earlier == later && bf_is_in(buffer, BF_SCRATCH_SPACE) ? BF_SCRATCH_SPACE : BF_ARRAY_SPACE;
    if (!bf_is_in(buffer, space) || !bf_is_in(&later->buffer[later_side], space) ||
        !bf_uses_side(earlier, earlier_side) || !bf_uses_side(later, later_side))
        return BF_OK;
    bf_access first = bf_access_of(plan, earlier, earlier_side),
              second = bf_access_of(plan, later, later_side);
    if (!bf_conflict(&first, &second))
        return BF_OK;
    const bf_step *waiter = later;
    while (waiter > earlier && !waiter->awaits_round)
        waiter--;
    if (waiter > earlier)
        return keeps_to_rounds(earlier, &first, waiter, later, &second)
                   ? BF_OK
                   : bf_plan_fault(later, "may overtake '%s'", earlier->name);
    if (earlier_side == BF_TARGET)
        return bf_plan_fault(later, "touches elements that '%s' may still be writing",
                             earlier->name);
    if (earlier == later ? works_in_place(later, &first, &second)
                         : overwrites_own_chunk(plan, earlier, &first, later, &second))
        return BF_OK;
    return bf_plan_fault(later, "may overwrite elements before '%s' has read them", earlier->name);
}

bf_status bf_check_stage(const bf_plan *plan, int first, int end)
{
    const bf_step *steps = plan->step;
    if (!steps[first].starts_stage)
        return bf_plan_fault(&steps[first], "has no step before it");
    for (const bf_step *step = steps + first; step < steps + end; step++)
        if (bf_chunk_count(&step->partition) != bf_chunk_count(&steps[first].partition) ||
            step->lag < 0)
            return bf_plan_fault(step, "has other chunks than '%s'", steps[first].name);
    bf_status status = check_ring_and_scratch(plan, steps + first, steps + end);
    /* What steps on boxes overwrite depends on the owner, and is checked with each rank's part. */
    if (bf_is_on_boxes(&steps[first]))
        return status;
    for (const bf_step *later = steps + first; later < steps + end && !status; later++) {
        status = check_pair(plan, later, BF_SOURCE, later, BF_TARGET);
        for (const bf_step *earlier = steps + first; earlier < later && !status; earlier++)
            if (!(status = check_pair(plan, earlier, BF_SOURCE, later, BF_TARGET)) &&
                !(status = check_pair(plan, earlier, BF_TARGET, later, BF_SOURCE)))
                status = check_pair(plan, earlier, BF_TARGET, later, BF_TARGET);
    }
    return status;
}
