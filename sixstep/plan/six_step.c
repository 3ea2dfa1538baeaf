/* With N = A M B, input index n = (a M + m) B + b and output index k = p + A (q + M r), three
 * passes turn a into p, m into q and b into r. The twiddle index c of each is the part of k that
 * is known by then: 0, p, and p + A q, in units of N over the length of the digits done with it.
 *
 * All but the self-sorting plan see the array as A rows of M B. A row belongs to the holder in
 * whose block it starts. A pass that swaps the outer digits goes slab by slab along the middle
 * one; with B = A it then overwrites only what it has read.
 *
 * Real data is untangled in the pass down the columns, which is therefore the last of a forward
 * transform and the first of an inverse. */
#include "sixstep/plan/six_step.h"

/* ---- Places ---- */

typedef struct {
    bf_plan *plan;
    const bf_series *series;
    int ranks;
    bool in_place, devices;
    int64_t a, m, b, row;
    bf_place side[BF_SIDES]; /* by the route to an element of any row */
    bf_place rows;           /* where the data stays between passes, row by row */
} draft;

static bool is_transposed(const draft *d, bf_side side)
{
    return d->series->shown[side].a;
}

/* A cyclic side whose rank is decided by the last digit alone. */
static bool is_by_digit(const draft *d, bf_side side)
{
    return d->side[side].shares.cyclic && d->a == d->b && d->a % d->ranks == 0 &&
           !d->series->untangles;
}

static void use_split(draft *d, bf_split split)
{
    d->a = split.a;
    d->m = split.m;
    d->b = split.b;
    d->row = split.m * split.b;
}

/* The target holds the data between passes if no element then lands on another. */
static bf_place interim(const draft *d, bf_shares shares, bool collides)
{
    bool fits = !collides && bf_same_division(shares, d->side[BF_TARGET].shares) &&
                (!d->in_place || bf_same_division(shares, d->side[BF_SOURCE].shares));
    return (bf_place){fits ? d->side[BF_TARGET].array : d->series->spare, shares, BF_DIRECT};
}

static bf_shares in_units(const draft *d, int64_t unit)
{
    bf_shares rows = d->side[BF_TARGET].shares;
    rows.total = d->series->points;
    rows.cyclic = false;
    rows.unit = unit;
    return rows;
}

/* A transposed side, for a pass that is dealt by these rows. */
static bf_place in_rows(const draft *d, bf_side side, bf_shares rows)
{
    bf_place place = d->side[side];
    bool aligned = bf_same_division(place.shares, rows);
    for (int holder = 0; holder < place.shares.holders; holder++)
        aligned &= bf_block_of(place.shares, holder).end % rows.unit == 0;
    return bf_by(aligned ? BF_DIRECT : BF_NEIGHBOURS, place);
}

/* ---- Stages that several plans have ---- */

/* DFTs down the columns. If they come last, the column's index is their twiddle. Returns null for
 * real columns, which are several stages. */
static bf_stage *add_columns(const draft *d, bf_place source, bf_place target, bool last)
{
    int64_t points = d->series->points;
    if (d->series->untangles) {
        bf_add_real_columns(d->plan, "columns", d->a, d->row, source, target);
        return NULL;
    }
    bf_pass pass = {
        .axis = {{d->a, {d->row, d->row}, 0}, {d->row, {1, 1}, last}, {1, {points, points}, 0}}};
    bf_stage *stage = bf_add_stage(d->plan, "columns", pass, source, target);
    bf_cut_into_chunks(d->plan, stage, BF_LANES);
    return stage;
}

/* DFTs over the middle digit, if it has values, twiddled by the row or by the last digit. */
static bf_stage *add_middle(const draft *d, bf_axis_name twiddled)
{
    if (d->m == 1)
        return NULL;
    bf_pass pass = {
        .axis = {{d->m, {d->b, d->b}, 0}, {d->b, {1, 1}, 0}, {d->a, {d->row, d->row}, 0}}};
    pass.axis[twiddled].twiddle = twiddled == BF_BATCH ? d->b : d->a;
    bf_stage *stage = bf_add_stage(d->plan, "middle", pass, d->rows, d->rows);
    bf_deal_by_rows(stage, BF_BATCH, d->rows.shares);
    return stage;
}

