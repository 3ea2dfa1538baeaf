#include "sixstep/plan/builder.h"

#include <stdlib.h>

enum { BLOCKS_IN_CHUNK = 4 };

/* ---- Drafts ---- */

bf_draft bf_draft_pass(const bf_plan *plan, const char *name, bf_pass pass, bf_operand source,
                       bf_operand target)
{
    pass.inverse = plan->problem.inverse;
    pass.scale = 1;
    pass.streaming = target.route == BF_DIRECT;
    bf_draft draft = {.step = {.name = name,
                               .buffer = {source.buffer, target.buffer},
                               .partition = {.ranks = bf_plan_ranks(plan)},
                               .pass = pass},
                      .route = {source.route, target.route}};
    bf_divide_evenly(&draft, bf_pass_outer_axis(&pass));
    return draft;
}

static void divide(bf_draft *draft, bf_axis_name axis, bf_division division)
{
    bf_partition *partition = &draft->step.partition;
    partition->axis = axis;
    partition->indices = draft->step.pass.axis[axis].count;
    partition->division = division;
    partition->grain = axis == BF_LANES ? BF_LANE_GRAIN : 1;
}

void bf_divide_evenly(bf_draft *draft, bf_axis_name axis)
{
    divide(draft, axis, BF_EVENLY);
}

void bf_divide_in_turn(bf_draft *draft, bf_axis_name axis)
{
    divide(draft, axis, BF_IN_TURN);
}

/* The part of the pass that the busiest rank gets, if the ranks divide this axis evenly. */
static double largest_part(bf_draft draft, bf_axis_name axis)
{
    bf_divide_evenly(&draft, axis);
    return (double)bf_longest_portion(&draft.step.partition) / (double)draft.step.partition.indices;
}

void bf_divide_for_balance(bf_draft *draft)
{
    bool lanes = 1.1 * largest_part(*draft, BF_LANES) < largest_part(*draft, BF_BATCH);
    bf_divide_evenly(draft, lanes ? BF_LANES : BF_BATCH);
}

void bf_divide_by_rows(bf_draft *draft, bf_axis_name axis, bf_distribution rows,
                       bf_axis_name otherwise)
{
    if (rows.owners == 1) {
        bf_divide_evenly(draft, otherwise);
        return;
    }
    divide(draft, axis, BF_BY_ROWS);
    draft->step.partition.rows = rows;
}

/* The most indices of an axis that a chunk has, with the cuts so far. */
static int64_t chunk_length(const bf_draft *draft, int axis)
{
    const bf_partition *partition = &draft->step.partition;
    int64_t length =
        axis == partition->axis ? bf_longest_portion(partition) : draft->step.pass.axis[axis].count;
    return bf_min(length, bf_length(bf_chunk_at(partition, 0).index[axis]));
}

void bf_cut_axis(bf_draft *draft, bf_axis_name axis, int64_t length)
{
    bf_partition *partition = &draft->step.partition;
    bf_cut cut = {axis, length, bf_ceil_div(chunk_length(draft, axis), length)};
    partition->cut[partition->cuts++] = cut;
}

int64_t bf_chunk_elements(const bf_plan *plan)
{
    return bf_max(plan->strategy.chunk_bytes / bf_element_bytes(plan->problem.precision), 1);
}

int64_t bf_largest_chunk(const bf_draft *draft)
{
    int64_t elements = 1;
    for (int a = 0; a < BF_AXES; a++)
        elements *= chunk_length(draft, a);
    return elements;
}

/* A chunk of long DFTs grows until every thread has a vector of them, or until it has a few blocks
 * for the engines to share, as long as several chunks remain. */
static int64_t wanted_elements(const bf_plan *plan, const bf_draft *draft)
{
    const bf_strategy *strategy = &plan->strategy;
    int64_t dfts =
        (int64_t)(draft->step.is_long ? BLOCKS_IN_CHUNK : strategy->threads) * BF_LANE_GRAIN / 2;
    int64_t portion = bf_pass_elements(&draft->step.pass) / bf_plan_ranks(plan);
    int64_t for_threads = bf_min(dfts * draft->step.pass.axis[BF_POINTS].count, portion / 8);
    return bf_max(bf_chunk_elements(plan), strategy->limits.chunk_bytes ? 0 : for_threads);
}

