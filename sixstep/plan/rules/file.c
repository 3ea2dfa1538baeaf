/* Redistributes between a file and an array. Where each rank's share is a range of the file, it
 * goes straight to its place. Otherwise the ranks take ranges of the file into their panels, and
 * exchange them with the elements' owners. */
#include "sixstep/plan/rules/rules.h"

/* A direct transfer needs no panel, so its chunks can be larger. */
enum { DIRECT_CHUNK_FACTOR = 32 };

/* The ranks divide the outermost axis that has an index for each, or else the longest. An axis
 * further in would leave ranges of the file that are much shorter than a chunk. */
static int divided_axis(const bf_plan *plan, const bf_box *file)
{
    int ranks = bf_plan_ranks(plan), best = 0;
    for (int a = 1; a < file->axes && bf_length(file->axis[best].index) < ranks; a++)
        if (file->axis[a - 1].stride / ranks >= bf_chunk_elements(plan) / 4 &&
            bf_length(file->axis[a].index) > bf_length(file->axis[best].index))
            best = a;
    return best;
}

static bf_step reversed(bf_step step)
{
    bf_buffer source = step.buffer[BF_SOURCE];
    step.buffer[BF_SOURCE] = step.buffer[BF_TARGET];
    step.buffer[BF_TARGET] = source;
    return step;
}

static void add_direct_transfer(bf_plan *plan, bf_step read, bf_buffer array, bool fills_array)
{
    read.buffer[BF_TARGET] = array;
    read.view = bf_dense_box(1, &array.distribution.total);
    read.partition = bf_partition_of_box(plan, &read.view, 0, &array.distribution);
    bf_cut *cut = read.partition.cut;
    cut->length *= DIRECT_CHUNK_FACTOR;
    cut->count = bf_ceil_div(cut->count, DIRECT_CHUNK_FACTOR);
    bf_add_step(plan, fills_array ? read : reversed(read), BF_NEW_STAGE);
}

void bf_rule_file(bf_plan *plan, bf_side side, bool column_major, bool fills_array)
{
    const bf_layout *layout = &plan->problem.layout[side];
    const bool real = bf_has_real_elements(&plan->problem, side);
    const bf_buffer array = {fills_array ? BF_OUTPUT : BF_INPUT, layout->distribution, real};
    const bf_buffer file = {BF_FILE, bf_equal_shares(layout->distribution.total, 1), real};
    const bf_buffer panel = {.memory = BF_PANEL, .real = real};
    bf_step read = {.name = "file", .kind = BF_REDISTRIBUTION, .buffer = {file, panel}};
    bf_step deliver = {.name = "file",
                       .kind = BF_REDISTRIBUTION,
                       .buffer = {panel, array},
                       .route = BF_ALL_TO_ALL};
    plan->end[BF_SOURCE] = fills_array ? file : array;
    plan->end[BF_TARGET] = fills_array ? array : file;
    column_major &= plan->problem.shape.axes > 1;
    if (layout->distribution.kind == BF_CONTIGUOUS && !layout->transposed && !column_major) {
        add_direct_transfer(plan, read, array, fills_array);
        return;
    }
    int axes = layout->digits.axes;
    int64_t length[BF_MAX_AXES];
    for (int a = 0; a < axes; a++) {
        deliver.tensor_axis[a] = column_major ? axes - 1 - a : a;
        length[a] = bf_length(layout->digits.axis[deliver.tensor_axis[a]].index);
    }
    deliver.view = bf_box_permuted(&layout->digits, deliver.tensor_axis);
    read.view = bf_dense_box(axes, length);
    read.partition = deliver.partition =
        bf_partition_of_box(plan, &read.view, divided_axis(plan, &read.view), NULL);
    bf_add_step(plan, fills_array ? read : reversed(deliver), BF_NEW_STAGE);
    bf_add_step(plan, fills_array ? deliver : reversed(read), BF_SAME_CHUNK);
}
