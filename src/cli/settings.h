/* What the command line asks for. The flags that describe the transform and its files go straight
 * into a job of the library, and the others are kept here. */
#ifndef BF_SETTINGS_H
#define BF_SETTINGS_H

#include "bigfft_file.h"
#include "src/cli/flags.h"
#include "src/cli/unused_flags.h"

#include <stdbool.h>

typedef enum { BF_FASTEST_THAT_FITS, BF_IN_PLACE, BF_OUT_OF_PLACE } bf_placement;

typedef struct {
    bf_command command;
    bool help, version, dry_run;
    bigfft_job *job; /* for bigfft_job_destroy, after a failure to parse too */
    bool measures;   /* whether planning will measure, and so has something for the cache */

    /* How the report is printed, and the files that it names. */
    bool json, verbose, compare, reads_files, many_files;
    const char *output, *spectrum;

    /* A dry run varies these two, as a real run does when memory is short. */
    const char *algorithm;
    bf_placement placement;

    /* The machine of a dry run. A number that was not given is 0. */
    const char *machine;
    int ranks, nodes, ranks_per_node, grid_ranks;
    int gpus_per_node; /* -1 if not given */
    double memory_bytes, link_gbit;

    /* The subcommands devices and calibrate run no job, and need these flags themselves. */
    int threads; /* 0 if not given */
    const char *kernels, *accel;
    int device_precision;       /* the bigfft_precision for which devices are matched */
    int64_t calibration_points; /* 0 if not given */

    char unused_flags[BF_UNUSED_FLAGS_BYTES]; /* a warning, or empty */
} bf_settings;

bf_status bf_settings_parse(bf_settings *settings, int argc, char **argv);

/* Collective. Refuses ranks that were given different subcommands. */
bf_status bf_check_same_command(const bf_settings *settings, MPI_Comm comm);

#endif
