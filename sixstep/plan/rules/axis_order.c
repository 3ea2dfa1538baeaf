/* A forward transform starts with the axes that the time domain's boxes have whole, and ends with
 * those that the spectrum's have. For each other axis it takes slabs or pencils of its own. An
 * inverse goes the same way backwards. */
#include "sixstep/plan/rules/axis_order.h"

#include "sixstep/plan/grids.h"

#include <math.h>
#include <string.h>

typedef struct {
    const bf_plan *plan;
    const bf_shape *shape;
    const bf_distribution *time, *spectrum;
    int64_t length[BF_MAX_AXES]; /* after the passes so far */
    int left, waiting[BF_MAX_AXES];
    bf_axis_order order;
} ordering;

/* A plan without transforms has one move, along the innermost axis that an end has whole. */
static int axis_to_move(const ordering *self)
{
    int axis = 0;
    for (int place = 0; place < self->shape->axes; place++)
        if (bf_is_whole_axis(self->time, self->time->order[place]) ||
            bf_is_whole_axis(self->spectrum, self->time->order[place]))
            axis = self->time->order[place];
    return axis;
}

/* A complex DFT of one point needs no pass, but one pass must remain to apply the scale. The real
 * DFT comes first, and the other axes follow from the innermost on. */
static void list_axes(ordering *self)
{
    const bf_shape *shape = self->shape;
    int real_axis = bf_real_axis(shape), trivial = axis_to_move(self);
    if (real_axis >= 0)
        self->waiting[self->left++] = real_axis;
    for (int place = shape->axes - 1; place >= 0; place--) {
        int axis = self->time->order[place];
        if (shape->kind[axis] == BF_COMPLEX_DFT && shape->length[axis] == 1)
            trivial = axis;
        else if (shape->kind[axis] != BF_NO_TRANSFORM && axis != real_axis)
            self->waiting[self->left++] = axis;
    }
    if (!self->left)
        self->waiting[self->left++] = trivial;
}

/* Gives a pass to each waiting axis that the boxes have whole, but to no complex DFT while the real
 * one waits. */
static void transform_whole_axes(ordering *self, const bf_distribution *boxes)
{
    bf_axis_order *order = &self->order;
    int kept = 0;
    for (int i = 0; i < self->left; i++) {
        int axis = self->waiting[i];
        bool too_early = self->shape->kind[axis] == BF_COMPLEX_DFT && kept &&
                         self->shape->kind[self->waiting[0]] == BF_REAL_DFT;
        if (too_early || !bf_is_whole_axis(boxes, axis)) {
            self->waiting[kept++] = axis;
            continue;
        }
        order->axis[order->passes] = axis;
        order->boxes[order->passes++] = *boxes;
        self->length[axis] = bf_axis_length(self->shape, axis, true);
    }
    self->left = kept;
}

/* ---- Boxes on the way ---- */

/* The elements of the busiest owner. A divided innermost axis counts in whole SIMD vectors. */
static double busiest_load(const ordering *self, const bf_distribution *grid)
{
    double load = 1;
    for (int a = 0; a < grid->axes; a++) {
        int64_t count = bf_longest_range(grid, a);
        bool narrow = a == self->time->order[grid->axes - 1] && count < grid->length[a];
        load *= (double)(narrow ? bf_round_up(count, BF_LANE_GRAIN / 2) : count);
    }
    return load;
}

/* An exchange stays within the rows or the columns of a grid if the other division is kept. Slabs
 * have longer runs than pencils. */
static double cost_of(const ordering *self, const bf_distribution *grid)
{
    const bf_axis_order *order = &self->order;
    const bf_distribution *before = order->passes ? &order->boxes[order->passes - 1] : self->time;
    double factor = grid->columns > 1 ? 1.1 : 1;
    for (int d = 0; d < 2 && grid->columns > 1; d++)
        factor -= 0.25 * (bf_same_ranges(grid, before, grid->divided[d]) ||
                          bf_same_ranges(grid, self->spectrum, grid->divided[d]));
    return factor * busiest_load(self, grid);
}

