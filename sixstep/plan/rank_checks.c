/* Checks one rank's part in a plan: its share of the work, its buffers and its messages. */
#include "core/region.h"
#include "sixstep/plan/accesses.h"
#include "sixstep/plan/validator.h"

#include <inttypes.h>

/* An exchange has its messages counted in every chunk if the rank has at most so many of them.
 * Otherwise they are counted in chunks spread from the first to the last. */
enum { COUNTED_MESSAGES = 1 << 12, LEAST_COUNTED_CHUNKS = 2 };

typedef struct {
    const bf_plan *plan;
    const bf_stage *stage;
    const bf_plan_buffers *buffers;
    int rank, holder;
} part;

/* ---- The division of the work ---- */

/* Each rank checks that its indices start where those of the rank before it end. */
static bf_status check_dealing(const part *self)
{
    const bf_stage *stage = self->stage;
    int ranks = self->plan->request.ranks, rank = self->rank;
    int64_t count = stage->pass.axis[stage->dealt].count;
    bf_range own = bf_plan_dealt(self->plan, stage, rank), expected = own;
    bool local =
        bf_has_local_addresses(stage, BF_SOURCE) || bf_has_local_addresses(stage, BF_TARGET);
    if (stage->dealing == BF_IN_TURN)
        return count % ranks
                   ? bf_plan_fault(stage, "leaves %" PRId64 " indices to no rank", count % ranks)
                   : BF_OK;
    if (local) {
        /* A map of a cyclic array: the rank takes the positions below `count` that it holds. */
        expected = (bf_range){0, count / ranks + (rank < count % ranks)};
    } else {
        expected.begin = rank ? bf_plan_dealt(self->plan, stage, rank - 1).end : 0;
        expected.end = rank == ranks - 1 ? count : own.end;
    }
    if (own.begin == expected.begin && own.end == expected.end && bf_length(own) >= 0)
        return BF_OK;
    return bf_plan_fault(
        stage, "gives rank %d the indices %" PRId64 " to %" PRId64 ", not %" PRId64 " to %" PRId64,
        rank, own.begin, own.end, expected.begin, expected.end);
}

/* The chunks of a wave follow one another along one axis, and the waves along the lanes. */
static bf_status check_chunking(const part *self, const bf_pass *portion)
{
    const bf_stage *stage = self->stage;
    if (stage->chunk < 1 || stage->waves < 1 || stage->chunks < stage->waves ||
        stage->chunks % stage->waves || (stage->waves > 1 && stage->chunked == BF_LANES))
        return bf_plan_fault(stage, "has %" PRId64 " chunks in %" PRId64 " waves", stage->chunks,
                             stage->waves);
    int64_t left =
        portion->axis[stage->chunked].count - stage->chunks / stage->waves * stage->chunk;
    if (left > 0 && bf_pass_elements(portion))
        return bf_plan_fault(stage, "has no chunk for the last %" PRId64 " indices of rank %d",
                             left, self->rank);
    return BF_OK;
}

/* ---- Buffers ---- */

/* The reals that the holder's part of an array has room for. */
static int64_t room_in(const part *self, bf_array_name array)
{
    const bf_plan_request *request = &self->plan->request;
    int64_t room = 0;
    if (array > BF_OUTPUT)
        return 2 * self->buffers->array[array] * (array == BF_CHUNK ? 1 : request->group);
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        bf_shares shares = bf_grouped(request->layout[side].shares, request->group);
        int reals = request->shape.real && (side == BF_SOURCE) != request->inverse ? 1 : 2;
        if (array == (side == BF_SOURCE && !request->in_place ? BF_INPUT : BF_OUTPUT))
            room = bf_max(room, reals * bf_length(bf_block_of(shares, self->holder)));
    }
    return room;
}

static bf_status check_room(const part *self, const char *buffer, int64_t needed, int64_t room)
{
    if (needed <= room)
        return BF_OK;
    return bf_plan_fault(self->stage, "needs %" PRId64 " of rank %d's %s, which has %" PRId64,
                         needed, self->rank, buffer, room);
}

