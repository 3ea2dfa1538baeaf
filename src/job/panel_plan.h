/* The ordinary plan that transforms each panel of one sweep out of core, in place. */
#ifndef BF_PANEL_PLAN_H
#define BF_PANEL_PLAN_H

#include "sixstep/plan/out_of_core.h"
#include "src/job/run.h"

/* Collective. It fails with BF_NO_MEMORY unless the plan and its array fit within `allowance`, the
 * bytes that they may take on each rank. */
bf_status bf_create_panel_plan(const bf_run *run, const bf_out_of_core_plan *plan, int sweep,
                               int64_t allowance, bigfft_plan **panel_plan);

/* This rank's box of the first panel, by digit, with its addresses in the array. */
bf_box bf_held_box(const bf_out_of_core_plan *plan, int sweep, const bigfft_plan *panel_plan,
                   bf_side side);

#endif
