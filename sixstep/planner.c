/* Chooses a plan's factors and steps.
 *
 * With N = A M B, input index n = (a M + m) B + b and output index k = p + A (q + M r), three
 * passes turn a into p, m into q and b into r. The twiddle index c of each is the part of k that
 * is known by then: 0, p, and p + A q, in units of N over the length of the digits done with it.
 * Each length is near the cube root of N, so that a tile of many lanes stays in cache.
 *
 * All but the self-sorting plan have B = A, and see the array as A rows of M A. A row belongs to
 * the holder in whose block it starts. A pass that swaps the outer digits goes slab by slab along
 * the middle one, so that it overwrites only what it has read. */
#include "sixstep/stages.h"

enum {
    ONE_PASS_BITS = 5,  /* shorter transforms cannot fill the lanes of two passes */
    TWO_PASS_BITS = 20, /* longer ones make tiles too narrow for the memory system */
    SLAB_BITS = 26,     /* a rank's part of a slab, and so a panel, stays within 1 GiB */
};

/* ---- Sizes ---- */

int64_t bf_plan_chunk_bytes(int64_t share_bytes, int holders, int64_t cache_bytes)
{
    /* Messages of 128 KiB amortise their latency, if the ring stays small beside the share. */
    int64_t wanted = bf_max(cache_bytes, 128 * BF_KIB * holders);
    return bf_clamp(bf_min(wanted, share_bytes / 64), BF_MIB / 2, 64 * BF_MIB);
}

static int rank_bits(int ranks)
{
    return bf_log2(2 * (int64_t)ranks - 1);
}

static int balanced_bits(int bits)
{
    return bits <= 16 && bits % 2 == 0 ? bits / 2 : (bits + 1) / 3;
}

/* A rank should own enough rows to fill the lanes of a pass. */
int64_t bf_plan_transposed_outer(int64_t points, int ranks)
{
    int bits = bf_log2(points);
    int64_t wide = bf_min(rank_bits(ranks) + bf_log2(BF_LANE_GRAIN), bf_min(13, (bits - 4) / 2));
    int64_t chosen = bf_max(bf_max(balanced_bits(bits), wide), rank_bits(ranks));
    return bf_pow2((int)bf_min(chosen, bf_min(bits, SLAB_BITS + bf_log2(ranks)) / 2));
}

static bool all_share(const bf_plan_request *request)
{
    return request->group > 1 && request->group == request->ranks;
}

/* Ranks that all share one memory take whole slabs, which should be small beside their parts. */
static int64_t outer_on_cpu(const bf_plan_request *request)
{
    int bits = bf_log2(request->points);
    if (!all_share(request))
        return bf_plan_transposed_outer(request->points, request->ranks);
    return bf_pow2((int)bf_clamp((bits - rank_bits(request->ranks) - 6) / 2, 0,
                                 bf_min(balanced_bits(bits), SLAB_BITS / 2)));
}

/* With devices, rows are to be short, so that the adapter has little to add, as long as columns
 * stay cache-sized and slabs small. */
static int64_t outer_with_devices(const bf_plan_request *request)
{
    int bits = bf_log2(request->points), of_ranks = rank_bits(request->ranks);
    int64_t wanted = bf_min(12, (bits - 6 - (all_share(request) ? of_ranks : 0)) / 2);
    return bf_min(bf_max(bf_pow2((int)bf_max(wanted, of_ranks)), outer_on_cpu(request)),
                  bf_min(bf_pow2(bits / 2), request->points / request->device_length));
}

/* ---- Places ---- */

typedef struct {
    bf_plan *plan;
    const bf_plan_request *request;
    int64_t a, m, row;
    bf_route far;            /* to an element of any row */
    bf_place side[BF_SIDES]; /* by that route */
    bf_place rows;           /* where the data stays between passes, row by row */
} draft;

static bf_place by(bf_route route, bf_place place)
{
    place.route = route;
    return place;
}

static bool same_storage(bf_shares one, bf_shares other)
{
    return one.cyclic == other.cyclic && one.borders == other.borders;
}

