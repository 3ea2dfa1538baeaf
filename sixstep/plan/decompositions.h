/* Plans the passes by which each engine computes a block of DFTs (core/decomposition.h). */
#ifndef BF_DECOMPOSITIONS_H
#define BF_DECOMPOSITIONS_H

#include "core/decomposition.h"
#include "core/sizes.h"
#include "sixstep/plan/plan.h"

/* Allocates the list of decompositions that a step's engines need, and returns its length, or -1 if
 * memory runs out. */
int bf_decompose_pass(const bf_plan *plan, const bf_step *step, const bf_sizes *device_lengths,
                      bf_decomposition **decompositions);

/* For a device that takes DFTs of any length, as they are in this pass. */
bf_decomposition bf_decompose_for_any_length(const bf_pass *pass);

#endif