/* A last pass, along the rows or down the columns, whose lanes, p, are the other outer digit. It
 * writes (r, q, p), or (p, q, r) for the transposed layout. */
static void add_last(const draft *d, const char *name, bf_place source, bool along_rows)
{
    int64_t length = along_rows ? d->b : d->a, lanes = along_rows ? d->a : d->b, m = d->m;
    bf_pass pass = {.axis = {{length, {along_rows ? 1 : d->row, m * lanes}, 0},
                             {lanes, {along_rows ? d->row : 1, 1}, 1},
                             {m, {d->b, lanes}, lanes}}};
    bf_place target = bf_by(BF_ALL_TO_ALL, d->side[BF_TARGET]);
    bf_shares rows = in_units(d, m * length);
    bool in_turn = is_by_digit(d, BF_TARGET);
    if (is_transposed(d, BF_TARGET)) {
        target = in_rows(d, BF_TARGET, rows);
        pass.axis[BF_POINTS].stride[BF_TARGET] = 1;
        pass.axis[BF_LANES].stride[BF_TARGET] = m * length;
        pass.axis[BF_BATCH].stride[BF_TARGET] = length;
    } else if (in_turn) {
        target.route = BF_DIRECT;
        pass.axis[BF_POINTS].stride[BF_TARGET] /= d->ranks;
        pass.axis[BF_BATCH].stride[BF_TARGET] /= d->ranks;
    }
    bf_stage *stage = bf_add_stage(d->plan, name, pass, source, target);
    if (in_turn)
        bf_deal_in_turn(stage, BF_LANES);
    else
        bf_deal_by_rows(stage, BF_LANES, rows);
    bf_cut_into_chunks(d->plan, stage, BF_BATCH);
}

/* Whole rows, with no twiddle, as devices want them. */
static bf_stage *add_offer(const draft *d, bf_place source, bf_place target, int64_t fold)
{
    bf_pass pass = {.axis = {{d->row, {1, 1}, 0}, {1, {1, 1}, 0}, {d->a, {d->row, d->row}, 0}},
                    .fold = fold};
    bf_stage *stage = bf_add_stage(d->plan, "rows", pass, source, target);
    bf_deal_by_rows(stage, BF_BATCH, d->rows.shares);
    stage->is_long = stage->offered = true;
    return stage;
}

/* A pass from the source into the rows, over the digit that a transposed source has last. It
 * stays last, unless the pass `unfolds` the rows into natural order. */
static void add_into_rows(const draft *d, const char *name, bf_operation operation, bool unfolds)
{
    int64_t a = d->a, m = d->m, b = d->b;
    bool natural = !is_transposed(d, BF_SOURCE);
    bf_pass pass = {.axis = {{b, {natural ? m * a : 1, unfolds ? m : 1}, 0},
                             {a, {natural ? 1 : d->row, d->row}, 0},
                             {m, {natural ? a : b, unfolds ? 1 : b}, 0}},
                    .operation = operation};
    bf_place source =
        natural ? bf_by(BF_ALL_TO_ALL, d->side[BF_SOURCE]) : in_rows(d, BF_SOURCE, d->rows.shares);
    bf_stage *stage = bf_add_stage(d->plan, name, pass, source, d->rows);
    bf_deal_by_rows(stage, BF_LANES, d->rows.shares);
    bf_cut_into_chunks(d->plan, stage, BF_BATCH);
}

/* ---- Plans ---- */

/* In one memory: the first pass turns (a, m, b) into (b, m, p) in another array, and the others
 * leave each element where it is, ending with (r, q, p). */
static void plan_self_sorting(draft *d)
{
    use_split(d, bf_self_sorting_split(d->series->points));
    int64_t a = d->a, m = d->m, b = d->b;
    const bf_place target = d->side[BF_TARGET], between = interim(d, in_units(d, 1), d->in_place);

    bf_add_stage(d->plan, "columns",
                 (bf_pass){.axis = {{a, {m * b, 1}, 0}, {b, {1, m * a}, 0}, {m, {b, a}, 0}}},
                 d->side[BF_SOURCE], between);
    if (m > 1)
        bf_add_stage(d->plan, "middle",
                     (bf_pass){.axis = {{m, {a, a}, 0}, {a, {1, 1}, b}, {b, {m * a, m * a}, 0}}},
                     between, between);
    if (d->series->untangles)
        bf_add_real_columns(d->plan, "rows", b, m * a, between, target);
    else if (b > 1 || d->in_place)
        bf_add_stage(d->plan, "rows",
                     (bf_pass){.axis = {{b, {m * a, m * a}, 0}, {a, {1, 1}, 1}, {m, {a, a}, a}}},
                     between, target);
}