/* The output array holds the data between passes if no element then lands on another. */
static bf_place interim(const draft *d, bf_shares shares)
{
    bool fits = same_storage(shares, d->side[BF_TARGET].shares) &&
                (!d->request->in_place || same_storage(shares, d->side[BF_SOURCE].shares));
    return (bf_place){fits ? BF_OUTPUT : BF_WORK, shares, BF_DIRECT};
}

static draft begin_draft(bf_plan *plan)
{
    const bf_plan_request *request = &plan->request;
    const bf_layout *layout = request->layout;
    draft d = {.plan = plan,
               .request = request,
               .a = bf_max(layout[BF_SOURCE].outer, layout[BF_TARGET].outer),
               .far = bf_plan_holders(request) > 1 ? BF_ALL_TO_ALL : BF_DIRECT};
    if (!d.a)
        d.a = request->device_length ? outer_with_devices(request) : outer_on_cpu(request);
    d.row = request->points / d.a;
    d.m = d.row / d.a;
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++)
        d.side[side] = (bf_place){side == BF_SOURCE ? BF_INPUT : BF_OUTPUT,
                                  bf_grouped(layout[side].shares, request->group), d.far};
    bf_shares rows = d.side[BF_TARGET].shares;
    rows.cyclic = false;
    rows.unit = d.row;
    d.rows = interim(&d, rows);
    return d;
}

static bool is_transposed(const draft *d, bf_side side)
{
    return d->request->layout[side].outer;
}

/* A cyclic side whose rank is decided by the last digit alone. */
static bool is_by_digit(const draft *d, bf_side side)
{
    return d->side[side].shares.cyclic && d->a % d->request->ranks == 0;
}

/* A transposed side, for a pass dealt by rows. */
static bf_place in_rows(const draft *d, bf_side side)
{
    bf_place place = d->side[side];
    bool aligned = same_storage(place.shares, d->rows.shares);
    for (int holder = 0; holder < place.shares.holders; holder++)
        aligned &= bf_block_of(place.shares, holder).end % d->row == 0;
    return by(aligned ? BF_DIRECT : BF_NEIGHBOURS, place);
}

/* ---- Stages that several plans have ---- */

/* DFTs down the columns. If they come last, the column's index is their twiddle. */
static bf_stage *add_columns(const draft *d, bf_place source, bf_place target, bool last)
{
    int64_t points = d->request->points;
    bf_pass pass = {
        .axis = {{d->a, {d->row, d->row}, 0}, {d->row, {1, 1}, last}, {1, {points, points}, 0}}};
    bf_stage *stage = bf_add_stage(d->plan, "columns", pass, source, target);
    bf_cut_into_chunks(d->plan, stage, BF_LANES);
    return stage;
}

/* DFTs over the middle digit, twiddled by the row or by the last digit. */
static bf_stage *add_middle(const draft *d, bf_axis_name twiddled)
{
    bf_pass pass = {
        .axis = {{d->m, {d->a, d->a}, 0}, {d->a, {1, 1}, 0}, {d->a, {d->row, d->row}, 0}}};
    pass.axis[twiddled].twiddle = d->a;
    bf_stage *stage = bf_add_stage(d->plan, "middle", pass, d->rows, d->rows);
    bf_deal_by_rows(stage, BF_SLABS, d->rows.shares);
    return stage;
}

/* A last pass, whose points lie `step` apart and whose lanes, p, are the other outer digit. It
 * writes (r, q, p), or (p, q, r) for the transposed layout. */
static void add_last(const draft *d, const char *name, bf_place source, int64_t step)
{
    int64_t a = d->a, row = d->row;
    bf_pass pass = {.axis = {{a, {step, row}, 0}, {a, {row / step, 1}, 1}, {d->m, {a, a}, a}}};
    bf_place target = by(BF_ALL_TO_ALL, d->side[BF_TARGET]);
    bool in_turn = is_by_digit(d, BF_TARGET);
    if (is_transposed(d, BF_TARGET)) {
        target = in_rows(d, BF_TARGET);
        pass.axis[BF_POINTS].stride[BF_TARGET] = 1;
        pass.axis[BF_LANES].stride[BF_TARGET] = row;
    } else if (in_turn) {
        target.route = BF_DIRECT;
        pass.axis[BF_POINTS].stride[BF_TARGET] /= d->request->ranks;
        pass.axis[BF_SLABS].stride[BF_TARGET] /= d->request->ranks;
    }
    bf_stage *stage = bf_add_stage(d->plan, name, pass, source, target);
    if (in_turn)
        bf_deal_in_turn(stage, BF_LANES);
    else
        bf_deal_by_rows(stage, BF_LANES, d->rows.shares);
    bf_cut_into_chunks(d->plan, stage, BF_SLABS);
}

