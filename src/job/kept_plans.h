/* Keeps the plans and arrays of one file for the next, which often has the same problem. */
#ifndef BF_KEPT_PLANS_H
#define BF_KEPT_PLANS_H

#include "src/job/benchmark_case.h"

/* A value that is all zeros keeps nothing. */
typedef struct bf_kept_plans {
    bf_benchmark_case benchmark; /* has no results; its plan is null if nothing is kept */
    bf_problem problem;
    bool reused; /* by the latest file */
} bf_kept_plans;

/* All calls are collective. The first two do nothing for a run without a place for kept plans. */

/* Moves the kept plans and arrays into a new case, if they are for the run's problem. That problem
 * then gets their placement. Otherwise this frees them, to make room, and returns false. */
bool bf_take_kept_plans(bf_run *run, bf_benchmark_case *benchmark);

/* Moves a case's plans and arrays out of it, after a file that ended with `status`. Those that may
 * have caused a failure stay in the case. */
void bf_keep_plans(const bf_run *run, bf_benchmark_case *benchmark, bf_status status);

void bf_release_kept_plans(bf_kept_plans *kept);

#endif
