/* One long DFT as a tensor of three axes. With N = A M B, input index n = (a M + m) B + b and
 * output index k = p + A (q + M r), three passes turn a into p, m into q and b into r. The twiddle
 * index c of each is the part of k that is known by then: 0, p, and p + A q, in units of N over the
 * length of the digits done with it.
 *
 * All but the self-sorting order see the array as A rows of M B. A pass that swaps the outer digits
 * goes through the middle one index by index; with B = A it then overwrites only what it has read.
 *
 * Real data has its real split in the pass down the columns, which is therefore the last pass of a
 * forward transform and the first of an inverse. */
#include "core/factors.h"
#include "sixstep/plan/rules/rules.h"
#include "sixstep/plan/split.h"

/* The middle pass of the last round finds no messages to hide behind, so there should be many
 * rounds. But narrow ones copy short runs. */
enum { ROUNDS = 8, LEAST_ROUND_LANES = 64 };

/* For devices, a pass may have longer DFTs than this, which the CPU computes in two subpasses. */
enum { LONGEST_TILE = 4096 };

/* Up to this size, programmable devices get the CPU's own passes. */
enum { SHORT_POINTS = 1 << 18 };

typedef struct {
    bf_plan *plan;
    const bf_subproblem *sub;
    int ranks;
    bool in_place, real;
    bool devices;          /* there are some of a fixed length */
    bool has_long_columns; /* which only programmable devices bring about */
    int64_t points, a, m, b, row;
    bf_buffer side[BF_SIDES];
    bf_buffer rows; /* where the data stays between passes, row by row */
} tensor;

/* ---- Buffers ---- */

static bool is_transposed(const tensor *t, bf_side side)
{
    return t->sub->problem.layout[side].transposed;
}

/* Whether a side is cyclic, and the last digit alone decides an element's rank. */
static bool is_cyclic_by_digit(const tensor *t, bf_side side)
{
    return t->side[side].distribution.kind == BF_CYCLIC && t->a == t->b && t->a % t->ranks == 0 &&
           !t->real;
}

static void use_split(tensor *t, bf_split split)
{
    t->a = split.a;
    t->m = split.m;
    t->b = split.b;
    t->row = split.m * split.b;
}

/* The buffer for the data between passes. That is the target, unless it is divided otherwise or an
 * element would land on one that is still to be read. */
static bf_buffer between_passes(const tensor *t, bf_distribution distribution, bool collides)
{
    bool fits = !collides && bf_same_arrays(&distribution, &t->side[BF_TARGET].distribution) &&
                (!t->in_place || bf_same_arrays(&distribution, &t->side[BF_SOURCE].distribution));
    return (bf_buffer){fits ? t->side[BF_TARGET].memory : t->sub->spare, distribution, false};
}

/* The target's contiguous shares, moved to whole rows of this length. */
static bf_distribution in_rows_of(const tensor *t, int64_t length)
{
    bf_distribution rows = bf_with_unit(t->side[BF_TARGET].distribution, length);
    rows.total = t->points;
    rows.kind = BF_CONTIGUOUS;
    return rows;
}

/* A transposed side, for a pass that the owners divide by these rows. */
static bf_operand near_rows(const tensor *t, bf_side side, bf_distribution rows)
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

static void add_local(const tensor *t, const char *name, bf_pass pass, bf_buffer source,
                      bf_buffer target)
{
    bf_draft draft = bf_draft_pass(t->plan, name, pass, bf_local(source), bf_local(target));
    bf_add_pass(t->plan, &draft, BF_NEW_STAGE);
}

/* DFTs over the middle digit, twiddled by the row or by the last digit. */
static bf_draft draft_middle(const tensor *t, bf_axis_name twiddled)
{
    bf_pass pass = {
        .axis = {{t->m, {t->b, t->b}, 0}, {t->b, {1, 1}, 0}, {t->a, {t->row, t->row}, 0}}};
    pass.axis[twiddled].twiddle = twiddled == BF_BATCH ? t->b : t->a;
    bf_draft draft = bf_draft_pass(t->plan, "middle", pass, bf_local(t->rows), bf_local(t->rows));
    bf_divide_by_rows(&draft, BF_BATCH, t->rows.distribution, BF_BATCH);
    return draft;
}

