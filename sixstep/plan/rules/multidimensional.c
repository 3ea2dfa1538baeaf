/* A transform of two or more axes, by a slab decomposition. The ranks divide the first axis, so
 * each owner has whole planes, and transforms the other axes where they lie. For the first axis,
 * panels of columns are fetched and delivered.
 *
 * A transposed side has the first two axes exchanged, and is divided along the second. It has whole
 * columns, and so saves the redistribution on its side.
 *
 * Every distribution here has a plane, or a transposed plane, as its weight. */
#include "core/factors.h"
#include "sixstep/plan/rules/rules.h"

/* Longer DFTs are not tiles. For columns that costs two transpositions. */
enum { LONGEST_ROW_TILE = 4096, LONGEST_COLUMN_TILE = 16384, LONGEST_BLUESTEIN_ROW = 1 << 30 };

int64_t bf_complex_length(const bf_shape *shape, int axis)
{
    int64_t length = shape->length[axis];
    return shape->kind[axis] == BF_REAL_DFT && length % 2 == 0 ? length / 2 : length;
}

static bool is_offered(const bf_plan *plan, int64_t length)
{
    return plan->strategy.offload.length && length % plan->strategy.offload.length == 0;
}

/* A plan has one filter, so only the first such length that comes gets Bluestein's transform. */
int64_t bf_length_for_bluestein(const bf_plan *plan)
{
    const bf_shape *shape = &plan->problem.shape;
    int last = shape->axes - 1;
    int64_t points =
        bf_shape_elements(shape, false) / shape->length[last] * bf_complex_length(shape, last);
    for (int a = last; a >= 0; a--) {
        int64_t candidate = bf_complex_length(shape, a);
        if (shape->kind[a] != BF_NO_TRANSFORM && candidate <= LONGEST_BLUESTEIN_ROW &&
            bf_has_few_prime_dfts(candidate, points, bf_plan_ranks(plan), &plan->strategy))
            return candidate;
    }
    return 0;
}

static bool takes_bluestein(const bf_plan *plan, int64_t length)
{
    return length == bf_length_for_bluestein(plan) && !is_offered(plan, length) &&
           !bf_find_pass(plan, BF_MULTIPLY);
}

/* Whether programmable devices can have a part of a DFT only if it is split into two subpasses, of
 * which one has its large prime factor. */
static bool is_split_for_devices(const bf_plan *plan, int64_t length)
{
    return bf_has_whole_passes(plan) && !plan->strategy.offload.takes_primes &&
           !bf_is_smooth(length) && bf_root_divisor(length) >= BF_LANE_GRAIN / 2;
}

static bool is_long(const bf_plan *plan, int64_t length, int64_t longest_tile)
{
    return is_offered(plan, length) || takes_bluestein(plan, length) ||
           is_split_for_devices(plan, length) || bf_outgrows_tiles(plan, length, longest_tile);
}

static bool is_long_column(const bf_plan *plan, int64_t length)
{
    return is_long(plan, length,
                   bf_has_whole_passes(plan) ? LONGEST_ROW_TILE : LONGEST_COLUMN_TILE);
}

/* The elements of the spectrum that one index of an axis stands for. */
static int64_t inner_elements(const bf_shape *shape, int axis)
{
    int64_t elements = 1;
    for (int a = axis + 1; a < shape->axes; a++)
        elements *= bf_axis_length(shape, a, true);
    return elements;
}

/* Complex planes of so many elements, on the same owners as the buffer's, in another memory. */
static bf_buffer like(bf_buffer buffer, bf_memory memory, int64_t plane)
{
    return (bf_buffer){memory, bf_with_weight(buffer.distribution, plane), false};
}

/* Each index of the axis stands for an equal part of the buffer, and goes to that part's owner. */
static void divide_like(bf_draft *draft, bf_axis_name axis, bf_buffer buffer)
{
    int64_t unit = buffer.distribution.total / draft->step.pass.axis[axis].count;
    bf_divide_by_rows(draft, axis, bf_with_unit(buffer.distribution, unit), axis);
}

/* ---- Along contiguous rows ---- */

