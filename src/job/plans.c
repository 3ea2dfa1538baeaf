#include "src/job/plans.h"

#include <string.h>

bool bf_is_baseline(const char *algorithm)
{
    return strcmp(algorithm, "sixstep") == 0 || strcmp(algorithm, "fftw") == 0;
}

static bool is_compared_baseline(const bigfft_job *job, const char *algorithm)
{
    return bf_is_baseline(algorithm) && strcmp(algorithm, job->options->algorithm) != 0;
}

int bf_layout_of_algorithm(const bigfft_job *job, const char *algorithm)
{
    const int *layout = job->options->layout;
    return is_compared_baseline(job, algorithm)
               ? BIGFFT_BLOCK
               : (int)bf_max(layout[BIGFFT_INPUT], layout[BIGFFT_OUTPUT]);
}

static void state_problem(bigfft_options *options, const bigfft_job *job, const bf_problem *problem,
                          int layout)
{
    bigfft_set_direction(options, problem->inverse ? BIGFFT_INVERSE : BIGFFT_FORWARD);
    bigfft_set_scale(options, problem->scale);
    bigfft_set_precision(options, problem->precision);
    bigfft_set_real(options, bf_is_real(&problem->shape));
    bigfft_set_batch(options, bf_is_batch(job) ? problem->shape.length[0] : 1);
    bigfft_set_in_place(options, problem->in_place);
    bigfft_set_overwrite_input(options, problem->overwrite_input);
    bigfft_set_planned_arrays(options, problem->in_place ? 1 : 2);
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++)
        bigfft_set_layout(options, side,
                          bf_layout_of_domain(layout, side == bf_spectrum_side(problem->inverse)));
}

/* Resets tuning and everything about devices to the library's defaults. */
static void use_cpu_untuned(bigfft_options *options)
{
    bigfft_set_tuning(options, 0);
    bigfft_set_accel(options, NULL);
    bigfft_set_accel_length(options, 0);
    bigfft_set_accel_memory(options, 0);
    bigfft_set_accel_kernel(options, NULL);
    bigfft_set_accel_arithmetic(options, NULL);
    bigfft_set_schedule(options, NULL);
    bigfft_set_accel_share(options, -1);
    options->devices = 0;
}

bigfft_options bf_plan_options(const bigfft_job *job, const bf_problem *problem,
                               const char *algorithm, bool undoes)
{
    bigfft_options options = *job->options;
    state_problem(&options, job, problem, bf_layout_of_algorithm(job, algorithm));
    bigfft_set_algorithm(&options, algorithm);
    bigfft_set_callback(&options, NULL, NULL);
    /* A compared baseline would warn of options that are meant for the job's own algorithm. */
    if (is_compared_baseline(job, algorithm)) {
        use_cpu_untuned(&options);
        bigfft_set_kernels(&options, NULL);
    }
    /* The round trip must show the error of the timed transform. So its second half is exact, and
     * uses no device, which could undo its own error. It is not timed, so it is not measured. */
    if (undoes) {
        use_cpu_untuned(&options);
        bigfft_set_plan_time(&options, 0);
        if (!bf_is_baseline(algorithm))
            bigfft_set_algorithm(&options, "pipeline");
    }
    return options;
}
