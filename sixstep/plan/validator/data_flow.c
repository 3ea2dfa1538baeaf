/* Follows the values through a plan's buffers, as if each step ended before the next began. The
 * checks of stage.c show that running them together changes nothing.
 *
 * A value's depth is the number of passes that it has been through. A pass of an FFT uses each of
 * its operands once, and all of them have the same depth. So an operand that an earlier step has
 * used up, or that has another depth than its neighbours, shows a write that was lost or misplaced.
 */
#include "sixstep/plan/validator/checks.h"

#include <stdlib.h>

/* Zeros stand for values of any depth. */
enum { ANY_DEPTH = -1 };

typedef struct {
    const bf_step *step;
    bf_access access;
    bool writes;
    int depth;     /* of the values that are read or written */
    bool supplies; /* it is among the writes found so far for the read under way */
} event;

typedef struct {
    const bf_plan *plan;
    event *first, *end;
    int panel_depth; /* of what the latest step wrote to a panel */
    int *depth;      /* of what each step writes */
} history;

static const bf_step input_step = {.name = "input"}, output_step = {.name = "output"};

static bf_access whole_of(bf_buffer buffer)
{
    return (bf_access){buffer, bf_set_of_range((bf_range){0, buffer.distribution.total *
                                                                 bf_reals_in_element(&buffer)})};
}

/* ---- Reading ---- */

static bool is_hidden(const history *past, const event *write)
{
    for (const event *newer = write + 1; newer < past->end; newer++)
        if (newer->supplies && bf_set_contains(&newer->access.set, &write->access.set))
            return true;
    return false;
}

/* The suppliers cover a set if the oldest has all of it, or if they are disjoint and fill a range
 * that has it. */
static bool suppliers_cover(const history *past, const event *oldest, const bf_index_set *set)
{
    bf_range hull = bf_set_hull(&oldest->access.set);
    int64_t size = 0;
    if (bf_set_contains(&oldest->access.set, set))
        return true;
    for (const event *write = oldest; write < past->end; write++) {
        const bf_index_set *part = &write->access.set;
        if (!write->supplies)
            continue;
        for (const event *older = oldest; older < write; older++)
            if (older->supplies && bf_sets_overlap(part, &older->access.set))
                return false;
        hull.begin = bf_min(hull.begin, bf_set_hull(part).begin);
        hull.end = bf_max(hull.end, bf_set_hull(part).end);
        size += bf_set_size(part);
    }
    bf_index_set filled = bf_set_of_range(hull);
    return size == bf_length(hull) && bf_set_contains(&filled, set);
}

/* Looks for the writes that a read sees, from the newest on. `depth` gets that of their values. */
static bf_status find_values(const history *past, const bf_step *step, const bf_access *read,
                             int *depth)
{
    *depth = ANY_DEPTH;
    for (event *write = past->end; write-- > past->first;) {
        write->supplies =
            write->writes && bf_conflict(&write->access, read) && !is_hidden(past, write);
        if (!write->supplies)
            continue;
        if (!bf_lie_alike(&write->access.buffer, &read->buffer))
            return bf_plan_fault(step, "reads memory that '%s' has written in another distribution",
                                 write->step->name);
        if (write->depth != ANY_DEPTH && *depth != ANY_DEPTH && write->depth != *depth)
            return bf_plan_fault(step, "reads values that are left over from '%s'",
                                 write->step->name);
        *depth = (int)bf_max(*depth, write->depth);
        if (suppliers_cover(past, write, &read->set))
            return BF_OK;
    }
    return bf_plan_fault(step, "reads elements that no step has written");
}

/* A redistribution keeps the depth, so a read uses up only values that were written before it. */
static bf_status read_values(history *past, const bf_step *step, bf_access read, int *depth)
{
    bf_status status = find_values(past, step, &read, depth);
    for (const event *e = past->end; !status && e-- > past->first;) {
        if (e->writes && bf_lie_alike(&e->access.buffer, &read.buffer) &&
            bf_set_contains(&e->access.set, &read.set))
            break;
        if (!e->writes && e->depth == *depth && e->access.buffer.memory == read.buffer.memory &&
            bf_sets_overlap(&e->access.set, &read.set))
            status = bf_plan_fault(step, "reads values that '%s' has used up", e->step->name);
    }
    /* The filter serves every execution, so it is not used up. */
    if (step->pass.operation != BF_MULTIPLY || read.buffer.memory != BF_FILTER_BINS)
        *past->end++ = (event){step, read, false, *depth, false};
    return status;
}

/* ---- Steps ---- */

/* A pass takes reals for its elements exactly where its operation expects them. */
static bool expects_reals(const bf_plan *plan, const bf_step *step, bf_side side)
{
    bf_operation operation = step->pass.operation;
    if (step->kind != BF_PASS)
        return step->buffer[!side].real;
    if (side == BF_TARGET)
        return operation == BF_NARROW;
    return operation == BF_WIDEN ||
           (operation == BF_CONVOLVE && plan->strategy.segments.real && !step->pass.inverse);
}

