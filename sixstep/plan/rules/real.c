/* One real transform as a complex one. N samples are N / 2 complex numbers if they can be paired,
 * and the real split then turns the DFT of those into the samples' bins. Otherwise each sample
 * becomes a complex number. */
#include "sixstep/plan/rules/rules.h"

bool bf_is_paired(const bf_problem *problem)
{
    const bf_distribution *samples =
        &problem->layout[!bf_spectrum_side(problem->inverse)].distribution;
    if (samples->kind == BF_BOXES) /* they are first brought to the block layout */
        return bf_is_real(&problem->shape) && problem->shape.length[0] % 2 == 0;
    return bf_is_real(&problem->shape) && samples->weight == 2;
}

int64_t bf_complex_points(const bf_problem *problem)
{
    return problem->shape.length[0] / (bf_is_paired(problem) ? 2 : 1);
}

/* The complex problem with these memories, both in one distribution. */
static bf_subproblem complex_problem(const bf_subproblem *sub, bf_distribution distribution,
                                     const bf_memory memory[BF_SIDES], bf_memory spare)
{
    bf_subproblem inner = {.problem = sub->problem, .spare = spare};
    inner.problem.shape =
        (bf_shape){.axes = 1, .length = {distribution.total}, .kind = {BF_COMPLEX_DFT}};
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++)
        bf_relocate_side(&inner, side, memory[side], distribution);
    return inner;
}

/* The real split is a pass of its own, of columns with one point each. The DFT of the pairs lies in
 * the output if that is divided like the samples. */
static void add_with_separate_split(bf_plan *plan, const bf_subproblem *sub)
{
    bool inverse = sub->problem.inverse;
    bf_side spectrum = bf_spectrum_side(inverse);
    bf_buffer bins = bf_buffer_of(plan, sub, spectrum),
              samples = bf_buffer_of(plan, sub, !spectrum);
    bf_distribution pairs = bf_with_weight(samples.distribution, 1);
    bool in_output = bf_same_arrays(&pairs, &bins.distribution);
    bf_memory memory[BF_SIDES];
    memory[!spectrum] = samples.memory;
    memory[spectrum] = in_output ? sub->memory[BF_TARGET] : sub->spare;
    bf_subproblem inner =
        complex_problem(sub, bf_with_weight(sub->problem.layout[!spectrum].distribution, 1), memory,
                        sub->spare + !in_output);
    bf_operand unsplit = bf_remote(bf_buffer_of(plan, &inner, spectrum));
    if (inverse)
        bf_add_real_columns(plan, "untangle", 1, pairs.total, bf_remote(bins), unsplit);
    bf_apply_rules(plan, &inner);
    if (!inverse)
        bf_add_real_columns(plan, "untangle", 1, pairs.total, unsplit, bf_remote(bins));
}

/* The samples become complex numbers where they lie. An inverse keeps the real part of the DFT of a
 * one-sided spectrum. */
static void add_widened(bf_plan *plan, const bf_subproblem *sub)
{
    bool inverse = sub->problem.inverse;
    bf_subproblem inner =
        complex_problem(sub, sub->problem.layout[!bf_spectrum_side(inverse)].distribution,
                        (bf_memory[]){sub->spare, sub->spare}, sub->spare + 1);
    bf_buffer source = bf_buffer_of(plan, sub, BF_SOURCE), wide = bf_buffer_of(plan, &inner, 0);
    int64_t points = wide.distribution.total, bins = points / 2 + 1;
    if (inverse) {
        bf_add_map(plan, "widen", bf_map_of(BF_ZERO, points, 0), wide, wide);
        bf_add_map(plan, "widen", bf_map_of(BF_ONE_SIDED, bins, points), source, wide);
    } else {
        bf_add_map(plan, "widen", bf_map_of(BF_WIDEN, points, 0), source, wide);
    }
    bf_apply_rules(plan, &inner);
    bf_add_map(plan, "narrow",
               inverse ? bf_map_of(BF_NARROW, points, 0) : bf_map_of(BF_MOVE, bins, 0), wide,
               bf_buffer_of(plan, sub, BF_TARGET));
}

void bf_rule_real(bf_plan *plan, const bf_subproblem *sub)
{
    const bf_strategy *strategy = &plan->strategy;
    if (!bf_is_paired(&sub->problem))
        add_widened(plan, sub);
    else if (bf_needs_bluestein(&sub->problem, strategy) || bf_has_whole_passes(plan) ||
             (sub->problem.inverse && strategy->offload.length))
        add_with_separate_split(plan, sub);
    else
        bf_rule_six_step(plan, sub);
}
