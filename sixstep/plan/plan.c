/* What follows from a plan: each rank's work and buffers, and its printed form. */
#include "sixstep/plan/plan.h"

#include "core/region.h"
#include "core/status.h"

#include <inttypes.h>

const bf_stage *bf_plan_offer(const bf_plan *plan)
{
    for (int s = 0; s < plan->stages; s++)
        if (plan->stage[s].offered)
            return &plan->stage[s];
    return NULL;
}

bf_range bf_plan_dealt(const bf_plan *plan, const bf_stage *stage, int rank)
{
    int ranks = plan->request.ranks, group = plan->request.group;
    bf_range whole = {0, stage->pass.axis[stage->dealt].count};
    if (stage->dealing == BF_BY_ROWS) {
        bf_range share = bf_share_of(stage->rows, rank / group);
        bf_range rows = {bf_min(share.begin / stage->rows.unit, whole.end),
                         bf_min(share.end / stage->rows.unit, whole.end)};
        return bf_part(rows, bf_ceil_div(bf_length(rows), group), rank % group);
    }
    int64_t grain = stage->dealing == BF_IN_RUNS && stage->dealt == BF_LANES ? BF_LANE_GRAIN : 1;
    return bf_part(whole, bf_round_up(bf_ceil_div(whole.end, ranks), grain), rank);
}

bf_pass bf_plan_portion(const bf_plan *plan, const bf_stage *stage, int rank)
{
    if (stage->dealing != BF_IN_TURN)
        return bf_pass_slice(stage->pass, stage->dealt, bf_plan_dealt(plan, stage, rank));
    int ranks = plan->request.ranks;
    bf_pass pass = stage->pass;
    bf_axis *axis = &pass.axis[stage->dealt];
    pass.twiddle += rank * axis->twiddle;
    axis->twiddle *= ranks;
    axis->count /= ranks;
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        if (stage->place[side].route != BF_DIRECT) {
            pass.origin[side] += rank * axis->stride[side];
            axis->stride[side] *= ranks;
        }
    }
    return pass;
}

bf_pass bf_plan_chunk(const bf_plan *plan, const bf_stage *stage, int rank, int64_t chunk)
{
    bf_pass pass = bf_plan_portion(plan, stage, rank);
    int64_t per_wave = stage->chunks / stage->waves;
    bf_range lanes = {0, pass.axis[BF_LANES].count};
    int64_t width = bf_round_up(bf_ceil_div(lanes.end, stage->waves), BF_LANE_GRAIN);
    pass = bf_pass_slice(pass, BF_LANES, bf_part(lanes, width, chunk / per_wave));
    bf_range whole = {0, pass.axis[stage->chunked].count};
    return bf_pass_slice(pass, stage->chunked, bf_part(whole, stage->chunk, chunk % per_wave));
}

static int sides_routed(const bf_stage *stage, bf_route route)
{
    return (stage->place[BF_SOURCE].route == route) + (stage->place[BF_TARGET].route == route);
}

bool bf_plan_turns_panel(const bf_stage *stage)
{
    const int64_t *stride = stage->pass.axis[BF_POINTS].stride;
    return !sides_routed(stage, BF_DIRECT) &&
           (stride[BF_SOURCE] != stride[BF_TARGET] || stage->pass.operation == BF_MOVE);
}

const bf_stage *bf_plan_tail(const bf_plan *plan, const bf_stage *stage)
{
    while (stage + 1 < plan->stage + plan->stages && stage[1].chained)
        stage++;
    return stage;
}

int bf_plan_slots(const bf_plan *plan, const bf_stage *stage)
{
    /* One chunk is computed while one travels in each exchange. One holder only copies. */
    if (bf_plan_holders(&plan->request) == 1)
        return 1;
    const bf_stage *head = stage, *tail = bf_plan_tail(plan, stage);
    while (head->chained)
        head--;
    int slots = 1 + (head->place[BF_SOURCE].route != BF_DIRECT) +
                (tail->place[BF_TARGET].route != BF_DIRECT);
    int limit = plan->request.limits.ring_slots;
    return (int)bf_min(stage->chunks, limit ? bf_min(slots, limit) : slots);
}

/* The most that a rank has of its partners' panels. The first chunks are the largest. */
static int64_t bounce_elements(const bf_plan *plan, const bf_stage *stage, bf_side side, int rank)
{
    int group = plan->request.group;
    bf_shares shares = stage->place[side].shares;
    int64_t elements = 0;
    for (int partner = rank % group; partner < plan->request.ranks; partner += group) {
        bf_pass portion = bf_plan_portion(plan, stage, partner);
        bf_pass chunk = bf_plan_chunk(plan, stage, partner, 0);
        bf_region all = bf_region_of(&portion, side), first = bf_region_of(&chunk, side);
        if (partner != rank && (shares.cyclic || bf_region_held(&all, shares, rank / group)))
            elements += bf_region_most_held(&first, shares, rank / group);
    }
    return elements;
}