/* Panels of columns are fetched, transformed and delivered back; the other two passes run along
 * the rows. */
static void plan_columns_first(draft *d)
{
    d->rows = interim(d, in_units(d, d->row), d->a != d->b && !is_transposed(d, BF_TARGET));
    bf_stage *columns = add_columns(d, d->side[BF_SOURCE], bf_from_afar(d->rows), false);
    bf_overlap(d->plan, columns, add_middle(d, BF_BATCH));
    add_last(d, "rows", d->rows, true);
}

/* Leaves the DFT of subsequence a in row a. From natural order, a transposition puts it there. In
 * place, that swaps a with the subsequence's top digit, which leaves each row folded, as the
 * transposed layout has it. The engines take folds of powers of two only. */
static void offer_subsequences(const draft *d, bool may_fold)
{
    int64_t a = d->a, m = d->m, fold = may_fold ? d->b : 0;
    bf_place source = in_rows(d, BF_SOURCE, d->rows.shares);
    bool transposed = is_transposed(d, BF_SOURCE);
    if (transposed && may_fold && source.route == BF_DIRECT) {
        add_offer(d, source, d->rows, fold);
        return;
    }
    if (transposed || source.shares.holders > 1 || source.array == d->rows.array) {
        add_into_rows(d, transposed ? "gather" : "transpose", BF_MOVE, !may_fold);
    } else {
        bf_pass sort = {.axis = {{m, {a, 1}, 0}, {a, {1, d->row}, 0}, {d->b, {m * a, m}, 0}},
                        .operation = BF_MOVE};
        bf_add_stage(d->plan, "transpose", sort, d->side[BF_SOURCE], d->rows)->dealt = BF_BATCH;
        fold = 0;
    }
    add_offer(d, d->rows, d->rows, fold);
}

/* The mirrored order, with n = a + A j: the rows are transformed over j, and then the columns. */
static void plan_rows_first(draft *d)
{
    if (is_transposed(d, BF_TARGET))
        use_split(d, (bf_split){d->b, d->m, d->a});
    bool may_fold = bf_is_pow2(d->series->points), unequal = d->a != d->b;
    bool first_collides = (d->devices && !may_fold) || (unequal && !is_transposed(d, BF_SOURCE));
    d->rows = interim(d, in_units(d, d->row),
                      (d->in_place && first_collides) || (unequal && is_transposed(d, BF_TARGET)));
    bf_stage *middle = NULL;
    if (d->devices) {
        offer_subsequences(d, may_fold);
    } else {
        add_into_rows(d, "rows", BF_DFT, false);
        middle = add_middle(d, BF_LANES);
    }
    if (is_transposed(d, BF_TARGET) || is_by_digit(d, BF_TARGET))
        add_last(d, "columns", bf_by(BF_ALL_TO_ALL, d->rows), false);
    else
        bf_overlap(d->plan, add_columns(d, bf_from_afar(d->rows), d->side[BF_TARGET], true),
                   middle);
}

static bf_stage *add_in_turn(const draft *d, const char *name, bf_pass pass, bf_place source,
                             bf_place target)
{
    bf_stage *stage = bf_add_stage(d->plan, name, pass, source, target);
    bf_deal_in_turn(stage, BF_LANES);
    return stage;
}

/* A rank's B / P subsequences are made contiguous for the devices, and spread out again. */
static void offer_cyclic(const draft *d, bf_place between)
{
    int64_t a = d->a, row = d->row, own = a / d->ranks;
    bf_place work = {d->series->spare + (between.array == d->series->spare), between.shares,
                     BF_DIRECT};
    add_in_turn(d, "transpose",
                (bf_pass){.axis = {{row, {own, 1}, 0}, {a, {1, row}, 0}, {1, {0, 0}, 0}},
                          .operation = BF_MOVE},
                bf_by(BF_DIRECT, d->side[BF_SOURCE]), work);
    bf_deal_in_turn(add_offer(d, work, work, 0), BF_BATCH);
    add_in_turn(d, "transpose",
                (bf_pass){.axis = {{a, {1, d->m * own}, 0}, {a, {row, 1}, 0}, {d->m, {a, own}, 0}},
                          .operation = BF_MOVE},
                work, between);
}

