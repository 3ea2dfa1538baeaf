/* The rule for a transform out of core. It tries every split of an axis and every way to divide the
 * digits between two sweeps, and takes the plan whose transfers cost the least. */
#include "core/factors.h"
#include "sixstep/plan/out_of_core.h"

#include <inttypes.h>

enum {
    /* A job that is killed loses up to two panels, which with so many is under a tenth. */
    LEAST_PANELS = 24,
    /* Starting a read takes a disk about as long as reading so many bytes, and a write twice that.
     */
    REQUEST_BYTES = 64 * 1024,
    PAGE_BYTES = 4096
};

typedef struct {
    const bf_problem *problem;
    bool column_major;
    int split_axis;
    int64_t panel_bytes, data_bytes;
    int64_t least_panel_bytes; /* of any plan that was tried */
    double cost;
    bf_out_of_core_plan best;
} search;

/* Runs of whole pages can be written directly. Each index of the extent adds `step_bytes` to a run.
 */
static int64_t rounded_to_pages(int64_t extent, int64_t step_bytes)
{
    int64_t grain = bf_min(bf_pow2(bf_log2(bf_max(extent / 2, 1))),
                           PAGE_BYTES / bf_min(bf_power_of_two_in(step_bytes), PAGE_BYTES));
    return extent / grain * grain;
}

/* Starts from one transform, and widens the panel along the fastest digits of the input or the
 * output. Returns the size of that one transform. */
static int64_t fill_panel(const search *self, bf_out_of_core_plan *plan, int s)
{
    bf_file_sweep *sweep = &plan->sweep[s];
    bf_side side = s == plan->sweeps - 1 ? BF_TARGET : BF_SOURCE;
    int axes = plan->digits.axes, order[BF_MAX_AXES];
    for (int d = 0; d < axes; d++)
        sweep->extent[d] = sweep->transformed >> d & 1 ? plan->digits.length[d] : 1;
    int64_t least = bf_sweep_panel_bytes(plan, s);
    int64_t wanted = bf_min(self->panel_bytes, self->data_bytes * plan->sweeps / LEAST_PANELS);
    bf_file_order(plan, s, side, order);
    for (int place = axes - 1; place >= 0; place--) {
        int d = order[place];
        int64_t length = bf_axis_length(&plan->digits, d, !bf_is_time_side(plan, s, side));
        int64_t fitting = bf_max(wanted / bf_sweep_panel_bytes(plan, s), 1);
        if (sweep->transformed >> d & 1)
            continue;
        sweep->extent[d] =
            fitting < length ? rounded_to_pages(fitting, bf_run_bytes(plan, s, side)) : length;
        if (fitting < length)
            break;
    }
    return least;
}

/* The cost counts reads of the whole data. Too few panels cost the work that a kill would lose. */
static double cost_of(const search *self, const bf_out_of_core_plan *plan)
{
    double cost = 0;
    for (int s = 0; s < plan->sweeps; s++) {
        double panels = (double)bf_sweep_panels(plan, s);
        double volume = panels * (double)bf_sweep_panel_bytes(plan, s) / (double)self->data_bytes;
        cost += 2 * volume + REQUEST_BYTES / (double)bf_run_bytes(plan, s, BF_SOURCE) +
                2 * REQUEST_BYTES / (double)bf_run_bytes(plan, s, BF_TARGET);
        cost *= fmax((double)LEAST_PANELS / plan->sweeps / panels, 1);
    }
    return cost;
}

static void try_plan(search *self, bf_out_of_core_plan *plan)
{
    int64_t least = 0;
    for (int s = 0; s < plan->sweeps; s++)
        least = bf_max(least, fill_panel(self, plan, s));
    self->least_panel_bytes = bf_min(self->least_panel_bytes, least);
    double cost = least <= self->panel_bytes ? cost_of(self, plan) : INFINITY;
    if (cost < self->cost) {
        self->cost = cost;
        self->best = *plan;
    }
}

/* The sweep next to the time domain has the digit a and any halved one. The other has b. */
static void try_divisions(search *self, int64_t length)
{
    bf_out_of_core_plan plan =
        bf_out_of_core_draft(self->problem, self->column_major, self->split_axis, length);
    int halved = bf_real_axis(&plan.digits), time = self->problem->inverse;
    unsigned all = 0, a = self->split_axis == BF_NO_SPLIT ? 0 : 1U << self->split_axis;
    unsigned needed = a;
    for (int d = 0; d < plan.digits.axes; d++) {
        all |= (unsigned)(plan.digits.kind[d] != BF_NO_TRANSFORM) << d;
        needed |= (unsigned)(d == halved) << d;
    }
    for (unsigned some = all; some; some = (some - 1) & all) {
        if ((some & needed) != needed || some & a << 1)
            continue;
        plan.sweeps = some == all ? 1 : 2;
        plan.sweep[0].transformed = plan.sweep[1].transformed = some;
        if (plan.sweeps == 2)
            plan.sweep[!time].transformed = all & ~some;
        try_plan(self, &plan);
    }
}

static void try_split(void *context, int64_t length)
{
    if (length > 1)
        try_divisions(context, length);
}

bf_status bf_plan_out_of_core(const bf_problem *problem, bool column_major, int64_t panel_bytes,
                              bf_out_of_core_plan *plan)
{
    const bf_shape *shape = &problem->shape;
    search self = {.problem = problem,
                   .column_major = column_major,
                   .split_axis = BF_NO_SPLIT,
                   .panel_bytes = panel_bytes,
                   .data_bytes = bf_spectrum_bytes(problem),
                   .least_panel_bytes = INT64_MAX,
                   .cost = INFINITY};
    try_divisions(&self, 1);
    for (int a = 0; a < shape->axes && shape->axes < BF_MAX_AXES; a++) {
        self.split_axis = a;
        if (shape->kind[a] == BF_COMPLEX_DFT || shape->kind[a] == BF_REAL_DFT)
            bf_each_divisor(shape->length[a], shape->length[a] / 2, try_split, &self);
    }
    *plan = self.best;
    if (self.cost < INFINITY)
        return bf_validate_out_of_core(plan);
    return bf_fail(
        BF_NO_MEMORY,
        "not enough memory, even out of core (a part of the file at a time): at least %s of the "
        "data must be in memory at once, as a prime length or a cosine or sine axis cannot be "
        "split; give more memory or nodes, or --pad to a length with small factors",
        bf_format_bytes((double)self.least_panel_bytes).text);
}
