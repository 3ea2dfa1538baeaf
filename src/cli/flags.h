/* The command's flags: their names, their help, and which go together. settings.c parses their
 * values. */
#ifndef BF_FLAGS_H
#define BF_FLAGS_H

#include "core/status.h"

#include <stdio.h>

typedef enum {
    BF_TRANSFORM,
    BF_LIST_DEVICES,
    BF_CALIBRATE,
    BF_FILTER_IMAGE,
    BF_CONVOLVE
} bf_command;

/* The flags come in groups, on whose order settings.c relies. The help has the same order. */
enum {
    /* The problem. */
    LOG2N,
    SIZE,
    SHAPE,
    AXES,
    KIND,
    BATCH,
    INVERSE,
    REAL,
    PRECISION,
    INPUT,
    OUTPUT,
    OUTPUT_DIR,
    OUTPUT_FORMAT,
    DTYPE,
    CHANNEL,
    PAD,
    POWER,
    /* The method. */
    LAYOUT,
    GRID,
    ALGORITHM,
    COMPARE,
    TUNE,
    PLAN_TIME,
    IN_PLACE,
    OUT_OF_PLACE,
    MEMORY,
    SCRATCH,
    THREADS,
    KERNELS,
    NO_SHARED_MEMORY,
    /* Accelerators. */
    ACCEL,
    ACCEL_LENGTH,
    ACCEL_MEMORY,
    ACCEL_KERNEL,
    ACCEL_ARITHMETIC,
    SCHEDULE,
    ACCEL_SHARE,
    ACCEL_TIMEOUT,
    /* Verification, timing, the filter and the convolution. */
    VERIFY,
    TOLERANCE,
    REPEAT,
    HIGHPASS,
    LOWPASS,
    BANDPASS,
    SPECTRUM,
    KERNEL,
    MODE,
    CORRELATE,
    /* The dry run. */
    DRY_RUN,
    RANKS,
    NODES,
    RANKS_PER_NODE,
    GPUS_PER_NODE,
    LINK_GBIT,
    MACHINE,
    /* What is printed. */
    JSON,
    VERBOSE,
    VERSION,
    HELP,
    FLAGS
};

const char *bf_flag_name(int flag);
void bf_flags_print_help(FILE *stream);

/* `given` gets each flag's last value, or "" for a flag without one. A flag that names a file
 * must not be repeated with another. `files`, which has room for `argc` words, gets those that are
 * no flags or follow "--", and then a null. They need --output-dir. */
bf_status bf_flags_collect(int argc, char **argv, const char *given[FLAGS], const char **files);

/* Refuses flags that contradict each other or the subcommand. */
bf_status bf_flags_check(const char *const given[FLAGS], bf_command command);

#endif
