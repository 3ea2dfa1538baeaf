/* The segment-of-interest transform: natural order with one exchange. See core/segments.h.
 *
 * Segments 2 b and 2 b + 1 are bundle b, which one rank finishes. The even segments travel while
 * the rows are made, and the odd ones while the bundles are transformed, so the link is busy during
 * both stages. Within a stage, a chunk stays in the scratch, and so in cache. */
#include "sixstep/plan/rules/rules.h"

enum { PADDING = 8, BUNDLES_FOR_DEVICES = 8 };

typedef struct {
    bf_plan *plan;
    const bf_segments *segments;
    int64_t ranks, bundles;
    bf_buffer even; /* indexed by (bundle, rank, row), at the bundle's owner */
    bf_buffer odd;  /* indexed by (rank, bundle, row), at the rank that made them */
} geometry;

/* Adds the drafts as one stage, all with the partition of the first. */
static void add_stage(bf_plan *plan, bf_draft *drafts, int count)
{
    for (int i = 0; i < count; i++) {
        bf_step *step = &drafts[i].step;
        step->partition = drafts->step.partition;
        step->pass.streaming &= !bf_is_in(&step->buffer[BF_TARGET], BF_SCRATCH_SPACE);
        bf_add_pass(plan, &drafts[i], i ? BF_SAME_CHUNK : BF_NEW_STAGE);
    }
}

/* The scratch has a chunk of rows, and after them the same chunk turned into segments. */
static void add_rows(const geometry *g, bf_buffer source, double scale)
{
    bf_plan *plan = g->plan;
    int64_t points = g->segments->count, rows = g->segments->rows, bundles = g->bundles;
    int64_t grain = (int64_t)BF_GROUP_GRAIN * g->segments->window.p;
    int64_t chunk = bf_clamp(bf_chunk_elements(plan) / points / grain * grain, grain, rows);
    int64_t row_pitch = points + PADDING, pitch = chunk + PADDING, turned = chunk * row_pitch;
    const bf_operand scratch = bf_local(bf_scratch(turned + points * pitch));
    const bf_pass convolve = {
        .axis = {{points, {0, 1}, 0}, {rows, {0, row_pitch}, 1}, {g->ranks, {0, 0}, rows}},
        .operation = BF_CONVOLVE,
        .taps = g->segments->window.taps};
    const bf_pass transform = {
        .axis = {{points, {1, pitch}, 0}, {rows, {row_pitch, 1}, 0}, {g->ranks, {0, 0}, 0}},
        .origin = {0, turned},
        .twiddle = 1,
        .order = 2 * points};
    const bf_pass keep_odd = {.axis = {{bundles, {2 * pitch, rows}, 0},
                                       {rows, {1, 1}, 0},
                                       {g->ranks, {0, bundles * rows}, 0}},
                              .origin = {turned + pitch, 0},
                              .operation = BF_MOVE};
    const bf_pass send_even = {.axis = {{bundles, {2 * pitch, g->ranks * rows}, 0},
                                        {rows, {1, 1}, 0},
                                        {g->ranks, {0, rows}, 0}},
                               .origin = {turned, 0},
                               .operation = BF_MOVE};
    bf_route ahead = bf_plan_owners(plan) > 1 ? BF_AHEAD : BF_DIRECT;
    bf_draft drafts[] = {bf_draft_pass(plan, "convolve", convolve, bf_local(source), scratch),
                         bf_draft_pass(plan, "rows", transform, scratch, scratch),
                         bf_draft_pass(plan, "sort", keep_odd, scratch, bf_local(g->odd)),
                         bf_draft_pass(plan, "sort", send_even, scratch, bf_by(ahead, g->even))};
    drafts[1].step.pass.scale = scale;
    bf_divide_evenly(drafts, BF_BATCH);
    bf_cut_axis(drafts, BF_LANES, chunk);
    add_stage(plan, drafts, BF_COUNT(drafts));
}

/* Drafts two passes: one joins the ranks' rows into the odd or the even segments, and the other
 * transforms those. */
