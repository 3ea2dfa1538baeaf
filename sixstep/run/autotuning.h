/* Autotuning at planning time. The plan runs on temporary arrays, so that the searches for tilings
 * (cpu/tuner.h) end before the caller's first execution, and can time whole passes. */
#ifndef BF_AUTOTUNING_H
#define BF_AUTOTUNING_H

#include "cpu/tuner.h"
#include "sixstep/algorithm.h"

typedef bf_status bf_execute(void *state, void *input, void *output, bf_phases *phases);

/* Collective. Executes the plan until the tuner's searches are decided. If the planning time runs
 * out first, it stops, and marks the footprint as cut short. */
bf_status bf_autotune(const bf_problem *problem, const bf_resources *resources, bf_execute *execute,
                      void *state, bf_tuner *tuner, bf_footprint *footprint);

#endif
