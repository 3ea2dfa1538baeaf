/* What the planner builds plans with: stages, and their cuts into chunks and waves. */
#ifndef BF_STAGES_H
#define BF_STAGES_H

#include "sixstep/plan/plan.h"

static inline bf_place bf_by(bf_route route, bf_place place)
{
    place.route = route;
    return place;
}

/* By the route to an element on any holder. */
static inline bf_place bf_from_afar(bf_place place)
{
    return bf_by(place.shares.holders > 1 ? BF_ALL_TO_ALL : BF_DIRECT, place);
}

/* Appends a stage of one chunk, dealt in runs along its slabs, or its lanes if it has one slab. */
bf_stage *bf_add_stage(bf_plan *plan, const char *name, bf_pass pass, bf_place source,
                       bf_place target);

/* A map or a move of the first `count` elements. With an `order`, it depends on their indices. */
bf_pass bf_map_of(bf_operation operation, int64_t count, int64_t order);

/* Appends such a pass, with whatever exchange its places need. */
bf_stage *bf_add_elementwise(bf_plan *plan, const char *name, bf_pass pass, bf_place source,
                             bf_place target);

/* Appends BF_REAL_COLUMNS: a stage for each column that is its own mirror image, and one for the
 * rest. */
void bf_add_real_columns(bf_plan *plan, const char *name, int64_t length, int64_t columns,
                         bf_place source, bf_place target);

/* `axis` counts the rows. One holder has them all, and keeps the stage dealt in runs. */
void bf_deal_by_rows(bf_stage *stage, bf_axis_name axis, bf_shares rows);
void bf_deal_in_turn(bf_stage *stage, bf_axis_name axis);

/* Only a stage that works on panels is cut. Deal it first. */
void bf_cut_into_chunks(const bf_plan *plan, bf_stage *stage, bf_axis_name axis);

/* Where it can, makes neighbouring stages run together: `columns`, which travel, and `middle`.
 * Either may be null. */
void bf_overlap(const bf_plan *plan, bf_stage *columns, bf_stage *middle);

#endif
