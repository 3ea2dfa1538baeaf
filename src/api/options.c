#include "src/api/options.h"

#include <stdio.h>
#include <stdlib.h>

bigfft_options *bigfft_options_create(void)
{
    bigfft_options *options = malloc(sizeof *options);
    if (options)
        *options = (bigfft_options){.direction = BIGFFT_FORWARD,
                                    .shared_memory = true,
                                    .scale = 1,
                                    .plan_seconds = 30,
                                    .algorithm = "auto",
                                    .kernels = "auto"};
    return options;
}

void bigfft_options_destroy(bigfft_options *options)
{
    free(options);
}

void bigfft_set_direction(bigfft_options *options, int direction)
{
    if (options)
        options->direction = direction;
}

void bigfft_set_scale(bigfft_options *options, double scale)
{
    if (options)
        options->scale = scale;
}

void bigfft_set_in_place(bigfft_options *options, int in_place)
{
    if (options)
        options->in_place = in_place;
}

void bigfft_set_overwrite_input(bigfft_options *options, int may_overwrite)
{
    if (options)
        options->overwrite_input = may_overwrite;
}

void bigfft_set_shared_memory(bigfft_options *options, int allowed)
{
    if (options)
        options->shared_memory = allowed;
}

void bigfft_set_threads(bigfft_options *options, int threads)
{
    if (options)
        options->threads = threads;
}

void bigfft_set_algorithm(bigfft_options *options, const char *name)
{
    if (options)
        snprintf(options->algorithm, sizeof options->algorithm, "%s", name ? name : "auto");
}

void bigfft_set_kernels(bigfft_options *options, const char *name)
{
    if (options)
        snprintf(options->kernels, sizeof options->kernels, "%s", name ? name : "auto");
}

void bigfft_set_plan_time(bigfft_options *options, double seconds)
{
    if (options)
        options->plan_seconds = seconds;
}

void bigfft_set_wisdom_file(bigfft_options *options, const char *path)
{
    if (options)
        snprintf(options->wisdom_file, sizeof options->wisdom_file, "%s", path ? path : "");
}

void bigfft_set_planned_arrays(bigfft_options *options, int count)
{
    if (options)
        options->planned_arrays = count;
}

void bigfft_set_callback(bigfft_options *options, bigfft_callback *callback, void *context)
{
    if (options) {
        options->callback = callback;
        options->context = context;
    }
}
