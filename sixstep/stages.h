/* What the planner builds plans with: stages, and their cuts into chunks and waves. */
#ifndef BF_STAGES_H
#define BF_STAGES_H

#include "sixstep/plan.h"

/* Appends a stage of one chunk, dealt in runs along its slabs, or its lanes if it has one slab. */
bf_stage *bf_add_stage(bf_plan *plan, const char *name, bf_pass pass, bf_place source,
                       bf_place target);

/* `axis` counts the rows. One holder has them all, and keeps the stage dealt in runs. */
void bf_deal_by_rows(bf_stage *stage, bf_axis_name axis, bf_shares rows);
void bf_deal_in_turn(bf_stage *stage, bf_axis_name axis);

/* Only a stage that works on panels is cut. Deal it first. */
void bf_cut_into_chunks(const bf_plan *plan, bf_stage *stage, bf_axis_name axis);

/* Where it can, makes neighbouring stages run together: `columns`, which travel, and `middle`. */
void bf_overlap(const bf_plan *plan, bf_stage *columns, bf_stage *middle);

#endif
