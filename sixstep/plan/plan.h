/* A plan is a list of steps. It is computed from sizes alone, without MPI or the arrays, and is the
 * same on every rank.
 *
 * A step is a pass or a redistribution, and goes from one buffer to another. Consecutive steps form
 * a stage, in which they work chunk by chunk, each a fixed number of chunks behind the one before
 * it. That is how messages overlap with arithmetic. A stage ends on all ranks of an owner before
 * the next one starts. */
#ifndef BF_PLAN_H
#define BF_PLAN_H

#include "sixstep/plan/buffer.h"
#include "sixstep/plan/partition.h"
#include "sixstep/plan/strategy.h"

typedef enum { BF_PASS, BF_REDISTRIBUTION } bf_step_kind;

/* How far the elements of a redistribution travel. */
typedef enum {
    BF_DIRECT,     /* not at all */
    BF_NEIGHBOURS, /* only a few do: rows that straddle two owners, or a single column */
    BF_AHEAD,      /* it is half of an all-to-all, which a later stage completes */
    BF_ALL_TO_ALL
} bf_route;

typedef struct {
    const char *name;
    bf_step_kind kind;
    bf_buffer buffer[BF_SIDES];
    bf_partition partition;

    bool starts_stage;
    int64_t lag;       /* the chunks by which it runs behind the step before it */
    int duration;      /* a chunk's messages travel until so many more chunks have started */
    bool awaits_round; /* each of its rounds needs that round of the earlier steps on all ranks */
    int slots;         /* of the ring, if the step has a buffer there */

    /* A pass gives positions in the whole array as its addresses, even on a side that is a panel.
     * A panel has the axes in the order of their strides, from the largest on. */
    bf_pass pass;
    bool is_long; /* its DFTs are too long for tiles, and each engine takes them in subpasses */
    bool offered; /* devices are among its engines */
    /* The next two are ways to offer a pass in which the CPU cannot redo a failed device's block.
     * The transform then starts again by another plan, so no step until then may write the input.
     */
    bool staged;    /* the target is the staging array, and the devices work there */
    bool resident;  /* the pass is one block, which stays in one device's memory */
    bf_shape shape; /* if it has axes, each long DFT is a transform of this shape */
    int64_t fold;   /* if set, source point h L / fold + l of a long DFT lies at place l fold + h */

    /* A pass over boxes transforms this axis of the tensor, which is its `view`. Its buffers give
     * the addresses, and its `pass` says only what is computed, with all lines on the lanes. */
    int axis;

    /* A redistribution moves the elements of a box, whose addresses are positions in its array or
     * its file. A panel has that box's axes in their order. */
    bf_box view;
    int tensor_axis[BF_MAX_AXES]; /* for an array in boxes: the axis that each of those is */
    bf_route route;
    bf_transport transport;
    int wire_bits;  /* if set, messages have so many bits for each real (core/wire.h) */
    bool mirrored;  /* the box is of real columns and their mirror images; see core/messages.h */
    bool truncates; /* elements beyond the array's end are dropped */
} bf_step;

typedef struct {
    bf_problem problem;
    bf_strategy strategy;
    /* What the plan is given, and what it must leave. A plan that is given nothing has a source of
     * no elements. */
    bf_buffer end[BF_SIDES];
    int steps;
    bf_step *step;
    bool incomplete; /* memory ran out while it was made */
} bf_plan;

void bf_plan_release(bf_plan *plan);

static inline int bf_plan_ranks(const bf_plan *plan)
{
    return plan->problem.layout[BF_SOURCE].distribution.owners;
}

static inline int bf_plan_owners(const bf_plan *plan)
{
    return bf_plan_ranks(plan) / plan->strategy.group;
}

static inline int64_t bf_buffer_element_bytes(const bf_plan *plan, const bf_buffer *buffer)
{
    return bf_element_bytes(plan->problem.precision) / (buffer->real ? 2 : 1);
}

static inline bool bf_has_whole_passes(const bf_plan *plan)
{
    return plan->strategy.offload.block_elements > 0;
}

/* Whether a step is divided by the owners' boxes. In a plan, all steps are or none. */
static inline bool bf_is_on_boxes(const bf_step *step)
{
    return step->partition.division == BF_BY_BOXES;
}

/* For such a step, the indices in the tensor that a rank has on each axis of the view. */
bf_chunk bf_box_portion(const bf_step *step, int rank);

/* The number of the first step after the stage that starts with step `first`. */
int bf_stage_end(const bf_plan *plan, int first);

/* The side of a step whose buffer is in this space, or BF_SIDES if there is none. */
bf_side bf_side_in(const bf_step *step, bf_space space);

/* Whether a step moves chunks between an array and the ranks' panels. */
bool bf_has_messages(const bf_step *step);

/* The number of groups that a redistribution's owners form for their relays, or 0 if it has none.
 */
int bf_relay_groups(const bf_plan *plan, const bf_step *step);

/* Whether the ranks of an owner meet in each chunk of a redistribution, after their reads and
 * before their writes. A panel-major array is never the one that they read. */
bool bf_is_guarded(const bf_plan *plan, const bf_step *step);

/* The first pass with this operation, or null. */
const bf_step *bf_find_pass(const bf_plan *plan, bf_operation operation);

/* A rank's portion of a pass, and of a redistribution's box. The box's indices start at 0. */
bf_pass bf_pass_portion(const bf_step *step, int rank);
bf_box bf_view_portion(const bf_step *step, int rank);

/* The size of a redistribution's first chunk on rank 0. */
int64_t bf_panel_bytes(const bf_plan *plan, const bf_step *step);

/* The number of all-to-all exchanges. */
int bf_plan_exchanges(const bf_plan *plan);

/* The part of their bytes that the most shortened messages keep. */
double bf_plan_wire_part(const bf_plan *plan);

/* A hash of all that shapes the plan's messages, by which the ranks see that they agree. */
uint64_t bf_plan_hash(const bf_plan *plan);

#endif
