/* Follows the tensor through a plan whose steps are divided by boxes. Each such step takes all of
 * one buffer to all of another, so the steps must form one chain from the source to the target, in
 * which each axis gets its own transform once. */
#include "sixstep/plan/validator/checks.h"

#include <string.h>

static bool are_one_buffer(const bf_buffer *one, const bf_buffer *other)
{
    return one->memory == other->memory && one->real == other->real &&
           bf_distribution_hash(0, &one->distribution) ==
               bf_distribution_hash(0, &other->distribution);
}

/* The tensor after the steps so far. */
typedef struct {
    int64_t length[BF_MAX_AXES];
    bool real;
    unsigned done; /* a bit for each axis that has been transformed */
    double scale;
} tensor;

static bool holds(const bf_buffer *buffer, const tensor *data)
{
    return buffer->real == data->real && buffer->distribution.kind == BF_BOXES &&
           (bf_is_in(buffer, BF_SCRATCH_SPACE) ||
            !memcmp(buffer->distribution.length, data->length,
                    (size_t)buffer->distribution.axes * sizeof *data->length));
}

/* The view has the tensor's row-major indices as its addresses, and a panel has the view's order.
 */
static bool views_tensor(const bf_step *step, const tensor *data)
{
    const bf_buffer *panel = &step->buffer[!bf_side_in(step, BF_ARRAY_SPACE)];
    bool right =
        !step->view.origin && holds(&(bf_buffer){BF_PANEL, step->partition.rows, data->real}, data);
    for (int a = 0; a < step->view.axes; a++) {
        int axis = step->tensor_axis[a];
        int64_t stride = 1;
        for (int inner = axis + 1; inner < step->view.axes; inner++)
            stride *= data->length[inner];
        right &= step->view.axis[a].stride == stride &&
                 step->view.axis[a].index.end == data->length[axis] &&
                 axis == (step->kind == BF_PASS ? a : panel->distribution.order[a]);
    }
    return right;
}

static bf_status follow_pass(const bf_plan *plan, const bf_step *step, tensor *data)
{
    const bf_shape *shape = &plan->problem.shape;
    const bf_pass *pass = &step->pass;
    int axis = step->axis;
    bf_axis_kind kind = pass->kind == BF_LINES ? pass->line_kind : BF_COMPLEX_DFT;
    if (pass->operation == BF_MOVE)
        kind = BF_NO_TRANSFORM;
    if (data->done >> axis & 1)
        return bf_plan_fault(step, "transforms axis %d again", axis);
    if (pass->operation > BF_MOVE || kind != shape->kind[axis] ||
        pass->inverse != plan->problem.inverse ||
        pass->axis[BF_POINTS].count != shape->length[axis] ||
        bf_pass_count(pass, BF_POINTS, BF_SOURCE) != data->length[axis] ||
        bf_pass_count(pass, BF_POINTS, BF_TARGET) != bf_axis_length(shape, axis, !pass->inverse))
        return bf_plan_fault(step, "has another kind, length or direction than axis %d", axis);
    if (bf_pass_has_reals(pass, BF_SOURCE) != data->real || (data->real && kind == BF_COMPLEX_DFT))
        return bf_plan_fault(step, "mistakes reals and complex numbers for one another");
    data->length[axis] = bf_pass_count(pass, BF_POINTS, BF_TARGET);
    data->real = bf_pass_has_reals(pass, BF_TARGET);
    data->done |= 1U << axis;
    data->scale *= pass->scale;
    return BF_OK;
}

/* Whether the first so many cuts of two steps are along the same axes of the tensor, into the same
 * ranges. */
static bool have_same_cuts(const bf_step *one, const bf_step *other, int cuts)
{
    const bf_partition *a = &one->partition, *b = &other->partition;
    bool same = a->cuts == b->cuts && a->backwards == b->backwards;
    for (int c = 0; c < a->cuts && same; c++)
        same =
            a->cut[c].count == b->cut[c].count &&
            (c >= cuts || (one->tensor_axis[a->cut[c].axis] == other->tensor_axis[b->cut[c].axis] &&
                           a->cut[c].length == b->cut[c].length));
    return same;
}

