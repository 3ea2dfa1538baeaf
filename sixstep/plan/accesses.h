/* What a pass reads and writes, as the validator understands the kernels. Sets count reals, so that
 * arrays of real and of complex elements compare. */
#ifndef BF_ACCESSES_H
#define BF_ACCESSES_H

#include "sixstep/plan/index_set.h"
#include "sixstep/plan/plan.h"

/* 1 on a side of real elements, and 2 on a side of complex ones. */
int bf_reals_in_element(const bf_plan *plan, const bf_stage *stage, bf_side side);

/* Whether the pass uses that side at all: one that fills its target has no source. */
bool bf_uses_side(const bf_pass *pass, bf_side side);

/* The elements that `pass`, a stage's pass or a slice of it, touches on one side. The set has the
 * pass's three axes first. */
bf_index_set bf_touched_elements(const bf_plan *plan, const bf_pass *pass, bf_side side);

/* Whether a side has the addresses of each rank's own part of a cyclic array, not positions in the
 * whole array. */
bool bf_has_local_addresses(const bf_stage *stage, bf_side side);

/* The reals of an array that all ranks together touch in a stage. In a rank's chunk buffer, they
 * are those of the largest chunk. */
bf_index_set bf_touched_reals(const bf_plan *plan, const bf_stage *stage, bf_side side);

#endif
