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

/* How many DFTs of a rank's portion an engine takes at a time, and how they lie along its axes. */
bf_block_size bf_block_size_of(const bf_plan *plan, const bf_pass *portion, bool offered);

#endif
