/* A side in the caller's own boxes is redistributed to or from the block layout, in a work array,
 * and the other rules take it from there. */
#include "sixstep/plan/rules/rules.h"

/* Each rank moves the planes that it has in the block layout, through its panel. */
static void add_redistribution(bf_plan *plan, const bf_layout *layout, bf_buffer boxes,
                               bf_buffer planes, bf_side side_of_boxes)
{
    const bf_buffer panel = {.memory = BF_PANEL, .real = boxes.real};
    const bf_distribution rows = bf_with_unit(planes.distribution, layout->digits.axis[0].stride);
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        bf_step step = {.name = "boxes",
                        .kind = BF_REDISTRIBUTION,
                        .partition = bf_partition_of_box(plan, &layout->digits, 0, &rows),
                        .view = layout->digits,
                        .route = side == side_of_boxes ? BF_ALL_TO_ALL : BF_NEIGHBOURS};
        step.buffer[side] = side == side_of_boxes ? boxes : planes;
        step.buffer[!side] = panel;
        for (int a = 0; a < step.view.axes; a++)
            step.tensor_axis[a] = a;
        bf_add_step(plan, step, side == BF_SOURCE ? BF_NEW_STAGE : BF_SAME_CHUNK);
    }
}

void bf_rule_given_boxes(bf_plan *plan, const bf_subproblem *sub)
{
    const bf_problem *problem = &sub->problem;
    bf_subproblem inner = *sub;
    bool boxed[BF_SIDES];
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        bool spectrum = side == bf_spectrum_side(problem->inverse);
        boxed[side] = problem->layout[side].distribution.kind == BF_BOXES;
        if (boxed[side])
            bf_relocate_side(&inner, side, sub->spare,
                             bf_block_distribution(&problem->shape, spectrum, bf_plan_ranks(plan)));
    }
    inner.spare++;
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        if (side == BF_TARGET)
            bf_apply_rules(plan, &inner);
        if (boxed[side])
            add_redistribution(plan, &problem->layout[side], bf_buffer_of(plan, sub, side),
                               bf_buffer_of(plan, &inner, side), side);
    }
}