static bf_status check_array(const part *self, bf_side side)
{
    const bf_place *place = &self->stage->place[side];
    int holder = place->array == BF_CHUNK ? 0 : self->holder;
    int reals = bf_reals_in_element(self->plan, self->stage, side);
    if (place->array != BF_CHUNK && place->shares.holders != bf_plan_holders(&self->plan->request))
        return bf_plan_fault(self->stage, "has an array with %d holders", place->shares.holders);
    bf_status status =
        check_room(self, "array, in reals,", reals * bf_length(bf_block_of(place->shares, holder)),
                   room_in(self, place->array));
    return status ? status
                  : check_room(self, "overhang", bf_length(bf_overhang_of(place->shares, holder)),
                               self->buffers->overhang);
}

static bool is_within(const bf_index_set *set, bf_range range)
{
    bf_index_set whole = bf_set_of_range(range);
    return bf_set_contains(&whole, set);
}

/* A side without an exchange lies in the holder's array, but for the last index of the dealt axis,
 * which may lie in the overhang. The other side is then in the overhang too, or in a panel. */
static bf_status check_direct_side(const part *self, const bf_pass *portion, bf_side side)
{
    const bf_stage *stage = self->stage;
    const bf_place *place = &stage->place[side], *other = &stage->place[!side];
    if (place->array == BF_CHUNK || stage->pass.operation == BF_CONVOLVE)
        return BF_OK;
    bf_index_set set = bf_touched_elements(self->plan, portion, side);
    bf_range overhang = bf_overhang_of(place->shares, self->holder);
    bf_range inside = {bf_share_of(place->shares, self->holder).begin, overhang.begin};
    int64_t count = set.axis[stage->dealt].count;
    bf_index_set first = bf_set_slice(set, stage->dealt, (bf_range){0, count - 1});
    bf_index_set last = bf_set_slice(set, stage->dealt, (bf_range){count - 1, count});
    bool other_follows = other->route != BF_DIRECT || other->array == BF_CHUNK ||
                         bf_length(bf_overhang_of(other->shares, self->holder));
    if (is_within(&set, inside) ||
        (other_follows && is_within(&first, inside) && is_within(&last, overhang)))
        return BF_OK;
    return bf_plan_fault(stage, "%s outside the share of rank %d",
                         side == BF_SOURCE ? "reads" : "writes", self->rank);
}

/* Where both sides are in one panel, each DFT must have the same place in it on both. */
static bf_status check_shared_panel(const part *self, bf_pass chunk)
{
    const bf_stage *stage = self->stage;
    if (stage->place[BF_SOURCE].route == BF_DIRECT || stage->place[BF_TARGET].route == BF_DIRECT ||
        bf_plan_turns_panel(stage) || !bf_pass_elements(&chunk))
        return BF_OK;
    bf_pass_use_packed(&chunk, BF_SOURCE);
    bf_pass_use_packed(&chunk, BF_TARGET);
    for (int a = 0; a < BF_AXES; a++)
        if (chunk.axis[a].count > 1 &&
            chunk.axis[a].stride[BF_SOURCE] != chunk.axis[a].stride[BF_TARGET])
            return bf_plan_fault(stage, "reorders its %s in place", "panel");
    return BF_OK;
}

/* ---- Messages ---- */

/* The elements that travel in one chunk between the panel of `rank` and a holder's array. */
static int64_t message_size(const bf_plan *plan, const bf_stage *stage, bf_side side, int rank,
                            int holder, int64_t chunk)
{
    bf_pass pass = bf_plan_chunk(plan, stage, rank, chunk);
    bf_region region = bf_region_of(&pass, side);
    return bf_region_held(&region, stage->place[side].shares, holder);
}

/* The chunk to count after this one, or the number of chunks after the last. */
static int64_t next_counted(const bf_plan *plan, const bf_stage *stage, int64_t chunk)
{
    int64_t counted =
        bf_max(COUNTED_MESSAGES / bf_plan_holders(&plan->request) / bf_plan_holders(&plan->request),
               LEAST_COUNTED_CHUNKS);
    int64_t last = stage->chunks - 1;
    return chunk == last ? stage->chunks : bf_min(chunk + bf_ceil_div(last, counted - 1), last);
}

