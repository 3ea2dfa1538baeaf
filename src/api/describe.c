#include "src/api/describe.h"

#include "src/api/checks.h"
#include "src/api/layouts.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    const bf_algorithm *algorithm;
    bf_method method;
} algorithms[] = {{"auto", &bf_pipeline, BF_EITHER},
                  {"pipeline", &bf_pipeline, BF_EXACT},
                  {"soi", &bf_pipeline, BF_ONE_EXCHANGE},
                  {"sixstep", &bf_classic, BF_EXACT},
                  {"fftw", &bf_fftw_mpi, BF_EXACT}};

static bf_status choose_algorithm(bigfft_plan *plan)
{
    const char *name = plan->options.algorithm;
    for (int i = 0; i < BF_COUNT(algorithms); i++) {
        if (strcmp(name, algorithms[i].name) == 0) {
            plan->algorithm = algorithms[i].algorithm;
            plan->resources.method = algorithms[i].method;
        }
    }
    if (!plan->algorithm)
        return bf_fail(BF_INVALID,
                       "no algorithm is named '%s'; use auto, pipeline, soi, sixstep or fftw",
                       name);
    plan->state = calloc(1, plan->algorithm->state_bytes);
    return plan->state ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate a plan");
}

/* A baseline refuses in its outline what it cannot do. But it chooses its shares itself, and the
 * problem does not show that shares or a layout were asked for if they equal the block layout. */
static bf_status check_baseline_layouts(const bigfft_plan *plan)
{
    const bigfft_options *options = &plan->options;
    bool transposes = plan->algorithm == &bf_fftw_mpi && plan->problem.shape.axes > 1;
    for (int side = BIGFFT_INPUT; side <= BIGFFT_OUTPUT && plan->algorithm != &bf_pipeline;
         side++) {
        int layout = options->layout[side];
        if ((layout != BIGFFT_BLOCK && !(transposes && layout == BIGFFT_TRANSPOSED)) ||
            options->share[side] >= 0 || options->box_dimensions[side])
            return bf_fail(BF_UNSUPPORTED, "the baseline %s has only its own block layout%s",
                           plan->algorithm->name, transposes ? " and the transposed one" : "");
    }
    return BF_OK;
}

static void report_progress(void *context, double fraction)
{
    const bigfft_options *options = context;
    options->callback(BIGFFT_PROGRESS, "transforming", fraction, options->context);
}

static void report_device_failure(void *context, const char *warning)
{
    const bigfft_options *options = context;
    options->callback(BIGFFT_DEVICE_FAILURE, warning, 0, options->context);
}

bf_status bf_describe_problem(bigfft_plan *plan, int dimensions, const int64_t *shape,
                              const bigfft_options *options)
{
    bf_shape checked;
    bf_status status;
    if ((status = bf_check_options(options)) ||
        (status = bf_check_shape(dimensions, shape, options, &checked)))
        return status;
    plan->options = *options;
    plan->problem = (bf_problem){.shape = checked,
                                 .precision = (bf_precision)options->precision,
                                 .inverse = options->direction == BIGFFT_INVERSE,
                                 .in_place = options->in_place,
                                 .overwrite_input = options->overwrite_input && !options->in_place,
                                 .scale = options->scale,
                                 .tolerance = options->tolerance};
    plan->resources = (bf_resources){
        .team = plan->resources.team,
        .predicted = plan->resources.predicted,
        .shared_memory = options->shared_memory,
        .limits = options->limits,
        .planned_arrays = options->planned_arrays,
        .tuning = options->tuning && options->plan_seconds > 0,
        .tuning_folder = options->tuning_folder[0] ? plan->options.tuning_folder : NULL,
        .plan_seconds = options->plan_seconds,
        .wisdom_file = options->wisdom_file[0] ? plan->options.wisdom_file : NULL,
        .progress = options->callback ? report_progress : NULL,
        .device_failed = options->callback ? report_device_failure : NULL,
        .context = &plan->options};
    if ((status = bf_check_tolerance(options->tolerance, plan->problem.precision,
                                     bf_transform_points(&checked))) ||
        (status = bf_kernels_find(options->kernels, &plan->resources.kernels)) ||
        (status = bf_check_accel(&plan->options, &plan->resources.accel)) ||
        (status = choose_algorithm(plan)) || (status = check_baseline_layouts(plan)))
        return status;
    return bf_describe_layouts(plan);
}

bf_status bf_write_plan_text(bigfft_plan *plan)
{
    size_t size;
    FILE *stream = open_memstream(&plan->text, &size);
    if (stream)
        plan->algorithm->print(plan->state, stream);
    return stream && fclose(stream) == 0 ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate a plan");
}
