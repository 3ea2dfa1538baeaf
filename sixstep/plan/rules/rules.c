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
    for (int s = 0; s < plan->steps; s++)
        kept &= plan->step[s].buffer[BF_TARGET].memory != plan->end[BF_SOURCE].memory;
    return kept;
}

bool bf_outgrows_tiles(const bf_plan *plan, int64_t length, int64_t longest_tile)
{
    if (plan->strategy.limits.longest_tile)
        longest_tile = plan->strategy.limits.longest_tile;
    return length > longest_tile && bf_root_divisor(length) > 1;
}

bool bf_is_long_axis(const bf_plan *plan, int axis)
{
    enum { LONGEST_TILE = 8192 };
    return bf_outgrows_tiles(plan, bf_complex_length(&plan->problem.shape, axis), LONGEST_TILE);
}

/* The other rules are better at long axes and at a few large primes, and give devices whole planes.
 * In two dimensions the pencil rule saves them no sweep. */
bool bf_takes_pencil_rule(const bf_plan *plan)
{
    const bf_problem *problem = &plan->problem;
    const bf_shape *shape = &problem->shape;
    const bf_offload *offload = &plan->strategy.offload;
    if (!bf_is_plain_dft(shape) || shape->axes == 1)
        return !bf_is_plain_dft(shape);
    bool in_boxes = false, in_pencils = problem->grid_columns > 1,
         fits_tiles = !bf_length_for_bluestein(plan);
    for (const bf_layout *side = problem->layout; side < problem->layout + BF_SIDES; side++)
        in_boxes |= side->distribution.kind == BF_BOXES;
    for (int a = 0; a < shape->axes; a++)
        fits_tiles &= shape->kind[a] == BF_NO_TRANSFORM || !bf_is_long_axis(plan, a);
    if (in_pencils || (in_boxes && (fits_tiles || plan->strategy.group > 1)))
        return true;
    return fits_tiles && shape->axes > 2 && !offload->length && !offload->block_elements;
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
    if (problem->layout[BF_SOURCE].distribution.kind == BF_BOXES ||
        problem->layout[BF_TARGET].distribution.kind == BF_BOXES)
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
