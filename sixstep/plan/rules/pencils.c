/* A transform of several axes in which each owner has one box of the tensor at any time: a slab, a
 * pencil, or a box of the caller's. Each axis gets one pass, on boxes that have it whole
 * (axis_order.c).
 *
 * Between two passes the data lies in the scratch, or in an array that has the boxes of either
 * pass: one of the caller's if it fits there, or a work array. This file takes the cheapest of all
 * those choices, as a shortest path whose edges are stages (box_stage.c). */
#include "sixstep/plan/grids.h"
#include "sixstep/plan/rules/axis_order.h"
#include "sixstep/plan/rules/box_steps.h"
#include "sixstep/plan/rules/in_place.h"
#include "sixstep/plan/rules/rules.h"

#include <stdlib.h>
#include <string.h>

/* Either pass's boxes, in either end's array or in one of two work arrays. */
enum { MEMORIES = BF_SIDES + 2, MOST_PLACES = 2 * MEMORIES };

/* A place for the data after so many passes, and the cheapest way there. */
typedef struct place {
    bf_buffer buffer;
    int cost;
    const struct place *from;
    bf_box_stage stage;
} place;

typedef struct {
    bf_plan *plan;
    bf_axis_order order;
    int places[BF_MAX_AXES + 1];
    place place[BF_MAX_AXES + 1][MOST_PLACES];
} search;

/* The data after so many passes, in these boxes, without gaps and in no memory yet. */
static bf_buffer data_after(const search *self, int passes, const bf_distribution *boxes)
{
    const bf_problem *problem = &self->plan->problem;
    const bf_buffer *source = &self->plan->end[BF_SOURCE];
    bool real = source->real;
    int64_t length[BF_MAX_AXES];
    memcpy(length, source->distribution.length, sizeof length);
    for (const int *axis = self->order.axis; axis < self->order.axis + passes; axis++) {
        length[*axis] = bf_axis_length(&problem->shape, *axis, !problem->inverse);
        real ^= problem->shape.kind[*axis] == BF_REAL_DFT;
    }
    return (bf_buffer){.distribution = bf_dense_boxes(*boxes, length), .real = real};
}

/* ---- Places ---- */

static void add_place(search *self, int passes, bf_buffer buffer)
{
    self->place[passes][self->places[passes]++] =
        (place){.buffer = buffer, .cost = passes ? BF_IMPOSSIBLE : 0};
}

static bf_buffer laid_out_like(bf_buffer data, const bf_buffer *model, bf_memory memory)
{
    data.memory = memory;
    memcpy(data.distribution.order, model->distribution.order, sizeof data.distribution.order);
    return data;
}

/* An array with ghost cells can hold only data that has the form of its own. */
static void add_place_in_end(search *self, int passes, bf_buffer data, bf_side side)
{
    const bf_plan *plan = self->plan;
    const bf_buffer *end = &plan->end[side],
                    *other = &plan->end[plan->problem.in_place ? !side : side];
    if (end->memory == BF_INPUT && !plan->problem.overwrite_input)
        return;
    if (data.real == end->real && bf_same_boxes(&data.distribution, &end->distribution) &&
        !memcmp(data.distribution.length, end->distribution.length,
                sizeof data.distribution.length))
        add_place(self, passes, *end);
    else if (!end->distribution.ghosts && !other->distribution.ghosts &&
             bf_fits_in(&data, end, other))
        add_place(self, passes, laid_out_like(data, end, end->memory));
}

static void list_places(search *self, int passes)
{
    const bf_buffer *end = self->plan->end;
    const bf_distribution *next = &self->order.boxes[passes], *before = next - 1;
    for (const bf_distribution *boxes = next; boxes >= before; boxes--) {
        if (boxes == before && bf_same_boxes(before, next))
            break;
        const bf_buffer data = data_after(self, passes, boxes);
        bf_side spectrum = bf_spectrum_side(self->plan->problem.inverse);
        const bf_buffer *model =
            &end[bf_same_boxes(boxes, &end[spectrum].distribution) ? spectrum : !spectrum];
        add_place_in_end(self, passes, data, BF_TARGET);
        add_place_in_end(self, passes, data, BF_SOURCE);
        for (int work = 0; work < MEMORIES - BF_SIDES; work++)
            add_place(self, passes, laid_out_like(data, model, BF_WORK + work));
    }
}

/* ---- Stages ---- */

/* A work array counts once, however often a plan returns to it. */
static int cost_of_memory(const place *from, bf_memory memory)
{
    for (; from; from = from->from)
        if (from->buffer.memory == memory)
            return 0;
    return memory >= BF_WORK ? BF_WORK_ARRAY_COST : 0;
}

static void try_stage(const search *self, int first, int passes, const place *from, place *to)
{
    const bf_axis_order *order = &self->order;
    int cost = from->cost + cost_of_memory(from, to->buffer.memory);
    if (cost + BF_SWEEP_COST >= to->cost)
        return;
    bf_box_stage stage = {.passes = passes,
                          .end = {from->buffer, to->buffer},
                          .scale = first + passes == order->passes ? self->plan->problem.scale : 1};
    memcpy(stage.axis, order->axis + first, (size_t)passes * sizeof *stage.axis);
    for (int p = 0; p <= passes; p++)
        stage.data[p] = data_after(self, first + p, &order->boxes[first]);
    cost += bf_arrange_stage(self->plan, &stage);
    if (cost < to->cost)
        *to = (place){to->buffer, cost, from, stage};
}

static void find_cheapest_ways(search *self, int done)
{
    const bf_distribution *boxes = self->order.boxes;
    for (int passes = (int)bf_min(done, BF_STAGE_PASSES); passes > 0; passes--) {
        int first = done - passes;
        if (!bf_same_boxes(&boxes[first], &boxes[done - 1]))
            continue;
        for (int from = 0; from < self->places[first]; from++)
            for (int to = 0; to < self->places[done]; to++)
                try_stage(self, first, passes, &self->place[first][from], &self->place[done][to]);
    }
}

static void add_stages(bf_plan *plan, const place *end)
{
    bf_box_stage stage[BF_MAX_AXES];
    int first = BF_MAX_AXES;
    for (; end->from; end = end->from)
        stage[--first] = end->stage;
    bool joined = false;
    for (int s = first; s < BF_MAX_AXES; s++) {
        bool joins = s + 1 < BF_MAX_AXES && bf_overlap_stages(plan, &stage[s], &stage[s + 1]);
        bf_add_box_stage(plan, &stage[s], joined ? BF_NEXT_ROUND : BF_NEW_STAGE);
        joined = joins;
    }
}

void bf_rule_pencils(bf_plan *plan)
{
    search *self = calloc(1, sizeof *self);
    if (!self) {
        plan->incomplete = true;
        return;
    }
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++)
        plan->end[side].distribution =
            bf_grouped(bf_boxes_of_layout(&plan->problem.layout[side]), plan->strategy.group);
    self->plan = plan;
    self->order =
        bf_order_axes(plan, &plan->end[BF_SOURCE].distribution, &plan->end[BF_TARGET].distribution);
    int passes = self->order.passes;
    add_place(self, 0, plan->end[BF_SOURCE]);
    add_place(self, passes, plan->end[BF_TARGET]);
    for (int done = 1; done <= passes; done++) {
        if (done < passes)
            list_places(self, done);
        find_cheapest_ways(self, done);
    }
    add_stages(plan, self->place[passes]);
    free(self);
}
