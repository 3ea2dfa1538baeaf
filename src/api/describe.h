/* From the caller's options to a plan's problem, and from its steps to its text. */
#ifndef BF_DESCRIBE_H
#define BF_DESCRIBE_H

#include "src/api/plan.h"

/* Checks the options and chooses the algorithm, without MPI. Set the problem's team first. */
bf_status bf_describe_problem(bigfft_plan *plan, int dimensions, const int64_t *shape,
                              const bigfft_options *options);

bf_status bf_write_plan_text(bigfft_plan *plan);

#endif