static void draft_segments(const geometry *g, bool odd, bf_operand scratch, bf_draft drafts[2])
{
    int64_t rows = g->segments->rows, length = g->segments->length;
    bf_pass join = {.axis = {{rows, {1, 1}, 0},
                             {g->ranks, {odd ? g->bundles * rows : rows, 0}, 0},
                             {g->bundles, {odd ? rows : g->ranks * rows, 2 * length}, 0}},
                    .origin = {0, odd * length},
                    .operation = BF_JOIN};
    bf_pass transform = {
        .axis = {{length, {1, 1}, 0}, {1, {1, 1}, 0}, {g->bundles, {2 * length, 2 * length}, 0}},
        .origin = {odd * length, odd * length}};
    drafts[0] =
        bf_draft_pass(g->plan, "join", join, odd ? bf_remote(g->odd) : bf_local(g->even), scratch);
    drafts[1] = bf_draft_pass(g->plan, "segments", transform, scratch, scratch);
    drafts[1].step.is_long = true;
    drafts[1].step.offered = g->plan->strategy.offload.length;
}

/* Bundles that do not lie wholly in their owner's share of the output are delivered. So are those
 * of a half spectrum, whose last bundle has only one bin that any owner wants. */
static bf_route route_of_bins(const geometry *g, const bf_distribution *target, int64_t width)
{
    const bf_distribution *bundles = &g->even.distribution;
    for (int owner = 0; owner < target->owners; owner++)
        if (bf_owned_range(bundles, owner).end / bundles->unit * width !=
            bf_array_range(target, owner).end)
            return BF_NEIGHBOURS;
    return BF_DIRECT;
}

/* Devices need several DFTs at a time, so a chunk has several bundles where there is memory. */
static void add_bundles(const geometry *g, bf_buffer target)
{
    bf_plan *plan = g->plan;
    int64_t length = g->segments->length, width = (target.real ? 1 : 2) * g->segments->bins;
    if (target.real)
        target = bf_in_pairs(target);
    const bf_pass demodulate = {
        .axis = {{1, {1, 1}, 0}, {width, {1, 1}, 1}, {g->bundles, {2 * length, width}, width}},
        .operation = BF_DEMODULATE};
    bf_draft last = bf_draft_pass(plan, "demodulate", demodulate, bf_local(bf_scratch(1)),
                                  bf_by(route_of_bins(g, &target.distribution, width), target));
    bf_divide_by_rows(&last, BF_BATCH, g->even.distribution, BF_BATCH);
    int64_t least =
        plan->strategy.offload.length && !plan->problem.in_place ? BUNDLES_FOR_DEVICES : 1;
    int64_t chunk = bf_min(bf_max(bf_chunk_elements(plan) / (2 * length), least),
                           bf_longest_portion(&last.step.partition));
    bf_cut_axis(&last, BF_BATCH, chunk);
    last.step.buffer[BF_SOURCE] = bf_scratch(chunk * 2 * length);
    last.step.truncates = true;

    bf_draft drafts[] = {[4] = last};
    draft_segments(g, true, bf_local(last.step.buffer[BF_SOURCE]), drafts);
    draft_segments(g, false, bf_local(last.step.buffer[BF_SOURCE]), drafts + 2);
    drafts->step.partition = last.step.partition;
    add_stage(plan, drafts, BF_COUNT(drafts));
}

void bf_rule_one_exchange(bf_plan *plan, const bf_subproblem *sub)
{
    const bf_segments *segments = &plan->strategy.segments;
    int ranks = bf_plan_ranks(plan), group = plan->strategy.group;
    bool halved = segments->real && !sub->problem.inverse;
    int64_t whole = segments->count / (halved ? 4 : 2), bundles = whole + halved;
    int64_t unit = ranks * segments->rows;
    bf_distribution by_rank = bf_equal_shares(bundles * unit, ranks);
    bf_distribution by_bundle = bf_with_unit(bf_equal_shares(whole * unit, ranks), unit);
    by_bundle.total = bundles * unit;
    const geometry g = {.plan = plan,
                        .segments = segments,
                        .ranks = ranks,
                        .bundles = bundles,
                        .even = {sub->spare, bf_grouped(by_bundle, group), false},
                        .odd = {sub->spare + 1, bf_grouped(by_rank, group), false}};
    add_rows(&g, bf_buffer_of(plan, sub, BF_SOURCE), sub->problem.scale);
    add_bundles(&g, bf_buffer_of(plan, sub, BF_TARGET));
}