/* Whole rows, with no twiddle, as devices want them. */
static bf_stage *add_offer(const draft *d, bf_place source, bf_place target, int64_t fold)
{
    bf_pass pass = {.axis = {{d->row, {1, 1}, 0}, {1, {1, 1}, 0}, {d->a, {d->row, d->row}, 0}},
                    .fold = fold};
    bf_stage *stage = bf_add_stage(d->plan, "rows", pass, source, target);
    bf_deal_by_rows(stage, BF_SLABS, d->rows.shares);
    stage->offered = true;
    return stage;
}

/* A pass into the rows, along the last digit of each. */
static void add_into_rows(const draft *d, const char *name, bool moves, bf_place source,
                          int64_t step)
{
    int64_t a = d->a, row = d->row;
    bf_pass pass = {.axis = {{a, {step, 1}, 0}, {a, {row / step, row}, 0}, {d->m, {a, a}, 0}},
                    .moves = moves};
    bf_stage *stage = bf_add_stage(d->plan, name, pass, source, d->rows);
    bf_deal_by_rows(stage, BF_LANES, d->rows.shares);
    bf_cut_into_chunks(d->plan, stage, BF_SLABS);
}

/* ---- Plans ---- */

/* Two arrays in one memory: the first pass turns (a, m, b) into (b, m, p), and the others work in
 * place, leaving (r, q, p). */
static void plan_self_sorting(const draft *d)
{
    int bits = bf_log2(d->request->points);
    int a_bits = bits <= ONE_PASS_BITS ? bits : bits <= TWO_PASS_BITS ? bits / 2 : (bits + 2) / 3;
    int b_bits = bits <= TWO_PASS_BITS ? bits - a_bits : bits / 3;
    int64_t a = bf_pow2(a_bits), b = bf_pow2(b_bits), m = bf_pow2(bits - a_bits - b_bits);
    const bf_place input = d->side[BF_SOURCE], output = d->side[BF_TARGET];

    bf_add_stage(d->plan, "columns",
                 (bf_pass){.axis = {{a, {m * b, 1}, 0}, {b, {1, m * a}, 0}, {m, {b, a}, 0}}}, input,
                 output);
    if (m > 1)
        bf_add_stage(d->plan, "middle",
                     (bf_pass){.axis = {{m, {a, a}, 0}, {a, {1, 1}, b}, {b, {m * a, m * a}, 0}}},
                     output, output);
    if (b > 1)
        bf_add_stage(d->plan, "rows",
                     (bf_pass){.axis = {{b, {m * a, m * a}, 0}, {a, {1, 1}, 1}, {m, {a, a}, a}}},
                     output, output);
}

/* Panels of columns are fetched, transformed and delivered back; the other two passes run along
 * the rows. */
static void plan_columns_first(const draft *d)
{
    bf_stage *columns = add_columns(d, d->side[BF_SOURCE], by(d->far, d->rows), false);
    if (d->m > 1)
        bf_overlap(d->plan, columns, add_middle(d, BF_SLABS));
    add_last(d, "rows", d->rows, 1);
}

/* Leaves the DFT of subsequence a in row a. From natural order, a transposition puts it there. In
 * place, that swaps a with the subsequence's top digit, which leaves each row folded, as the
 * transposed layout has it. */
static void offer_subsequences(const draft *d)
{
    int64_t a = d->a, row = d->row, fold = a;
    bf_place source = d->rows;
    if (is_transposed(d, BF_SOURCE) && in_rows(d, BF_SOURCE).route == BF_DIRECT) {
        source = in_rows(d, BF_SOURCE);
    } else if (is_transposed(d, BF_SOURCE)) {
        add_into_rows(d, "gather", true, in_rows(d, BF_SOURCE), 1);
    } else if (d->far != BF_DIRECT || d->request->in_place) {
        add_into_rows(d, "transpose", true, by(BF_ALL_TO_ALL, d->side[BF_SOURCE]), row);
    } else {
        bf_pass sort = {.axis = {{d->m, {a, 1}, 0}, {a, {1, row}, 0}, {a, {row, d->m}, 0}},
                        .moves = true};
        bf_add_stage(d->plan, "transpose", sort, d->side[BF_SOURCE], d->rows)->dealt = BF_SLABS;
        fold = 0;
    }
    add_offer(d, source, d->rows, fold);
}