/* Within a stage, a step takes each chunk from the one before it. Only what other ranks deliver to
 * an array needs whole rounds. */
static bf_status check_timing(const bf_step *step)
{
    bool in_array = bf_is_in(&step->buffer[BF_SOURCE], BF_ARRAY_SPACE);
    if (step->starts_stage)
        return in_array ? BF_OK : bf_plan_fault(step, "reads a panel that no step has filled");
    bool in_rounds = in_array && step[-1].kind == BF_REDISTRIBUTION;
    int64_t least = step[-1].duration + (in_rounds ? bf_chunks_in_round(&step->partition) - 1 : 0);
    if (step->awaits_round != in_rounds || step->lag < least ||
        (in_array && step->kind != BF_PASS) || (in_rounds && !step->partition.cuts) ||
        (step->lag && bf_is_in(&step->buffer[BF_SOURCE], BF_SCRATCH_SPACE)) ||
        !have_same_cuts(step - 1, step, in_rounds ? 1 : BF_MAX_AXES))
        return bf_plan_fault(step, "may overtake '%s', or has other chunks", step[-1].name);
    return BF_OK;
}

static bool leaves_nothing_out(const bf_shape *shape, unsigned done)
{
    for (int a = 0; a < shape->axes; a++)
        if (!(done >> a & 1) && shape->kind[a] != BF_NO_TRANSFORM &&
            (shape->kind[a] != BF_COMPLEX_DFT || shape->length[a] > 1))
            return false;
    return true;
}

/* The plan's ends must put each element where the problem's layouts do. For a group of ranks, the
 * first rank's box shows the strides. */
static bool is_laid_out_as_asked(const bf_plan *plan, bf_side side)
{
    const bf_distribution *end = &plan->end[side].distribution;
    for (int owner = 0; owner < end->owners; owner++) {
        bf_box asked, planned = bf_owner_box(end, owner);
        bf_layout_box(&plan->problem.layout[side], owner * plan->strategy.group, &asked);
        for (int a = 0; a < asked.axes && bf_box_volume(&asked); a++)
            if (asked.axis[a].index.begin != planned.axis[a].index.begin ||
                (bf_length(asked.axis[a].index) > 1 &&
                 asked.axis[a].stride != planned.axis[a].stride))
                return false;
    }
    return true;
}

bf_status bf_check_box_flow(const bf_plan *plan)
{
    const bf_buffer *latest = &plan->end[BF_SOURCE];
    const bf_step *last = &plan->step[plan->steps - 1];
    tensor data = {.real = latest->real, .scale = 1};
    memcpy(data.length, latest->distribution.length, sizeof data.length);
    for (const bf_step *step = plan->step; step <= last; step++) {
        if (!bf_is_on_boxes(step) || !are_one_buffer(&step->buffer[BF_SOURCE], latest))
            return bf_plan_fault(step, "does not read what the step before has written");
        if (!views_tensor(step, &data))
            return bf_plan_fault(step, "sees the tensor in another shape or order than it has");
        latest = &step->buffer[BF_TARGET];
        bf_status status = check_timing(step);
        if (status || (step->kind == BF_PASS && (status = follow_pass(plan, step, &data))))
            return status;
        if (!holds(latest, &data))
            return bf_plan_fault(step, "writes a buffer of another shape");
        if (latest->memory == BF_INPUT && !plan->problem.overwrite_input)
            return bf_plan_fault(step, "writes the input");
    }
    if (!are_one_buffer(latest, &plan->end[BF_TARGET]) || !is_laid_out_as_asked(plan, BF_SOURCE) ||
        !is_laid_out_as_asked(plan, BF_TARGET))
        return bf_plan_fault(last, "ends steps that do not lead from the input to the output");
    if (!leaves_nothing_out(&plan->problem.shape, data.done) || data.scale != plan->problem.scale)
        return bf_plan_fault(last,
                             "ends passes that leave out an axis, or have another scale in all");
    return BF_OK;
}
