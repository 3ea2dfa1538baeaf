#include "sixstep/plan/rules/box_steps.h"

#include "core/factors.h"
#include "sixstep/plan/grids.h"
#include "sixstep/plan/rules/rules.h"

#include <string.h>

/* A step is named after its axis: the first, the last that is transformed, or any between. */
static const char *name_of(const bf_plan *plan, int axis)
{
    const bf_shape *shape = &plan->problem.shape;
    int before = 0, after = 0;
    for (int a = 0; a < shape->axes; a++)
        *(a < axis ? &before : &after) += a != axis && shape->kind[a] != BF_NO_TRANSFORM;
    if (!after && (axis || shape->axes == 1))
        return "rows";
    return before ? "middle" : "columns";
}

/* ---- Buffers between the steps ---- */

/* A panel has the order of its array. But the axis along which the array's owners divide it comes
 * first, unless that would shorten the runs, and so each message is one run of the panel. */
static bf_buffer panel_for(const bf_box_stage *stage, bf_side side, bf_memory memory)
{
    const bf_distribution *array = &stage->end[side].distribution;
    bf_buffer panel = stage->data[side == BF_SOURCE ? 0 : stage->passes];
    int *order = panel.distribution.order;
    panel.memory = memory;
    memcpy(order, array->order, sizeof array->order);
    for (int place = 0; place < array->axes - 1 - (stage->component_axis >= 0); place++) {
        int axis = order[place];
        if (bf_is_whole_axis(&panel.distribution, axis) && !bf_is_whole_axis(array, axis)) {
            memmove(order + 1, order, (size_t)place * sizeof *order);
            *order = axis;
            break;
        }
    }
    return panel;
}

/* The scratch holds one chunk, in the order of the source. Its rows start on cache lines, and do
 * not compete for the same cache sets. */
static bf_buffer scratch_for(const bf_box_stage *stage)
{
    const bf_distribution *boxes = &stage->data[1].distribution;
    const bf_partition *partition = &stage->partition;
    const bf_chunk chunk = bf_chunk_at(partition, 0);
    int64_t length[BF_MAX_AXES];
    for (int a = 0; a < boxes->axes; a++) {
        int parts = a == partition->axis ? partition->ranks / boxes->owners : 1;
        length[a] =
            bf_min(bf_ceil_div(bf_longest_range(boxes, a), parts), bf_length(chunk.index[a]));
    }
    bf_buffer scratch = {BF_SCRATCH, bf_grid_boxes(boxes->axes, length, 1, 1, (int[]){0, 0}),
                         stage->data[1].real};
    bf_distribution *rows = &scratch.distribution;
    memcpy(rows->order, stage->end[BF_SOURCE].distribution.order, sizeof rows->order);
    int axis = rows->order[rows->axes - 1 - (stage->component_axis >= 0)];
    int64_t line = BF_LANE_GRAIN / (scratch.real ? 1 : 2);
    if (length[axis] >= 2 * line)
        rows->padding[axis] = (bf_round_up(length[axis], line) | line) - length[axis];
    return scratch;
}

/* ---- Steps ---- */

/* A step on the boxes of `data`, whose view has its axes in this order. */
static bf_step step_on(const bf_box_stage *stage, const bf_buffer *data, const int *order)
{
    const bf_box tensor = bf_dense_box(data->distribution.axes, data->distribution.length);
    bf_step step = {.partition = stage->partition, .view = bf_box_permuted(&tensor, order)};
    int place[BF_MAX_AXES];
    for (int a = 0; a < tensor.axes; a++)
        place[step.tensor_axis[a] = order[a]] = a;
    step.partition.rows = data->distribution;
    step.partition.axis = place[step.partition.axis];
    for (int c = 0; c < step.partition.cuts; c++)
        step.partition.cut[c].axis = place[step.partition.cut[c].axis];
    return step;
}

static bf_step redistribution_of(const bf_plan *plan, const bf_box_stage *stage, bf_side side,
                                 const bf_buffer *panel)
{
    bf_step step = step_on(stage, panel, panel->distribution.order);
    step.name = name_of(plan, stage->axis[side == BF_SOURCE ? 0 : stage->passes - 1]);
    step.kind = BF_REDISTRIBUTION;
    step.buffer[side] = stage->end[side];
    step.buffer[!side] = *panel;
    step.route = bf_same_boxes(&stage->end[side].distribution, &panel->distribution)
                     ? BF_NEIGHBOURS
                     : BF_ALL_TO_ALL;
    return step;
}

