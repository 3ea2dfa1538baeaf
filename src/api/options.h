/* Options as the caller set them, not yet checked. */
#ifndef BF_OPTIONS_H
#define BF_OPTIONS_H

#include "accel/pass_device.h"
#include "bigfft.h"
#include "sixstep/plan/limits.h"

#include <limits.h>
#include <stdbool.h>
#include <string.h>

/* A string that is too long for its field is truncated. Each field is longer than any valid value,
 * so the truncated string is still invalid. */
struct bigfft_options {
    int direction, precision, threads, planned_arrays;
    int layout[2];
    int64_t batch, share[2];
    int axis_count, axes[BIGFFT_MAX_DIMENSIONS]; /* the count is -1 for all axes */
    int kind_count, kinds[BIGFFT_MAX_DIMENSIONS];
    int fields, grid[2];
    /* Each number of dimensions is as the caller gave it, even if out of range; 0 for no list. */
    int mode_dimensions, box_dimensions[2], order_dimensions[2], ghost_dimensions[2];
    int64_t modes[BIGFFT_MAX_DIMENSIONS];
    int64_t box_start[2][BIGFFT_MAX_DIMENSIONS], box_count[2][BIGFFT_MAX_DIMENSIONS];
    int order[2][BIGFFT_MAX_DIMENSIONS];
    int64_t ghosts_before[2][BIGFFT_MAX_DIMENSIONS], ghosts_after[2][BIGFFT_MAX_DIMENSIONS];
    bool wrong_side; /* a setter was given a side other than BIGFFT_INPUT and BIGFFT_OUTPUT */
    bool real, padded_rows, interleaved, in_place, overwrite_input, shared_memory, tuning;
    bool ignore_thread_level;
    bool shares_processors; /* with ranks outside the plan, as the files of one job may */
    int convolution_mode;
    bool correlate;
    double scale, tolerance, plan_seconds;
    char algorithm[64], kernels[64], wisdom_file[PATH_MAX + 1], tuning_folder[PATH_MAX + 1];
    char accel[64], schedule[64], accel_kernel[64], arithmetic[64];
    int64_t accel_length, accel_memory;
    double accel_share, accel_timeout;
    int devices; /* how many devices the caller added, even beyond those that fit */
    bigfft_device device[BIGFFT_MAX_DEVICES];
    bigfft_callback *callback;
    void *context;
    bf_limits limits;
    int64_t memory_limit;               /* a job sets it; see bf_team */
    const bf_pass_device *programmable; /* tests supply it, with `accel_memory` */
};

/* The axis of a plan's shape at which the dimensions of the caller's boxes start. Only fields that
 * lie one after another come before them. */
static inline int bf_first_box_axis(const bigfft_options *options)
{
    return options->fields > 1 && !options->interleaved;
}

static inline bool bf_allows_pipeline(const bigfft_options *options)
{
    return strcmp(options->algorithm, "auto") == 0 || strcmp(options->algorithm, "pipeline") == 0;
}

/* Jobs and convolutions pad the rows of real data only if no axis is longer than 8192 points. */
static inline bool bf_suits_padded_rows(int axes, const int64_t *length)
{
    for (int a = 0; a < axes; a++)
        if (length[a] > 8192)
            return false;
    return true;
}

#endif
