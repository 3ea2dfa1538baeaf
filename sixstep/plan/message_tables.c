/* A rank has one partner in each other owner: the rank with the same place among that owner's
 * ranks. So it sends one message to a node, not one to every rank. In pair s it sends to the owner
 * s further up and receives from the one s further down, so no owner is everybody's partner at
 * once.
 */
#include "sixstep/plan/message_tables.h"

#include <stdlib.h>

typedef struct {
    const bf_step *step;
    const bf_distribution *distribution;
    bf_chunk first; /* the first chunk, which is as large as any */
    bf_message_table *table;
} tabulation;

/* The most elements of a box that one chunk can have. A box with a step has one element in each
 * `step` of a run, and a run goes on through every axis that continues it. */
static int64_t most_in_chunk(const tabulation *self, const bf_box *box)
{
    int64_t run = 1, runs = 1;
    for (int a = box->axes - 1; a >= 0; a--) {
        int64_t count = bf_min(bf_length(box->axis[a].index), bf_length(self->first.index[a]));
        *(runs == 1 && box->axis[a].stride == run ? &run : &runs) *= count;
    }
    return runs * bf_ceil_div(run, box->step);
}

/* Enters what `owner` has of a portion. `most` gets a bound on that message's size in a chunk. */
static bool enter_message(const tabulation *self, const bf_box *portion, int owner, int partner,
                          bf_message_entry *entry, int64_t *most)
{
    const bf_step *step = self->step;
    bf_box boxes[BF_MAX_OWNED_BOXES];
    int count = bf_owned_boxes(self->distribution, owner, portion, step->tensor_axis, boxes);
    *entry = (bf_message_entry){.partner = partner};
    if (step->mirrored)
        entry->mirrored_columns = bf_length(portion->axis[step->partition.axis].index);
    *most = 0;
    for (int b = 0; b < count; b++)
        *most += most_in_chunk(self, &boxes[b]);
    if (count > 1)
        *most = bf_min(*most, most_in_chunk(self, portion));
    return bf_store_boxes(self->table, entry, boxes, count);
}

static bool append_pair(bf_message_table *table, bf_message_pair pair)
{
    /* The list doubles whenever its length is a power of two. */
    if (!table->pairs || bf_is_pow2(table->pairs)) {
        bf_message_pair *longer =
            realloc(table->pair, (size_t)bf_max(2 * table->pairs, 1) * sizeof pair);
        if (!longer)
            return false;
        table->pair = longer;
    }
    table->pair[table->pairs++] = pair;
    return true;
}

/* Whether the box's row-major order is that of its addresses. */
static bool is_ascending(const bf_box *box)
{
    int64_t outer_stride = INT64_MAX;
    for (int a = 0; a < box->axes; a++) {
        if (bf_length(box->axis[a].index) <= 1)
            continue;
        if (box->axis[a].stride > outer_stride)
            return false;
        outer_stride = box->axis[a].stride;
    }
    return true;
}

bool bf_make_message_table(const bf_plan *plan, const bf_step *step, int rank,
                           bf_message_table *table)
{
    *table = (bf_message_table){.portion = bf_view_portion(step, rank)};
    if (!bf_has_messages(step))
        return true;
    bf_side side = bf_side_in(step, BF_ARRAY_SPACE);
    const tabulation self = {step, &step->buffer[side].distribution,
                             bf_chunk_at(&step->partition, 0), table};
    int group = plan->strategy.group, owners = bf_plan_owners(plan), home = rank / group;
    int64_t most;
    table->panel_elements = most_in_chunk(&self, &table->portion);
    table->contiguous = self.distribution->kind == BF_CONTIGUOUS && is_ascending(&step->view);
    bool room = enter_message(&self, &table->portion, home, rank, &table->own, &most);
    for (int s = 1; s < owners && room; s++) {
        /* A fetch sends from the array, and a delivery from the panel. */
        int up = (home + s) % owners, down = (home + owners - s) % owners;
        int array_partner = (side == BF_SOURCE ? up : down) * group + rank % group;
        int panel_partner = (side == BF_SOURCE ? down : up) * group + rank % group;
        bf_box theirs = bf_view_portion(step, array_partner);
        bf_message_pair pair;
        room = enter_message(&self, &table->portion, panel_partner / group, panel_partner,
                             &pair.of_panel, &most) &&
               enter_message(&self, &theirs, home, array_partner, &pair.of_array, &most);
        table->bounce_elements += most;
        if (room && (pair.of_array.boxes || pair.of_panel.boxes))
            room = append_pair(table, pair);
    }
    return room;
}
