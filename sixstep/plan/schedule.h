/* Completes a plan once all its steps are there: how each redistribution travels, and the lags and
 * the ring of each stage. */
#ifndef BF_SCHEDULE_H
#define BF_SCHEDULE_H

#include "sixstep/plan/plan.h"

void bf_schedule_plan(bf_plan *plan);

#endif
