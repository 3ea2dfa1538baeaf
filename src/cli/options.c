#include "src/cli/options.h"

#include "src/cli/verify.h"

#include <string.h>

bool bf_is_baseline(const char *algorithm)
{
    return strcmp(algorithm, "sixstep") == 0 || strcmp(algorithm, "fftw") == 0;
}

int bf_layout_of(const bf_settings *settings, const char *algorithm)
{
    bool compared = strcmp(algorithm, settings->algorithm[0]) != 0;
    return bf_is_baseline(algorithm) && compared ? BIGFFT_BLOCK : settings->layout;
}

int bf_layout_of_side(int layout, int side, bool inverse)
{
    return layout == BIGFFT_TRANSPOSED && (side == BIGFFT_INPUT) != inverse ? BIGFFT_BLOCK : layout;
}

static void ask_for_devices(const bf_settings *settings, bigfft_options *options)
{
    bigfft_set_accel(options, settings->accel);
    bigfft_set_accel_length(options, settings->accel_length);
    bigfft_set_accel_kernel(options, settings->accel_kernel);
    bigfft_set_accel_arithmetic(options, settings->accel_arithmetic);
    bigfft_set_schedule(options, settings->schedule);
    bigfft_set_accel_share(options, settings->accel_share);
    if (settings->accel_timeout > 0)
        bigfft_set_accel_timeout(options, settings->accel_timeout);
}

bigfft_options *bf_options_for(const bf_settings *settings, const char *algorithm,
                               const bf_task *task, bool in_place, bool way_back)
{
    bool inverse = task->inverse != way_back;
    bigfft_options *options = bigfft_options_create();
    /* An exact way back shows the error of the way there, and needs little memory. */
    bigfft_set_algorithm(options, way_back && !bf_is_baseline(algorithm) ? "pipeline" : algorithm);
    bigfft_set_tolerance(options, settings->tolerance);
    bigfft_set_direction(options, inverse ? BIGFFT_INVERSE : BIGFFT_FORWARD);
    bigfft_set_scale(options, bf_scale_of(task, inverse));
    bigfft_set_precision(options, task->precision);
    bigfft_set_real(options, task->real);
    bigfft_set_batch(options, bf_task_batch(task));
    for (int side = BIGFFT_INPUT; side <= BIGFFT_OUTPUT; side++)
        bigfft_set_layout(options, side,
                          bf_layout_of_side(bf_layout_of(settings, algorithm), side, inverse));
    bigfft_set_in_place(options, in_place);
    bigfft_set_overwrite_input(options, 1);
    bigfft_set_planned_arrays(options, in_place ? 1 : 2);
    bigfft_set_shared_memory(options, settings->shared_memory);
    bigfft_set_threads(options, settings->threads);
    bigfft_set_plan_time(options, way_back ? 0 : settings->plan_seconds);
    /* A baseline in a comparison would warn of flags that are meant for the pipeline. */
    if (bf_is_baseline(algorithm) && strcmp(algorithm, settings->algorithm[0]) != 0)
        return options;
    bigfft_set_kernels(options, settings->kernels);
    if (!way_back) { /* which is not timed, and where a device could undo its own error */
        bigfft_set_tuning(options, settings->tune);
        ask_for_devices(settings, options);
    }
    return options;
}
