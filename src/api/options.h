/* Options as the caller set them, not yet checked. */
#ifndef BF_OPTIONS_H
#define BF_OPTIONS_H

#include "bigfft.h"
#include "sixstep/plan/limits.h"

#include <limits.h>
#include <stdbool.h>

/* A string too long for its field is cut to one that is still wrong. */
struct bigfft_options {
    int direction, precision, threads, planned_arrays;
    int layout[2];
    int64_t batch, share[2];
    int axis_count, axes[BIGFFT_MAX_DIMENSIONS]; /* the count is -1 for all axes */
    int box_dimensions[2];                       /* 0 for no box; the counts are kept as given */
    int64_t box_start[2][BIGFFT_MAX_DIMENSIONS], box_count[2][BIGFFT_MAX_DIMENSIONS];
    bool wrong_side; /* a setter was given one */
    bool real, in_place, overwrite_input, shared_memory, tuning;
    double scale, tolerance, plan_seconds;
    char algorithm[64], kernels[64], wisdom_file[PATH_MAX + 1], tuning_folder[PATH_MAX + 1];
    char accel[64], schedule[64], accel_kernel[64], arithmetic[64];
    int64_t accel_length;
    double accel_share, accel_timeout;
    int devices; /* as many as were added, kept or not */
    bigfft_device device[BIGFFT_MAX_DEVICES];
    bigfft_callback *callback;
    void *context;
    bf_limits limits;
};

#endif
