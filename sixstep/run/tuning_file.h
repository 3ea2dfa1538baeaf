/* The tilings that measured planning chose, kept for later plans. A file is for one problem on one
 * kind of node, and is named by a hash of that. It only saves time, so one that is missing, stale,
 * damaged or unwritable is passed over. */
#ifndef BF_TUNING_FILE_H
#define BF_TUNING_FILE_H

#include "cpu/tuner.h"
#include "sixstep/algorithm.h"

/* Collective. Rank 0 reads, for all ranks that are like it. Returns whether it found the file.
 * `passes` is a hash of the plan. */
bool bf_tuning_load(const bf_plan *plan, const bf_resources *resources, bf_tuner *tuner);

/* Rank 0 writes the searches that are decided. */
void bf_tuning_save(const bf_plan *plan, const bf_resources *resources, const bf_tuner *tuner);

#endif
