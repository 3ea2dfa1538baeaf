/* The passes by which one long DFT (tensor.h) offers its decimated subsequences to devices. */
#include "sixstep/plan/rules/tensor.h"

/* For devices, a pass may have longer DFTs than this, which the CPU computes in two subpasses. */
enum { LONGEST_TILE = 4096 };

/* Up to this size, programmable devices get the CPU's own passes. */
enum { SHORT_POINTS = 1 << 18 };

/* Whole rows, with no twiddle, as devices want them. */
static bf_draft draft_offered_rows(const bf_tensor *t, bf_buffer source, bf_buffer target)
{
    bf_pass pass = {.axis = {{t->row, {1, 1}, 0}, {1, {1, 1}, 0}, {t->a, {t->row, t->row}, 0}}};
    bf_draft draft = bf_draft_pass(t->plan, "rows", pass, bf_local(source), bf_local(target));
    draft.step.is_long = draft.step.offered = true;
    return draft;
}

void bf_offer_rows(const bf_tensor *t, bool may_fold)
{
    int64_t a = t->a, m = t->m, fold = may_fold ? t->b : 0;
    bf_buffer source = t->side[BF_SOURCE], subsequences = t->rows;
    bool transposed = bf_is_transposed(t, BF_SOURCE);
    if (transposed && may_fold &&
        bf_near_rows(t, BF_SOURCE, t->rows.distribution).route == BF_DIRECT) {
        subsequences = source;
    } else if (transposed || source.distribution.owners > 1 || source.memory == t->rows.memory) {
        bf_add_into_rows(t, transposed ? "gather" : "transpose", BF_MOVE, !may_fold);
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

/* Whether devices of a fixed length work in the staging array. Otherwise they get a ring. */
static bool takes_staging_array(const bf_tensor *t)
{
    const bf_offload *offload = &t->plan->strategy.offload;
    bool taken = false;
    for (int s = 0; s < t->plan->steps; s++)
        taken |= t->plan->step[s].staged;
    return t->devices && offload->may_stage && offload->has_room && !taken &&
           bf_keeps_input(t->plan);
}

void bf_order_subsequences_first(bf_tensor *t, bf_split split)
{
    const bf_split of_layout = {t->b, t->m, t->a};
    bool staged = takes_staging_array(t), transposed = bf_is_transposed(t, BF_TARGET);
    bf_use_split(t, split);
    t->rows = bf_between_passes(t, bf_in_rows_of(t, t->row),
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

    bf_draft middle = bf_draft_middle(t, BF_LANES);
    if (t->m > 1)
        bf_add_pass(t->plan, &middle, BF_NEW_STAGE);
    t->has_long_columns = !t->devices && bf_outgrows_tiles(t->plan, t->a, LONGEST_TILE);
    if (transposed) {
        bf_use_split(t, of_layout);
        bf_add_last_pass(t, "columns", bf_by(BF_ALL_TO_ALL, t->rows), false);
    } else {
        bf_add_columns(t, bf_remote(t->rows), bf_remote(t->side[BF_TARGET]), true, false);
    }
}

bf_split bf_split_for_subsequences(const bf_tensor *t)
{
    const bf_strategy *strategy = &t->plan->strategy;
    const bf_offload *offload = &strategy->offload;
    bool saves_exchange =
        bf_is_cyclic_by_digit(t, BF_SOURCE) || bf_is_cyclic_by_digit(t, BF_TARGET);
    bool has_long_rows =
        t->devices && t->row > offload->length && 8 * t->row > t->points / t->ranks;
    if (bf_is_transposed(t, BF_SOURCE) || saves_exchange ||
        (t->in_place && !offload->has_room && !has_long_rows))
        return (bf_split){0};
    int64_t rows = bf_is_transposed(t, BF_TARGET) ? t->b : 0;
    if (t->devices)
        return bf_fixed_length_split(t->points, t->ranks, rows, offload->length);
    if (!bf_has_whole_passes(t->plan) ||
        (t->points <= SHORT_POINTS && !strategy->limits.longest_tile))
        return (bf_split){0};
    return bf_round_trip_split(t->points, t->ranks, rows, offload->block_elements);
}

void bf_offer_cyclic_rows(const bf_tensor *t, bf_buffer between)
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
