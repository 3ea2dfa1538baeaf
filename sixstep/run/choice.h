/* How the algorithm "auto" chooses between the exact pipeline and the transform with one exchange.
 */
#ifndef BF_CHOICE_H
#define BF_CHOICE_H

#include "sixstep/algorithm.h"
#include "sixstep/plan/local_plan.h"

/* The reason why this rank takes the exact pipeline without comparing the two, or null. */
const char *bf_choice_veto(const bf_problem *problem, const bf_resources *resources);

/* Compares the two by the cost model, and writes the reason into the footprint. */
bool bf_choice_prefers_soi(const bf_local_plan *exact, const bf_local_plan *soi,
                           const bigfft_machine *machine, bf_footprint *footprint);

#endif
