/* What the command line asks for. */
#ifndef BF_SETTINGS_H
#define BF_SETTINGS_H

#include "src/cli/flags.h"
#include "src/cli/unused_flags.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

enum { BF_MAX_CASES = 5, BF_MAX_REPEAT = 1000000 };

typedef enum { BF_FASTEST_THAT_FITS, BF_IN_PLACE, BF_OUT_OF_PLACE } bf_placement;
typedef enum { BF_VERIFY_FULL, BF_VERIFY_BINS, BF_VERIFY_NONE } bf_verify_mode;

extern const char *const bf_verify_names[], *const bf_layout_names[], *const bf_precision_names[];

typedef struct {
    bf_command command;
    bool help, version, dry_run, json, verbose, inverse, real, compare, tune, shared_memory;
    int64_t points, rows, batch; /* 0: not given. Under --shape, the points are those of a row */
    int64_t channel;             /* -1: not given */
    int precision;               /* likewise, or a bigfft_precision */
    const char *input, *output, *dtype, *kernels;
    int contenders;
    const char *algorithm[BF_MAX_CASES]; /* the first is the one asked for */
    int layout;                          /* a bigfft_layout */
    bf_placement placement;
    bf_verify_mode verify;
    int threads, repeat; /* 0: the default */
    double tolerance;    /* likewise */
    double plan_seconds;
    const char *accel, *accel_kernel, *accel_arithmetic, *schedule;
    int64_t accel_length;
    double accel_share, accel_timeout; /* negative: the default */
    const char *spectrum;              /* this and the next two are of a filter */
    bool highpass;
    double radius;
    const char *machine;
    int ranks, ranks_per_node;      /* 0: the default */
    double memory_bytes, link_gbit; /* likewise */

    char unused_flags[BF_UNUSED_FLAGS_BYTES]; /* a warning, or empty */
} bf_settings;

bf_status bf_settings_parse(bf_settings *settings, int argc, char **argv);

/* Collective. */
bf_status bf_check_same_settings(const bf_settings *settings, MPI_Comm comm);

#endif
