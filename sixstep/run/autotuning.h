/* Autotuning at planning time. The plan runs on temporary arrays, so that the searches for tilings
 * (cpu/tuner.h) end before the caller's first execution, and can time whole passes. Plans that
 * differ in their sweeps or in how their messages travel are timed against each other in the same
 * way. */
#ifndef BF_AUTOTUNING_H
#define BF_AUTOTUNING_H

#include "sixstep/run/plan_set.h"

/* What is tuned. Both functions are collective. */
typedef struct {
    const bf_problem *problem;
    const bf_resources *resources;
    bf_footprint *footprint;
    bf_tuner *tuner;
    void *state;
    bf_status (*execute)(void *state, void *input, void *output, bf_phases *phases);
    /* Replaces the plans and the tuner by new ones for this variant. */
    bf_status (*take_variant)(void *state, const bf_variant *variant);
} bf_tunable;

/* Collective. Executes the plan until the tuner's searches are decided. If the time runs out first,
 * it stops, and marks the footprint as cut short. `seconds`, if not null, gets the median time of a
 * few more executions. */
bf_status bf_autotune(const bf_tunable *subject, double time_limit, double *seconds);

bool bf_has_rival_variants(const bf_problem *problem, const bf_variant *usual);

/* Collective. Tunes and times the present variant and its rivals, and leaves the fastest in place.
 * `has_tilings` tells whether that one's searches have ended, even if the time ran out later. */
bf_status bf_autotune_variants(const bf_tunable *subject, bf_variant usual, bool *has_tilings);

#endif
