#include "sixstep/plan/rules/tensor.h"

/* ---- Buffers ---- */

bool bf_is_transposed(const bf_tensor *t, bf_side side)
{
    return t->sub->problem.layout[side].transposed;
}

bool bf_is_cyclic_by_digit(const bf_tensor *t, bf_side side)
{
    return t->side[side].distribution.kind == BF_CYCLIC && t->a == t->b && t->a % t->ranks == 0 &&
           !t->real;
}

void bf_use_split(bf_tensor *t, bf_split split)
{
    t->a = split.a;
    t->m = split.m;
    t->b = split.b;
    t->row = split.m * split.b;
}

bf_buffer bf_between_passes(const bf_tensor *t, bf_distribution distribution, bool collides)
{
    bool fits = !collides && bf_same_arrays(&distribution, &t->side[BF_TARGET].distribution) &&
                (!t->in_place || bf_same_arrays(&distribution, &t->side[BF_SOURCE].distribution));
    return (bf_buffer){fits ? t->side[BF_TARGET].memory : t->sub->spare, distribution, false};
}

bf_distribution bf_in_rows_of(const bf_tensor *t, int64_t length)
{
    bf_distribution rows = bf_with_unit(t->side[BF_TARGET].distribution, length);
    rows.total = t->points;
    rows.kind = BF_CONTIGUOUS;
    return rows;
}

bf_operand bf_near_rows(const bf_tensor *t, bf_side side, bf_distribution rows)
{
    const bf_distribution *shares = &t->side[side].distribution;
    bool aligned = bf_same_arrays(shares, &rows);
    for (int owner = 0; owner < shares->owners && aligned; owner++)
        aligned = bf_array_range(shares, owner).end % rows.unit == 0;
    return bf_by(aligned ? BF_DIRECT : BF_NEIGHBOURS, t->side[side]);
}

/* ---- Passes that several orders have ---- */

/* The owners divide the rows, which are the pass's lanes. A lone owner's ranks take whole planes if
 * the pass swaps their two digits, and otherwise whatever divides best. */
static void divide_rows(bf_draft *draft, bf_distribution rows)
{
    const bf_axis *lanes = &draft->step.pass.axis[BF_LANES];
    if (rows.owners == 1 && lanes->stride[BF_SOURCE] == lanes->stride[BF_TARGET] &&
        draft->route[BF_SOURCE] == BF_DIRECT && draft->route[BF_TARGET] == BF_DIRECT)
        bf_divide_for_balance(draft);
    else
        bf_divide_by_rows(draft, BF_LANES, rows, BF_BATCH);
}

bf_draft bf_draft_middle(const bf_tensor *t, bf_axis_name twiddled)
{
    bf_pass pass = {
        .axis = {{t->m, {t->b, t->b}, 0}, {t->b, {1, 1}, 0}, {t->a, {t->row, t->row}, 0}}};
    pass.axis[twiddled].twiddle = twiddled == BF_BATCH ? t->b : t->a;
    bf_draft draft = bf_draft_pass(t->plan, "middle", pass, bf_local(t->rows), bf_local(t->rows));
    bf_divide_by_rows(&draft, BF_BATCH, t->rows.distribution, BF_BATCH);
    return draft;
}

bool bf_can_have_rounds(const bf_tensor *t)
{
    bool has_messages = t->ranks > t->plan->strategy.group * t->plan->strategy.ring_group;
    return has_messages && t->m > 1 && !t->real && bf_round_up(t->m, t->ranks) <= t->m + t->m / 32;
}

int64_t bf_lanes_in_chunk(const bf_tensor *t)
{
    return bf_pow2(bf_log2(bf_max(bf_chunk_elements(t->plan) / t->a, BF_LANE_GRAIN)));
}

/* Returns the width of the rounds, or 0 for none. */
static int64_t round_width(const bf_tensor *t)
{
    int64_t width = bf_min(bf_max(t->b / BF_ROUNDS, BF_LEAST_ROUND_LANES), bf_lanes_in_chunk(t));
    if (!bf_can_have_rounds(t) || width >= t->b)
        return 0;
    return bf_round_up(bf_ceil_div(t->b, bf_ceil_div(t->b, width)), BF_LANE_GRAIN);
}

