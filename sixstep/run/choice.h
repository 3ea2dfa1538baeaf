/* How the algorithm "auto" chooses between the exact pipeline and the one-exchange algorithm,
 * "soi". */
#ifndef BF_CHOICE_H
#define BF_CHOICE_H

#include "sixstep/algorithm.h"
#include "sixstep/plan/local_plan.h"

/* Returns the reason why this rank takes the exact pipeline without comparing it with "soi", or
 * null if there is none. */
const char *bf_choice_veto(const bf_problem *problem, const bf_resources *resources);

/* Returns whether the cost model predicts "soi" to be faster than the exact plan, and writes the
 * reason into the footprint. */
bool bf_choice_prefers_soi(const bf_local_plan *exact, const bf_local_plan *soi,
                           const bigfft_machine *machine, bf_footprint *footprint);

#endif