/* Slabs across the innermost axis have whole vectors and cache lines. */
static bf_distribution grid_over(const ordering *self, int columns, int first, int second)
{
    int axes = self->shape->axes;
    bf_distribution grid =
        bf_grid_boxes(axes, self->length, self->time->owners, columns, (int[]){first, second});
    if (columns == 1 && first == self->time->order[axes - 1] && grid.spacing > 4 * BF_LANE_GRAIN)
        grid.spacing = bf_round_up(grid.spacing, BF_LANE_GRAIN);
    return grid;
}

/* The cheapest grid that divides none of the `whole` axes. If no other axis is left, the first
 * owner gets everything. */
static bf_distribution best_grid(const ordering *self, unsigned whole)
{
    int owners = self->time->owners, axes = self->shape->axes, free[BF_MAX_AXES], count = 0;
    for (int place = 0; place < axes; place++)
        if (!(whole >> self->time->order[place] & 1))
            free[count++] = self->time->order[place];
    int wanted = self->plan->strategy.group > 1 ? 0 : self->plan->problem.grid_columns;
    wanted = count < 2 ? 1 : wanted;
    bf_distribution best = grid_over(self, 1, 0, 0);
    best.divided[0] = -1;
    double least = INFINITY;
    for (int columns = 1; columns <= owners; columns++) {
        if (owners % columns || (wanted ? columns != wanted : columns == owners))
            continue;
        for (int pair = 0; pair < count * count; pair++) {
            int first = free[pair / count], second = free[pair % count];
            if ((first == second) != (columns == 1))
                continue;
            const bf_distribution grid = grid_over(self, columns, first, second);
            double cost = cost_of(self, &grid);
            if (cost < least) {
                least = cost;
                best = grid;
            }
        }
    }
    return best;
}

/* Returns the boxes for the next axes that the spectrum's boxes cannot take: for as many as leave
 * the owners about as evenly loaded as the first alone. */
static bf_distribution next_boxes(const ordering *self)
{
    bf_distribution best = {0};
    double single = 0;
    unsigned whole = 0;
    for (int i = 0; i < self->left; i++) {
        int axis = self->waiting[i];
        if (bf_is_whole_axis(self->spectrum, axis) && self->shape->kind[axis] != BF_REAL_DFT)
            continue;
        const bf_distribution grid = best_grid(self, whole | 1U << axis);
        bool against_the_grid = grid.columns < best.columns && self->plan->problem.grid_columns;
        if (whole && (busiest_load(self, &grid) > 1.4 * single || against_the_grid))
            break;
        single = whole ? single : busiest_load(self, &grid);
        whole |= 1U << axis;
        best = grid;
    }
    return best;
}

static bool can_end(const ordering *self)
{
    for (int i = 0; i < self->left; i++)
        if (!bf_is_whole_axis(self->spectrum, self->waiting[i]))
            return false;
    return true;
}

bf_axis_order bf_order_axes(const bf_plan *plan, const bf_distribution *source,
                            const bf_distribution *target)
{
    bool inverse = plan->problem.inverse;
    ordering self = {.plan = plan,
                     .shape = &plan->problem.shape,
                     .time = inverse ? target : source,
                     .spectrum = inverse ? source : target};
    memcpy(self.length, self.shape->length, sizeof self.length);
    list_axes(&self);
    transform_whole_axes(&self, self.time);
    while (!can_end(&self)) {
        const bf_distribution boxes = next_boxes(&self);
        transform_whole_axes(&self, &boxes);
    }
    transform_whole_axes(&self, self.spectrum);
    bf_axis_order order = self.order;
    for (int p = 0; p < order.passes && inverse; p++) {
        order.axis[p] = self.order.axis[order.passes - 1 - p];
        order.boxes[p] = self.order.boxes[order.passes - 1 - p];
    }
    return order;
}
