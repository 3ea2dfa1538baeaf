/* One stage of a transform in boxes: one or two passes, from one array to another. Two passes take
 * a few planes at a time, which stay in the cache between them. A side whose array has other boxes
 * than the passes is fetched or delivered. */
#ifndef BF_BOX_STAGE_H
#define BF_BOX_STAGE_H

#include "sixstep/plan/plan.h"

enum { BF_STAGE_PASSES = 2 };

typedef struct {
    int passes, axis[BF_STAGE_PASSES];
    /* The owners' boxes before each pass and after the last. Their memory is not set. */
    bf_buffer data[BF_STAGE_PASSES + 1];
    bf_buffer end[BF_SIDES];
    double scale;

    /* bf_arrange_stage sets the rest. */
    bool through_panel[BF_SIDES];
    bool swaps; /* the pass transposes a square of rows in place */
    /* The end that holds the planes between two passes, or BF_SIDES for the scratch. */
    bf_side between;
    int component_axis; /* a short axis within the innermost pass's points, or -1 */
    unsigned cuttable;  /* a bit for each axis along which chunks may be cut */
    bf_partition partition;
} bf_box_stage;

/* Decides how the stage runs, and returns its cost, where a sweep through memory is BF_SWEEP_COST.
 * A stage of one pass can always run, and any other costs BF_IMPOSSIBLE if it cannot. */
enum { BF_SWEEP_COST = 10, BF_WORK_ARRAY_COST = 30, BF_IMPOSSIBLE = 10000 };
int bf_arrange_stage(const bf_plan *plan, bf_box_stage *stage);

/* Cuts two arranged stages into the same rounds, so that the second can work on what the first has
 * delivered while later rounds travel. False if they do not suit that, and are unchanged. */
bool bf_overlap_stages(const bf_plan *plan, bf_box_stage *first, bf_box_stage *second);

/* Whether the ranks' passes along an axis are the plain DFTs that devices can take. */
bool bf_offers_axis(const bf_plan *plan, int axis);

#endif
