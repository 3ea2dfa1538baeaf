/* What the steps of a plan read and write, as the validator understands the kernels. */
#ifndef BF_ACCESSES_H
#define BF_ACCESSES_H

#include "sixstep/plan/plan.h"
#include "sixstep/plan/validator/index_set.h"

/* What all ranks together touch of one buffer. The set counts reals, so that buffers of real and of
 * complex elements compare. Its first axes are those of the step. */
typedef struct {
    bf_buffer buffer;
    bf_index_set set;
} bf_access;

static inline int bf_reals_in_element(const bf_buffer *buffer)
{
    return buffer->real ? 1 : 2;
}

/* Whether a step uses that side at all: a pass that fills its target has no source. */
bool bf_uses_side(const bf_step *step, bf_side side);

/* The number of a step's axes, and the indices of one. */
int bf_step_axes(const bf_step *step);
int64_t bf_axis_indices(const bf_step *step, int axis);

/* The points that each DFT of a step transforms, or 1 for a step without DFTs. */
int64_t bf_dft_points(const bf_step *step);

/* The first cut of an axis, or null. */
const bf_cut *bf_cut_of_axis(const bf_partition *partition, int axis);

/* The elements at a box's addresses, before any division by its step. */
bf_index_set bf_set_of_box(const bf_box *box);

/* The elements that a pass, or a slice of one, touches on one side. */
bf_index_set bf_touched_elements(const bf_plan *plan, const bf_pass *pass, bf_side side);

/* A step's access on one side. In the scratch, it is that of the largest chunk. On a panel, it has
 * the positions that the panel stands for. */
bf_access bf_access_of(const bf_plan *plan, const bf_step *step, bf_side side);

/* Whether two buffers keep every position that both have at the same place of the same memory. */
bool bf_lie_alike(const bf_buffer *one, const bf_buffer *other);

/* Whether they may keep different positions at one place. */
bool bf_are_aliased(const bf_buffer *one, const bf_buffer *other);

/* Whether two accesses may touch the same place. */
bool bf_conflict(const bf_access *one, const bf_access *other);

/* Whether each index of an axis writes nothing that another index of it reads. The two accesses may
 * have that axis under different numbers. */
bool bf_is_confined(const bf_access *read, int read_axis, const bf_access *write, int write_axis);

#endif
