/* The rule for one long DFT (tensor.h): it chooses the split, and the order of the passes. */
#include "core/factors.h"
#include "sixstep/plan/rules/tensor.h"

static void add_local(const bf_tensor *t, const char *name, bf_pass pass, bf_buffer source,
                      bf_buffer target)
{
    bf_draft draft = bf_draft_pass(t->plan, name, pass, bf_local(source), bf_local(target));
    bf_add_pass(t->plan, &draft, BF_NEW_STAGE);
}

/* For a single owner. The first pass turns (a, m, b) into (b, m, p) in another array, and the
 * others leave each element where it is, ending with (r, q, p). */
static void order_self_sorting(bf_tensor *t)
{
    bf_use_split(t, bf_self_sorting_split(t->points));
    int64_t a = t->a, m = t->m, b = t->b;
    bf_buffer target = t->side[BF_TARGET],
              between = bf_between_passes(t, bf_in_rows_of(t, 1), t->in_place);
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
static int64_t width_of_kept_panels(const bf_tensor *t)
{
    const bf_strategy *strategy = &t->plan->strategy;
    const bf_distribution *input = &t->side[BF_SOURCE].distribution;
    if (!t->plan->problem.overwrite_input || t->side[BF_SOURCE].memory != BF_INPUT ||
        t->side[BF_TARGET].memory != BF_OUTPUT || bf_is_real(&t->plan->problem.shape) ||
        strategy->transport != BF_POINT_TO_POINT || !bf_can_have_rounds(t) ||
        input->kind != BF_CONTIGUOUS || input->borders || t->a % t->ranks ||
        !bf_same_arrays(input, &t->side[BF_TARGET].distribution))
        return 0;
    int64_t for_threads = (int64_t)strategy->threads * BF_LANE_GRAIN / 2,
            fitting = bf_lanes_in_chunk(t);
    int64_t wanted = bf_max(bf_max(t->b / (BF_ROUNDS / 2), BF_LEAST_ROUND_LANES), for_threads);
    int64_t width = bf_largest_divisor(t->b, bf_min(bf_min(wanted, fitting), t->b / 2));
    bool suits = width % (BF_LANE_GRAIN / 2) == 0 && 4 * width >= fitting &&
                 width >= bf_min(for_threads, fitting);
    return suits ? width : 0;
}

/* Panels of columns are fetched, transformed and delivered back. The other two passes run along the
 * rows. */
static void order_columns_first(bf_tensor *t)
{
    t->rows = bf_between_passes(t, bf_in_rows_of(t, t->row),
                                t->a != t->b && !bf_is_transposed(t, BF_TARGET));
    bf_buffer delivered = t->rows;
    delivered.distribution.panel_width = width_of_kept_panels(t);
    if (delivered.distribution.panel_width)
        t->rows.memory = BF_INPUT;
    bf_add_columns(t, bf_remote(t->side[BF_SOURCE]), bf_remote(delivered), false, true);
    bf_add_last_pass(t, "rows", bf_local(t->rows), true);
}

/* The mirrored order, with n = a + A j: the rows are transformed over j, and then the columns. */
static void order_rows_first(bf_tensor *t)
{
    bool transposed = bf_is_transposed(t, BF_TARGET);
    if (transposed)
        bf_use_split(t, (bf_split){t->b, t->m, t->a});
    bool may_fold = bf_is_pow2(t->points), unequal = t->a != t->b;
    bool first_collides = (t->devices && !may_fold) || (unequal && !bf_is_transposed(t, BF_SOURCE));
    t->rows = bf_between_passes(t, bf_in_rows_of(t, t->row),
                                (t->in_place && first_collides) || (unequal && transposed));
    if (t->devices)
        bf_offer_rows(t, may_fold);
    else
        bf_add_into_rows(t, "rows", BF_DFT, false);
    if (!transposed && !bf_is_cyclic_by_digit(t, BF_TARGET)) {
        bf_add_columns(t, bf_remote(t->rows), bf_remote(t->side[BF_TARGET]), true, !t->devices);
        return;
    }
    bf_draft middle = bf_draft_middle(t, BF_LANES);
    if (!t->devices && t->m > 1)
        bf_add_pass(t->plan, &middle, BF_NEW_STAGE);
    bf_add_last_pass(t, "columns", bf_by(BF_ALL_TO_ALL, t->rows), false);
}

/* Rank b mod P has all of a and m, so only the last pass needs the other ranks' data. */
static void order_cyclic(bf_tensor *t)
{
    int64_t a = t->a, row = t->row;
    bool at_source = bf_is_cyclic_by_digit(t, BF_SOURCE);
    bf_buffer between =
        bf_between_passes(t, t->side[at_source ? BF_SOURCE : BF_TARGET].distribution, false);
    if (t->devices) {
        bf_offer_cyclic_rows(t, between);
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
    bf_add_last_pass(t, t->devices ? "columns" : "rows", bf_by(BF_ALL_TO_ALL, between), true);
}

/* A transposed side fixes the split, since stored spectra depend on it. */
static bf_tensor tensor_of(bf_plan *plan, const bf_subproblem *sub)
{
    const bf_problem *problem = &sub->problem;
    const bf_strategy *strategy = &plan->strategy;
    bf_tensor t = {.plan = plan,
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
    bool fixed = bf_is_transposed(&t, BF_SOURCE) || bf_is_transposed(&t, BF_TARGET);
    bf_use_split(&t,
                 fixed ? bf_transposed_split(t.points, t.ranks) : bf_row_split(t.points, needs));
    return t;
}

static void choose_order(bf_tensor *t)
{
    bool rows_first = t->devices || bf_is_transposed(t, BF_SOURCE);
    bool columns_first =
        !rows_first && (bf_is_transposed(t, BF_TARGET) || (t->real && t->sub->problem.inverse));
    bool sorts_itself = !rows_first && !columns_first && bf_plan_owners(t->plan) == 1 &&
                        (!t->in_place || t->a != t->b);
    const bf_split for_devices = bf_split_for_subsequences(t);
    if (for_devices.a)
        bf_order_subsequences_first(t, for_devices);
    else if (bf_is_cyclic_by_digit(t, BF_SOURCE) ||
             (bf_is_cyclic_by_digit(t, BF_TARGET) && !rows_first))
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
    bf_tensor t = tensor_of(plan, sub);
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
