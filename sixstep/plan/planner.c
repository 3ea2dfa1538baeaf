#include "sixstep/plan/planner.h"

#include "core/factors.h"
#include "sixstep/plan/rules/rules.h"
#include "sixstep/plan/schedule.h"
#include "sixstep/plan/split.h"

enum { LEAST_BITS_FOR_TWO_SWEEPS = 24, LEAST_USUAL_DEVICE_LENGTH = 1024 };

/* With several axes, a device should suit all of them, unless that makes it very short. */
static bf_device_room room_in_axes(const bf_shape *shape)
{
    int64_t all = INT64_MAX, any = 1;
    for (int a = 0; a < shape->axes; a++) {
        if (shape->kind[a] == BF_NO_TRANSFORM || bf_is_real_to_real(shape->kind[a]) ||
            shape->modes[a])
            continue;
        all = bf_min(all, bf_power_of_two_in(bf_complex_length(shape, a)));
        any = bf_max(any, bf_power_of_two_in(bf_complex_length(shape, a)));
    }
    return (bf_device_room){any, all >= LEAST_USUAL_DEVICE_LENGTH && all <= any ? all : any};
}

/* In 1-D the devices get whole rows, and a transposed layout fixes how many there are. */
bf_device_room bf_plan_device_room(const bf_problem *problem, const bf_strategy *strategy)
{
    if (problem->shape.axes > 1 || !bf_is_plain_dft(&problem->shape))
        return room_in_axes(&problem->shape);
    int ranks = problem->layout[BF_SOURCE].distribution.owners;
    int64_t points = bf_complex_points(problem), rows = 1;
    if (bf_needs_bluestein(problem, strategy)) {
        points = bf_convolution_length(points);
        bf_split split = bf_transposed_split(points, ranks);
        rows = bf_max(bf_power_of_two_in(split.a), bf_power_of_two_in(split.b));
    } else if (problem->layout[BF_SOURCE].transposed) {
        rows = bf_transposed_split(points, ranks).a;
    } else if (problem->layout[BF_TARGET].transposed) {
        rows = bf_transposed_split(points, ranks).b;
    }
    int64_t longest = bf_min(points / ranks, bf_power_of_two_in(points / rows));
    return (bf_device_room){longest, longest};
}

static bf_status finish(bf_plan *plan)
{
    if (plan->incomplete)
        return bf_fail(BF_NO_MEMORY, "cannot allocate a plan");
    if (plan->steps) /* a prelude may have none, and its list is then null */
        bf_schedule_plan(plan);
    return BF_OK;
}

bool bf_has_choice_of_sweeps(const bf_problem *problem, const bf_hardware *hardware)
{
    return problem->layout->distribution.owners == hardware->group &&
           problem->shape.length[0] >= bf_pow2(LEAST_BITS_FOR_TWO_SWEEPS) &&
           bf_two_sweeps_apply(problem) && bf_two_sweeps_fit(problem, hardware->level3_bytes);
}

bf_status bf_plan_make(const bf_problem *problem, const bf_strategy *strategy, bf_plan *plan)
{
    *plan = (bf_plan){.problem = *problem, .strategy = *strategy};
    const bf_subproblem whole = {
        *problem, {problem->in_place ? BF_OUTPUT : BF_INPUT, BF_OUTPUT}, BF_WORK};
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++)
        plan->end[side] = bf_buffer_of(plan, &whole, side);
    if (bf_takes_pencil_rule(plan))
        bf_rule_pencils(plan);
    else
        bf_apply_rules(plan, &whole);
    for (int s = 0; s < plan->steps && bf_has_whole_passes(plan); s++) {
        bf_step *step = &plan->step[s];
        step->offered |= step->kind == BF_PASS && bf_pass_is_plain_dft(&step->pass) &&
                         step->pass.axis[BF_POINTS].count > 1;
    }
    return finish(plan);
}

bf_status bf_plan_make_prelude(const bf_problem *problem, const bf_strategy *strategy,
                               bf_plan *plan)
{
    *plan = (bf_plan){.problem = *problem, .strategy = *strategy};
    plan->strategy.may_encode = false;
    if (problem->shape.axes > 1 || !bf_is_plain_dft(&problem->shape)) {
        bf_plan later;
        plan->incomplete = bf_plan_make(problem, strategy, &later);
        bf_add_filter_of_rows(plan, &later);
        bf_plan_release(&later);
    } else if (!strategy->segments.count && bf_needs_bluestein(problem, strategy)) {
        bf_rule_bluestein_filter(plan, bf_complex_points(problem));
    }
    return finish(plan);
}

/* The ring has one slot, so that no message is under way when the ranks vote on a transfer. */
bf_status bf_plan_make_file_transfer(const bf_problem *problem, bf_side side, bool column_major,
                                     bool fills_array, bf_limits limits, bf_plan *plan)
{
    int64_t chunk_bytes = BF_FILE_CHUNK_ELEMENTS * bf_element_bytes(problem->precision);
    limits.ring_slots = 1;
    *plan =
        (bf_plan){.problem = *problem,
                  .strategy = {.group = 1,
                               .ring_group = 1,
                               .chunk_bytes = limits.chunk_bytes ? limits.chunk_bytes : chunk_bytes,
                               .limits = limits}};
    bf_rule_file(plan, side, column_major, fills_array);
    return finish(plan);
}
