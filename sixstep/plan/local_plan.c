#include "sixstep/plan/local_plan.h"

#include "sixstep/plan/decompositions.h"
#include "sixstep/plan/message_tables.h"

#include <stdlib.h>

/* Turns the positions on one side of the portion into the addresses of the owner's memory. */
static void localize_side(const bf_step *step, bf_side side, int owner, bf_local_step *local)
{
    const bf_distribution *distribution = &step->buffer[side].distribution;
    bf_pass *portion = &local->portion;
    if (distribution->kind == BF_CYCLIC) {
        portion->origin[side] = (portion->origin[side] - owner) / distribution->owners;
        for (bf_axis *axis = portion->axis; axis < portion->axis + BF_AXES; axis++)
            if (axis->stride[side] % distribution->owners == 0)
                axis->stride[side] /= distribution->owners;
        return;
    }
    const bf_axis *divided = &portion->axis[step->partition.axis];
    bf_range array = bf_array_range(distribution, owner);
    bf_range overhang = bf_overhang_range(distribution, owner);
    int64_t last = portion->origin[side] + (divided->count - 1) * divided->stride[side];
    if (bf_length(overhang) && divided->count && last >= overhang.begin)
        local->inside = divided->count - 1;
    portion->origin[side] -= array.begin;
    local->overhang_shift[side] = array.begin - overhang.begin;
    local->array_order[side] = bf_panel_major_of(distribution, owner);
}

static void localize_pass(const bf_local_plan *self, const bf_step *step, bf_local_step *local)
{
    if (bf_is_on_boxes(step)) {
        const bf_chunk first = bf_chunk_at(&step->partition, 0);
        local->boxes = bf_localize_box_pass(self->plan, step, self->rank);
        local->portion = bf_box_pass_run(step, &local->boxes, &first, 0);
        return;
    }
    local->portion = bf_pass_portion(step, self->rank);
    local->inside = local->portion.axis[step->partition.axis].count;
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        bf_box box = bf_pass_box(&step->pass, side);
        bf_box_sort_axes(&box, local->panel_order[side]);
        if (bf_is_in(&step->buffer[side], BF_ARRAY_SPACE))
            localize_side(step, side, self->rank / self->plan->strategy.group, local);
    }
}

bf_block bf_block_of(const bf_step *step, const bf_local_step *local, bf_pass part)
{
    return (bf_block){.pass = part,
                      .shape = step->shape,
                      .staged = step->staged,
                      .decomposition = local->decomposition,
                      .decompositions = local->decompositions};
}

double bf_portion_fraction(const bf_step *step, const bf_local_step *local)
{
    if (bf_is_on_boxes(step))
        return (double)bf_box_volume(local->boxes.box) / (double)step->partition.rows.total;
    return (double)bf_pass_elements(&local->portion) /
           (double)bf_max(bf_pass_elements(&step->pass), 1);
}

bf_pass bf_pass_chunk(const bf_step *step, const bf_local_step *local, const bf_chunk *chunk)
{
    if (bf_is_on_boxes(step))
        return bf_box_pass_run(step, &local->boxes, chunk, 0);
    bf_pass pass = local->portion;
    for (int c = 0; c < step->partition.cuts; c++) {
        int a = step->partition.cut[c].axis;
        int64_t count = pass.axis[a].count;
        pass = bf_pass_slice(
            pass, a,
            (bf_range){bf_min(chunk->index[a].begin, count), bf_min(chunk->index[a].end, count)});
    }
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        pass.origin[side] = bf_panel_major_address(local->array_order[side], pass.origin[side]);
        for (bf_axis *axis = pass.axis; axis < pass.axis + BF_AXES; axis++)
            axis->stride[side] =
                bf_panel_major_address(local->array_order[side], axis->stride[side]);
        if (bf_is_in(&step->buffer[side], BF_SCRATCH_SPACE))
            pass.origin[side] = step->pass.origin[side];
        if (!bf_is_in(&step->buffer[side], BF_RING_SPACE))
            continue;
        int64_t stride = 1;
        for (int a = BF_AXES - 1; a >= 0; a--) {
            int axis = local->panel_order[side][a];
            pass.axis[axis].stride[side] = stride;
            stride *= bf_pass_count(&pass, axis, side);
        }
        pass.origin[side] = 0;
    }
    return pass;
}

static void need(bf_memory_needs *needs, bf_memory memory, int64_t bytes)
{
    needs->bytes[memory] = bf_max(needs->bytes[memory], bytes);
}