/* Rank b mod P has all of a and m, so only the last pass needs the other ranks' data. */
static void plan_cyclic(draft *d)
{
    int64_t a = d->a, m = d->m, row = d->row, own = a / d->ranks;
    bf_shares cyclic = d->side[is_by_digit(d, BF_SOURCE) ? BF_SOURCE : BF_TARGET].shares;
    bf_place source = d->side[BF_SOURCE], between = interim(d, cyclic, false);
    source.route = is_by_digit(d, BF_SOURCE) ? BF_DIRECT : BF_ALL_TO_ALL;
    if (d->devices) {
        d->rows.shares = in_units(d, row);
        offer_cyclic(d, between);
    } else {
        int64_t points = d->series->points, step = source.route == BF_DIRECT ? m * own : row;
        bf_pass columns = {
            .axis = {{a, {step, m * own}, 0}, {row, {1, 1}, 0}, {1, {points, points}, 0}}};
        bf_pass middle = {.axis = {{m, {own, own}, 0}, {a, {1, 1}, 0}, {a, {m * own, m * own}, a}}};
        bf_cut_into_chunks(d->plan, add_in_turn(d, "columns", columns, source, between), BF_LANES);
        if (m > 1)
            add_in_turn(d, "middle", middle, between, between);
    }
    add_last(d, d->devices ? "columns" : "rows", bf_by(BF_ALL_TO_ALL, between), true);
}

static draft begin_draft(bf_plan *plan, const bf_series *series)
{
    const bf_plan_request *request = &plan->request;
    const bf_place *side = series->side;
    draft d = {.plan = plan,
               .series = series,
               .ranks = request->ranks,
               .in_place = side[BF_SOURCE].array == side[BF_TARGET].array,
               .devices = request->device_length,
               .side = {bf_from_afar(side[BF_SOURCE]), bf_from_afar(side[BF_TARGET])}};
    bf_split_needs needs = {.ranks = request->ranks,
                            .all_share = request->group > 1 && request->group == request->ranks,
                            .cyclic =
                                side[BF_SOURCE].shares.cyclic || side[BF_TARGET].shares.cyclic,
                            .device_length = request->device_length};
    bf_split shown = series->shown[is_transposed(&d, BF_SOURCE) ? BF_SOURCE : BF_TARGET];
    use_split(&d, shown.a ? shown : bf_row_split(series->points, needs));
    return d;
}

static void add_stages(draft *d)
{
    const bf_series *series = d->series;
    bool rows_first = d->devices || is_transposed(d, BF_SOURCE);
    bool columns_first =
        !rows_first && (is_transposed(d, BF_TARGET) || (series->untangles && series->inverse));
    bool sorts_itself = !rows_first && !columns_first && d->side[BF_SOURCE].route == BF_DIRECT &&
                        (!d->in_place || d->a != d->b);
    if (is_by_digit(d, BF_SOURCE) || (is_by_digit(d, BF_TARGET) && !rows_first))
        plan_cyclic(d);
    else if (sorts_itself)
        plan_self_sorting(d);
    else if (columns_first || (!rows_first && !series->untangles && d->a == d->b))
        plan_columns_first(d);
    else
        plan_rows_first(d);
}

void bf_add_series(bf_plan *plan, const bf_series *series)
{
    bf_stage *first = plan->stage + plan->stages;
    draft d = begin_draft(plan, series);
    add_stages(&d);
    for (bf_stage *stage = first, *last = plan->stage + plan->stages - 1; stage <= last; stage++) {
        bf_pass *pass = &stage->pass;
        pass->inverse = series->inverse;
        pass->order = series->points;
        if (stage == last || (pass->kind == BF_REAL_COLUMNS && !series->inverse))
            pass->scale = series->scale;
    }
}
