/* Lets the cost model choose between plans of one problem: on several nodes between the exact
 * pipeline and the one-exchange algorithm, "soi"; and on one node between three sweeps and two. */
#ifndef BF_CHOICE_H
#define BF_CHOICE_H

#include "sixstep/run/plan_set.h"

/* Collective, unless the machine is `given`; otherwise it is measured if there is a choice. Changes
 * `variant` to the one that is chosen, and writes the reason for its algorithm into the footprint.
 */
bf_status bf_choose_variant(const bf_problem *problem, const bf_resources *resources,
                            const bigfft_machine *given, bf_variant *variant,
                            bf_footprint *footprint);

#endif
