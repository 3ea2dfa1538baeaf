/* What the rules build plans with. A rule drafts a pass, says how the ranks divide it and how it is
 * cut into chunks, and adds it. The builder puts a redistribution on each side that has a route. */
#ifndef BF_BUILDER_H
#define BF_BUILDER_H

#include "sixstep/plan/plan.h"

/* One side of a drafted pass: its buffer, and the route by which the pass reaches it. */
typedef struct {
    bf_buffer buffer;
    bf_route route;
} bf_operand;

static inline bf_operand bf_by(bf_route route, bf_buffer buffer)
{
    return (bf_operand){buffer, route};
}

/* For a pass that finds the buffer's elements on its own rank's owner. */
static inline bf_operand bf_local(bf_buffer buffer)
{
    return bf_by(BF_DIRECT, buffer);
}

/* For a pass that needs elements from any owner. */
static inline bf_operand bf_remote(bf_buffer buffer)
{
    return bf_by(buffer.distribution.owners > 1 ? BF_ALL_TO_ALL : BF_DIRECT, buffer);
}

static inline bf_buffer bf_scratch(int64_t elements)
{
    return (bf_buffer){BF_SCRATCH, bf_equal_shares(elements, 1), false};
}

/* A pass that has yet to be added. Its step still has the operands' own buffers. */
typedef struct {
    bf_step step;
    bf_route route[BF_SIDES];
} bf_draft;

/* The pass has the problem's direction, no scale, and one chunk. The ranks divide its batch evenly,
 * or its lanes if the batch is one. */
bf_draft bf_draft_pass(const bf_plan *plan, const char *name, bf_pass pass, bf_operand source,
                       bf_operand target);

void bf_divide_evenly(bf_draft *draft, bf_axis_name axis);
void bf_divide_in_turn(bf_draft *draft, bf_axis_name axis);

/* Divides the batch evenly, or the lanes if that leaves the busiest rank much less. */
void bf_divide_for_balance(bf_draft *draft);

/* Index i of the axis goes to the owner of row i. If there is only one owner, its ranks divide the
 * axis `otherwise` evenly. */
void bf_divide_by_rows(bf_draft *draft, bf_axis_name axis, bf_distribution rows,
                       bf_axis_name otherwise);

/* Adds a cut of an axis into ranges of this length, as many as the largest portion needs. */
void bf_cut_axis(bf_draft *draft, bf_axis_name axis, int64_t length);

/* Adds the cut that brings a chunk nearest to the strategy's size. A pass without a route stays
 * whole. Divide the pass first. */
void bf_cut_into_chunks(const bf_plan *plan, bf_draft *draft, bf_axis_name axis);

/* The elements that the strategy wants in a chunk; and those that the draft's largest chunk has. */
int64_t bf_chunk_elements(const bf_plan *plan);
int64_t bf_largest_chunk(const bf_draft *draft);

/* When a step works on a chunk. */
typedef enum {
    BF_NEW_STAGE,  /* after all earlier steps have ended */
    BF_SAME_CHUNK, /* as soon as the step before it has done that chunk */
    BF_NEXT_ROUND  /* when the steps before it have done that chunk's round */
} bf_timing;

void bf_add_pass(bf_plan *plan, const bf_draft *draft, bf_timing timing);

/* Adds a step as it is. A redistribution needs its buffers, its box and its partition. */
void bf_add_step(bf_plan *plan, bf_step step, bf_timing timing);

/* ---- Passes that several rules have ---- */

/* A map or a move of the first `count` elements. With an `order`, it depends on their indices. */
bf_pass bf_map_of(bf_operation operation, int64_t count, int64_t order);

/* Drafts such a pass, with the routes and the chunks that its buffers need; and adds one. */
bf_draft bf_draft_map(const bf_plan *plan, const char *name, bf_pass pass, bf_buffer source,
                      bf_buffer target);
void bf_add_map(bf_plan *plan, const char *name, bf_pass pass, bf_buffer source, bf_buffer target);

/* Adds BF_REAL_COLUMNS: a stage for each column that is its own mirror image, and one for all the
 * other columns. */
void bf_add_real_columns(bf_plan *plan, const char *name, int64_t length, int64_t columns,
                         bf_operand source, bf_operand target);

/* A partition of a box that the ranks divide evenly along one axis. Each chunk is consecutive in
 * row-major order, and has at most the strategy's size. With `rows`, the owners divide it by those.
 */
bf_partition bf_partition_of_box(const bf_plan *plan, const bf_box *box, int axis,
                                 const bf_distribution *rows);

#endif
