#include "src/api/options.h"

#include "core/arith.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bigfft_options *bigfft_options_create(void)
{
    bigfft_options *options = malloc(sizeof *options);
    if (options)
        *options = (bigfft_options){.direction = BIGFFT_FORWARD,
                                    .batch = 1,
                                    .fields = 1,
                                    .axis_count = -1,
                                    .share = {-1, -1},
                                    .shared_memory = true,
                                    .scale = 1,
                                    .plan_seconds = 30,
                                    .algorithm = "auto",
                                    .kernels = "auto",
                                    .accel = "none",
                                    .accel_share = -1,
                                    .accel_timeout = 20};
    return options;
}

void bigfft_options_destroy(bigfft_options *options)
{
    free(options);
}

/* Copies as many items as a list of the options has room for. Returns the count to keep, which is
 * -1 for a list that is missing. */
static int copy_list(void *to, const void *from, int count, size_t item_bytes)
{
    if (count > 0 && from)
        memcpy(to, from, item_bytes * (size_t)bf_min(count, BIGFFT_MAX_DIMENSIONS));
    return count && !from ? -1 : count;
}

void bigfft_set_direction(bigfft_options *options, int direction)
{
    if (options)
        options->direction = direction;
}

void bigfft_set_precision(bigfft_options *options, int precision)
{
    if (options)
        options->precision = precision;
}

void bigfft_set_convolution_mode(bigfft_options *options, int mode)
{
    if (options)
        options->convolution_mode = mode;
}

void bigfft_set_correlate(bigfft_options *options, int correlates)
{
    if (options)
        options->correlate = correlates;
}

void bigfft_set_real(bigfft_options *options, int real)
{
    if (options)
        options->real = real;
}

void bigfft_set_padded_rows(bigfft_options *options, int padded)
{
    if (options)
        options->padded_rows = padded;
}

void bigfft_set_batch(bigfft_options *options, int64_t count)
{
    if (options)
        options->batch = count;
}

void bigfft_set_axes(bigfft_options *options, int count, const int *axes)
{
    if (!options)
        return;
    options->axis_count = !axes ? -1 : count < 0 ? 0 : count;
    copy_list(options->axes, axes, count, sizeof *axes);
}

void bigfft_set_kinds(bigfft_options *options, int count, const int *kinds)
{
    if (options)
        options->kind_count = copy_list(options->kinds, kinds, kinds ? count : 0, sizeof *kinds);
}

void bigfft_set_fields(bigfft_options *options, int count, int interleaved)
{
    if (options) {
        options->fields = count;
        options->interleaved = interleaved;
    }
}

void bigfft_set_modes(bigfft_options *options, int dimensions, const int64_t *modes)
{
    if (options)
        options->mode_dimensions = copy_list(options->modes, modes, dimensions, sizeof *modes);
}

void bigfft_set_grid(bigfft_options *options, int rows, int columns)
{
    if (options) {
        options->grid[0] = rows;
        options->grid[1] = columns;
    }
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

static bool has_side(bigfft_options *options, int side)
{
    bool exists = side == BIGFFT_INPUT || side == BIGFFT_OUTPUT;
    if (options && !exists)
        options->wrong_side = true;
    return options && exists;
}

void bigfft_set_layout(bigfft_options *options, int side, int layout)
{
    if (has_side(options, side))
        options->layout[side] = layout;
}

void bigfft_set_share(bigfft_options *options, int side, int64_t count)
{
    if (has_side(options, side))
        options->share[side] = count;
}

void bigfft_set_box(bigfft_options *options, int side, int dimensions, const int64_t *start,
                    const int64_t *count)
{
    if (!has_side(options, side))
        return;
    options->box_dimensions[side] =
        (int)bf_min(copy_list(options->box_start[side], start, dimensions, sizeof *start),
                    copy_list(options->box_count[side], count, dimensions, sizeof *count));
}

void bigfft_set_memory_order(bigfft_options *options, int side, int dimensions, const int *order)
{
    if (has_side(options, side))
        options->order_dimensions[side] =
            copy_list(options->order[side], order, dimensions, sizeof *order);
}

void bigfft_set_ghost_cells(bigfft_options *options, int side, int dimensions,
                            const int64_t *before, const int64_t *after)
{
    if (!has_side(options, side))
        return;
    options->ghost_dimensions[side] =
        (int)bf_min(copy_list(options->ghosts_before[side], before, dimensions, sizeof *before),
                    copy_list(options->ghosts_after[side], after, dimensions, sizeof *after));
}

void bigfft_set_shared_memory(bigfft_options *options, int allowed)
{
    if (options)
        options->shared_memory = allowed;
}

void bigfft_set_ignore_thread_level(bigfft_options *options, int ignores)
{
    if (options)
        options->ignore_thread_level = ignores;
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

void bigfft_set_tolerance(bigfft_options *options, double tolerance)
{
    if (options)
        options->tolerance = tolerance;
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

void bigfft_set_tuning(bigfft_options *options, int measures)
{
    if (options)
        options->tuning = measures;
}

void bigfft_set_tuning_folder(bigfft_options *options, const char *path)
{
    if (options)
        snprintf(options->tuning_folder, sizeof options->tuning_folder, "%s", path ? path : "");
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

void bigfft_set_accel(bigfft_options *options, const char *name)
{
    if (options)
        snprintf(options->accel, sizeof options->accel, "%s", name ? name : "none");
}

void bigfft_set_accel_length(bigfft_options *options, int64_t length)
{
    if (options)
        options->accel_length = length;
}

void bigfft_set_accel_memory(bigfft_options *options, int64_t bytes)
{
    if (options)
        options->accel_memory = bytes;
}

void bigfft_set_accel_kernel(bigfft_options *options, const char *name)
{
    if (options)
        snprintf(options->accel_kernel, sizeof options->accel_kernel, "%s", name ? name : "");
}

void bigfft_set_accel_arithmetic(bigfft_options *options, const char *name)
{
    if (options)
        snprintf(options->arithmetic, sizeof options->arithmetic, "%s", name ? name : "");
}

void bigfft_set_schedule(bigfft_options *options, const char *name)
{
    if (options)
        snprintf(options->schedule, sizeof options->schedule, "%s", name ? name : "");
}

void bigfft_set_accel_share(bigfft_options *options, double share)
{
    if (options)
        options->accel_share = share;
}

void bigfft_set_accel_timeout(bigfft_options *options, double seconds)
{
    if (options)
        options->accel_timeout = seconds;
}

/* Only `device->size` bytes are copied, so the fields that an older caller does not know stay
 * null. */
void bigfft_add_device(bigfft_options *options, const bigfft_device *device)
{
    if (options && options->devices++ < BIGFFT_MAX_DEVICES && device)
        memcpy(&options->device[options->devices - 1], device,
               device->size < sizeof *device ? device->size : sizeof *device);
}
