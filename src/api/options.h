/* Options as the caller set them, not yet checked. */
#ifndef BF_OPTIONS_H
#define BF_OPTIONS_H

#include "accel/pass_device.h"
#include "bigfft.h"
#include "sixstep/plan/limits.h"

#include <limits.h>
#include <stdbool.h>

/* A string that is too long for its field is truncated. Each field is longer than any valid value,
 * so the truncated string is still invalid. */
struct bigfft_options {
    int direction, precision, threads, planned_arrays;
    int layout[2];
    int64_t batch, share[2];
    int axis_count, axes[BIGFFT_MAX_DIMENSIONS]; /* the count is -1 for all axes */
    int box_dimensions[2]; /* as the caller gave it, even if out of range; 0 for no box */
    int64_t box_start[2][BIGFFT_MAX_DIMENSIONS], box_count[2][BIGFFT_MAX_DIMENSIONS];
    bool wrong_side; /* a setter was given a side other than BIGFFT_INPUT and BIGFFT_OUTPUT */
    bool real, in_place, overwrite_input, shared_memory, tuning;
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
    const bf_pass_device *programmable; /* tests supply it, with `accel_memory` */
};

#endif
