/* A tuning file keeps the tilings that autotuning chose, for later plans. It is for one problem on
 * one kind of node, and is named by a hash of both. It only saves time, so a file that is missing,
 * stale, damaged or unwritable is ignored. */
#ifndef BF_TUNING_FILE_H
#define BF_TUNING_FILE_H

#include "sixstep/run/plan_set.h"

/* Collective. Rank 0 reads the file, and every rank with the same processor, threads and plan takes
 * the tilings from it. Returns whether rank 0 found a valid file. */
bool bf_tuning_load(const bf_plan *plan, const bf_resources *resources, bf_tuner *tuner);

/* Rank 0 writes the tilings of the searches that have ended to the file. */
void bf_tuning_save(const bf_plan *plan, const bf_resources *resources, const bf_tuner *tuner);

/* The same two for the variant that autotuning has found fastest. */
bool bf_variant_load(const bf_problem *problem, const bf_resources *resources, bf_variant *variant);
void bf_variant_save(const bf_problem *problem, const bf_resources *resources,
                     const bf_variant *variant);

#endif