/* Column (m, b) meets only those DFTs of the middle pass that have the same b. So the two passes
 * can run together, in rounds that are ranges of b, if the ranks divide the columns by m. That must
 * leave them within 1/32 of an even load. */
static bool can_have_rounds(const tensor *t)
{
    bool has_messages = t->ranks > t->plan->strategy.group * t->plan->strategy.ring_group;
    return has_messages && t->m > 1 && !t->real && bf_round_up(t->m, t->ranks) <= t->m + t->m / 32;
}

static int64_t lanes_in_chunk(const tensor *t)
{
    return bf_pow2(bf_log2(bf_max(bf_chunk_elements(t->plan) / t->a, BF_LANE_GRAIN)));
}

/* Returns the width of the rounds, or 0 for none. */
static int64_t round_width(const tensor *t)
{
    int64_t width = bf_min(bf_max(t->b / ROUNDS, LEAST_ROUND_LANES), lanes_in_chunk(t));
    if (!can_have_rounds(t) || width >= t->b)
        return 0;
    return bf_round_up(bf_ceil_div(t->b, bf_ceil_div(t->b, width)), BF_LANE_GRAIN);
}

static void cut_into_rounds(const tensor *t, bf_draft *columns, bf_draft *middle, int64_t width)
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

/* The DFTs down the columns, and the middle pass if there is one. Where the columns come last, the
 * middle pass comes before them, and the column's index is their twiddle. */
