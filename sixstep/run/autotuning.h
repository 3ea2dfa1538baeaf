/* Measured planning: the plan runs on arrays of its own, so that the tuner's searches are held
 * before the first execution, and over whole passes. */
#ifndef BF_AUTOTUNING_H
#define BF_AUTOTUNING_H

#include "cpu/tuner.h"
#include "sixstep/algorithm.h"

typedef bf_status bf_execute(void *state, void *input, void *output, bf_phases *phases);

/* Collective. Stops within the planning time, and then marks the footprint as cut short. */
bf_status bf_autotune(const bf_problem *problem, const bf_resources *resources, bf_execute *execute,
                      void *state, bf_tuner *tuner, bf_footprint *footprint);

#endif
