/* Follows the values through a plan's arrays.
 *
 * A value's depth is the number of passes that it has been through. A pass of an FFT uses each of
 * its operands once, and all of them have the same depth. So an operand that an earlier step has
 * used up, or that is of another depth than its neighbours, shows a write that was lost or
 * misplaced. */
#include "sixstep/plan/accesses.h"
#include "sixstep/plan/validator.h"

#include <inttypes.h>

/* Zeros stand for values of any depth. */
enum { ANY_DEPTH = -1, MOST_EVENTS = 6 * BF_MAX_STAGES + 1 };

/* A set of reals in an array, and the shares that say where each of them lies. */
typedef struct {
    bf_array_name array;
    bf_shares shares;
    int reals; /* in an element of the shares */
    bf_index_set set;
} access;

typedef struct {
    const bf_stage *stage;
    access access;
    bool writes;
    int depth; /* of the values that are read or written */
} event;

typedef struct {
    const bf_plan *plan;
    int events;
    event event[MOST_EVENTS];
} history;

static const bf_stage input_stage = {.name = "input"}, output_stage = {.name = "output"};

static access access_of(const bf_plan *plan, const bf_stage *stage, bf_side side)
{
    const bf_place *place = &stage->place[side];
    return (access){place->array, place->shares, bf_reals_in_element(plan, stage, side),
                    bf_touched_reals(plan, stage, side)};
}

/* The whole of the caller's input or output. */
static access callers_array(const bf_plan_request *request, bf_side side)
{
    bf_shares shares = bf_grouped(request->layout[side].shares, request->group);
    int reals = request->shape.real && (side == BF_SOURCE) != request->inverse ? 1 : 2;
    return (access){side == BF_SOURCE && !request->in_place ? BF_INPUT : BF_OUTPUT, shares, reals,
                    bf_set_of_range((bf_range){0, shares.total * reals})};
}

/* ---- Where values lie ---- */

/* Whether a place in a holder's array has the same position under both shares, if it has one. */
static bool have_same_blocks(const access *one, const access *other)
{
    if (one->shares.holders != other->shares.holders || one->shares.cyclic != other->shares.cyclic)
        return false;
    if (one->shares.cyclic)
        return one->reals == other->reals;
    for (int holder = 0; holder < one->shares.holders; holder++) {
        bf_range a = bf_scaled(bf_block_of(one->shares, holder), one->reals);
        bf_range b = bf_scaled(bf_block_of(other->shares, holder), other->reals);
        bool both_hold = bf_length(a) && bf_length(b);
        if (both_hold ? a.begin != b.begin : bf_length(bf_intersect(a, b)) != 0)
            return false;
    }
    return true;
}

/* Whether, in addition, every position that both have is on the same holder, and in the overhang
 * under both or neither. */
static bool lie_alike(const access *one, const access *other)
{
    bf_range common = {0,
                       bf_min(one->shares.total * one->reals, other->shares.total * other->reals)};
    for (int holder = 0; holder < one->shares.holders && !one->shares.cyclic; holder++) {
        bf_range share[2], overhang[2];
        for (int i = 0; i < 2; i++) {
            const access *own = i ? other : one;
            share[i] =
                bf_intersect(bf_scaled(bf_share_of(own->shares, holder), own->reals), common);
            overhang[i] =
                bf_intersect(bf_scaled(bf_overhang_of(own->shares, holder), own->reals), common);
        }
        if (bf_length(share[0]) != bf_length(share[1]) ||
            bf_length(overhang[0]) != bf_length(overhang[1]))
            return false;
    }
    return have_same_blocks(one, other);
}

static bool has_overhang(const access *self)
{
    for (int holder = 0; holder < self->shares.holders && !self->shares.cyclic; holder++)
        if (bf_length(bf_overhang_of(self->shares, holder)))
            return true;
    return false;
}

/* Whether two accesses may touch the same memory under different positions. All arrays keep their
 * overhang in one spare buffer. */
static bool are_aliased(const access *one, const access *other)
{
    if (one->array == other->array && !have_same_blocks(one, other))
        return true;
    return has_overhang(one) && has_overhang(other) &&
           (one->array != other->array || !lie_alike(one, other));
}

static bool conflict(const access *one, const access *other)
{
    return are_aliased(one, other) ||
           (one->array == other->array && bf_sets_overlap(&one->set, &other->set));
}

/* ---- Reading ---- */