static void cut_into_rounds(const bf_tensor *t, bf_draft *columns, bf_draft *middle, int64_t width)
{
    bf_axis *lanes = &columns->step.pass.axis[BF_LANES];
    lanes->count = t->b;
    columns->step.pass.axis[BF_BATCH] = (bf_axis){t->m, {t->b, t->b}, t->b * lanes->twiddle};
    bf_divide_evenly(columns, BF_BATCH);
    bf_cut_axis(columns, BF_LANES, width);
    if (middle->step.buffer[BF_SOURCE].distribution.panel_width)
        bf_cut_axis(columns, BF_BATCH, 1);
    else
        bf_cut_into_chunks(t->plan, columns, BF_BATCH);

    bf_partition *rows = &middle->step.partition;
    int64_t chunks = bf_chunks_in_round(&columns->step.partition);
    bf_cut_axis(middle, BF_LANES, width);
    rows->cut[rows->cuts++] =
        (bf_cut){BF_BATCH, bf_ceil_div(bf_longest_portion(rows), chunks), chunks};
}

void bf_add_columns(const bf_tensor *t, bf_operand source, bf_operand target, bool last,
                    bool with_middle)
{
    bf_pass pass = {.axis = {{t->a, {t->row, t->row}, 0},
                             {t->row, {1, 1}, last},
                             {1, {t->points, t->points}, 0}}};
    bf_draft columns = bf_draft_pass(t->plan, "columns", pass, source, target);
    columns.step.is_long = t->has_long_columns;
    bf_draft middle = bf_draft_middle(t, last ? BF_LANES : BF_BATCH);
    int64_t panel_width = target.buffer.distribution.panel_width;
    if (panel_width)
        middle.step.buffer[BF_SOURCE] = target.buffer;
    with_middle &= t->m > 1;
    int64_t width = panel_width ? panel_width : with_middle * round_width(t);
    bf_timing second = width ? BF_NEXT_ROUND : BF_NEW_STAGE;
    if (width)
        cut_into_rounds(t, &columns, &middle, width);
    else
        bf_cut_into_chunks(t->plan, &columns, BF_LANES);
    if (with_middle && last)
        bf_add_pass(t->plan, &middle, BF_NEW_STAGE);
    if (t->real)
        bf_add_real_columns(t->plan, "columns", t->a, t->row, source, target);
    else
        bf_add_pass(t->plan, &columns, last ? second : BF_NEW_STAGE);
    if (with_middle && !last)
        bf_add_pass(t->plan, &middle, second);
}

void bf_add_last_pass(const bf_tensor *t, const char *name, bf_operand source, bool along_rows)
{
    int64_t length = along_rows ? t->b : t->a, lanes = along_rows ? t->a : t->b, m = t->m;
    bf_pass pass = {.axis = {{length, {along_rows ? 1 : t->row, m * lanes}, 0},
                             {lanes, {along_rows ? t->row : 1, 1}, 1},
                             {m, {t->b, lanes}, lanes}}};
    bf_distribution rows = bf_in_rows_of(t, m * length);
    bool in_turn = bf_is_cyclic_by_digit(t, BF_TARGET);
    bf_operand target = bf_by(in_turn ? BF_DIRECT : BF_ALL_TO_ALL, t->side[BF_TARGET]);
    if (bf_is_transposed(t, BF_TARGET)) {
        target = bf_near_rows(t, BF_TARGET, rows);
        pass.axis[BF_POINTS].stride[BF_TARGET] = 1;
        pass.axis[BF_LANES].stride[BF_TARGET] = m * length;
        pass.axis[BF_BATCH].stride[BF_TARGET] = length;
    }
    bf_draft draft = bf_draft_pass(t->plan, name, pass, source, target);
    if (in_turn)
        bf_divide_in_turn(&draft, BF_LANES);
    else
        divide_rows(&draft, rows);
    bf_cut_into_chunks(t->plan, &draft, BF_BATCH);
    bf_add_pass(t->plan, &draft, BF_NEW_STAGE);
}

void bf_add_into_rows(const bf_tensor *t, const char *name, bf_operation operation, bool unfolds)
{
    int64_t a = t->a, m = t->m, b = t->b;
    bool natural = !bf_is_transposed(t, BF_SOURCE);
    bf_pass pass = {.axis = {{b, {natural ? m * a : 1, unfolds ? m : 1}, 0},
                             {a, {natural ? 1 : t->row, t->row}, 0},
                             {m, {natural ? a : b, unfolds ? 1 : b}, 0}},
                    .operation = operation};
    bf_operand source = natural ? bf_by(BF_ALL_TO_ALL, t->side[BF_SOURCE])
                                : bf_near_rows(t, BF_SOURCE, t->rows.distribution);
    bf_draft draft = bf_draft_pass(t->plan, name, pass, source, bf_local(t->rows));
    divide_rows(&draft, t->rows.distribution);
    bf_cut_into_chunks(t->plan, &draft, BF_BATCH);
    bf_add_pass(t->plan, &draft, BF_NEW_STAGE);
}
