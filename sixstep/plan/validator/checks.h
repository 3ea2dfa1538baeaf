/* What the validator's files have in common. */
#ifndef BF_VALIDATOR_CHECKS_H
#define BF_VALIDATOR_CHECKS_H

#include "sixstep/plan/local_plan.h"
#include "sixstep/plan/validator/accesses.h"

#include <inttypes.h>

/* Returns BF_FAILED, with a message that goes on from the step's name. */
__attribute__((format(printf, 2, 3))) bf_status bf_plan_fault(const bf_step *step,
                                                              const char *format, ...);

/* Follows the values from the plan's source to its target. */
bf_status bf_check_data_flow(const bf_plan *plan, const bf_plan *prelude);

/* Checks that the passes amount to the problem's transform. depth[s] is the number of passes that
 * the values which step s writes have been through, or negative if those are zeros. */
bf_status bf_check_arithmetic(const bf_plan *plan, const int *depth);

/* Checks that the steps from `first` to `end`, which are a stage, cannot disturb one another. */
bf_status bf_check_stage(const bf_plan *plan, int first, int end);

/* For a plan whose steps are divided by boxes, the first takes the place of the data flow and the
 * arithmetic. The second checks one step on one rank, beside its messages and its decompositions.
 */
bf_status bf_check_box_flow(const bf_plan *plan);
bf_status bf_check_box_step(const bf_local_plan *local, int step);

/* Checks the steps that are offered to devices. */
bf_status bf_check_offers(const bf_plan *plan);

/* Check one step of a local plan. */
bf_status bf_check_local_pass(const bf_local_plan *local, int step);
bf_status bf_check_messages(const bf_local_plan *local, int step);
bf_status bf_check_hops(const bf_local_plan *local, int step);

/* Fails unless a local plan has so many bytes of one of its memories. */
bf_status bf_check_room(const bf_local_plan *local, int step, bf_memory memory, int64_t bytes);

#endif
