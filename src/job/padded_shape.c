#include "src/job/padded_shape.h"

#include <inttypes.h>
#include <string.h>

/* An axis that is out of range, or named twice, is refused when the kinds are chosen. */
void bf_take_lengths_of_axes(const bigfft_job *job, const bf_contents *input, bf_shape *shape)
{
    const bigfft_options *options = job->options;
    if (job->pad == BF_NO_PADDING || !job->dimensions || job->dimensions != options->axis_count ||
        job->dimensions >= input->dimensions)
        return;
    shape->axes = input->dimensions;
    memcpy(shape->length, input->length, sizeof shape->length);
    for (int i = 0; i < job->dimensions; i++)
        shape->length[bf_modulo(options->axes[i], shape->axes)] = job->shape[i];
}

/* A file with one axis is cut into rows along the halved or the last axis, and only those rows can
 * have another length than the problem's. */
static void find_stored_lengths(const bf_shape *shape, const bf_contents *input, int64_t *stored)
{
    int row_axis = bf_real_axis(shape) >= 0 ? bf_real_axis(shape) : shape->axes - 1;
    int64_t rows = bf_shape_elements(shape, false) / shape->length[row_axis];
    memcpy(stored, input->dimensions > 1 ? input->length : shape->length, sizeof shape->length);
    if (input->dimensions <= 1)
        stored[row_axis] = bf_contents_elements(input) / rows;
}

bf_padding bf_padding_of_problem(const bf_problem *problem, const bf_contents *input)
{
    const bf_shape *shape = &problem->shape;
    int64_t stored[BF_MAX_AXES];
    find_stored_lengths(shape, input, stored);
    bf_padding padding = {0};
    for (int a = 0; a < shape->axes; a++) {
        int axis = input->column_major ? shape->axes - 1 - a : a;
        padding.stored[a] = stored[axis];
        padding.length[a] = bf_axis_length(shape, axis, problem->inverse);
        padding.transformed[a] = shape->kind[axis] != BF_NO_TRANSFORM;
        if (padding.length[a] != padding.stored[a])
            padding.axes = shape->axes;
    }
    return padding;
}

bool bf_adds_elements(const bf_padding *padding)
{
    bool adds = false;
    for (int a = 0; a < padding->axes; a++)
        adds |= padding->length[a] > padding->stored[a];
    return adds;
}

bf_status bf_check_padding(const bigfft_job *job, const bf_problem *problem,
                           const bf_contents *input)
{
    bf_padding padding = bf_padding_of_problem(problem, input);
    for (int a = 0; a < padding.axes; a++) {
        int axis = input->column_major ? padding.axes - 1 - a : a;
        if (padding.transformed[a] || padding.length[a] == padding.stored[a])
            continue;
        if (job->dimensions == 1)
            return bf_fail(BF_INVALID,
                           "--size is the length of axis %d of '%s', which is not transformed; "
                           "give a length for each of --axes with --shape",
                           axis, job->input);
        if (job->pad == BF_PAD_WITH_MEAN && padding.length[a] > padding.stored[a])
            return bf_fail(BF_INVALID,
                           "padding axis %d of '%s' adds whole transforms, which have no mean; "
                           "keep its length of %" PRId64 ", or use --pad zero",
                           axis, job->input, padding.stored[a]);
    }
    int64_t transforms = bf_transform_count(&problem->shape);
    if (job->pad == BF_PAD_WITH_MEAN && bf_adds_elements(&padding) && transforms > BF_MOST_MEANS)
        return bf_fail(BF_UNSUPPORTED,
                       "--pad mean takes at most %d transforms, not %" PRId64
                       "; divide the file, or use --pad zero",
                       BF_MOST_MEANS, transforms);
    return BF_OK;
}
