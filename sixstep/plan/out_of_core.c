/* The panels and files of a plan out of core. rules/file_sweeps.c chooses the plan. */
#include "sixstep/plan/out_of_core.h"

#include <inttypes.h>

bf_out_of_core_plan bf_out_of_core_draft(const bf_problem *problem, bool column_major,
                                         int split_axis, int64_t length)
{
    bf_out_of_core_plan plan = {.problem = *problem,
                                .column_major = column_major,
                                .split_axis = split_axis,
                                .digits = problem->shape};
    bf_shape *digits = &plan.digits;
    if (split_axis == BF_NO_SPLIT)
        return plan;
    for (int d = digits->axes++; d > split_axis; d--) {
        digits->length[d] = digits->length[d - 1];
        digits->kind[d] = digits->kind[d - 1];
    }
    digits->length[split_axis] = length;
    digits->length[split_axis + 1] /= length;
    digits->kind[split_axis + 1] = BF_COMPLEX_DFT;
    return plan;
}

static int64_t digit_length(const bf_out_of_core_plan *plan, int sweep, bf_side side, int digit)
{
    return bf_axis_length(&plan->digits, digit, !bf_is_time_side(plan, sweep, side));
}

static int64_t panels_along(const bf_out_of_core_plan *plan, int sweep, int digit)
{
    return bf_ceil_div(digit_length(plan, sweep, BF_SOURCE, digit),
                       plan->sweep[sweep].extent[digit]);
}

int64_t bf_sweep_panels(const bf_out_of_core_plan *plan, int sweep)
{
    int64_t panels = 1;
    for (int d = 0; d < plan->digits.axes; d++)
        panels *= panels_along(plan, sweep, d);
    return panels;
}

int64_t bf_all_panels(const bf_out_of_core_plan *plan)
{
    int64_t panels = 0;
    for (int s = 0; s < plan->sweeps; s++)
        panels += bf_sweep_panels(plan, s);
    return panels;
}

double bf_fraction_done(const bf_out_of_core_plan *plan, int64_t panels)
{
    double sweeps = 0;
    for (int s = 0; s < plan->sweeps; panels -= bf_sweep_panels(plan, s++))
        sweeps += (double)bf_clamp(panels, 0, bf_sweep_panels(plan, s)) /
                  (double)bf_sweep_panels(plan, s);
    return sweeps / plan->sweeps;
}

bf_box bf_file_panel(const bf_out_of_core_plan *plan, int sweep, bf_side side, int64_t panel)
{
    bf_box box = {.axes = plan->digits.axes, .step = 1};
    for (int d = box.axes - 1; d >= 0; panel /= panels_along(plan, sweep, d--))
        box.axis[d].index =
            bf_part((bf_range){0, digit_length(plan, sweep, side, d)}, plan->sweep[sweep].extent[d],
                    panel % panels_along(plan, sweep, d));
    return box;
}

static int64_t element_bytes(const bf_out_of_core_plan *plan, int sweep, bf_side side)
{
    return bf_element_bytes(plan->problem.precision) /
           (bf_sweep_has_reals(plan, sweep, side) ? 2 : 1);
}

static int64_t side_bytes(const bf_out_of_core_plan *plan, int sweep, bf_side side)
{
    const bf_box box = bf_file_panel(plan, sweep, side, 0);
    return bf_box_volume(&box) * element_bytes(plan, sweep, side);
}

int64_t bf_sweep_panel_bytes(const bf_out_of_core_plan *plan, int sweep)
{
    return bf_max(side_bytes(plan, sweep, BF_SOURCE), side_bytes(plan, sweep, BF_TARGET));
}

int64_t bf_largest_panel_bytes(const bf_out_of_core_plan *plan)
{
    return bf_max(bf_sweep_panel_bytes(plan, 0), bf_sweep_panel_bytes(plan, plan->sweeps - 1));
}

/* Of a split axis, a is the slower digit of the samples and the faster one of the bins. */
void bf_file_order(const bf_out_of_core_plan *plan, int sweep, bf_side side, int order[BF_MAX_AXES])
{
    bool output = side == BF_TARGET && !bf_is_scratch_side(plan, sweep, side);
    bool spectrum = output != plan->problem.inverse, reversed = plan->column_major && !output;
    int axes = plan->digits.axes, a = plan->split_axis;
    for (int d = 0; d < axes; d++) {
        bool exchanged = a != BF_NO_SPLIT && (d == a || d == a + 1) && spectrum != reversed;
        order[reversed ? axes - 1 - d : d] = exchanged ? 2 * a + 1 - d : d;
    }
}

int64_t bf_run_bytes(const bf_out_of_core_plan *plan, int sweep, bf_side side)
{
    const bf_box panel = bf_file_panel(plan, sweep, side, 0),
                 stored = bf_file_panel(plan, 0, BF_TARGET, 0);
    int order[BF_MAX_AXES];
    bf_file_order(plan, sweep, side, order);
    int64_t bytes = element_bytes(plan, sweep, side);
    for (int place = panel.axes - 1; place >= 0; place--) {
        int d = order[place];
        int64_t whole = bf_is_scratch_side(plan, sweep, side) ? bf_length(stored.axis[d].index)
                                                              : digit_length(plan, sweep, side, d);
        bytes *= bf_min(bf_length(panel.axis[d].index), whole);
        if (bf_length(panel.axis[d].index) < whole)
            break;
    }
    return bytes;
}

int64_t bf_scratch_file_bytes(const bf_out_of_core_plan *plan)
{
    return plan->sweeps > 1 ? bf_sweep_panels(plan, 0) * side_bytes(plan, 0, BF_TARGET) : 0;
}

void bf_print_file_sweep(const bf_out_of_core_plan *plan, int sweep, FILE *stream)
{
    bool from_scratch = bf_is_scratch_side(plan, sweep, BF_SOURCE);
    fprintf(stream, "sweep    %" PRId64 " panels of %s: ", bf_sweep_panels(plan, sweep),
            bf_format_bytes((double)bf_sweep_panel_bytes(plan, sweep)).text);
    fprintf(stream, "from the %s in runs of %s, %s", from_scratch ? "scratch" : "input",
            bf_format_bytes((double)bf_run_bytes(plan, sweep, BF_SOURCE)).text,
            from_scratch && plan->split_axis != BF_NO_SPLIT ? "twiddled, " : "");
    fprintf(stream, "to the %s in runs of %s\n",
            bf_is_scratch_side(plan, sweep, BF_TARGET) ? "scratch" : "output",
            bf_format_bytes((double)bf_run_bytes(plan, sweep, BF_TARGET)).text);
}
