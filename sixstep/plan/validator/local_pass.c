/* Checks one rank's portion of a pass: that its elements are the rank's owner's, at the right
 * addresses, and that each engine's decomposition takes every point once. */
#include "sixstep/plan/validator/checks.h"

static bool is_within(const bf_index_set *set, bf_range range)
{
    bf_index_set whole = bf_set_of_range(range);
    return bf_set_contains(&whole, set);
}

/* Whether each address, times `factor`, plus `shift`, is the position that it stands for. */
static bool maps_to(const bf_index_set *addresses, int64_t factor, int64_t shift,
                    const bf_index_set *positions)
{
    bool equal = addresses->first * factor + shift == positions->first;
    for (int a = 0; a < positions->axes; a++)
        equal &= addresses->axis[a].count == positions->axis[a].count &&
                 (positions->axis[a].count == 1 ||
                  addresses->axis[a].stride * factor == positions->axis[a].stride);
    return equal || !bf_set_size(positions);
}

static bool is_owned(const bf_local_plan *self, int s, bf_side side)
{
    const bf_step *step = &self->plan->step[s];
    const bf_local_step *local = &self->step[s];
    const bf_distribution *distribution = &step->buffer[side].distribution;
    int owner = self->rank / self->plan->strategy.group, divided = step->partition.axis;
    bf_pass portion = bf_pass_portion(step, self->rank);
    bf_index_set positions = bf_touched_elements(self->plan, &portion, side);
    bf_index_set addresses = bf_touched_elements(self->plan, &local->portion, side);
    bf_range array = bf_array_range(distribution, owner);
    if (distribution->kind != BF_CONTIGUOUS)
        return distribution->kind == BF_CYCLIC && is_within(&addresses, array) &&
               maps_to(&addresses, distribution->owners, owner, &positions);
    if (!maps_to(&addresses, 1, array.begin, &positions))
        return false;
    if (step->pass.operation == BF_CONVOLVE) /* the kernel keeps to the rank's share by itself */
        return true;
    bf_range overhang = bf_overhang_range(distribution, owner);
    bf_range beyond = {local->inside, positions.axis[divided].count};
    bf_index_set inside = bf_set_slice(positions, divided, (bf_range){0, local->inside});
    bf_index_set outside = bf_set_slice(positions, divided, beyond);
    return is_within(&inside,
                     (bf_range){bf_owned_range(distribution, owner).begin, overhang.begin}) &&
           is_within(&outside, overhang) &&
           (!bf_length(beyond) || local->overhang_shift[side] == array.begin - overhang.begin);
}

/* Follows one DFT of `length` points through the subpasses. Each must read exactly what the one
 * before it wrote, and the last must fill the target. */
static bool is_sound(const bf_plan *plan, const bf_step *step,
                     const bf_decomposition *decomposition)
{
    int64_t length = step->pass.axis[BF_POINTS].count;
    const bf_index_set whole = bf_set_of_range((bf_range){0, length});
    bf_index_set written = whole;
    bf_block_memory memory = BF_BLOCK_SOURCE;
    int64_t transformed = 1;
    for (int p = 0; p < decomposition->subpasses; p++) {
        const bf_subpass *subpass = &decomposition->subpass[p];
        bf_index_set read = bf_touched_elements(plan, &subpass->pass, BF_SOURCE);
        if (subpass->memory[BF_SOURCE] != memory || !bf_set_is_nested(&read) ||
            bf_set_size(&read) != length || !bf_set_contains(&written, &read))
            return false;
        memory = subpass->memory[BF_TARGET];
        if (decomposition->device_length && p == BF_DEVICE_DFT &&
            memory != (step->staged ? BF_BLOCK_TARGET : BF_STAGING))
            return false;
        written = bf_touched_elements(plan, &subpass->pass, BF_TARGET);
        if (!bf_set_is_nested(&written) ||
            !is_within(&written,
                       (bf_range){0, memory == BF_STAGING ? decomposition->staging : length}))
            return false;
        transformed *= subpass->pass.operation == BF_DFT ? subpass->pass.axis[BF_POINTS].count : 1;
    }
    return memory == BF_BLOCK_TARGET && transformed == bf_dft_points(step);
}

static bf_status check_decompositions(const bf_local_plan *self, int s)
{
    const bf_step *step = &self->plan->step[s];
    const bf_local_step *local = &self->step[s];
    if (step->is_long && !step->resident &&
        (!local->decompositions || local->decomposition->device_length))
        return bf_plan_fault(step, "has no decomposition for the CPU");
    for (int d = 0; d < local->decompositions; d++) {
        const bf_decomposition *each = &local->decomposition[d];
        bool twiddles = true;
        for (int p = 0; p < each->subpasses; p++)
            twiddles &= each->subpass[p].twiddle_factor > 0;
        if (bf_pass_is_twiddled(&step->pass) && !twiddles)
            return bf_plan_fault(step, "has a decomposition that loses its twiddle");
        if (!is_sound(self->plan, step, each))
            return bf_plan_fault(step, "has a decomposition that loses or repeats points");
    }
    return BF_OK;
}

bf_status bf_check_local_pass(const bf_local_plan *local, int s)
{
    const bf_step *step = &local->plan->step[s];
    for (bf_side side = BF_SOURCE; side < BF_SIDES && !bf_is_on_boxes(step); side++)
        if (bf_uses_side(step, side) && bf_is_in(&step->buffer[side], BF_ARRAY_SPACE) &&
            !is_owned(local, s, side))
            return bf_plan_fault(step, "%s outside the share of rank %d",
                                 side == BF_SOURCE ? "reads" : "writes", local->rank);
    return check_decompositions(local, s);
}
