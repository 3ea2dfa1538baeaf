#include "sixstep/plan/validator/validator.h"

#include "sixstep/plan/validator/checks.h"

bf_status bf_validate_plan(const bf_plan *plan, const bf_plan *prelude)
{
    bf_status status = plan->steps && bf_is_on_boxes(plan->step)
                           ? bf_check_box_flow(plan)
                           : bf_check_data_flow(plan, prelude);
    for (int first = 0; first < plan->steps && !status; first = bf_stage_end(plan, first))
        status = bf_check_stage(plan, first, bf_stage_end(plan, first));
    return status ? status : bf_check_offers(plan);
}

/* ---- One rank ---- */

/* Addresses in a panel-major array are linear only while no index carries into another digit: from
 * one range of columns into the next, or from one row into the next. */
static bool keeps_to_panels(const bf_plan *plan, const bf_step *step, bf_side side, int owner)
{
    const bf_distribution *array = &step->buffer[side].distribution;
    const bf_index_set set = step->kind == BF_PASS ? bf_touched_elements(plan, &step->pass, side)
                                                   : bf_set_of_box(&step->view);
    const bf_range own = bf_array_range(array, owner);
    int64_t width = array->panel_width, row = array->unit, reach = set.first % row;
    bool linear =
        row % width == 0 && reach % width == 0 && own.begin % row == 0 && own.end % row == 0;
    for (int a = 0; a < set.axes; a++) {
        const bf_cut *cut = bf_cut_of_axis(&step->partition, a);
        int64_t stride = set.axis[a].stride;
        if (set.axis[a].count == 1 || stride % row == 0)
            continue;
        linear &= stride == 1 ? cut && cut->length == width && a != step->partition.axis
                              : stride > 0 && stride % width == 0;
        reach += (set.axis[a].count - 1) * stride;
    }
    return linear && reach < row;
}

static bf_status check_buffer(const bf_local_plan *local, int s, const bf_buffer *buffer)
{
    const bf_plan *plan = local->plan;
    const bf_distribution *distribution = &buffer->distribution;
    int owner = local->rank / plan->strategy.group;
    int64_t size = bf_buffer_element_bytes(plan, buffer);
    if (bf_is_in(buffer, BF_SCRATCH_SPACE))
        return bf_check_room(local, s, BF_SCRATCH,
                             bf_length(bf_array_range(distribution, 0)) * size);
    if (bf_is_in(buffer, BF_RING_SPACE) && plan->step[s].slots > local->needs.slots)
        return bf_plan_fault(&plan->step[s], "needs %d slots of rank %d's ring, which has %d",
                             plan->step[s].slots, local->rank, local->needs.slots);
    if (!bf_is_in(buffer, BF_ARRAY_SPACE))
        return BF_OK;
    if (distribution->owners != bf_plan_owners(plan))
        return bf_plan_fault(&plan->step[s], "has an array with %d owners", distribution->owners);
    if (distribution->panel_width &&
        !keeps_to_panels(plan, &plan->step[s], (bf_side)(buffer - plan->step[s].buffer), owner))
        return bf_plan_fault(&plan->step[s], "has chunks that cross the panels of its array");
    bf_status status = bf_check_room(local, s, buffer->memory,
                                     bf_length(bf_array_range(distribution, owner)) * size);
    return status ? status
                  : bf_check_room(local, s, BF_OVERHANG,
                                  bf_length(bf_overhang_range(distribution, owner)) * size);
}

/* Each rank checks that its indices start where those of the rank before it end, and that its
 * chunks reach the end of each axis. */
static bf_status check_partition(const bf_local_plan *local, const bf_step *step)
{
    const bf_partition *partition = &step->partition;
    int rank = local->rank, ranks = bf_plan_ranks(local->plan);
    int64_t indices = bf_axis_indices(step, partition->axis);
    bf_range own = bf_portion_range(partition, rank), expected = own;
    if (partition->division == BF_IN_TURN) {
        expected.end = own.begin + indices / ranks + (rank < indices % ranks);
    } else {
        expected.begin = rank ? bf_portion_range(partition, rank - 1).end : 0;
        expected.end = rank == ranks - 1 ? indices : own.end;
    }
    if (own.begin != expected.begin || own.end != expected.end || bf_length(own) < 0 ||
        partition->ranks != ranks)
        return bf_plan_fault(step,
                             "gives rank %d the indices %" PRId64 " to %" PRId64 ", not %" PRId64
                             " to %" PRId64,
                             rank, own.begin, own.end, expected.begin, expected.end);
    for (const bf_cut *cut = partition->cut; cut < partition->cut + partition->cuts; cut++) {
        int64_t length =
            cut->axis == partition->axis ? bf_length(own) : bf_axis_indices(step, cut->axis);
        if (bf_cut_of_axis(partition, cut->axis) != cut || cut->length < 1 || cut->count < 1)
            return bf_plan_fault(step, "cuts an axis twice, or into nothing");
        if (cut->length * cut->count < length)
            return bf_plan_fault(step, "has no chunk for the last %" PRId64 " indices of rank %d",
                                 length - cut->length * cut->count, rank);
    }
    return BF_OK;
}

bf_status bf_validate_local_plan(const bf_local_plan *local)
{
    bf_status status = BF_OK;
    for (int s = 0; s < local->plan->steps && !status; s++) {
        const bf_step *step = &local->plan->step[s];
        status = bf_is_on_boxes(step) ? bf_check_box_step(local, s) : check_partition(local, step);
        for (bf_side side = BF_SOURCE; side < BF_SIDES && !status; side++)
            status = check_buffer(local, s, &step->buffer[side]);
        if (!status)
            status = (step->kind == BF_PASS ? bf_check_local_pass : bf_check_messages)(local, s);
    }
    return status;
}
