#include "src/job/files.h"

#include "src/job/padded_shape.h"

static void report_progress(void *events, double fraction)
{
    bf_report_progress(events, fraction);
}

bf_status bf_pad_input(const bf_run *run)
{
    bf_input *input = run->input;
    if (!input || run->job->pad == BF_NO_PADDING)
        return BF_OK;
    bf_input_pad(input, bf_padding_of_problem(&run->problem, &input->stored));
    if (run->job->pad != BF_PAD_WITH_MEAN || !bf_adds_elements(&input->padding))
        return BF_OK;
    bf_begin_work(run->events, "finding the mean");
    return bf_input_find_means(input, run->comm, (bf_means_progress){report_progress, run->events});
}

/* Padding or cutting samples leaves their rate alone. Padding or cutting a spectrum keeps the time
 * that its samples span, so their rate changes with their number. K bins of half a spectrum stand
 * for 2 (K - 1) samples. */
static double sample_rate(const bf_problem *problem, const bf_contents *input)
{
    const bf_shape *shape = &problem->shape;
    int64_t bins = bf_contents_elements(input);
    if (!problem->inverse || bins == bf_shape_elements(shape, true))
        return input->sample_rate;
    int64_t samples = bf_real_axis(shape) >= 0 ? bf_max(2 * (bins - 1), 1) : bins;
    return input->sample_rate * (double)bf_shape_elements(shape, false) / (double)samples;
}

bf_contents bf_result_contents(const bf_run *run, bool out_of_core)
{
    bf_contents contents = bf_output_contents(&run->problem, bf_output_format(run->job));
    contents.starts_on_page = out_of_core;
    contents.spectrum = !run->problem.inverse;
    if (run->job->power) {
        contents.squared_parts = contents.type.parts;
        contents.type.parts = 1;
    }
    if (run->input) {
        contents.sample_rate = sample_rate(&run->problem, &run->input->stored);
        contents.frequency = run->input->stored.frequency;
    }
    return contents;
}