/* The latest writes that overlap a read, from the newest on. */
typedef struct {
    int count;
    const event *write[MOST_EVENTS];
} suppliers;

static bool is_hidden(const suppliers *newer, const event *write)
{
    for (int i = 0; i < newer->count; i++)
        if (bf_set_contains(&newer->write[i]->access.set, &write->access.set))
            return true;
    return false;
}

/* Either the oldest write has all of the set, or disjoint ones fill a range that has it. */
static bool cover(const suppliers *found, const bf_index_set *set)
{
    bf_range hull = bf_set_hull(&found->write[0]->access.set);
    int64_t size = 0;
    if (bf_set_contains(&found->write[found->count - 1]->access.set, set))
        return true;
    for (int i = 0; i < found->count; i++) {
        const bf_index_set *part = &found->write[i]->access.set;
        for (int j = 0; j < i; j++)
            if (bf_sets_overlap(part, &found->write[j]->access.set))
                return false;
        hull.begin = bf_min(hull.begin, bf_set_hull(part).begin);
        hull.end = bf_max(hull.end, bf_set_hull(part).end);
        size += bf_set_size(part);
    }
    bf_index_set filled = bf_set_of_range(hull);
    return size == bf_length(hull) && bf_set_contains(&filled, set);
}

/* `depth` gets that of the values that the stage finds. */
static bf_status find_values(const history *past, const bf_stage *stage, const access *read,
                             int *depth)
{
    suppliers found = {0};
    *depth = ANY_DEPTH;
    for (int e = past->events - 1; e >= 0; e--) {
        const event *write = &past->event[e];
        if (!write->writes || !conflict(&write->access, read) || is_hidden(&found, write))
            continue;
        if (write->access.array != read->array || !lie_alike(&write->access, read))
            return bf_plan_fault(stage, "reads memory that '%s' has written in other shares",
                                 write->stage->name);
        if (write->depth != ANY_DEPTH && *depth != ANY_DEPTH && write->depth != *depth)
            return bf_plan_fault(stage, "reads values that are left over from '%s'",
                                 write->stage->name);
        *depth = (int)bf_max(*depth, write->depth);
        found.write[found.count++] = write;
        if (cover(&found, &read->set))
            return BF_OK;
    }
    return bf_plan_fault(stage, "reads %s", "elements that no step has written");
}

static bf_status read_values(history *past, const bf_stage *stage, access read, int *depth)
{
    bf_status status = find_values(past, stage, &read, depth);
    for (const event *e = past->event; e < past->event + past->events && !status; e++)
        if (!e->writes && e->depth == *depth && e->access.array == read.array &&
            bf_sets_overlap(&e->access.set, &read.set))
            status = bf_plan_fault(stage, "reads values that '%s' has used up", e->stage->name);
    /* The filter serves every execution. */
    if (read.array != BF_FILTER_BINS || stage->pass.operation != BF_MULTIPLY)
        past->event[past->events++] = (event){stage, read, false, *depth};
    return status;
}

/* ---- Steps that overwrite their own source ---- */

/* Whether each index of an axis writes nothing that another index of it reads. */
static bool is_confined(const access *source, const access *target, int axis)
{
    int64_t count = source->set.axis[axis].count;
    if (count == 1 && target->set.axis[axis].count == 1)
        return true;
    if (source->set.axis[axis].stride != target->set.axis[axis].stride)
        return false;
    for (int turn = 0; turn < 2; turn++) {
        bf_index_set first = bf_set_slice((turn ? source : target)->set, axis, (bf_range){0, 1});
        bf_index_set rest = bf_set_slice((turn ? target : source)->set, axis, (bf_range){1, count});
        if (bf_sets_overlap(&first, &rest))
            return false;
    }
    return true;
}

/* Threads take DFTs in any order, and read each whole before they write it. A move or a map takes
 * single elements, except that the real split takes a row. */
static bool works_in_place(const bf_stage *stage, const access *source, const access *target)
{
    bf_operation operation = stage->pass.operation;
    return (operation == BF_DFT || is_confined(source, target, BF_POINTS)) &&
           (operation == BF_REAL_SPLIT || is_confined(source, target, BF_LANES)) &&
           is_confined(source, target, BF_BATCH);
}

/* A chunk that passes through a panel is read whole before it is written, on all ranks that meet in
 * its exchange. The ranks of a lone holder do not meet, so each must keep to its own chunks. */
