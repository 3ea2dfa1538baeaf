#include "sixstep/plan/stages.h"

/* The middle pass of the last wave finds nothing to hide behind, but narrow waves copy short runs.
 */
enum { WAVES = 8, LEAST_WAVE_LANES = 64 };

bf_stage *bf_add_stage(bf_plan *plan, const char *name, bf_pass pass, bf_place source,
                       bf_place target)
{
    pass.inverse = plan->request.inverse;
    pass.scale = 1;
    pass.streaming = target.route == BF_DIRECT;
    bf_stage *stage = &plan->stage[plan->stages++];
    *stage = (bf_stage){.name = name,
                        .pass = pass,
                        .place = {source, target},
                        .dealt = bf_pass_outer_axis(&pass),
                        .chunked = BF_BATCH,
                        .chunk = pass.axis[BF_BATCH].count,
                        .chunks = 1,
                        .waves = 1};
    return stage;
}

bf_pass bf_map_of(bf_operation operation, int64_t count, int64_t order)
{
    return (bf_pass){.axis = {{1, {1, 1}, 0}, {count, {1, 1}, order > 0}, {1, {count, count}, 0}},
                     .order = order,
                     .operation = operation};
}

/* It is computed where the target lies, or else the source. A cyclic array does not give its
 * elements' indices, so it counts only if the pass needs none and the other side is cyclic too. */
bf_stage *bf_add_elementwise(bf_plan *plan, const char *name, bf_pass pass, bf_place source,
                             bf_place target)
{
    bool local =
        bf_same_division(source.shares, target.shares) && !(source.shares.cyclic && pass.order);
    bool at_target = local || !target.shares.cyclic;
    bool at_source = local || (!at_target && !source.shares.cyclic);
    bf_stage *stage = bf_add_stage(plan, name, pass, at_source ? source : bf_from_afar(source),
                                   at_target ? target : bf_from_afar(target));
    if ((at_source || at_target) && target.shares.holders > 1)
        bf_deal_by_rows(stage, BF_LANES, at_target ? target.shares : source.shares);
    bf_cut_into_chunks(plan, stage, BF_LANES);
    return stage;
}

void bf_add_real_columns(bf_plan *plan, const char *name, int64_t length, int64_t columns,
                         bf_place source, bf_place target)
{
    const bf_range parts[] = {{0, 1}, {(columns + 1) / 2, columns / 2 + 1}, {1, (columns + 1) / 2}};
    for (const bf_range *part = parts; part < parts + BF_COUNT(parts); part++) {
        bool mirrored = part == &parts[2];
        int64_t apart = mirrored ? columns - part->end : (length + 1) * columns;
        bf_pass pass = {.axis = {{length, {columns, columns}, 0},
                                 {bf_length(*part), {1, 1}, 1},
                                 {1 + mirrored, {apart, apart}, 0}},
                        .origin = {part->begin, part->begin},
                        .twiddle = part->begin,
                        .order = length * columns,
                        .kind = BF_REAL_COLUMNS};
        if (!bf_length(*part))
            continue;
        bf_stage *stage = bf_add_stage(plan, name, pass, source, target);
        for (bf_place *place = stage->place; place < stage->place + BF_SIDES; place++)
            if (!mirrored && place->route != BF_DIRECT)
                place->route = BF_NEIGHBOURS;
        bf_cut_into_chunks(plan, stage, BF_LANES);
    }
}

void bf_deal_by_rows(bf_stage *stage, bf_axis_name axis, bf_shares rows)
{
    stage->dealt = rows.holders > 1 ? axis : BF_BATCH;
    stage->dealing = rows.holders > 1 ? BF_BY_ROWS : BF_IN_RUNS;
    stage->rows = rows;
}

void bf_deal_in_turn(bf_stage *stage, bf_axis_name axis)
{
    stage->dealt = axis;
    stage->dealing = BF_IN_TURN;
}

/* Where rows decide, any rank may have most: the last block of a real spectrum has a bin more than
 * the others, and the caller's own shares have any lengths. */
static bf_pass largest_portion(const bf_plan *plan, const bf_stage *stage)
{
    int largest = 0;
    for (int rank = 1; stage->dealing == BF_BY_ROWS && rank < plan->request.ranks; rank++)
        if (bf_length(bf_plan_dealt(plan, stage, rank)) >
            bf_length(bf_plan_dealt(plan, stage, largest)))
            largest = rank;
    return bf_plan_portion(plan, stage, largest);
}

static int64_t chunk_elements(const bf_plan *plan)
{
    return plan->request.chunk_bytes / bf_element_bytes(plan->request.precision);
}

void bf_cut_into_chunks(const bf_plan *plan, bf_stage *stage, bf_axis_name axis)
{
    if (stage->place[BF_SOURCE].route == BF_DIRECT && stage->place[BF_TARGET].route == BF_DIRECT)
        return;
    bf_pass portion = largest_portion(plan, stage);
    int64_t count = portion.axis[axis].count, grain = axis == BF_LANES ? BF_LANE_GRAIN : 1;
    int64_t each = bf_pass_elements(&portion) / stage->waves / count;
    stage->chunked = axis;
    stage->chunk = bf_max(1, chunk_elements(plan) / (each * grain)) * grain;
    stage->chunks = stage->waves * bf_ceil_div(count, stage->chunk);
}

/* Column (m, b) meets the middle pass's DFTs of the same b only. So a wave is a range of b, in
 * which the ranks divide m; that must leave them within 1/32 of an even load. */
void bf_overlap(const bf_plan *plan, bf_stage *columns, bf_stage *middle)
{
    if (!columns || !middle)
        return;
    int64_t a = columns->pass.axis[BF_POINTS].count, m = middle->pass.axis[BF_POINTS].count;
    int64_t b = middle->pass.axis[BF_LANES].count;
    int64_t width = bf_min(bf_max(b / WAVES, LEAST_WAVE_LANES),
                           bf_pow2(bf_log2(bf_max(chunk_elements(plan) / a, BF_LANE_GRAIN))));
    if (bf_plan_holders(&plan->request) == 1 || columns->dealing != BF_IN_RUNS || width >= b ||
        bf_round_up(m, plan->request.ranks) > m + m / 32)
        return;
    bf_axis *lanes = &columns->pass.axis[BF_LANES];
    lanes->count = b;
    columns->pass.axis[BF_BATCH] = (bf_axis){m, {b, b}, b * lanes->twiddle};
    columns->dealt = BF_BATCH;
    columns->waves = middle->waves = bf_ceil_div(b, width);
    bf_cut_into_chunks(plan, columns, BF_BATCH);
    middle->chunks = columns->chunks;
    middle->chunk = bf_ceil_div(largest_portion(plan, middle).axis[BF_BATCH].count,
                                middle->chunks / middle->waves);
    (columns > middle ? columns : middle)->trails = true;
}
