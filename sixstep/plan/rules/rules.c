#include "sixstep/plan/rules/rules.h"

#include "core/factors.h"

void bf_relocate_side(bf_subproblem *sub, bf_side side, bf_memory memory,
                      bf_distribution distribution)
{
    bf_problem *problem = &sub->problem;
    sub->memory[side] = memory;
    problem->layout[side] = bf_layout_of_shape(
        &problem->shape, side == bf_spectrum_side(problem->inverse), distribution);
    problem->in_place = sub->memory[BF_SOURCE] == sub->memory[BF_TARGET];
}

bool bf_keeps_input(const bf_plan *plan)
{
    bool kept = plan->end[BF_SOURCE].distribution.total > 0;
    for (const bf_step *step = plan->step; step < plan->step + plan->steps; step++)
        kept &= step->buffer[BF_TARGET].memory != plan->end[BF_SOURCE].memory;
    return kept;
}

bool bf_outgrows_tiles(const bf_plan *plan, int64_t length, int64_t longest_tile)
{
    if (plan->strategy.limits.longest_tile)
        longest_tile = plan->strategy.limits.longest_tile;
    return length > longest_tile && bf_root_divisor(length) > 1;
}

static bool takes_two_sweeps(const bf_plan *plan)
{
    const bf_strategy *strategy = &plan->strategy;
    return strategy->limits.sweeps == 2 && bf_plan_owners(plan) == 1 && !strategy->offload.length &&
           !bf_has_whole_passes(plan) && bf_two_sweeps_apply(&plan->problem);
}

void bf_apply_rules(bf_plan *plan, const bf_subproblem *sub)
{
    const bf_problem *problem = &sub->problem;
    if (problem->layout[BF_SOURCE].distribution.kind == BF_GIVEN_BOXES ||
        problem->layout[BF_TARGET].distribution.kind == BF_GIVEN_BOXES)
        bf_rule_given_boxes(plan, sub);
    else if (bf_can_be_resident(plan, sub))
        bf_rule_resident(plan, sub);
    else if (problem->shape.axes > 1)
        bf_rule_multidimensional(plan, sub);
    else if (plan->strategy.segments.count)
        bf_rule_one_exchange(plan, sub);
    else if (bf_is_real(&problem->shape))
        bf_rule_real(plan, sub);
    else if (bf_needs_bluestein(problem, &plan->strategy))
        bf_rule_bluestein(plan, sub);
    else if (takes_two_sweeps(plan))
        bf_rule_two_sweeps(plan, sub);
    else
        bf_rule_six_step(plan, sub);
}
