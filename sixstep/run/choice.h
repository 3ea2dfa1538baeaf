/* Whether a transform takes the exact pipeline or the plan with one exchange. */
#ifndef BF_CHOICE_H
#define BF_CHOICE_H

#include "sixstep/algorithm.h"

/* Null if "auto" may take the plan with one exchange, and else why not. Calls no MPI. */
const char *bf_choice_veto(const bf_problem *problem, const bf_plan_request *request);

/* Compares the two plans on a machine, and explains the outcome in the footprint. */
bool bf_choice_prefers_soi(const bf_plan *exact, const bf_plan *soi, const bigfft_machine *machine,
                           bf_footprint *footprint);

#endif