/* Whether the axis is the innermost one of a side, or lies directly around its components. */
static bool lies_within(const bf_buffer *buffer, int axis, int component_axis)
{
    const bf_distribution *boxes = &buffer->distribution;
    return boxes->order[boxes->axes - 1 - (component_axis >= 0)] == axis;
}

/* The tile kernel takes complex DFTs of single elements, and keeps only some modes where the lanes
 * are adjacent. All other transforms are lines. */
static bf_pass pass_along(const bf_plan *plan, const bf_box_stage *stage, const bf_step *step)
{
    const bf_shape *shape = &plan->problem.shape;
    const bf_buffer *source = &step->buffer[BF_SOURCE], *target = &step->buffer[BF_TARGET];
    int axis = step->axis, inner = stage->component_axis;
    int64_t length = shape->length[axis], bins = bf_axis_length(shape, axis, true);
    bool in_rows = lies_within(source, axis, inner) && lies_within(target, axis, inner);
    int64_t components = in_rows && inner >= 0 ? shape->length[inner] : 0;
    bool moves = bf_only_moves(shape);
    bool lines =
        (shape->kind[axis] != BF_COMPLEX_DFT && !moves) || components ||
        (bins < length && (in_rows || !bf_is_smooth(length) || bf_is_long_axis(plan, axis)));
    int64_t count = step->partition.rows.total / step->partition.rows.length[axis];
    return (bf_pass){
        .axis = {{.count = length}, {.count = count / bf_max(components, 1)}, {.count = 1}},
        .operation = moves ? BF_MOVE : BF_DFT,
        .kind = lines ? BF_LINES : BF_COMPLEX,
        .line_kind = lines ? shape->kind[axis] : BF_NO_TRANSFORM,
        .modes = bins < length ? bins : 0,
        .components = components,
        .real = source->real && target->real,
        .swaps = stage->swaps,
        .cached_source = bf_is_in(source, BF_SCRATCH_SPACE),
        .inverse = plan->problem.inverse,
        .streaming = bf_is_in(target, BF_ARRAY_SPACE) && !stage->swaps,
        .scale = 1};
}

static bf_step pass_of(const bf_plan *plan, const bf_box_stage *stage, int p, bf_buffer source,
                       bf_buffer target)
{
    bf_step step = step_on(stage, &stage->data[p], (int[]){0, 1, 2, 3, 4, 5, 6, 7});
    step.name = name_of(plan, step.axis = stage->axis[p]);
    step.buffer[BF_SOURCE] = source;
    step.buffer[BF_TARGET] = target;
    step.pass = pass_along(plan, stage, &step);
    step.pass.streaming &= p == stage->passes - 1;
    step.pass.scale = p == stage->passes - 1 ? stage->scale : 1;
    step.offered = !bf_has_whole_passes(plan) && bf_offers_axis(plan, step.axis);
    step.is_long =
        bf_pass_is_plain_dft(&step.pass) && (step.offered || bf_is_long_axis(plan, step.axis));
    return step;
}

/* A lone pass between two panels works in place if it leaves their form as it is. */
void bf_add_box_stage(bf_plan *plan, const bf_box_stage *stage, bf_timing timing)
{
    bf_buffer source = stage->end[BF_SOURCE], target = stage->end[BF_TARGET];
    bool fetches = stage->through_panel[BF_SOURCE], delivers = stage->through_panel[BF_TARGET];
    if (fetches) {
        source = panel_for(stage, BF_SOURCE, BF_PANEL);
        bf_add_step(plan, redistribution_of(plan, stage, BF_SOURCE, &source), timing);
        timing = BF_SAME_CHUNK;
    }
    if (delivers)
        target = panel_for(stage, BF_TARGET, BF_PANEL);
    if (fetches && delivers && stage->passes == 1 &&
        (bf_only_moves(&plan->problem.shape) || source.real != target.real ||
         source.distribution.total != target.distribution.total ||
         memcmp(source.distribution.order, target.distribution.order,
                sizeof source.distribution.order) != 0))
        target.memory = BF_SECOND_PANEL;
    for (int p = 0; p < stage->passes; p++, timing = BF_SAME_CHUNK) {
        const bf_buffer written = p == stage->passes - 1       ? target
                                  : stage->between == BF_SIDES ? scratch_for(stage)
                                                               : stage->end[stage->between];
        bf_add_step(plan, pass_of(plan, stage, p, source, written), timing);
        source = written;
    }
    if (delivers)
        bf_add_step(plan, redistribution_of(plan, stage, BF_TARGET, &target), BF_SAME_CHUNK);
}