static bool works_through_panel(const bf_plan *plan, const bf_stage *stage, const access *source,
                                const access *target)
{
    bool meet = plan->request.ranks == 1 || source->shares.holders > 1;
    if (stage->place[BF_SOURCE].route == BF_DIRECT && stage->place[BF_TARGET].route == BF_DIRECT)
        return false;
    if (meet && stage->chunks == 1)
        return true;
    return !are_aliased(source, target) && stage->waves == 1 &&
           is_confined(source, target, stage->chunked) && (stage->dealt == stage->chunked || meet);
}

static bf_status check_overwriting(const bf_plan *plan, const bf_stage *stage)
{
    access source = access_of(plan, stage, BF_SOURCE), target = access_of(plan, stage, BF_TARGET);
    if (!bf_uses_side(&stage->pass, BF_SOURCE) || !conflict(&source, &target) ||
        (!are_aliased(&source, &target) && works_in_place(stage, &source, &target)) ||
        works_through_panel(plan, stage, &source, &target))
        return BF_OK;
    return bf_plan_fault(stage, "may overwrite %s before it has read them", "elements");
}

/* ---- Steps that run together ---- */

/* Whether, on any of the four pairs of sides that have a write, two stages touch the same memory in
 * these ranges of their lanes. Null stands for all lanes. */
static bool interfere(const bf_plan *plan, const bf_stage *const stage[2], const bf_range *lanes)
{
    for (int pair = 1; pair < 4; pair++) {
        access touched[2];
        for (int i = 0; i < 2; i++) {
            touched[i] = access_of(plan, stage[i], (bf_side)(pair >> i & 1));
            if (lanes)
                touched[i].set = bf_set_slice(touched[i].set, BF_LANES, lanes[i]);
        }
        if (touched[0].array != BF_CHUNK && conflict(&touched[0], &touched[1]))
            return true;
    }
    return false;
}

static bool uses_ring(const bf_stage *stage)
{
    return stage->place[BF_SOURCE].route != BF_DIRECT || stage->place[BF_TARGET].route != BF_DIRECT;
}

/* A trailing stage does wave w when the leading one has done the waves up to w, and no later one.
 */
static bf_status check_trailing(const bf_plan *plan, const bf_stage *stage)
{
    const bf_stage *const pair[] = {stage - 1, stage};
    int64_t lanes = stage->pass.axis[BF_LANES].count;
    int64_t width = bf_round_up(bf_ceil_div(lanes, stage->waves), BF_LANE_GRAIN);
    if (pair[0]->trails || pair[0]->chained || pair[0]->waves != stage->waves ||
        pair[0]->chunks != stage->chunks || pair[0]->pass.axis[BF_LANES].count != lanes ||
        pair[0]->dealt == BF_LANES || stage->dealt == BF_LANES)
        return bf_plan_fault(stage, "is cut into other waves than '%s'", pair[0]->name);
    if (uses_ring(pair[0]) && uses_ring(stage))
        return bf_plan_fault(stage, "shares the ring with '%s'", pair[0]->name);
    for (int64_t end = width; end < lanes; end += width)
        if (interfere(plan, pair, (bf_range[]){{end, lanes}, {end - width, end}}))
            return bf_plan_fault(stage, "may overtake '%s'", pair[0]->name);
    return BF_OK;
}

/* The stages of a chain take turns chunk by chunk, so they may meet in the chunk buffer only. */
static bf_status check_chained(const bf_plan *plan, const bf_stage *stage)
{
    const bf_stage *before = stage - 1;
    if (stage->chunked != before->chunked || stage->chunk != before->chunk ||
        stage->chunks != before->chunks || stage->dealt != before->dealt ||
        stage->pass.axis[stage->chunked].count != before->pass.axis[before->chunked].count)
        return bf_plan_fault(stage, "is cut into other chunks than '%s'", before->name);
    if (stage->place[BF_SOURCE].route != BF_DIRECT || before->place[BF_TARGET].route != BF_DIRECT)
        return bf_plan_fault(stage, "has an exchange between it and '%s'", before->name);
    for (;; before--) {
        if (interfere(plan, (const bf_stage *[]){before, stage}, NULL))
            return bf_plan_fault(stage, "touches an array that '%s' is using", before->name);
        if (!before->chained)
            return BF_OK;
    }
}

/* ---- Plans ---- */

