#include "src/api/warnings.h"

#include <errno.h>
#include <libgen.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

void bf_warn(const bigfft_options *options, const char *format, ...)
{
    char text[BF_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *c = text; *c; c++) /* a control character in a path must not break the line */
        if ((unsigned char)*c < ' ')
            *c = '?';
    if (options->callback)
        options->callback(BIGFFT_WARNING, text, 0, options->context);
}

static bool sets_up_opencl(const bf_accel_request *request)
{
    return request->length || request->memory_bytes || request->recipe.kernel != BF_STOCKHAM;
}

/* Whether the options expect a device to be used. The accelerator "auto" alone does not, since it
 * leaves the choice to the plan. */
static bool expects_devices(const bigfft_plan *plan)
{
    const bf_accel_request *request = &plan->resources.accel;
    return bf_insists_on_devices(request) || sets_up_opencl(request) || request->share > 0 ||
           plan->options.schedule[0];
}

/* Warns of device options that have no effect. It is silent if a device has failed, because the
 * failure has its own warning. */
static void warn_of_devices(const bigfft_plan *plan)
{
    const bf_device_use *use = plan->footprint.device_use;
    if (!expects_devices(plan) || use->failures)
        return;
    if (!use->devices)
        bf_warn(&plan->options,
                "the options for devices have no effect, and the CPU does all the work: %s",
                use->unused);
    else if (use->some_left_out)
        bf_warn(&plan->options, "not every device is used: %s", use->unused);
    else if (sets_up_opencl(&plan->resources.accel) && !use->has_opencl)
        bf_warn(&plan->options,
                "the accelerator's length, memory, kernel and arithmetic have no effect: "
                "they are for OpenCL devices, and the plan has none");
}

static void warn_unless_writable(const bigfft_plan *plan, const char *folder, const char *contents)
{
    if (plan->resources.team.rank == 0 && access(folder, W_OK | X_OK))
        bf_warn(&plan->options, "%s cannot be kept in '%s' (%s), so the next job measures again",
                contents, folder, strerror(errno));
}

static void warn_of_tuning(const bigfft_plan *plan)
{
    if (!plan->options.tuning)
        return;
    if (!plan->resources.tuning)
        bf_warn(&plan->options, "tuning has no effect without planning time");
    else if (!plan->footprint.has_tilings)
        bf_warn(&plan->options, "tuning has no effect: a transform this small has only one tiling "
                                "(cache blocking) to choose from");
    else if (plan->resources.tuning_folder)
        warn_unless_writable(plan, plan->resources.tuning_folder, "the results of tuning");
}

static void warn_of_baseline(const bigfft_plan *plan)
{
    const bigfft_options *options = &plan->options;
    const char *name = plan->algorithm->name;
    if (expects_devices(plan))
        bf_warn(options, "the options for devices have no effect on the baseline %s", name);
    if (strcmp(options->kernels, "auto") != 0)
        bf_warn(options, "the choice of kernels has no effect on the baseline %s", name);
    if (options->tuning)
        bf_warn(options, "tuning has no effect on the baseline %s, which FFTW plans", name);
    if (plan->resources.wisdom_file && options->plan_seconds > 0) {
        char path[sizeof options->wisdom_file];
        memcpy(path, options->wisdom_file, sizeof path);
        warn_unless_writable(plan, dirname(path), "the plans that FFTW measures and calls wisdom");
    }
}

/* Warns of a tolerance under the usual rounding error. The errors of an FFT's log2 N levels add up
 * like a random walk. */
static void warn_of_tolerance(const bigfft_plan *plan)
{
    const bf_problem *problem = &plan->problem;
    double usual = bf_epsilon(problem->precision) *
                   sqrt(log2((double)bf_transform_points(&problem->shape))) / 4;
    if (problem->tolerance > 0 && problem->tolerance < usual)
        bf_warn(&plan->options,
                "the tolerance is unlikely to be met: it is %.2g, and rounding alone usually "
                "leaves an error of %.1e or more",
                problem->tolerance, usual);
}

void bf_warn_of_unmet_options(const bigfft_plan *plan)
{
    warn_of_tolerance(plan);
    if (plan->resources.predicted) {
        if (plan->footprint.gpu_seconds > 0 && bf_insists_on_devices(&plan->resources.accel))
            bf_warn(&plan->options, "a prediction uses GPUs only where they are expected to help, "
                                    "as the accelerator setting auto does");
        else if (plan->footprint.gpu_seconds == 0 && expects_devices(plan))
            bf_warn(&plan->options, "the options for devices have no effect on a predicted time");
    } else if (plan->algorithm == &bf_pipeline) {
        warn_of_devices(plan);
        warn_of_tuning(plan);
    } else {
        warn_of_baseline(plan);
    }
}