/* A pass over the first `count` elements of each of `rows` rows. A map has those on its lanes. */
static bf_draft draft_rows(const bf_plan *plan, const char *name, bf_operation operation,
                           int64_t count, int64_t rows, bf_buffer source, bf_buffer target)
{
    bool long_dft = operation == BF_DFT && is_long(plan, count, LONGEST_ROW_TILE);
    bf_axis_name along = operation == BF_DFT ? BF_POINTS : BF_LANES;
    bf_axis_name across = operation == BF_DFT && !long_dft ? BF_LANES : BF_BATCH;
    bf_pass pass = {.axis = {{.count = 1}, {.count = 1}, {.count = 1}}, .operation = operation};
    pass.axis[along] = (bf_axis){count, {1, 1}, along == BF_LANES};
    pass.axis[across] =
        (bf_axis){rows, {source.distribution.total / rows, target.distribution.total / rows}, 0};
    bf_draft draft = bf_draft_pass(plan, name, pass, bf_local(source), bf_local(target));
    divide_like(&draft, across, source);
    draft.step.is_long = long_dft;
    draft.step.offered = long_dft && is_offered(plan, count);
    return draft;
}

static void add_row_map(bf_plan *plan, const char *name, bf_operation operation, int64_t count,
                        int64_t order, int64_t rows, bf_buffer source, bf_buffer target)
{
    bf_draft draft = draft_rows(plan, name, operation, count, rows, source, target);
    draft.step.pass.order = order;
    bf_add_pass(plan, &draft, BF_NEW_STAGE);
}

/* Whether whole rows would leave a quarter of a lone owner's ranks idle. */
static bool has_few_rows(const bf_plan *plan, int64_t rows)
{
    return bf_plan_owners(plan) == 1 && 4 * rows <= 3 * bf_round_up(rows, bf_plan_ranks(plan));
}

static void add_row_dfts(bf_plan *plan, const char *name, int64_t length, int64_t rows,
                         bf_buffer source, bf_buffer target, double scale)
{
    bf_draft draft = draft_rows(plan, name, BF_DFT, length, rows, source, target);
    draft.step.pass.scale = scale;
    if (takes_bluestein(plan, length))
        bf_add_bluestein_rows(plan, length, rows, source, target, scale);
    else if (draft.step.is_long && !draft.step.offered && has_few_rows(plan, rows))
        bf_add_divided_rows(plan, name, length, rows, source, target, scale);
    else
        bf_add_pass(plan, &draft, BF_NEW_STAGE);
}

/* Rows of an even number of samples. A tile does its real split while it is in cache. */
static void add_paired_rows(bf_plan *plan, int64_t samples, int64_t rows, bf_buffer source,
                            bf_buffer target, double scale)
{
    int64_t length = samples / 2, halves = length / 2 + 1;
    bf_buffer *time = source.real ? &source : &target;
    *time = bf_in_pairs(*time);
    if (!is_long(plan, length, LONGEST_ROW_TILE) && !bf_has_whole_passes(plan)) {
        bf_draft draft = draft_rows(plan, "rows", BF_DFT, length, rows, source, target);
        draft.step.pass.kind = BF_REAL_ROWS;
        draft.step.pass.order = length;
        draft.step.pass.scale = scale;
        bf_add_pass(plan, &draft, BF_NEW_STAGE);
    } else if (plan->problem.inverse) {
        add_row_map(plan, "untangle", BF_REAL_SPLIT, halves, length, rows, source, target);
        add_row_dfts(plan, "rows", length, rows, target, target, scale);
    } else {
        add_row_dfts(plan, "rows", length, rows, source, target, scale);
        add_row_map(plan, "untangle", BF_REAL_SPLIT, halves, length, rows, target, target);
    }
}

/* Rows of an odd number of samples become complex rows in the `spare` array. */
static void add_widened_rows(bf_plan *plan, int64_t length, int64_t rows, bf_memory spare,
                             bf_buffer source, bf_buffer target, double scale)
{
    int64_t bins = length / 2 + 1;
    bf_buffer samples = source.real ? source : target;
    bf_buffer wide = like(samples, spare, samples.distribution.weight);
    if (source.real) {
        add_row_map(plan, "widen", BF_WIDEN, length, 0, rows, source, wide);
    } else {
        add_row_map(plan, "widen", BF_ZERO, length, 0, rows, wide, wide);
        add_row_map(plan, "widen", BF_ONE_SIDED, bins, length, rows, source, wide);
    }
    add_row_dfts(plan, "rows", length, rows, wide, wide, scale);
    add_row_map(plan, "narrow", source.real ? BF_MOVE : BF_NARROW, source.real ? bins : length, 0,
                rows, wide, target);
}

