#include "sixstep/plan/plan.h"

#include "core/hash.h"
#include "core/wire.h"

#include <math.h>
#include <stdlib.h>

void bf_plan_release(bf_plan *plan)
{
    free(plan->step);
    plan->step = NULL;
    plan->steps = 0;
}

int bf_stage_end(const bf_plan *plan, int first)
{
    int end = first + 1;
    while (end < plan->steps && !plan->step[end].starts_stage)
        end++;
    return end;
}

bf_side bf_side_in(const bf_step *step, bf_space space)
{
    bf_side side = BF_SOURCE;
    while (side < BF_SIDES && !bf_is_in(&step->buffer[side], space))
        side++;
    return side;
}

bool bf_has_messages(const bf_step *step)
{
    return step->kind == BF_REDISTRIBUTION && bf_side_in(step, BF_FILE_SPACE) == BF_SIDES;
}

int bf_relay_groups(const bf_plan *plan, const bf_step *step)
{
    if (step->transport == BF_SHARED_RING)
        return bf_plan_ranks(plan) / plan->strategy.ring_group;
    return step->transport == BF_TWO_HOPS ? (int)lround(sqrt(bf_plan_owners(plan))) : 0;
}

bool bf_is_guarded(const bf_plan *plan, const bf_step *step)
{
    return plan->strategy.group > 1 && (bf_plan_owners(plan) > 1 || bf_is_on_boxes(step)) &&
           bf_has_messages(step) &&
           !step->buffer[bf_side_in(step, BF_ARRAY_SPACE)].distribution.panel_width;
}

const bf_step *bf_find_pass(const bf_plan *plan, bf_operation operation)
{
    for (int s = 0; s < plan->steps; s++)
        if (plan->step[s].kind == BF_PASS && plan->step[s].pass.operation == operation)
            return &plan->step[s];
    return NULL;
}

bf_pass bf_pass_portion(const bf_step *step, int rank)
{
    const bf_partition *partition = &step->partition;
    bf_range range = bf_portion_range(partition, rank);
    if (partition->division != BF_IN_TURN)
        return bf_pass_slice(step->pass, partition->axis, range);
    bf_pass pass = bf_pass_slice(step->pass, partition->axis, (bf_range){rank, rank + 1});
    bf_axis *axis = &pass.axis[partition->axis];
    axis->count = bf_length(range);
    axis->twiddle *= partition->ranks;
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++)
        axis->stride[side] *=
            bf_is_in(&step->buffer[side], BF_SCRATCH_SPACE) ? 1 : partition->ranks;
    return pass;
}

bf_chunk bf_box_portion(const bf_step *step, int rank)
{
    const bf_partition *partition = &step->partition;
    int group = partition->ranks / partition->rows.owners;
    const bf_box box = bf_owner_box(&partition->rows, rank / group);
    bf_chunk portion = {0};
    for (int a = 0; a < box.axes; a++)
        portion.index[a] = box.axis[step->tensor_axis[a]].index;
    bf_range *divided = &portion.index[partition->axis];
    *divided = bf_part(*divided, bf_ceil_div(bf_length(*divided), group), rank % group);
    return portion;
}

static bf_box view_of_box_portion(const bf_step *step, int rank)
{
    const bf_chunk portion = bf_box_portion(step, rank);
    bf_box box = step->view;
    for (int a = 0; a < box.axes; a++) {
        box.origin += portion.index[a].begin * box.axis[a].stride;
        box.axis[a].index = (bf_range){0, bf_length(portion.index[a])};
    }
    return box;
}

bf_box bf_view_portion(const bf_step *step, int rank)
{
    if (bf_is_on_boxes(step))
        return view_of_box_portion(step, rank);
    const bf_partition *partition = &step->partition;
    bf_range range = bf_portion_range(partition, rank);
    bf_box box = step->view;
    bf_box_axis *axis = &box.axis[partition->axis];
    bool in_turn = partition->division == BF_IN_TURN;
    box.origin += (in_turn ? rank : range.begin) * axis->stride;
    /* The mirror images are as far from the end as the columns are from the start. */
    if (step->mirrored)
        axis[-1].stride += (partition->indices - range.end - range.begin) * axis->stride;
    axis->stride *= in_turn ? partition->ranks : 1;
    axis->index = (bf_range){0, bf_length(range)};
    return box;
}

int64_t bf_panel_bytes(const bf_plan *plan, const bf_step *step)
{
    const bf_message_table first = {.portion = bf_view_portion(step, 0)};
    const bf_chunk chunk = bf_chunk_at(&step->partition, 0);
    const bf_box panel = bf_panel_box(&first, NULL, &chunk);
    return bf_box_volume(&panel) * bf_buffer_element_bytes(plan, step->buffer);
}

int bf_plan_exchanges(const bf_plan *plan)
{
    int exchanges = 0;
    for (int s = 0; s < plan->steps && bf_plan_owners(plan) > 1; s++)
        exchanges += plan->step[s].route == BF_ALL_TO_ALL;
    return exchanges;
}

double bf_plan_wire_part(const bf_plan *plan)
{
    int64_t least = BF_MIB;
    for (int s = 0; s < plan->steps; s++)
        least = bf_min(least, bf_wire_bytes(BF_MIB, plan->step[s].wire_bits));
    return (double)least / (double)BF_MIB;
}

static uint64_t hash_of_step(uint64_t hash, const bf_step *step)
{
    const bf_partition *partition = &step->partition;
    hash = BF_HASH_NUMBERS(hash, step->kind, step->starts_stage, step->lag, step->duration,
                           step->awaits_round, step->transport, step->wire_bits, step->view.origin,
                           partition->axis, partition->indices, partition->division,
                           partition->grain, partition->backwards);
    for (int c = 0; c < partition->cuts; c++)
        hash = BF_HASH_NUMBERS(hash, partition->cut[c].axis, partition->cut[c].length,
                               partition->cut[c].count);
    for (int a = 0; a < step->view.axes; a++)
        hash = BF_HASH_NUMBERS(hash, step->view.axis[a].index.end, step->view.axis[a].stride);
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++)
        hash = bf_distribution_hash(BF_HASH_NUMBERS(hash, step->buffer[side].memory),
                                    &step->buffer[side].distribution);
    return bf_distribution_hash(hash, &partition->rows);
}

uint64_t bf_plan_hash(const bf_plan *plan)
{
    uint64_t hash = BF_HASH_NUMBERS(bf_problem_hash(&plan->problem), plan->strategy.group);
    for (int s = 0; s < plan->steps; s++)
        hash = hash_of_step(hash, &plan->step[s]);
    return hash;
}
