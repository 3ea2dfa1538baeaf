/* Makes plans. Nothing here calls MPI. Release a plan after a failure too. */
#ifndef BF_PLANNER_H
#define BF_PLANNER_H

#include "core/status.h"
#include "sixstep/plan/plan.h"

/* Whether a plan of two sweeps through memory might be faster than the usual one of three. */
bool bf_has_choice_of_sweeps(const bf_problem *problem, const bf_hardware *hardware);

/* The powers of two that a device's length may be at most, and should be if it is free. */
typedef struct {
    int64_t longest, usual;
} bf_device_room;

bf_device_room bf_plan_device_room(const bf_problem *problem, const bf_strategy *strategy);

bf_status bf_plan_make(const bf_problem *problem, const bf_strategy *strategy, bf_plan *plan);

/* The prelude runs once before that plan does. It has no steps unless there is a filter to make. */
bf_status bf_plan_make_prelude(const bf_problem *problem, const bf_strategy *strategy,
                               bf_plan *plan);

/* The plan that fills the array of one side from a file, or hands that array to a file. */
bf_status bf_plan_make_file_transfer(const bf_problem *problem, bf_side side, bool column_major,
                                     bool fills_array, bf_limits limits, bf_plan *plan);

/* The complex elements in a chunk of such a plan, unless the limits say otherwise. */
enum { BF_FILE_CHUNK_ELEMENTS = 128 * 1024 };

#endif
