/* One long DFT in two sweeps through memory instead of three, for a single owner. With N = A B,
 * n = a B + b and k = p + A r, the first sweep turns (a, b) into (b, p) in the output, and the
 * second turns that into (r, p) where it lies.
 *
 * A tile of such long DFTs would not fit one thread's cache. So each sweep is a stage of two
 * passes, and a chunk stays between them in the scratch, which the threads share in their level-3
 * cache. */
#include "core/factors.h"
#include "sixstep/plan/rules/rules.h"

/* Rows of the scratch are padded, so that they do not compete for the same cache sets. */
enum { PADDING = BF_LANE_GRAIN / 2 };

/* The scratch takes half of the level-3 cache. */
static int64_t lanes_in_scratch(const bf_problem *problem, int64_t level3_bytes, int64_t length)
{
    int64_t lanes = level3_bytes / 2 / (length * bf_element_bytes(problem->precision));
    return bf_pow2(bf_log2(bf_max(lanes, 1)));
}

bool bf_two_sweeps_apply(const bf_problem *problem)
{
    const bf_shape *shape = &problem->shape;
    bool natural = true;
    for (const bf_layout *side = problem->layout; side < problem->layout + BF_SIDES; side++)
        natural &= side->distribution.kind == BF_CONTIGUOUS && !side->transposed;
    return natural && shape->axes == 1 && bf_is_plain_dft(shape) && !bf_is_real(shape) &&
           !problem->in_place && bf_is_smooth(shape->length[0]) &&
           shape->length[0] / bf_root_divisor(shape->length[0]) <= BF_LARGEST_FACTOR;
}

bool bf_two_sweeps_fit(const bf_problem *problem, int64_t level3_bytes)
{
    int64_t points = problem->shape.length[0];
    return lanes_in_scratch(problem, level3_bytes, points / bf_root_divisor(points)) >=
           BF_LANE_GRAIN;
}

/* The second pass has on `axis` what the first has on its lanes. */
static void add_sweep(bf_plan *plan, const char *name, const bf_pass passes[2], bf_axis_name axis,
                      const bf_buffer buffers[3], int64_t width)
{
    bf_draft drafts[2];
    for (int i = 0; i < 2; i++) {
        drafts[i] =
            bf_draft_pass(plan, name, passes[i], bf_local(buffers[i]), bf_local(buffers[i + 1]));
        bf_divide_evenly(&drafts[i], i ? axis : BF_LANES);
        drafts[i].step.partition.grain = BF_LANE_GRAIN;
        bf_cut_axis(&drafts[i], i ? axis : BF_LANES, width);
        bf_pass *pass = &drafts[i].step.pass;
        pass->order = plan->problem.shape.length[0];
        pass->streaming = i;
        pass->lanes_outermost = !i || axis == BF_LANES;
        pass->scale = i && axis == BF_LANES ? plan->problem.scale : 1;
        bf_add_pass(plan, &drafts[i], i ? BF_SAME_CHUNK : BF_NEW_STAGE);
    }
}

static int64_t chunk_lanes(const bf_plan *plan, int64_t length, int64_t lanes)
{
    const bf_strategy *strategy = &plan->strategy;
    int64_t bytes =
        strategy->limits.chunk_bytes ? strategy->limits.chunk_bytes : strategy->level3_bytes;
    return bf_min(bf_max(lanes_in_scratch(&plan->problem, bytes, length), BF_LANE_GRAIN),
                  bf_round_up(bf_ceil_div(lanes, bf_plan_ranks(plan)), BF_LANE_GRAIN));
}

/* With a = a1 A2 + a2 and p = p1 + A1 p2, the scratch has the order (b, a2, p1). */
static void add_columns(bf_plan *plan, int64_t a, int64_t b, bf_buffer source, bf_buffer target)
{
    int64_t a2 = bf_root_divisor(a), a1 = a / a2, width = chunk_lanes(plan, a, b);
    int64_t row = a1 + PADDING, plane = a2 * row + PADDING;
    const bf_pass passes[] = {
        {.axis = {{a1, {a2 * b, 1}, 0}, {b, {1, plane}, 0}, {a2, {b, row}, 0}}},
        {.axis = {{a2, {row, a1}, 0}, {a1, {1, 1}, b}, {b, {plane, a}, 0}}}};
    add_sweep(plan, "columns", passes, BF_BATCH,
              (bf_buffer[]){source, bf_scratch(width * plane), target}, width);
}

/* With b = b1 B2 + b2 and r = r1 + B1 r2, the scratch has the order (r1, b2, p). */
static void add_rows(bf_plan *plan, int64_t a, int64_t b, bf_buffer array)
{
    int64_t b2 = bf_root_divisor(b), b1 = b / b2, width = chunk_lanes(plan, b, a);
    int64_t plane = b2 * width + PADDING;
    const bf_pass passes[] = {
        {.axis = {{b1, {b2 * a, plane}, 0}, {a, {1, 1}, b2}, {b2, {a, width}, 0}}},
        {.axis = {{b2, {width, b1 * a}, 0}, {a, {1, 1}, 1}, {b1, {plane, a}, a}}}};
    add_sweep(plan, "rows", passes, BF_LANES, (bf_buffer[]){array, bf_scratch(b1 * plane), array},
              width);
}

void bf_rule_two_sweeps(bf_plan *plan, const bf_subproblem *sub)
{
    int64_t points = sub->problem.shape.length[0], b = bf_root_divisor(points), a = points / b;
    bf_buffer target = bf_buffer_of(plan, sub, BF_TARGET);
    add_columns(plan, a, b, bf_buffer_of(plan, sub, BF_SOURCE), target);
    add_rows(plan, a, b, target);
}