/* ---- Any axis but the first, within each owner's planes ---- */

static void add_within_planes(bf_plan *plan, const char *name, bf_pass pass, bf_buffer source,
                              bf_buffer target, double scale)
{
    bf_draft draft = bf_draft_pass(plan, name, pass, bf_local(source), bf_local(target));
    if (bf_plan_owners(plan) > 1)
        divide_like(&draft, BF_BATCH, source);
    else
        bf_divide_for_balance(&draft);
    draft.step.pass.scale = scale;
    bf_add_pass(plan, &draft, BF_NEW_STAGE);
}

/* Strided DFTs that are too long for tiles are first turned into rows, in the `spare` array. */
static void add_inner_axis(bf_plan *plan, const bf_shape *shape, int axis, bf_memory spare,
                           bf_buffer source, bf_buffer target, double scale)
{
    int64_t length = shape->length[axis], inner = inner_elements(shape, axis), outer = 1;
    for (int a = 0; a < axis; a++)
        outer *= shape->length[a];
    const bf_axis batch = {outer, {length * inner, length * inner}, 0};
    if (shape->kind[axis] == BF_REAL_DFT && length % 2 == 0) {
        add_paired_rows(plan, length, outer, source, target, scale);
    } else if (shape->kind[axis] == BF_REAL_DFT) {
        add_widened_rows(plan, length, outer, spare, source, target, scale);
    } else if (inner == 1) {
        add_row_dfts(plan, "rows", length, outer, source, target, scale);
    } else if (!is_long_column(plan, length)) {
        bf_pass pass = {.axis = {{length, {inner, inner}, 0}, {inner, {1, 1}, 0}, batch}};
        add_within_planes(plan, "middle", pass, source, target, scale);
    } else {
        bf_buffer rows = like(source, spare, source.distribution.weight);
        bf_pass there = {.axis = {{length, {inner, 1}, 0}, {inner, {1, length}, 0}, batch},
                         .operation = BF_MOVE};
        bf_pass back = {.axis = {{length, {1, inner}, 0}, {inner, {length, 1}, 0}, batch},
                        .operation = BF_MOVE};
        add_within_planes(plan, "transpose", there, source, rows, 1);
        add_row_dfts(plan, "middle", length, outer * inner, rows, rows, scale);
        add_within_planes(plan, "transpose", back, rows, target, 1);
    }
}

/* ---- The first axis ---- */

/* With n0 and n1 the first two axes and r all the rest, a buffer has one of these orders. */
typedef enum {
    NATURAL,    /* (n0, n1, r) */
    TRANSPOSED, /* (n1, n0, r) */
    AS_ROWS     /* (n1, r, n0), so that each column is contiguous */
} column_order;

typedef struct {
    bf_buffer buffer;
    column_order order;
} ordered_buffer;

/* A pass down the columns, which has n1 as its batch and r as its lanes; or n1 as its lanes if r is
 * 1. It runs where a side that is not natural has its columns. */
static void add_down_columns(bf_plan *plan, bf_operation operation, int64_t n0, int64_t rest,
                             ordered_buffer source, ordered_buffer target, double scale)
{
    const ordered_buffer side[] = {source, target};
    int64_t total = source.buffer.distribution.total, n1 = total / n0 / rest;
    const int64_t strides[][3] = {[NATURAL] = {n1 * rest, rest, 1},
                                  [TRANSPOSED] = {rest, n0 * rest, 1},
                                  [AS_ROWS] = {1, n0 * rest, n0}};
    bf_axis_name second = rest > 1 ? BF_BATCH : BF_LANES;
    bf_pass pass = {.axis = {{.count = n0}, {.count = rest}, {1, {total, total}, 0}},
                    .operation = operation};
    bf_operand operand[BF_SIDES];
    pass.axis[second].count = n1;
    for (bf_side s = BF_SOURCE; s < BF_SIDES; s++) {
        pass.axis[BF_POINTS].stride[s] = strides[side[s].order][0];
        pass.axis[BF_LANES].stride[s] = strides[side[s].order][2];
        pass.axis[second].stride[s] = strides[side[s].order][1];
        operand[s] =
            side[s].order == NATURAL ? bf_remote(side[s].buffer) : bf_local(side[s].buffer);
    }
    bf_draft draft = bf_draft_pass(plan, operation == BF_MOVE ? "transpose" : "columns", pass,
                                   operand[BF_SOURCE], operand[BF_TARGET]);
    if (source.order != NATURAL || target.order != NATURAL)
        divide_like(&draft, second, source.order != NATURAL ? source.buffer : target.buffer);
    bf_cut_into_chunks(plan, &draft, second);
    if (second == BF_BATCH && bf_largest_chunk(&draft) > bf_chunk_elements(plan))
        bf_cut_into_chunks(plan, &draft, BF_LANES);
    draft.step.pass.scale = scale;
    bf_add_pass(plan, &draft, BF_NEW_STAGE);
}

