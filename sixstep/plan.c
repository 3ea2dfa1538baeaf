/* What follows from a plan: each rank's work and buffers, and its printed form. */
#include "sixstep/plan.h"

#include "core/status.h"

#include <inttypes.h>

bf_shares bf_plan_shares(const bf_plan *plan, const bf_place *place)
{
    return (bf_shares){plan->request.points, bf_plan_holders(&plan->request), place->unit};
}

const bf_stage *bf_plan_offer(const bf_plan *plan)
{
    for (int s = 0; s < plan->stages; s++)
        if (plan->stage[s].offered)
            return &plan->stage[s];
    return NULL;
}

/* A pass that reads or writes in place follows the rows that the rank owns; any other is dealt
 * evenly. */
static bf_range portion(const bf_plan *plan, const bf_stage *stage, int rank)
{
    for (const bf_place *place = stage->place; place < stage->place + BF_SIDES; place++) {
        if (bf_plan_holders(&plan->request) > 1 && !place->exchanged && place->unit > 1) {
            bf_range share = bf_share_of(bf_plan_shares(plan, place), rank);
            return (bf_range){share.begin / place->unit, share.end / place->unit};
        }
    }
    bf_range whole = {0, stage->pass.axis[stage->dealt].count};
    int64_t grain = stage->dealt == BF_LANES ? BF_LANE_GRAIN : 1;
    return bf_piece(whole, bf_round_up(bf_ceil_div(whole.end, plan->request.ranks), grain), rank);
}

bf_pass bf_plan_chunk(const bf_plan *plan, const bf_stage *stage, int rank, int64_t chunk)
{
    bf_pass pass = bf_pass_slice(stage->pass, stage->dealt, portion(plan, stage, rank));
    bf_range whole = {0, pass.axis[stage->chunked].count};
    return bf_pass_slice(pass, stage->chunked, bf_piece(whole, stage->chunk, chunk));
}

static int exchanged_sides(const bf_stage *stage)
{
    return stage->place[BF_SOURCE].exchanged + stage->place[BF_TARGET].exchanged;
}

int bf_plan_slots(const bf_plan *plan, const bf_stage *stage)
{
    /* One chunk is computed while one travels in each exchange. One holder only copies. */
    if (bf_plan_holders(&plan->request) == 1)
        return 1;
    return (int)bf_min(stage->chunks, 1 + exchanged_sides(stage));
}

/* An exchanged side has one point of every DFT in each row. This is the most that a rank holds of
 * the other ranks' panels: the first chunks are the largest. */
static int64_t bounce_elements(const bf_plan *plan, const bf_stage *stage, bf_side side, int rank)
{
    if (plan->request.shared)
        return 0;
    const bf_axis *points = &stage->pass.axis[BF_POINTS];
    bf_range share = bf_share_of(bf_plan_shares(plan, &stage->place[side]), rank);
    int64_t rows =
        bf_ceil_div(share.end, points->stride[side]) - share.begin / points->stride[side];
    int64_t transforms = 0;
    for (int other = 0; other < plan->request.ranks; other++) {
        bf_pass chunk = bf_plan_chunk(plan, stage, other, 0);
        transforms += other == rank ? 0 : bf_pass_elements(&chunk) / points->count;
    }
    return rows * transforms;
}

static void make_room(bf_plan_buffers *buffers, const bf_plan *plan, const bf_stage *stage,
                      int rank)
{
    bf_pass chunk = bf_plan_chunk(plan, stage, rank, 0);
    buffers->slots = (int)bf_max(buffers->slots, bf_plan_slots(plan, stage));
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        bf_range overhang = bf_overhang_of(bf_plan_shares(plan, &stage->place[side]),
                                           bf_plan_holder_of(plan, rank));
        buffers->overhang = bf_max(buffers->overhang, bf_length(overhang));
        if (stage->place[side].exchanged) {
            int64_t bounce = bounce_elements(plan, stage, side, rank);
            buffers->panel = bf_max(buffers->panel, bf_pass_elements(&chunk));
            buffers->bounce = bf_max(buffers->bounce, bounce);
        }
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

int64_t bf_plan_max_length(const bf_plan *plans, int count)
{
    int64_t length = 1;
    for (const bf_plan *plan = plans; plan < plans + count; plan++)
        for (int s = 0; s < plan->stages; s++)
            if (!plan->stage[s].offered && !plan->stage[s].pass.moves)
                length = bf_max(length, plan->stage[s].pass.axis[BF_POINTS].count);
    return length;
}

int bf_plan_exchanges(const bf_plan *plan)
{
    int exchanges = 0;
    for (int s = 0; s < plan->stages && bf_plan_holders(&plan->request) > 1; s++)
        exchanges += exchanged_sides(&plan->stage[s]);
    return exchanges;
}

static void print_exchange(const bf_plan *plan, const bf_stage *stage, bf_side side, FILE *stream)
{
    if (!stage->place[side].exchanged)
        return;
    bf_pass chunk = bf_plan_chunk(plan, stage, 0, 0);
    int64_t bytes = bf_pass_elements(&chunk) * bf_element_bytes(plan->request.precision);
    fprintf(stream, "%-8s %s %s: %" PRId64 " chunks of %s a rank\n",
            bf_plan_exchanges(plan) ? "exchange" : "copy", side == BF_SOURCE ? "fetch" : "deliver",
            stage->name, stage->chunks, bf_format_bytes((double)bytes).text);
}

void bf_plan_print(const bf_plan *plan, FILE *stream)
{
    for (const bf_stage *stage = plan->stage; stage < plan->stage + plan->stages; stage++) {
        const bf_axis *axis = stage->pass.axis, *points = &axis[BF_POINTS];
        print_exchange(plan, stage, BF_SOURCE, stream);
        fprintf(stream,
                "pass     %s: %" PRId64 " %s of %" PRId64 " points, stride %" PRId64 " to %" PRId64
                "%s%s%s\n",
                stage->name, axis[BF_LANES].count * axis[BF_SLABS].count,
                stage->pass.moves ? "moves" : "DFTs", points->count, points->stride[BF_SOURCE],
                points->stride[BF_TARGET],
                axis[BF_LANES].twiddle || axis[BF_SLABS].twiddle ? ", twiddled" : "",
                stage->pass.scale != 1 ? ", scaled" : "",
                stage->offered ? ", offered to the devices" : "");
        print_exchange(plan, stage, BF_TARGET, stream);
    }
}
