/* Turns the caller's options into a plan's problem, and a plan's steps into text. */
#ifndef BF_DESCRIBE_H
#define BF_DESCRIBE_H

#include "src/api/plan.h"

/* Checks the options, fills in the plan's problem and resources, and chooses the algorithm, all
 * without MPI. Set plan->resources.team first. */
bf_status bf_describe_problem(bigfft_plan *plan, int dimensions, const int64_t *shape,
                              const bigfft_options *options);

bf_status bf_write_plan_text(bigfft_plan *plan);

#endif
