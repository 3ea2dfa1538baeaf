/* Turns an arranged stage of a transform in boxes into the steps of a plan. */
#ifndef BF_BOX_STEPS_H
#define BF_BOX_STEPS_H

#include "sixstep/plan/builder.h"
#include "sixstep/plan/rules/box_stage.h"

void bf_add_box_stage(bf_plan *plan, const bf_box_stage *stage, bf_timing timing);

#endif