static void forget_array(history *past, bf_array_name array)
{
    int kept = 0;
    for (int e = 0; e < past->events; e++)
        if (past->event[e].access.array != array)
            past->event[kept++] = past->event[e];
    past->events = kept;
}

static bf_status check_extents(const bf_plan *plan, const bf_stage *stage)
{
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        access touched = access_of(plan, stage, side);
        bf_range hull = bf_set_hull(&touched.set);
        if (!bf_uses_side(&stage->pass, side))
            continue;
        if (hull.begin < 0 || hull.end > touched.shares.total * touched.reals)
            return bf_plan_fault(stage, "reaches real %" PRId64 " of an array of %" PRId64,
                                 hull.begin < 0 ? hull.begin : hull.end - 1,
                                 touched.shares.total * touched.reals);
        if (!bf_set_is_nested(&touched.set))
            return bf_plan_fault(stage, "may %s an element twice",
                                 side == BF_SOURCE ? "read" : "write");
    }
    return BF_OK;
}

static bf_status follow_stage(history *past, const bf_stage *stage)
{
    const bf_plan *plan = past->plan;
    bf_operation operation = stage->pass.operation;
    access target = access_of(plan, stage, BF_TARGET);
    int depth = 0;
    if (!stage->chained)
        forget_array(past, BF_CHUNK);
    if (target.array == BF_INPUT)
        return bf_plan_fault(stage, "writes the %s", "input");
    if ((stage->trails || stage->chained) && stage == plan->stage)
        return bf_plan_fault(stage, "has no step %s", "before it");
    bf_status status = check_extents(plan, stage);
    if (!status && bf_uses_side(&stage->pass, BF_SOURCE))
        status = read_values(past, stage, access_of(plan, stage, BF_SOURCE), &depth);
    if (!status && operation == BF_MULTIPLY)
        status = read_values(past, stage, target, &depth);
    if (!status)
        status = check_overwriting(plan, stage);
    if (!status && stage->trails)
        status = check_trailing(plan, stage);
    if (!status && stage->chained)
        status = check_chained(plan, stage);
    past->event[past->events++] =
        (event){stage, target, true, operation == BF_ZERO ? ANY_DEPTH : depth + 1};
    return status;
}

static bf_status follow_plan(history *past, const bf_plan *plan)
{
    bf_status status = BF_OK;
    past->plan = plan;
    for (int s = 0; s < plan->stages && !status; s++)
        status = follow_stage(past, &plan->stage[s]);
    return status;
}

/* Since no value is read twice, the reads of depth 0 add up to the input only if they cover it. */
static bf_status check_ends(history *past, const access *input)
{
    int64_t unread = bf_set_size(&input->set);
    int deepest = 0, depth;
    for (const event *e = past->event; e < past->event + past->events; e++) {
        unread -= !e->writes && e->depth == 0 ? bf_set_size(&e->access.set) : 0;
        if (e->writes && e->access.array == BF_FILTER_BINS && e->stage >= past->plan->stage &&
            e->stage < past->plan->stage + past->plan->stages)
            return bf_plan_fault(e->stage, "writes the %s", "filter");
        deepest = e->writes ? e->depth : deepest;
    }
    if (unread)
        return bf_plan_fault(&input_stage, "has %" PRId64 " reals that no step reads", unread);
    bf_status status =
        read_values(past, &output_stage, callers_array(&past->plan->request, BF_TARGET), &depth);
    if (!status && depth != deepest)
        status = bf_plan_fault(&output_stage, "does not get the values of the %s", "last step");
    return status;
}

bf_status bf_validate_data_flow(const bf_plan *prelude, const bf_plan *plan)
{
    history past = {0};
    bf_status status = follow_plan(&past, prelude);
    if (status)
        return status;
    /* Only the filter outlasts the prelude, and its last write says where it lies. A group maps
     * its ranks' blocks one after another. */
    if (past.events) {
        past.event[0] = past.event[past.events - 1];
        bf_shares *shares = &past.event[0].access.shares;
        *shares = bf_grouped(*shares, plan->request.group / prelude->request.group);
    }
    past.events = past.events && past.event[0].access.array == BF_FILTER_BINS;
    access input = callers_array(&plan->request, BF_SOURCE);
    past.event[past.events++] = (event){&input_stage, input, true, 0};
    status = follow_plan(&past, plan);
    return status ? status : check_ends(&past, &input);
}