void bf_add_memory_needs(bf_memory_needs *needs, const bf_memory_needs *more)
{
    needs->slots = (int)bf_max(needs->slots, more->slots);
    needs->pairs = bf_max(needs->pairs, more->pairs);
    needs->table_bytes += more->table_bytes;
    needs->shared_ring |= more->shared_ring;
    needs->collective |= more->collective;
    for (bf_memory memory = 0; memory < BF_MEMORIES; memory++)
        need(needs, memory, more->bytes[memory]);
}

static void make_room_for_messages(bf_memory_needs *needs, const bf_message_table *table,
                                   bf_memory panel, int64_t size)
{
    need(needs, panel, table->panel_elements * size);
    need(needs, BF_OFFSETS, (bf_table_entries(table) + 1) * (int64_t)sizeof(int64_t));
    for (bf_entry_list list = 0; list < BF_LISTS; list++) {
        int64_t most = list == BF_AT_PANEL ? bf_min(table->most[list], table->panel_elements)
                                           : table->most[list];
        need(needs, bf_memory_of_list(list, panel), table->packed[list] * most * size);
    }
    needs->pairs = bf_max(needs->pairs, table->hop[0].pairs + table->hop[1].pairs);
    needs->table_bytes += bf_message_table_bytes(table);
    needs->shared_ring |= table->transport == BF_SHARED_RING;
    needs->collective |= table->transport == BF_COLLECTIVE;
}

/* Every panel is filled or drained by a redistribution, so only those size the ring. */
static void make_room(bf_local_plan *self, const bf_step *step, const bf_message_table *messages)
{
    int group = self->plan->strategy.group, owner = self->rank / group;
    bf_memory_needs *needs = &self->needs;
    needs->slots = (int)bf_max(needs->slots, step->slots);
    for (const bf_buffer *buffer = step->buffer; buffer < step->buffer + BF_SIDES; buffer++) {
        const bf_distribution *distribution = &buffer->distribution;
        int64_t size = bf_buffer_element_bytes(self->plan, buffer);
        if (bf_is_in(buffer, BF_SCRATCH_SPACE)) {
            need(needs, BF_SCRATCH, bf_length(bf_array_range(distribution, 0)) * size);
        } else if (bf_is_in(buffer, BF_ARRAY_SPACE)) {
            need(needs, BF_OVERHANG, bf_length(bf_overhang_range(distribution, owner)) * size);
            if (buffer->memory > BF_OUTPUT)
                need(needs, buffer->memory,
                     bf_ceil_div(bf_length(bf_array_range(distribution, owner)), group) * size);
        } else if (bf_is_in(buffer, BF_RING_SPACE) && bf_has_messages(step)) {
            make_room_for_messages(needs, messages, buffer->memory, size);
        }
    }
}

static bf_status make(const bf_plan *plan, int rank, bool may_sample,
                      const bf_sizes *device_lengths, bf_local_plan *self)
{
    *self = (bf_local_plan){
        .plan = plan, .rank = rank, .step = calloc((size_t)plan->steps + 1, sizeof *self->step)};
    bool room = self->step;
    for (int s = 0; s < plan->steps && room; s++) {
        const bf_step *step = &plan->step[s];
        bf_local_step *local = &self->step[s];
        if (step->kind == BF_PASS) {
            localize_pass(self, step, local);
            bf_step typical = *step;
            typical.pass = *bf_typical_pass(step, local);
            if (step->is_long || step->offered)
                local->block = bf_block_size_of(plan, &local->portion, step->offered);
            local->decompositions =
                bf_decompose_pass(plan, &typical, device_lengths, &local->decomposition);
            room = local->decompositions >= 0;
        } else {
            room = bf_make_message_table(plan, step, rank, may_sample, &local->messages);
            self->sampled |= local->messages.sample_step > 1;
        }
        make_room(self, step, &local->messages);
    }
    return room ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate a plan");
}

bf_status bf_local_plan_make(const bf_plan *plan, int rank, const bf_sizes *device_lengths,
                             bf_local_plan *self)
{
    return make(plan, rank, false, device_lengths, self);
}

bf_status bf_local_plan_sample(const bf_plan *plan, const bf_sizes *device_lengths,
                               bf_local_plan *self)
{
    return make(plan, 0, true, device_lengths, self);
}

void bf_local_plan_release(bf_local_plan *self)
{
    for (int s = 0; self->step && s < self->plan->steps; s++) {
        free(self->step[s].decomposition);
        bf_message_table_release(&self->step[s].messages);
    }
    free(self->step);
    self->step = NULL;
}
