/* Takes the probes of a file's array from the runs that pass through memory. */
#ifndef BF_FILE_PROBE_H
#define BF_FILE_PROBE_H

#include "src/job/probe_sums.h"

typedef struct {
    int64_t position; /* in the file's order */
    int pick;
} bf_file_pick;

typedef struct {
    bf_array_view array; /* the whole array, without data */
    bf_probe_sweeps middle,
        ends; /* a run's ends may cut the subarrays that its middle takes whole */
    bf_file_pick picks[BF_PICKS]; /* by position */
} bf_file_probe;

/* For the input of the run's problem, or its output. */
void bf_prepare_file_probe(bf_file_probe *probe, const bf_run *run, bf_side side);

/* Adds a run of elements, numbered in the file's order. Each element must be added once. */
void bf_probe_run(const bf_file_probe *probe, bf_range run, char *data, bf_probe_sums *sums);

#endif