static void add_columns(const tensor *t, bf_operand source, bf_operand target, bool last,
                        bool with_middle)
{
    bf_pass pass = {.axis = {{t->a, {t->row, t->row}, 0},
                             {t->row, {1, 1}, last},
                             {1, {t->points, t->points}, 0}}};
    bf_draft columns = bf_draft_pass(t->plan, "columns", pass, source, target);
    columns.step.is_long = t->has_long_columns;
    bf_draft middle = draft_middle(t, last ? BF_LANES : BF_BATCH);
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

/* A last pass, along the rows or down the columns, whose lanes, p, are the other outer digit. It
 * writes (r, q, p), or (p, q, r) for the transposed layout. */
static void add_last(const tensor *t, const char *name, bf_operand source, bool along_rows)
{
    int64_t length = along_rows ? t->b : t->a, lanes = along_rows ? t->a : t->b, m = t->m;
    bf_pass pass = {.axis = {{length, {along_rows ? 1 : t->row, m * lanes}, 0},
                             {lanes, {along_rows ? t->row : 1, 1}, 1},
                             {m, {t->b, lanes}, lanes}}};
    bf_distribution rows = in_rows_of(t, m * length);
    bool in_turn = is_cyclic_by_digit(t, BF_TARGET);
    bf_operand target = bf_by(in_turn ? BF_DIRECT : BF_ALL_TO_ALL, t->side[BF_TARGET]);
    if (is_transposed(t, BF_TARGET)) {
        target = near_rows(t, BF_TARGET, rows);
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

/* Whole rows, with no twiddle, as devices want them. */
static bf_draft draft_offered_rows(const tensor *t, bf_buffer source, bf_buffer target)
{
    bf_pass pass = {.axis = {{t->row, {1, 1}, 0}, {1, {1, 1}, 0}, {t->a, {t->row, t->row}, 0}}};
    bf_draft draft = bf_draft_pass(t->plan, "rows", pass, bf_local(source), bf_local(target));
    draft.step.is_long = draft.step.offered = true;
    return draft;
}

/* A pass from the source into the rows, over the digit that a transposed source has last. That
 * digit stays last, unless the pass `unfolds` the rows into natural order. */
static void add_into_rows(const tensor *t, const char *name, bf_operation operation, bool unfolds)
{
    int64_t a = t->a, m = t->m, b = t->b;
    bool natural = !is_transposed(t, BF_SOURCE);
    bf_pass pass = {.axis = {{b, {natural ? m * a : 1, unfolds ? m : 1}, 0},
                             {a, {natural ? 1 : t->row, t->row}, 0},
                             {m, {natural ? a : b, unfolds ? 1 : b}, 0}},
                    .operation = operation};
    bf_operand source = natural ? bf_by(BF_ALL_TO_ALL, t->side[BF_SOURCE])
                                : near_rows(t, BF_SOURCE, t->rows.distribution);
    bf_draft draft = bf_draft_pass(t->plan, name, pass, source, bf_local(t->rows));
    divide_rows(&draft, t->rows.distribution);
    bf_cut_into_chunks(t->plan, &draft, BF_BATCH);
    bf_add_pass(t->plan, &draft, BF_NEW_STAGE);
}

/* ---- The orders of the passes ---- */

/* For a single owner. The first pass turns (a, m, b) into (b, m, p) in another array, and the
 * others leave each element where it is, ending with (r, q, p). */
static void order_self_sorting(tensor *t)
{
    use_split(t, bf_self_sorting_split(t->points));
    int64_t a = t->a, m = t->m, b = t->b;
    bf_buffer target = t->side[BF_TARGET],
              between = between_passes(t, in_rows_of(t, 1), t->in_place);
    add_local(t, "columns",
              (bf_pass){.axis = {{a, {m * b, 1}, 0}, {b, {1, m * a}, 0}, {m, {b, a}, 0}}},
              t->side[BF_SOURCE], between);
    if (m > 1)
        add_local(t, "middle",
                  (bf_pass){.axis = {{m, {a, a}, 0}, {a, {1, 1}, b}, {b, {m * a, m * a}, 0}}},
                  between, between);
    if (t->real)
        bf_add_real_columns(t->plan, "rows", b, m * a, bf_local(between), bf_local(target));
    else if (b > 1 || t->in_place)
        add_local(t, "rows",
                  (bf_pass){.axis = {{b, {m * a, m * a}, 0}, {a, {1, 1}, 1}, {m, {a, a}, a}}},
                  between, target);
}

/* If the input may be overwritten, the panels can stay in the output as they arrive, which saves a
 * copy. The middle pass reads them there, and writes the input. A chunk is then one panel, and so
 * needs wider rounds to keep its size and to have lanes for every thread. Returns the panels'
 * width, or 0 if that cannot be. */
static int64_t width_of_kept_panels(const tensor *t)
{
    const bf_strategy *strategy = &t->plan->strategy;
    const bf_distribution *input = &t->side[BF_SOURCE].distribution;
    if (!t->plan->problem.overwrite_input || t->side[BF_SOURCE].memory != BF_INPUT ||
        t->side[BF_TARGET].memory != BF_OUTPUT || bf_is_real(&t->plan->problem.shape) ||
        strategy->transport != BF_POINT_TO_POINT || !can_have_rounds(t) ||
        input->kind != BF_CONTIGUOUS || input->borders || t->a % t->ranks ||
        !bf_same_arrays(input, &t->side[BF_TARGET].distribution))
        return 0;
    int64_t for_threads = (int64_t)strategy->threads * BF_LANE_GRAIN / 2,
            fitting = lanes_in_chunk(t);
    int64_t wanted = bf_max(bf_max(t->b / (ROUNDS / 2), LEAST_ROUND_LANES), for_threads);
    int64_t width = bf_largest_divisor(t->b, bf_min(bf_min(wanted, fitting), t->b / 2));
    bool suits = width % (BF_LANE_GRAIN / 2) == 0 && 4 * width >= fitting &&
                 width >= bf_min(for_threads, fitting);
    return suits ? width : 0;
}

/* Panels of columns are fetched, transformed and delivered back. The other two passes run along the
 * rows. */
static void order_columns_first(tensor *t)
{
    t->rows =
        between_passes(t, in_rows_of(t, t->row), t->a != t->b && !is_transposed(t, BF_TARGET));
    bf_buffer delivered = t->rows;
    delivered.distribution.panel_width = width_of_kept_panels(t);
    if (delivered.distribution.panel_width)
        t->rows.memory = BF_INPUT;
    add_columns(t, bf_remote(t->side[BF_SOURCE]), bf_remote(delivered), false, true);
    add_last(t, "rows", bf_local(t->rows), true);
}

/* Leaves the DFT of subsequence a in row a. From natural order, a transposition puts it there. In
 * place, that swaps a with the subsequence's top digit, which leaves each row folded, as the
 * transposed layout has it. The engines take folds of powers of two only. */
static void offer_subsequences(const tensor *t, bool may_fold)
{
    int64_t a = t->a, m = t->m, fold = may_fold ? t->b : 0;
    bf_buffer source = t->side[BF_SOURCE], subsequences = t->rows;
    bool transposed = is_transposed(t, BF_SOURCE);
    if (transposed && may_fold &&
        near_rows(t, BF_SOURCE, t->rows.distribution).route == BF_DIRECT) {
        subsequences = source;
    } else if (transposed || source.distribution.owners > 1 || source.memory == t->rows.memory) {
        add_into_rows(t, transposed ? "gather" : "transpose", BF_MOVE, !may_fold);
    } else {
        bf_pass pass = {.axis = {{m, {a, 1}, 0}, {a, {1, t->row}, 0}, {t->b, {m * a, m}, 0}},
                        .operation = BF_MOVE};
        bf_draft sort =
            bf_draft_pass(t->plan, "transpose", pass, bf_local(source), bf_local(t->rows));
        bf_divide_evenly(&sort, BF_BATCH);
        bf_add_pass(t->plan, &sort, BF_NEW_STAGE);
        fold = 0;
    }
    bf_draft rows = draft_offered_rows(t, subsequences, t->rows);
    rows.step.fold = fold;
    bf_divide_by_rows(&rows, BF_BATCH, t->rows.distribution, BF_BATCH);
    bf_add_pass(t->plan, &rows, BF_NEW_STAGE);
}

/* The mirrored order, with n = a + A j: the rows are transformed over j, and then the columns. */
static void order_rows_first(tensor *t)
{
    bool transposed = is_transposed(t, BF_TARGET);
    if (transposed)
        use_split(t, (bf_split){t->b, t->m, t->a});
    bool may_fold = bf_is_pow2(t->points), unequal = t->a != t->b;
    bool first_collides = (t->devices && !may_fold) || (unequal && !is_transposed(t, BF_SOURCE));
    t->rows = between_passes(t, in_rows_of(t, t->row),
                             (t->in_place && first_collides) || (unequal && transposed));
    if (t->devices)
        offer_subsequences(t, may_fold);
    else
        add_into_rows(t, "rows", BF_DFT, false);
    if (!transposed && !is_cyclic_by_digit(t, BF_TARGET)) {
        add_columns(t, bf_remote(t->rows), bf_remote(t->side[BF_TARGET]), true, !t->devices);
        return;
    }
    bf_draft middle = draft_middle(t, BF_LANES);
    if (!t->devices && t->m > 1)
        bf_add_pass(t->plan, &middle, BF_NEW_STAGE);
    add_last(t, "columns", bf_by(BF_ALL_TO_ALL, t->rows), false);
}

/* Whether devices of a fixed length work in the staging array. Otherwise they get a ring. */
static bool takes_staging_array(const tensor *t)
{
    const bf_offload *offload = &t->plan->strategy.offload;
    bool taken = false;
    for (int s = 0; s < t->plan->steps; s++)
        taken |= t->plan->step[s].staged;
    return t->devices && offload->may_stage && offload->has_room && !taken &&
           bf_keeps_input(t->plan);
}

/* The order for devices, with n = a + A (m + M b). The first pass takes the subsequences straight
 * from the source, and leaves their DFTs of B points in the rows. With M = 1, only the columns
 * remain: two sweeps of the host around a device of the fixed length B, and two round trips through
 * a programmable one. */
static void order_subsequences_first(tensor *t, bf_split split)
{
    const bf_split of_layout = {t->b, t->m, t->a};
    bool staged = takes_staging_array(t), transposed = is_transposed(t, BF_TARGET);
    use_split(t, split);
    t->rows = between_passes(t, in_rows_of(t, t->row),
                             t->in_place || (transposed && of_layout.a != of_layout.b));
    if (staged) {
        bf_distribution rows = bf_grouped(bf_equal_shares(t->a, t->ranks), t->plan->strategy.group);
        t->rows = (bf_buffer){BF_STAGING_ARRAY, bf_with_unit(bf_with_weight(rows, t->row), t->row),
                              false};
    }
    const bf_pass pass = {
        .axis = {{t->b, {t->m * t->a, 1}, 0}, {t->a, {1, t->row}, 0}, {t->m, {t->a, t->b}, 0}}};
    bf_draft draft =
        bf_draft_pass(t->plan, "rows", pass, bf_remote(t->side[BF_SOURCE]), bf_local(t->rows));
    draft.step.is_long = bf_outgrows_tiles(t->plan, t->b, LONGEST_TILE);
    draft.step.offered = true;
    draft.step.staged = staged;
    bf_divide_by_rows(&draft, BF_LANES, t->rows.distribution, BF_LANES);
    draft.step.partition.grain = bf_pow2(bf_log2(bf_clamp(t->a / t->ranks / 4, 1, BF_LANE_GRAIN)));
    bf_cut_into_chunks(t->plan, &draft, BF_BATCH);
    if (bf_largest_chunk(&draft) > bf_chunk_elements(t->plan))
        bf_cut_into_chunks(t->plan, &draft, BF_LANES);
    bf_add_pass(t->plan, &draft, BF_NEW_STAGE);

    bf_draft middle = draft_middle(t, BF_LANES);
    if (t->m > 1)
        bf_add_pass(t->plan, &middle, BF_NEW_STAGE);
    t->has_long_columns = !t->devices && bf_outgrows_tiles(t->plan, t->a, LONGEST_TILE);
    if (transposed) {
        use_split(t, of_layout);
        add_last(t, "columns", bf_by(BF_ALL_TO_ALL, t->rows), false);
    } else {
        add_columns(t, bf_remote(t->rows), bf_remote(t->side[BF_TARGET]), true, false);
    }
}

/* Returns the split for that order, or one with A = 0 where another order serves the devices. In
 * place it needs a work array, which it takes without room only if a few whole rows would be as
 * large. */
static bf_split split_for_subsequences(const tensor *t)
{
    const bf_strategy *strategy = &t->plan->strategy;
    const bf_offload *offload = &strategy->offload;
    bool saves_exchange = is_cyclic_by_digit(t, BF_SOURCE) || is_cyclic_by_digit(t, BF_TARGET);
    bool has_long_rows =
        t->devices && t->row > offload->length && 8 * t->row > t->points / t->ranks;
    if (is_transposed(t, BF_SOURCE) || saves_exchange ||
        (t->in_place && !offload->has_room && !has_long_rows))
        return (bf_split){0};
    int64_t rows = is_transposed(t, BF_TARGET) ? t->b : 0;
    if (t->devices)
        return bf_fixed_length_split(t->points, t->ranks, rows, offload->length);
    if (!bf_has_whole_passes(t->plan) ||
        (t->points <= SHORT_POINTS && !strategy->limits.longest_tile))
        return (bf_split){0};
    return bf_round_trip_split(t->points, t->ranks, rows, offload->block_elements);
}

/* A rank's B / P subsequences are made contiguous for the devices, in its scratch, and then spread
 * out again. */
static void offer_cyclic(const tensor *t, bf_buffer between)
{
    int64_t a = t->a, row = t->row;
    const bf_buffer scratch = bf_scratch(t->points / t->ranks);
    const bf_pass gather = {.axis = {{row, {a, 1}, 0}, {a, {1, row}, 0}, {1, {0, 0}, 0}},
                            .operation = BF_MOVE};
    const bf_pass scatter = {.axis = {{a, {1, row}, 0}, {a, {row, 1}, 0}, {t->m, {a, a}, 0}},
                             .operation = BF_MOVE};
    bf_draft drafts[] = {
        bf_draft_pass(t->plan, "transpose", gather, bf_local(t->side[BF_SOURCE]),
                      bf_local(scratch)),
        draft_offered_rows(t, scratch, scratch),
        bf_draft_pass(t->plan, "transpose", scatter, bf_local(scratch), bf_local(between))};
    for (int i = 0; i < BF_COUNT(drafts); i++) {
        bf_divide_in_turn(&drafts[i], drafts[i].step.offered ? BF_BATCH : BF_LANES);
        bf_add_pass(t->plan, &drafts[i], i ? BF_SAME_CHUNK : BF_NEW_STAGE);
    }
}

/* Rank b mod P has all of a and m, so only the last pass needs the other ranks' data. */
static void order_cyclic(tensor *t)
{
    int64_t a = t->a, row = t->row;
    bool at_source = is_cyclic_by_digit(t, BF_SOURCE);
    bf_buffer between =
        between_passes(t, t->side[at_source ? BF_SOURCE : BF_TARGET].distribution, false);
    if (t->devices) {
        offer_cyclic(t, between);
    } else {
        bf_pass pass = {
            .axis = {{a, {row, row}, 0}, {row, {1, 1}, 0}, {1, {t->points, t->points}, 0}}};
        bf_draft draft = bf_draft_pass(
            t->plan, "columns", pass,
            bf_by(at_source ? BF_DIRECT : BF_ALL_TO_ALL, t->side[BF_SOURCE]), bf_local(between));
        bf_divide_in_turn(&draft, BF_LANES);
        bf_cut_into_chunks(t->plan, &draft, BF_LANES);
        bf_add_pass(t->plan, &draft, BF_NEW_STAGE);

        pass = (bf_pass){.axis = {{t->m, {a, a}, 0}, {a, {1, 1}, 0}, {a, {row, row}, a}}};
        draft = bf_draft_pass(t->plan, "middle", pass, bf_local(between), bf_local(between));
        bf_divide_in_turn(&draft, BF_LANES);
        if (t->m > 1)
            bf_add_pass(t->plan, &draft, BF_NEW_STAGE);
    }
    add_last(t, t->devices ? "columns" : "rows", bf_by(BF_ALL_TO_ALL, between), true);
}

/* A transposed side fixes the split, since stored spectra depend on it. */
static tensor tensor_of(bf_plan *plan, const bf_subproblem *sub)
{
    const bf_problem *problem = &sub->problem;
    const bf_strategy *strategy = &plan->strategy;
    tensor t = {.plan = plan,
                .sub = sub,
                .ranks = bf_plan_ranks(plan),
                .in_place = problem->in_place,
                .devices = strategy->offload.length,
                .real = bf_is_real(&problem->shape),
                .points = bf_complex_points(problem)};
    bf_split_needs needs = {.ranks = t.ranks,
                            .all_share = strategy->group > 1 && strategy->group == t.ranks,
                            .device_length = strategy->offload.length};
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        t.side[side] = bf_buffer_of(plan, sub, side);
        if (t.side[side].real)
            t.side[side] = bf_in_pairs(t.side[side]);
        needs.cyclic |= t.side[side].distribution.kind == BF_CYCLIC;
    }
    bool fixed = is_transposed(&t, BF_SOURCE) || is_transposed(&t, BF_TARGET);
    use_split(&t, fixed ? bf_transposed_split(t.points, t.ranks) : bf_row_split(t.points, needs));
    return t;
}

static void choose_order(tensor *t)
{
    bool rows_first = t->devices || is_transposed(t, BF_SOURCE);
    bool columns_first =
        !rows_first && (is_transposed(t, BF_TARGET) || (t->real && t->sub->problem.inverse));
    bool sorts_itself = !rows_first && !columns_first && bf_plan_owners(t->plan) == 1 &&
                        (!t->in_place || t->a != t->b);
    const bf_split for_devices = split_for_subsequences(t);
    if (for_devices.a)
        order_subsequences_first(t, for_devices);
    else if (is_cyclic_by_digit(t, BF_SOURCE) || (is_cyclic_by_digit(t, BF_TARGET) && !rows_first))
        order_cyclic(t);
    else if (sorts_itself)
        order_self_sorting(t);
    else if (columns_first || (!rows_first && !t->real && t->a == t->b))
        order_columns_first(t);
    else
        order_rows_first(t);
}

/* The last pass scales. Real columns that come last are several passes, and each of them does. */
void bf_rule_six_step(bf_plan *plan, const bf_subproblem *sub)
{
    const bf_problem *problem = &sub->problem;
    int first = plan->steps;
    tensor t = tensor_of(plan, sub);
    choose_order(&t);
    bool last = true;
    for (int s = plan->steps - 1; s >= first; s--) {
        bf_pass *pass = &plan->step[s].pass;
        if (plan->step[s].kind != BF_PASS)
            continue;
        pass->inverse = problem->inverse;
        pass->order = t.points;
        if (last || (pass->kind == BF_REAL_COLUMNS && !problem->inverse))
            pass->scale = problem->scale;
        last = false;
    }
}