void bf_cut_into_chunks(const bf_plan *plan, bf_draft *draft, bf_axis_name axis)
{
    enum { MANY_OWNERS = 32 };
    if (draft->route[BF_SOURCE] == BF_DIRECT && draft->route[BF_TARGET] == BF_DIRECT)
        return;
    int64_t grain = axis == BF_LANES ? BF_LANE_GRAIN : 1, indices = chunk_length(draft, axis);
    int64_t each = bf_largest_chunk(draft) / indices;
    int64_t length = bf_max(1, wanted_elements(plan, draft) / (each * grain)) * grain;
    /* A short last chunk would cost one more message to every owner, so the others take it up. */
    if (bf_plan_owners(plan) >= MANY_OWNERS && indices % length <= indices / 16)
        length = bf_round_up(bf_ceil_div(indices, bf_max(indices / length, 1)), grain);
    bf_cut_axis(draft, axis, length);
}

/* ---- Steps ---- */

void bf_add_step(bf_plan *plan, bf_step step, bf_timing timing)
{
    bf_step *longer = realloc(plan->step, ((size_t)plan->steps + 1) * sizeof step);
    if (!longer) {
        plan->incomplete = true;
        return;
    }
    step.starts_stage = timing == BF_NEW_STAGE;
    step.awaits_round = timing == BF_NEXT_ROUND;
    plan->step = longer;
    plan->step[plan->steps++] = step;
}

/* The axes of a panel, by descending strides. An axis of one index that the ranks do not divide
 * goes to the front, so that the last axis is the one along which the elements are copied. */
static void order_axes(const bf_box *box, int divided, int order[BF_MAX_AXES])
{
    int sorted[BF_MAX_AXES], count = 0;
    bf_box_sort_axes(box, sorted);
    for (int front = 1; front >= 0; front--)
        for (int a = 0; a < box->axes; a++)
            if (front == (bf_length(box->axis[sorted[a]].index) == 1 && sorted[a] != divided))
                order[count++] = sorted[a];
}

/* The redistribution between one side's array and the panel that the pass has in its place. */
static bf_step redistribution_of(const bf_draft *draft, bf_side side, bf_memory panel)
{
    const bf_step *pass = &draft->step;
    int order[BF_MAX_AXES], place[BF_MAX_AXES];
    bf_box box = bf_pass_box(&pass->pass, side);
    order_axes(&box, pass->partition.axis, order);
    bf_step step = {.name = pass->name,
                    .kind = BF_REDISTRIBUTION,
                    .partition = pass->partition,
                    .view = bf_box_permuted(&box, order),
                    .route = draft->route[side],
                    .mirrored = bf_pass_is_mirrored(&pass->pass),
                    .truncates = pass->truncates};
    step.buffer[side] = pass->buffer[side];
    step.buffer[!side] = (bf_buffer){.memory = panel};
    for (int a = 0; a < BF_AXES; a++)
        place[order[a]] = a;
    step.partition.axis = place[step.partition.axis];
    for (int c = 0; c < step.partition.cuts; c++)
        step.partition.cut[c].axis = place[step.partition.cut[c].axis];
    return step;
}

/* A pass between two panels works in place, unless it is a move or exchanges two axes. */
void bf_add_pass(bf_plan *plan, const bf_draft *draft, bf_timing timing)
{
    bf_step pass = draft->step;
    const int64_t *stride = pass.pass.axis[BF_POINTS].stride;
    bool fetches = draft->route[BF_SOURCE] != BF_DIRECT;
    bool reorders = stride[BF_SOURCE] != stride[BF_TARGET] || pass.pass.operation == BF_MOVE;
    bf_memory written = fetches && reorders ? BF_SECOND_PANEL : BF_PANEL;
    pass.truncates = false;
    if (fetches) {
        bf_add_step(plan, redistribution_of(draft, BF_SOURCE, BF_PANEL), timing);
        pass.buffer[BF_SOURCE] = (bf_buffer){.memory = BF_PANEL};
    }
    if (draft->route[BF_TARGET] != BF_DIRECT)
        pass.buffer[BF_TARGET] = (bf_buffer){.memory = written};
    bf_add_step(plan, pass, fetches ? BF_SAME_CHUNK : timing);
    if (draft->route[BF_TARGET] != BF_DIRECT)
        bf_add_step(plan, redistribution_of(draft, BF_TARGET, written), BF_SAME_CHUNK);
}

