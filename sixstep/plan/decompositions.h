/* Plans the passes by which each engine computes a block of DFTs (core/decomposition.h). */
#ifndef BF_DECOMPOSITIONS_H
#define BF_DECOMPOSITIONS_H

#include "sixstep/plan/local_plan.h"

/* Gives a local step the decompositions that its engines need. False if memory runs out. */
bool bf_decompose_pass(const bf_plan *plan, const bf_step *step, const bf_sizes *device_lengths,
                       bf_local_step *local);

/* For a device that takes DFTs of any length, as they are in this pass. */
bf_decomposition bf_decompose_for_any_length(const bf_pass *pass);

#endif
