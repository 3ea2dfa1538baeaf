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

/* A block has about so many elements for each thread, which fill its cache. */
enum { BF_BLOCK_ELEMENTS_PER_THREAD = 128 * 1024 };

/* How many of a portion's long DFTs an engine takes at a time. */
int64_t bf_dfts_in_block(const bf_pass *portion, int threads, bool offered);

/* For a device that takes DFTs of any length, as they are in this pass. */
bf_decomposition bf_decompose_for_any_length(const bf_pass *pass);

#endif