static void make_room(bf_plan_buffers *buffers, const bf_plan *plan, const bf_stage *stage,
                      int rank)
{
    int holder = rank / plan->request.group;
    bf_pass chunk = bf_plan_chunk(plan, stage, rank, 0);
    buffers->slots = (int)bf_max(buffers->slots, bf_plan_slots(plan, stage));
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        const bf_place *place = &stage->place[side];
        buffers->overhang =
            bf_max(buffers->overhang, bf_length(bf_overhang_of(place->shares, holder)));
        int64_t *own = &buffers->array[place->array];
        if (place->array == BF_CHUNK)
            *own = bf_max(*own, place->shares.total);
        else if (place->array > BF_OUTPUT)
            *own = bf_max(*own, bf_ceil_div(bf_length(bf_block_of(place->shares, holder)),
                                            plan->request.group));
        if (place->route == BF_DIRECT)
            continue;
        bf_region region = bf_region_of(&chunk, side);
        buffers->panel = bf_max(buffers->panel, bf_region_elements(&region));
        buffers->bounce = bf_max(buffers->bounce, bounce_elements(plan, stage, side, rank));
        if (place->shares.cyclic || bf_plan_turns_panel(stage))
            buffers->second_panel = bf_max(buffers->second_panel, bf_region_elements(&region));
    }
}

bf_plan_buffers bf_plan_buffers_of(const bf_plan *plans, int count, int rank)
{
    bf_plan_buffers buffers = {0};
    for (const bf_plan *plan = plans; plan < plans + count; plan++)
        for (int s = 0; s < plan->stages; s++)
            make_room(&buffers, plan, &plan->stage[s], rank);
    return buffers;
}

int bf_plan_exchanges(const bf_plan *plan)
{
    int exchanges = 0;
    for (int s = 0; s < plan->stages && bf_plan_holders(&plan->request) > 1; s++)
        exchanges += sides_routed(&plan->stage[s], BF_ALL_TO_ALL);
    return exchanges;
}

static void print_exchange(const bf_plan *plan, const bf_stage *stage, bf_side side, FILE *stream)
{
    bf_route route = stage->place[side].route;
    if (route == BF_DIRECT)
        return;
    bf_pass chunk = bf_plan_chunk(plan, stage, 0, 0);
    int64_t bytes = bf_pass_elements(&chunk) * bf_element_bytes(plan->request.precision);
    fprintf(stream, "%-8s %s %s: %" PRId64 " chunks of %s a rank\n",
            route >= BF_AHEAD && bf_plan_exchanges(plan) ? "exchange" : "copy",
            side == BF_SOURCE ? "fetch" : "deliver", stage->name, stage->chunks,
            bf_format_bytes((double)bytes).text);
}

static void print_pass(const bf_stage *stage, FILE *stream)
{
    static const char *const operations[] = {
        "DFTs",    "moves",    "twiddles",  "convolved", "joined", "demodulated", "zeroed",
        "widened", "narrowed", "one-sided", "chirped",   "filled", "multiplied",  "untangled"};
    const bf_pass *pass = &stage->pass;
    const bf_axis *axis = pass->axis, *points = &axis[BF_POINTS];
    bool pointwise = bf_pass_is_map(pass) || bf_pass_is_segmental(pass);
    int64_t count = bf_pass_elements(pass) / (pointwise ? 1 : points->count);
    fprintf(stream, "pass     %s: %" PRId64 " ", stage->name, count);
    if (pointwise)
        fprintf(stream, "points %s", operations[pass->operation]);
    else
        fprintf(stream, "%s of %" PRId64 " points, stride %" PRId64 " to %" PRId64,
                operations[pass->operation], points->count, points->stride[BF_SOURCE],
                points->stride[BF_TARGET]);
    bool twiddled = pass->operation == BF_DFT &&
                    (pass->twiddle || axis[BF_LANES].twiddle || axis[BF_BATCH].twiddle) &&
                    !(pass->kind == BF_REAL_COLUMNS && pass->inverse);
    fprintf(stream, "%s%s%s%s%s\n", twiddled ? ", twiddled" : "",
            pass->kind == BF_COMPLEX ? "" : ", untangled", pass->scale != 1 ? ", scaled" : "",
            stage->offered ? ", offered to the devices" : "",
            stage->trails    ? ", beside the pass before"
            : stage->chained ? ", on the same chunk"
                             : "");
}

void bf_plan_print(const bf_plan *plan, FILE *stream)
{
    const bf_segments *segments = &plan->request.segments;
    if (segments->count)
        fprintf(stream,
                "window   %d taps, oversampled by %d/%d, for %" PRId64 " segments of %" PRId64
                " bins\n",
                segments->window.taps, segments->window.p, segments->window.q, segments->count,
                segments->bins);
    for (const bf_stage *stage = plan->stage; stage < plan->stage + plan->stages; stage++) {
        print_exchange(plan, stage, BF_SOURCE, stream);
        print_pass(stage, stream);
        print_exchange(plan, stage, BF_TARGET, stream);
    }
}