static bf_status check_exchange(const part *self, bf_side side, int64_t chunk)
{
    const bf_plan *plan = self->plan;
    const bf_stage *stage = self->stage;
    bf_shares shares = stage->place[side].shares;
    int group = plan->request.group;
    bf_pass pass = bf_plan_chunk(plan, stage, self->rank, chunk);
    bf_index_set set = bf_touched_elements(plan, &pass, side);
    bf_region region = bf_region_of(&pass, side);
    int64_t own = 0, bounced = 0;
    for (int holder = 0; holder < shares.holders; holder++) {
        own += bf_region_held(&region, shares, holder);
        if (holder != self->holder)
            bounced += message_size(plan, stage, side, holder * group + self->rank % group,
                                    self->holder, chunk);
    }
    int64_t expected = bf_set_count_within(&set, (bf_range){0, shares.total});
    if (own != expected)
        return bf_plan_fault(stage, "has messages of %" PRId64 " elements for a panel of %" PRId64,
                             own, expected);
    bool second = shares.cyclic || bf_plan_turns_panel(stage);
    bf_status status = check_room(self, "panel", bf_set_size(&set), self->buffers->panel);
    if (!status && second)
        status = check_room(self, "second panel", bf_set_size(&set), self->buffers->second_panel);
    if (!status)
        status = check_room(self, "bounce buffer", bounced, self->buffers->bounce);
    return status ? status : check_shared_panel(self, pass);
}

static bf_status check_side(const part *self, const bf_pass *portion, bf_side side)
{
    const bf_stage *stage = self->stage;
    bf_status status = check_array(self, side);
    if (status)
        return status;
    if (stage->place[side].route == BF_DIRECT)
        return check_direct_side(self, portion, side);
    if (bf_reals_in_element(self->plan, stage, side) == 1)
        return bf_plan_fault(stage, "sends %s as complex elements", "reals");
    status =
        check_room(self, "ring, in slots,", bf_plan_slots(self->plan, stage), self->buffers->slots);
    for (int64_t c = 0; c < stage->chunks && !status; c = next_counted(self->plan, stage, c))
        status = check_exchange(self, side, c);
    return status;
}

bf_status bf_validate_rank(const bf_plan *plan, int rank, const bf_plan_buffers *buffers)
{
    bf_status status = BF_OK;
    for (int s = 0; s < plan->stages && !status; s++) {
        const part self = {plan, &plan->stage[s], buffers, rank, rank / plan->request.group};
        bf_pass portion = bf_plan_portion(plan, self.stage, rank);
        if (!(status = check_dealing(&self)))
            status = check_chunking(&self, &portion);
        for (bf_side side = BF_SOURCE; side < BF_SIDES && !status; side++)
            if (bf_uses_side(&portion, side))
                status = check_side(&self, &portion, side);
    }
    return status;
}

/* Compares the messages of this rank's panel as it and as their holder's rank lay them out. */
static bf_status match_messages(const bf_plan *own, const bf_plan *theirs, int s, int rank,
                                int holder)
{
    const bf_stage *stage = &own->stage[s], *their_stage = &theirs->stage[s];
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        bool travels = stage->place[side].route != BF_DIRECT;
        if (travels != (their_stage->place[side].route != BF_DIRECT) ||
            (travels && stage->chunks != their_stage->chunks))
            return bf_plan_fault(stage, "has messages on rank %d that its partner lacks", rank);
        for (int64_t c = 0; travels && c < stage->chunks; c = next_counted(own, stage, c)) {
            int64_t here = message_size(own, stage, side, rank, holder, c);
            int64_t there = message_size(theirs, their_stage, side, rank, holder, c);
            if (here != there)
                return bf_plan_fault(stage,
                                     "has a message of %" PRId64 " elements on rank %d, and of "
                                     "%" PRId64 " on its partner",
                                     here, rank, there);
        }
    }
    return BF_OK;
}

bf_status bf_validate_messages(const bf_plan *const *plans, int rank)
{
    const bf_plan *own = plans[rank];
    int group = own->request.group;
    bf_status status = BF_OK;
    for (int partner = rank % group; partner < own->request.ranks && !status; partner += group) {
        const bf_plan *theirs = plans[partner];
        /* Two ranks with one plan work out a message's size by the same call. */
        if (theirs == own)
            continue;
        if (theirs->stages != own->stages || theirs->request.group != group)
            return bf_plan_fault(own->stage, "starts other plans on ranks %d and %d", rank,
                                 partner);
        for (int s = 0; s < own->stages && !status; s++)
            status = match_messages(own, theirs, s, rank, partner / group);
    }
    return status;
}
