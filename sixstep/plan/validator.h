/* The validator proves a plan sound without MPI or data:
 *
 *   - whatever a step reads has been written, and has not been overwritten or used up since;
 *   - every input element is read, and every output element is written;
 *   - every access lies inside its buffer;
 *   - each send has its receive, of the same size.
 *
 * It works on ranges and strides, so its cost does not grow with the number of elements. A failure
 * is BF_FAILED, with a message that names the step and the fault. */
#ifndef BF_VALIDATOR_H
#define BF_VALIDATOR_H

#include "core/status.h"
#include "sixstep/plan/plan.h"

/* The flow of data through the whole arrays, which is the same for every rank. `prelude` has run
 * once before the plan, and may have no stages. */
bf_status bf_validate_data_flow(const bf_plan *prelude, const bf_plan *plan);

/* One rank's part of the work, its accesses and its messages, within the buffers that it has. */
bf_status bf_validate_rank(const bf_plan *plan, int rank, const bf_plan_buffers *buffers);

/* That what `rank` sends under its plan is what its partners receive under theirs, and the reverse.
 * `plans` has an entry for every rank. */
bf_status bf_validate_messages(const bf_plan *const *plans, int rank);

/* For the validator's own files. */
#define bf_plan_fault(stage, format, ...)                                                          \
    bf_fail(BF_FAILED, "the plan is faulty, which is a bug in bigfft: step '%s' " format,          \
            (stage)->name, __VA_ARGS__)

#endif
