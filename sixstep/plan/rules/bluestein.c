/* Bluestein's transform. With the chirp h[n] = w_2N^(n^2), the DFT of x is h ((x h) * conj h),
 * where the star is a convolution. That convolution is done by DFTs of a length that has a split.
 */
#include "core/factors.h"
#include "sixstep/plan/rules/rules.h"
#include "sixstep/plan/split.h"

/* A DFT of a smaller prime length takes too little time to be worth dividing. */
enum { LARGE_PRIME = 4096 };

bool bf_has_few_prime_dfts(int64_t length, int64_t points, int ranks, const bf_strategy *strategy)
{
    const bf_factors factors = bf_factorise(length);
    int64_t prime = factors.count ? factors.prime[factors.count - 1] : 1;
    int64_t least = strategy->limits.longest_tile ? strategy->limits.longest_tile : LARGE_PRIME;
    return prime > bf_max(least, BF_LARGEST_RADIX) &&
           4 * (points / prime) < 3 * (int64_t)ranks * strategy->threads;
}

/* A transposed side fixes a split. */
bool bf_needs_bluestein(const bf_problem *problem, const bf_strategy *strategy)
{
    const bf_layout *layout = problem->layout;
    int64_t points = bf_complex_points(problem);
    return strategy->limits.bluestein || !bf_has_split(points) ||
           (!layout[BF_SOURCE].transposed && !layout[BF_TARGET].transposed &&
            bf_has_few_prime_dfts(points, points, layout->distribution.owners, strategy));
}

/* The convolution's forward DFT, in place. Its spectrum stays in the transposed layout. */
static bf_subproblem forward_in(const bf_plan *plan, int64_t points, bf_memory memory)
{
    const bf_shape shape = {
        .axes = 1, .length = {bf_convolution_length(points)}, .kind = {BF_COMPLEX_DFT}};
    bf_distribution shares = bf_equal_shares(shape.length[0], bf_plan_ranks(plan));
    return (bf_subproblem){
        .problem = {.shape = shape,
                    .layout = {bf_layout_of_shape(&shape, false, shares),
                               bf_transposed_layout_of_shape(&shape, true, shares.owners)},
                    .in_place = true,
                    .scale = 1},
        .memory = {memory, memory},
        .spare = memory + 1};
}

void bf_rule_bluestein(bf_plan *plan, const bf_subproblem *sub)
{
    int64_t points = sub->problem.shape.length[0];
    bf_subproblem there = forward_in(plan, points, sub->spare), back = there;
    back.problem.inverse = true;
    back.problem.layout[BF_SOURCE] = there.problem.layout[BF_TARGET];
    back.problem.layout[BF_TARGET] = there.problem.layout[BF_SOURCE];
    bf_buffer padded = bf_buffer_of(plan, &there, BF_SOURCE), filter = padded;
    filter.memory = BF_FILTER_BINS;
    int64_t length = padded.distribution.total;
    bf_pass chirp = bf_map_of(BF_CHIRP, points, 2 * points);

    bf_add_map(plan, "chirp", bf_map_of(BF_ZERO, length, 0), padded, padded);
    bf_add_map(plan, "chirp", chirp, bf_buffer_of(plan, sub, BF_SOURCE), padded);
    bf_rule_six_step(plan, &there);
    bf_add_map(plan, "filter", bf_map_of(BF_MULTIPLY, length, 0), filter, padded);
    bf_rule_six_step(plan, &back);
    bf_draft last = bf_draft_map(plan, "chirp", chirp, padded, bf_buffer_of(plan, sub, BF_TARGET));
    last.step.pass.scale = sub->problem.scale;
    bf_add_pass(plan, &last, BF_NEW_STAGE);
}

void bf_rule_bluestein_filter(bf_plan *plan, int64_t points)
{
    bf_subproblem there = forward_in(plan, points, BF_FILTER_BINS);
    bf_buffer filter = bf_buffer_of(plan, &there, BF_SOURCE);
    bf_pass fill = bf_map_of(BF_FILTER, filter.distribution.total, 2 * points);
    fill.taps = filter.distribution.total;
    there.problem.scale = 1 / (double)fill.taps;
    plan->end[BF_TARGET] = filter;
    bf_add_map(plan, "filter", fill, filter, filter);
    bf_rule_six_step(plan, &there);
}