/* Columns that are too long for tiles are first turned into rows, in the `spare` array. */
static void add_long_columns(bf_plan *plan, int64_t n0, int64_t rest, bf_memory spare,
                             ordered_buffer source, ordered_buffer target, double scale)
{
    int64_t columns = source.buffer.distribution.total / n0;
    bf_distribution equal =
        bf_grouped(bf_equal_shares(columns, bf_plan_ranks(plan)), plan->strategy.group);
    ordered_buffer rows = {{spare, bf_with_weight(equal, n0), false}, AS_ROWS};
    bool source_has_rows = source.order == TRANSPOSED && rest == 1;
    bool target_has_rows = target.order == TRANSPOSED && rest == 1;
    if (source.order == TRANSPOSED || target.order == TRANSPOSED)
        rows.buffer.distribution =
            (source.order == TRANSPOSED ? source : target).buffer.distribution;
    if (target_has_rows)
        rows.buffer = target.buffer;
    if (!source_has_rows)
        add_down_columns(plan, BF_MOVE, n0, rest, source, rows, 1);
    add_row_dfts(plan, "columns", n0, columns, source_has_rows ? source.buffer : rows.buffer,
                 rows.buffer, scale);
    if (!target_has_rows)
        add_down_columns(plan, BF_MOVE, n0, rest, rows, target, 1);
}

/* Transforms the first axis if it has `dfts`, and in any case brings the data to the target. */
static void add_first_axis(bf_plan *plan, const bf_subproblem *sub, bool dfts, bf_buffer source,
                           bf_buffer target, double scale)
{
    const bf_problem *problem = &sub->problem;
    const ordered_buffer from = {source,
                                 problem->layout[BF_SOURCE].transposed ? TRANSPOSED : NATURAL};
    const ordered_buffer to = {target,
                               problem->layout[BF_TARGET].transposed ? TRANSPOSED : NATURAL};
    bool transposes = from.order != to.order;
    int64_t n0 = problem->shape.length[0],
            rest = transposes ? inner_elements(&problem->shape, 1) : 1;
    if (dfts && is_long_column(plan, n0))
        add_long_columns(plan, n0, rest, sub->spare + 1, from, to, scale);
    else if (dfts || transposes)
        add_down_columns(plan, dfts ? BF_DFT : BF_MOVE, n0, rest, from, to, dfts ? scale : 1);
    else if (source.memory != target.memory)
        bf_add_map(plan, "transpose", bf_map_of(BF_MOVE, source.distribution.total, 0), source,
                   target);
}

/* ---- The order of the axes ---- */

/* The axes that get a pass, from the last one on. An axis of length 1 needs none, but one pass must
 * remain to apply the scale. */
typedef struct {
    int inner_axes, inner_axis[BF_MAX_AXES];
    bool first_axis;
} axis_list;

static axis_list axes_to_transform(const bf_shape *shape)
{
    axis_list list = {0};
    bool trivial = bf_transform_points(shape) == 1;
    for (int a = shape->axes - 1; a >= 0; a--) {
        bool needed = shape->length[a] > 1 || shape->kind[a] == BF_REAL_DFT || trivial;
        if (shape->kind[a] == BF_NO_TRANSFORM || !needed)
            continue;
        if (a == 0)
            list.first_axis = true;
        else
            list.inner_axis[list.inner_axes++] = a;
    }
    return list;
}

