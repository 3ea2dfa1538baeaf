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

static int plan_dimensions(const bigfft_job *job, const bf_problem *problem)
{
    return problem->shape.axes - bf_batch_axes(job);
}

int bf_layout_of_algorithm(const bigfft_job *job, const bf_problem *problem, const char *algorithm)
{
    int layout =
        (int)bf_max(job->options->layout[BIGFFT_INPUT], job->options->layout[BIGFFT_OUTPUT]);
    bool fftw_transposes = strcmp(algorithm, "fftw") == 0 && layout == BIGFFT_TRANSPOSED &&
                           plan_dimensions(job, problem) > 1;
    return is_compared_baseline(job, algorithm) && !fftw_transposes ? BIGFFT_BLOCK : layout;
}

bool bf_asks_for_devices(const bigfft_job *job)
{
    const bigfft_options *options = job->options;
    const char *accel = options->accel;
    return options->devices || (*accel && strcmp(accel, "none") != 0 && strcmp(accel, "auto") != 0);
}

/* FFTW-MPI needs padded rows for a real DFT of two or more dimensions. The pipeline is fastest with
 * them where the CPU transforms three or more short axes. */
static bool pads_rows(const bigfft_job *job, const bf_problem *problem, const char *algorithm,
                      bool devices)
{
    const bf_shape *shape = &problem->shape;
    if (bf_is_baseline(algorithm))
        return strcmp(algorithm, "fftw") == 0 && bf_real_axis(shape) >= 0 &&
               plan_dimensions(job, problem) > 1;
    return !devices && shape->axes >= 3 && bf_real_axis(shape) == shape->axes - 1 &&
           bf_suits_padded_rows(shape->axes, shape->length);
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
                               const char *algorithm, bool undoes, bool devices)
{
    bigfft_options options = *job->options;
    state_problem(&options, job, problem, bf_layout_of_algorithm(job, problem, algorithm));
    bigfft_set_padded_rows(&options, pads_rows(job, problem, algorithm, devices));
    bigfft_set_algorithm(&options, algorithm);
    bigfft_set_callback(&options, NULL, NULL);
    /* A compared baseline would warn of options that are meant for the job's own algorithm. */
    if (is_compared_baseline(job, algorithm)) {
        use_cpu_untuned(&options);
        bigfft_set_kernels(&options, NULL);
        bigfft_set_grid(&options, 0, 0);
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
