/* A local plan is one rank's part in a plan, worked out so far that the executor only has to cut it
 * into chunks: each pass with the addresses of this rank's memory and the decompositions for its
 * engines, and each redistribution with its table of messages. It is made without MPI. */
#ifndef BF_LOCAL_PLAN_H
#define BF_LOCAL_PLAN_H

#include "core/decomposition.h"
#include "core/sizes.h"
#include "core/status.h"
#include "sixstep/plan/box_pass.h"

typedef struct {
    /* The rank's portion of a pass. On a side that is an array, it has the addresses of the owner's
     * memory. The divided axis has its first `inside` indices in the array, and any other in the
     * overhang, where the addresses differ by `overhang_shift`. */
    bf_pass portion;
    int64_t inside, overhang_shift[BF_SIDES];
    /* On a side that is a panel: its axes, outermost first. */
    int panel_order[BF_SIDES][BF_MAX_AXES];
    bf_panel_major array_order[BF_SIDES]; /* each chunk's addresses are converted to it */

    /* A pass over boxes has this instead, and the first run of its first chunk as its portion. */
    bf_box_pass boxes;

    /* A long pass has a decomposition for the CPU first, unless it is resident. An offered pass has
     * one for each fixed length of device. Both kinds of pass are computed in blocks. */
    bf_block_size block;
    int decompositions;
    bf_decomposition *decomposition;

    bf_message_table messages; /* of a redistribution; a file's has only the portion */
} bf_local_step;

/* The memory that a rank provides. Where ranks share an array, this is one rank's part of it. */
typedef struct {
    int slots; /* of the ring; each has all the memories of BF_RING_SPACE */
    int64_t bytes[BF_MEMORIES];
    int64_t pairs;                /* the most pairs of messages that one chunk has */
    int64_t table_bytes;          /* of the tables of messages, which the local plan has already */
    bool shared_ring, collective; /* whether a step has that transport */
} bf_memory_needs;

typedef struct {
    const bf_plan *plan;
    int rank;
    bool sampled;
    bf_local_step *step;
    bf_memory_needs needs;
} bf_local_plan;

/* `device_lengths` are those of this rank's devices of a fixed length. The plan must outlast the
 * local plan. Release that after a failure too. */
bf_status bf_local_plan_make(const bf_plan *plan, int rank, const bf_sizes *device_lengths,
                             bf_local_plan *local);
/* The same for rank 0 and for the cost model only, in a time that hardly grows with the rank count.
 * Its tables may be samples, and its needs estimates. */
bf_status bf_local_plan_sample(const bf_plan *plan, const bf_sizes *device_lengths,
                               bf_local_plan *local);
void bf_local_plan_release(bf_local_plan *local);

/* Raises `needs` to cover `more` too. */
void bf_add_memory_needs(bf_memory_needs *needs, const bf_memory_needs *more);

/* The block that a part of a step's pass is, without its memory. */
bf_block bf_block_of(const bf_step *step, const bf_local_step *local, bf_pass part);

/* A pass with the step's axes and strides, of which each chunk is a part. */
static inline const bf_pass *bf_typical_pass(const bf_step *step, const bf_local_step *local)
{
    return bf_is_on_boxes(step) ? &local->portion : &step->pass;
}

/* The fraction of a step's pass that this rank computes. */
double bf_portion_fraction(const bf_step *step, const bf_local_step *local);

/* The part of a step's portion that is in one chunk, with the addresses of any panel or scratch.
 * For a pass over boxes, it is the chunk's first run. */
bf_pass bf_pass_chunk(const bf_step *step, const bf_local_step *local, const bf_chunk *chunk);

#endif