/* Whether programmable devices take whole planes, and so all inner axes in one round trip. */
static bool offers_planes(const bf_plan *plan, const bf_shape *shape, const axis_list *list)
{
    bool suits = list->inner_axes > 1 && !bf_is_real(shape) && bf_transform_points(shape) > 1 &&
                 inner_elements(shape, 0) <= plan->strategy.offload.block_elements;
    for (int i = 0; i < list->inner_axes; i++) {
        int64_t length = shape->length[list->inner_axis[i]];
        suits &= bf_is_smooth(length) && !bf_outgrows_tiles(plan, length, LONGEST_ROW_TILE);
    }
    return suits;
}

static void add_planes(bf_plan *plan, const bf_shape *shape, bf_buffer source, bf_buffer target,
                       double scale)
{
    int64_t plane = inner_elements(shape, 0);
    const bf_pass pass = {
        .axis = {{plane, {1, 1}, 0}, {1, {1, 1}, 0}, {shape->length[0], {plane, plane}, 0}}};
    bf_draft draft = bf_draft_pass(plan, "planes", pass, bf_local(source), bf_local(target));
    divide_like(&draft, BF_BATCH, source);
    draft.step.is_long = true;
    draft.step.shape = *shape;
    draft.step.shape.length[0] = 1;
    draft.step.pass.scale = scale;
    bf_add_pass(plan, &draft, BF_NEW_STAGE);
}

/* Transforms the inner axes from the source, by way of `between`, into the target. They come from
 * the last one on, or in reverse order. */
static void add_inner_axes(bf_plan *plan, const bf_subproblem *sub, const axis_list *list,
                           bool reversed, const bf_buffer buffers[3], double scale)
{
    const bf_shape *shape = &sub->problem.shape;
    if (offers_planes(plan, shape, list)) {
        add_planes(plan, shape, buffers[0], buffers[2], scale);
        return;
    }
    for (int i = 0, last = list->inner_axes - 1; i <= last; i++)
        add_inner_axis(plan, shape, list->inner_axis[reversed ? last - i : i], sub->spare + 1,
                       buffers[i > 0], buffers[1 + (i == last)], i == last ? scale : 1);
}

/* The inner axes are transformed on the side that has real samples, or is not transposed. Between
 * them and the first axis, the data lies in the output, unless it does not fit there or would
 * overwrite what is still to be read. */
void bf_rule_multidimensional(bf_plan *plan, const bf_subproblem *sub)
{
    const bf_problem *problem = &sub->problem;
    const bf_shape *shape = &problem->shape;
    const axis_list list = axes_to_transform(shape);
    bf_buffer data = bf_buffer_of(plan, sub, BF_SOURCE),
              target = bf_buffer_of(plan, sub, BF_TARGET);
    bf_distribution planes[] = {bf_with_weight(data.distribution, 1),
                                bf_with_weight(target.distribution, 1)};
    bool aligned = !problem->layout[BF_SOURCE].transposed &&
                   !problem->layout[BF_TARGET].transposed &&
                   bf_same_arrays(&planes[BF_SOURCE], &planes[BF_TARGET]);
    bool real = bf_is_real(shape), collides = problem->in_place && (real || !aligned);
    int64_t plane = inner_elements(shape, 0), total = plane * shape->length[0];
    double scale = problem->scale;

    if (real ? !problem->inverse : !problem->layout[BF_SOURCE].transposed) {
        bf_buffer between = like(data, aligned && !collides ? target.memory : sub->spare, plane);
        add_inner_axes(plan, sub, &list, false, (bf_buffer[]){data, between, between},
                       list.first_axis ? 1 : scale);
        if (!list.inner_axes && collides)
            bf_add_map(plan, "transpose", bf_map_of(BF_MOVE, total, 0), data, between);
        add_first_axis(plan, sub, list.first_axis, list.inner_axes || collides ? between : data,
                       target, scale);
        return;
    }
    bf_buffer between = like(target, real || collides ? sub->spare : target.memory, plane);
    if (list.first_axis || !aligned || collides) {
        add_first_axis(plan, sub, list.first_axis, data, between, list.inner_axes ? 1 : scale);
        data = between;
    }
    add_inner_axes(plan, sub, &list, true, (bf_buffer[]){data, between, target}, scale);
    if (!list.inner_axes && collides)
        bf_add_map(plan, "transpose", bf_map_of(BF_MOVE, total, 0), between, target);
}
