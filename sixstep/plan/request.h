/* From a problem and its resources to what the planner is asked for. It calls no MPI. */
#ifndef BF_REQUEST_H
#define BF_REQUEST_H

#include "sixstep/algorithm.h"

/* Whether the ranks of a node can hold their arrays in one mapping. */
bool bf_can_share_arrays(const bf_problem *problem);

/* For the CPU alone, with `group` ranks to a holder that each keep `cache_bytes` busy. */
bf_plan_request bf_request_of(const bf_problem *problem, int group, int64_t cache_bytes);

#endif
