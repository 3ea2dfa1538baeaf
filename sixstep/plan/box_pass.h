/* A rank's part of a pass over boxes. A box has up to eight axes, and the engines' passes have
 * three. So axes that continue one another in memory are merged, two of the merged axes become the
 * lanes and the batch, and the pass runs once for each index of any others. */
#ifndef BF_BOX_PASS_H
#define BF_BOX_PASS_H

#include "sixstep/plan/plan.h"

/* The roles of an axis beside those of bf_axis_name. */
enum { BF_COUNTS_RUNS = BF_AXES, BF_COUNTS_COMPONENTS };

typedef struct {
    /* The rank's portion, with indices from 0. In an array or the scratch, it has the addresses of
     * that memory. */
    bf_box box[BF_SIDES];
    int role[BF_MAX_AXES];
    int innermost[BF_AXES]; /* of the axes in each role of the pass, or -1 */
    int64_t first_batch;    /* the index in the tensor at which the portion's batch starts */
} bf_box_pass;

bf_box_pass bf_localize_box_pass(const bf_plan *plan, const bf_step *step, int rank);

/* How often the pass runs in a chunk, and what it is in one of those runs. */
int64_t bf_box_pass_runs(const bf_box_pass *local, const bf_chunk *chunk);
bf_pass bf_box_pass_run(const bf_step *step, const bf_box_pass *local, const bf_chunk *chunk,
                        int64_t run);

#endif