static bf_status check_extent(const bf_plan *plan, const bf_step *step, bf_side side)
{
    bf_access touched = bf_access_of(plan, step, side);
    bf_range hull = bf_set_hull(&touched.set);
    int64_t reals = touched.buffer.distribution.total * bf_reals_in_element(&touched.buffer);
    if (touched.buffer.real != expects_reals(plan, step, side))
        return bf_plan_fault(step, "mistakes reals and complex numbers for one another");
    if (!bf_is_in(&touched.buffer, BF_RING_SPACE) && (hull.begin < 0 || hull.end > reals))
        return bf_plan_fault(step, "reaches real %" PRId64 " of a buffer of %" PRId64,
                             hull.begin < 0 ? hull.begin : hull.end - 1, reals);
    if (!bf_set_is_nested(&touched.set))
        return bf_plan_fault(step, "may %s an element twice", side == BF_SOURCE ? "read" : "write");
    return BF_OK;
}

/* The scratch holds one chunk, so nothing in it outlasts a stage. */
static void forget_scratch(history *past)
{
    event *kept = past->first;
    for (const event *e = past->first; e < past->end; e++)
        if (e->access.buffer.memory != BF_SCRATCH)
            *kept++ = *e;
    past->end = kept;
}

static bf_status follow_step(history *past, const bf_step *step)
{
    const bf_plan *plan = past->plan;
    bool is_pass = step->kind == BF_PASS, has_source = bf_uses_side(step, BF_SOURCE);
    bf_access target = bf_access_of(plan, step, BF_TARGET);
    int depth = has_source ? past->panel_depth : 0;
    if (step->starts_stage)
        forget_scratch(past);
    if ((target.buffer.memory == BF_INPUT && !plan->problem.overwrite_input) ||
        (target.buffer.memory == BF_FILTER_BINS && plan->end[BF_TARGET].memory != BF_FILTER_BINS))
        return bf_plan_fault(step, "writes the input or the filter");
    bf_status status = check_extent(plan, step, BF_TARGET);
    if (!status && has_source && !(status = check_extent(plan, step, BF_SOURCE)) &&
        !bf_is_in(&step->buffer[BF_SOURCE], BF_RING_SPACE))
        status = read_values(past, step, bf_access_of(plan, step, BF_SOURCE), &depth);
    if (!status && is_pass && step->pass.operation == BF_MULTIPLY)
        status = read_values(past, step, target, &depth);
    depth = is_pass && step->pass.operation == BF_ZERO ? ANY_DEPTH : depth + is_pass;
    past->depth[step - plan->step] = depth;
    if (bf_is_in(&target.buffer, BF_RING_SPACE))
        past->panel_depth = depth;
    else
        *past->end++ = (event){step, target, true, depth, false};
    return status;
}

/* ---- Plans ---- */

/* No value is read twice, so the reads of the source add up to its size only if they cover it. */
static bf_status check_ends(history *past)
{
    const bf_plan *plan = past->plan;
    bf_access input = whole_of(plan->end[BF_SOURCE]);
    int64_t unread = bf_set_size(&input.set);
    int depth, last_depth = past->end > past->first ? past->end[-1].depth : 0;
    for (const event *e = past->first; e < past->end && unread > 0; e++)
        if (!e->writes && e->depth == 0 && e->access.buffer.memory == input.buffer.memory)
            unread -= bf_set_size(&e->access.set);
    if (unread)
        return bf_plan_fault(&input_step, "has %" PRId64 " reals that no step reads", unread);
    bf_status status = read_values(past, &output_step, whole_of(plan->end[BF_TARGET]), &depth);
    if (!status && depth != last_depth)
        status = bf_plan_fault(&output_step, "does not get the values of the last step");
    return status;
}

bf_status bf_check_data_flow(const bf_plan *plan, const bf_plan *prelude)
{
    if (!plan->steps && !plan->end[BF_TARGET].distribution.total)
        return BF_OK;
    /* A step has at most two reads and a write. The filter and the two ends have one event each. */
    size_t steps = (size_t)plan->steps + 1;
    history past = {.plan = plan,
                    .first = malloc(3 * steps * sizeof(event)),
                    .depth = calloc(steps, sizeof(int))};
    if (!past.first || !past.depth) {
        free(past.first);
        free(past.depth);
        return bf_fail(BF_NO_MEMORY, "cannot allocate a plan");
    }
    past.end = past.first;
    if (prelude && prelude != plan && prelude->steps) {
        /* The ranks of an owner map their shares of the filter one after another. */
        bf_buffer filter = prelude->end[BF_TARGET];
        filter.distribution = bf_grouped(filter.distribution, plan->strategy.group);
        *past.end++ = (event){&input_step, whole_of(filter), true, 0, false};
    }
    if (plan->end[BF_SOURCE].distribution.total)
        *past.end++ = (event){&input_step, whole_of(plan->end[BF_SOURCE]), true, 0, false};
    bf_status status = BF_OK;
    for (int s = 0; s < plan->steps && !status; s++)
        status = follow_step(&past, &plan->step[s]);
    if (!status)
        status = check_ends(&past);
    if (!status)
        status = bf_check_arithmetic(plan, past.depth);
    free(past.first);
    free(past.depth);
    return status;
}
