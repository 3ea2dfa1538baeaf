/* A transform that fits a programmable device's memory is one block, which crosses the bus once
 * each way. A failure during the download must leave the input whole, so in place the result goes
 * to a work array first. */
#include "core/factors.h"
#include "sixstep/plan/rules/rules.h"

static bool overwrites_input(const bf_plan *plan, const bf_subproblem *sub)
{
    return sub->memory[BF_TARGET] == plan->end[BF_SOURCE].memory;
}

/* The transforms of a batch cross once each way in any case, and then the CPU can share them. */
bool bf_can_be_resident(const bf_plan *plan, const bf_subproblem *sub)
{
    const bf_offload *offload = &plan->strategy.offload;
    const bf_problem *problem = &sub->problem;
    const bf_shape *shape = &problem->shape;
    int64_t points = bf_transform_points(shape);
    bool natural = true;
    for (const bf_layout *side = problem->layout; side < problem->layout + BF_SIDES; side++)
        natural &= side->distribution.kind == BF_CONTIGUOUS && !side->transposed;
    return bf_shape_elements(shape, false) <= offload->resident_elements && natural &&
           bf_plan_ranks(plan) == 1 && !bf_is_real(shape) && !plan->strategy.segments.count &&
           !plan->strategy.limits.bluestein && shape->kind[0] != BF_NO_TRANSFORM && points > 1 &&
           bf_is_smooth(points) && bf_keeps_input(plan) &&
           (offload->has_room || !overwrites_input(plan, sub));
}

void bf_rule_resident(bf_plan *plan, const bf_subproblem *sub)
{
    const bf_shape *shape = &sub->problem.shape;
    int64_t total = bf_shape_elements(shape, false);
    bf_buffer target = bf_buffer_of(plan, sub, BF_TARGET), result = target;
    if (overwrites_input(plan, sub))
        result.memory = sub->spare;
    const bf_pass pass = {.axis = {{total, {1, 1}, 0}, {1, {1, 1}, 0}, {1, {total, total}, 0}}};
    bf_draft draft = bf_draft_pass(plan, "whole", pass,
                                   bf_local(bf_buffer_of(plan, sub, BF_SOURCE)), bf_local(result));
    draft.step.is_long = draft.step.offered = draft.step.resident = true;
    draft.step.shape = shape->axes > 1 ? *shape : (bf_shape){0};
    draft.step.pass.inverse = sub->problem.inverse;
    draft.step.pass.scale = sub->problem.scale;
    bf_add_pass(plan, &draft, BF_NEW_STAGE);
    if (result.memory != target.memory)
        bf_add_map(plan, "copy", bf_map_of(BF_MOVE, total, 0), result, target);
}
