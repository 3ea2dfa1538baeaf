/* The validator proves a plan sound without MPI or data:
 *
 *   - whatever a step reads has been written, and has not been overwritten or used up since;
 *   - every input element is read, and every output element is written;
 *   - the lengths, directions and scales of the passes amount to those of the problem;
 *   - every access lies inside its buffer;
 *   - each send has its receive, of the same size, in every chunk.
 *
 * It works on ranges and strides, so its cost grows neither with the elements nor with the chunks.
 * A failure is BF_FAILED, with a message that names the step and the fault. */
#ifndef BF_VALIDATOR_H
#define BF_VALIDATOR_H

#include "sixstep/plan/local_plan.h"

/* Checks what is the same for every rank: the flow of data through the whole buffers, and the
 * timing of the steps in each stage. `prelude` is the plan that has run once before this one, or
 * null. */
bf_status bf_validate_plan(const bf_plan *plan, const bf_plan *prelude);

/* Checks one rank's part of the work, its accesses, and its messages. */
bf_status bf_validate_local_plan(const bf_local_plan *local);

/* A checksum of the entries that this rank gets from the array's side, less one of those that it
 * passes towards the panel's. Both ends of a message or a copy give the same term, so the sum over
 * all ranks is 0 if each send has its receive. The second function takes that sum. */
uint64_t bf_message_balance(const bf_local_plan *local);
bf_status bf_validate_balance(uint64_t sum);

#endif