/* ---- Passes that several rules have ---- */

bf_pass bf_map_of(bf_operation operation, int64_t count, int64_t order)
{
    return (bf_pass){.axis = {{1, {1, 1}, 0}, {count, {1, 1}, order > 0}, {1, {count, count}, 0}},
                     .order = order,
                     .operation = operation};
}

/* A map runs where its target lies, or else where its source does. The kernels need consecutive
 * indices, so it runs in a cyclic array only if it needs none, and both sides are cyclic. */
bf_draft bf_draft_map(const bf_plan *plan, const char *name, bf_pass pass, bf_buffer source,
                      bf_buffer target)
{
    const bf_distribution *from = &source.distribution, *to = &target.distribution;
    bool local = bf_same_arrays(from, to) && !(from->kind == BF_CYCLIC && pass.order);
    bool at_target = local || to->kind != BF_CYCLIC;
    bool at_source = local || (!at_target && from->kind != BF_CYCLIC);
    bf_draft draft =
        bf_draft_pass(plan, name, pass, at_source ? bf_local(source) : bf_remote(source),
                      at_target ? bf_local(target) : bf_remote(target));
    if (local && to->kind == BF_CYCLIC)
        bf_divide_in_turn(&draft, BF_LANES);
    else if (at_source || at_target)
        bf_divide_by_rows(&draft, BF_LANES, at_target ? *to : *from, BF_LANES);
    bf_cut_into_chunks(plan, &draft, BF_LANES);
    return draft;
}

void bf_add_map(bf_plan *plan, const char *name, bf_pass pass, bf_buffer source, bf_buffer target)
{
    bf_draft draft = bf_draft_map(plan, name, pass, source, target);
    bf_add_pass(plan, &draft, BF_NEW_STAGE);
}

void bf_add_real_columns(bf_plan *plan, const char *name, int64_t length, int64_t columns,
                         bf_operand source, bf_operand target)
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
        bf_draft draft = bf_draft_pass(plan, name, pass, source, target);
        for (bf_side side = BF_SOURCE; side < BF_SIDES; side++)
            if (!mirrored && draft.route[side] != BF_DIRECT)
                draft.route[side] = BF_NEIGHBOURS;
        bf_cut_into_chunks(plan, &draft, BF_LANES);
        bf_add_pass(plan, &draft, BF_NEW_STAGE);
    }
}

/* The outer axes are cut into single indices, down to the first one of which several fit. */
bf_partition bf_partition_of_box(const bf_plan *plan, const bf_box *box, int axis,
                                 const bf_distribution *rows)
{
    bf_partition partition = {.ranks = bf_plan_ranks(plan),
                              .axis = axis,
                              .indices = bf_length(box->axis[axis].index),
                              .division = rows ? BF_BY_ROWS : BF_EVENLY,
                              .grain = 1,
                              .rows = rows ? *rows : (bf_distribution){0}};
    int64_t inner = bf_box_volume(box), fitting = 0;
    for (int a = 0; a < box->axes && !fitting; a++) {
        int64_t indices = bf_length(box->axis[a].index);
        inner /= indices;
        indices = a == axis ? bf_longest_portion(&partition) : indices;
        fitting = a < axis ? 0 : bf_chunk_elements(plan) / inner;
        int64_t length = bf_max(fitting, 1);
        partition.cut[partition.cuts++] = (bf_cut){a, length, bf_ceil_div(indices, length)};
    }
    return partition;
}