/* The mirrored order, with n = a + A j: the rows are transformed over j, and then the columns. */
static void plan_rows_first(const draft *d)
{
    bf_stage *middle = NULL;
    if (d->request->device_length) {
        offer_subsequences(d);
    } else {
        add_into_rows(d, "rows", false, in_rows(d, BF_SOURCE), 1);
        middle = d->m > 1 ? add_middle(d, BF_LANES) : NULL;
    }
    if (is_transposed(d, BF_TARGET) || is_by_digit(d, BF_TARGET)) {
        add_last(d, "columns", by(BF_ALL_TO_ALL, d->rows), d->row);
        return;
    }
    bf_stage *columns = add_columns(d, by(d->far, d->rows), d->side[BF_TARGET], true);
    if (middle)
        bf_overlap(d->plan, columns, middle);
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
    int64_t a = d->a, row = d->row, own = a / d->request->ranks;
    bf_place work = {BF_WORK, between.shares, BF_DIRECT}, done = work;
    done.array = between.array == BF_WORK ? BF_OUTPUT : BF_WORK;
    add_in_turn(
        d, "transpose",
        (bf_pass){.axis = {{row, {own, 1}, 0}, {a, {1, row}, 0}, {1, {0, 0}, 0}}, .moves = true},
        by(BF_DIRECT, d->side[BF_SOURCE]), work);
    bf_deal_in_turn(add_offer(d, work, done, 0), BF_SLABS);
    add_in_turn(d, "transpose",
                (bf_pass){.axis = {{a, {1, d->m * own}, 0}, {a, {row, 1}, 0}, {d->m, {a, own}, 0}},
                          .moves = true},
                done, between);
}

/* Rank b mod P has all of a and m, so only the last pass needs the other ranks' data. */
static void plan_cyclic(const draft *d)
{
    int64_t a = d->a, m = d->m, row = d->row, own = a / d->request->ranks;
    bf_shares cyclic = d->side[is_by_digit(d, BF_SOURCE) ? BF_SOURCE : BF_TARGET].shares;
    bf_place source = d->side[BF_SOURCE], between = interim(d, cyclic);
    source.route = is_by_digit(d, BF_SOURCE) ? BF_DIRECT : BF_ALL_TO_ALL;
    if (d->request->device_length) {
        offer_cyclic(d, between);
    } else {
        int64_t points = d->request->points, step = source.route == BF_DIRECT ? m * own : row;
        bf_pass columns = {
            .axis = {{a, {step, m * own}, 0}, {row, {1, 1}, 0}, {1, {points, points}, 0}}};
        bf_pass middle = {.axis = {{m, {own, own}, 0}, {a, {1, 1}, 0}, {a, {m * own, m * own}, a}}};
        bf_cut_into_chunks(d->plan, add_in_turn(d, "columns", columns, source, between), BF_LANES);
        if (m > 1)
            add_in_turn(d, "middle", middle, between, between);
    }
    add_last(d, d->request->device_length ? "columns" : "rows", by(BF_ALL_TO_ALL, between), 1);
}

bf_plan bf_plan_make(const bf_plan_request *request)
{
    bf_plan plan = {.request = *request};
    draft d = begin_draft(&plan);
    bool rows_first = request->device_length || is_transposed(&d, BF_SOURCE);
    if (is_by_digit(&d, BF_SOURCE) || (is_by_digit(&d, BF_TARGET) && !rows_first))
        plan_cyclic(&d);
    else if (rows_first)
        plan_rows_first(&d);
    else if (d.far == BF_DIRECT && !request->in_place && !is_transposed(&d, BF_TARGET))
        plan_self_sorting(&d);
    else
        plan_columns_first(&d);
    plan.stage[plan.stages - 1].pass.scale = request->scale;
    return plan;
}
