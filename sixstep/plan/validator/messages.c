/* Checks one rank's table of messages. A table describes each message for all chunks at once, so
 * what holds for its boxes holds in every chunk. */
#include "core/hash.h"
#include "sixstep/plan/validator/checks.h"
#include "sixstep/plan/validator/validator.h"

typedef struct {
    const bf_local_plan *local;
    const bf_step *step;
    const bf_message_table *table;
    const bf_distribution *distribution;
    int group, home;
} table_check;

/* The positions of a box's elements, by the portion in whose indices the box is given. */
static bf_index_set positions_of(const bf_box *box, const bf_box *portion)
{
    bf_box placed = *portion;
    for (int a = 0; a < portion->axes; a++)
        placed.axis[a].index = box->axis[a].index;
    return bf_set_of_box(&placed);
}

static bool is_part_of(const bf_box *box, const bf_box *portion)
{
    bool inside = box->axes == portion->axes;
    for (int a = 0; a < box->axes && inside; a++)
        inside =
            box->axis[a].index.begin >= 0 && box->axis[a].index.end <= portion->axis[a].index.end;
    return inside;
}

static bool has_strides_of(const bf_box *box, const bf_box *portion)
{
    bool equal = true;
    for (int a = 0; a < box->axes; a++)
        equal &= box->axis[a].stride == portion->axis[a].stride;
    return equal;
}

/* Whether the box has the addresses at which `owner` keeps those elements of the portion. */
static bool is_in_given_box(const table_check *self, const bf_box *box, const bf_box *portion,
                            int owner)
{
    const bf_distribution *distribution = self->distribution;
    const bf_range *given = distribution->boxes + (int64_t)owner * distribution->axes;
    int64_t position = positions_of(box, portion).first, address = 0, stride = 1;
    bool right = box->step == 1 && !box->in_overhang && box->axes == distribution->axes;
    for (int t = distribution->axes - 1; t >= 0 && right; stride *= bf_length(given[t--])) {
        int a = 0;
        while (a < box->axes - 1 && self->step->tensor_axis[a] != t)
            a++;
        int64_t length = bf_length(self->step->view.axis[a].index), index = position % length;
        position /= length;
        address += (index - given[t].begin) * stride;
        right = box->axis[a].stride == stride && index >= given[t].begin &&
                index + bf_length(box->axis[a].index) <= given[t].end;
    }
    return right && address == bf_set_of_box(box).first;
}

/* Whether `owner` has all elements of the box, and keeps them at the box's addresses. */
static bool is_owned(const table_check *self, const bf_box *box, const bf_box *portion, int owner)
{
    const bf_distribution *distribution = self->distribution;
    if (!is_part_of(box, portion))
        return false;
    if (distribution->kind == BF_GIVEN_BOXES)
        return is_in_given_box(self, box, portion, owner);
    if (distribution->kind == BF_CYCLIC)
        return has_strides_of(box, portion) && box->step == distribution->owners &&
               box->origin == portion->origin - owner && box->axis[box->axes - 1].stride == 1;
    bf_index_set positions = positions_of(box, portion);
    bf_range hull = bf_set_hull(&positions), overhang = bf_overhang_range(distribution, owner);
    bf_range held = box->in_overhang
                        ? overhang
                        : (bf_range){bf_owned_range(distribution, owner).begin, overhang.begin};
    int64_t start = box->in_overhang ? overhang.begin : bf_array_range(distribution, owner).begin;
    return has_strides_of(box, portion) && box->step == 1 &&
           box->origin == portion->origin - start && hull.begin >= held.begin &&
           hull.end <= held.end;
}

/* A bound on a box's elements in any one chunk. Of w consecutive positions, an owner of a cyclic
 * array has at most ceil(w / step). The inner axes are consecutive while they leave no gap. */
static int64_t most_in_chunk(const bf_step *step, const bf_box *box)
{
    int64_t volume = 1, consecutive = 1;
    for (int a = box->axes - 1; a >= 0; a--) {
        const bf_cut *cut = bf_cut_of_axis(&step->partition, a);
        int64_t count = bf_length(box->axis[a].index);
        count = cut ? bf_min(count, cut->length) : count;
        if (volume == consecutive && box->axis[a].stride == consecutive)
            consecutive *= count;
        volume *= count;
    }
    return volume ? volume / consecutive * ((consecutive + box->step - 1) / box->step) : 0;
}

/* The sums over one message's boxes. */
typedef struct {
    int64_t volume, most_in_chunk;
} message_size;

/* The boxes must be the owner's, and must not overlap. Those of a contiguous array must follow one
 * another, so that a panel in ascending order has them as one run. */
static bool check_message(const table_check *self, const bf_message_entry *entry,
                          const bf_box *portion, int owner, message_size *size)
{
    bool contiguous = self->distribution->kind == BF_CONTIGUOUS;
    int64_t columns =
        self->step->mirrored ? portion->axis[self->step->partition.axis].index.end : 0;
    int64_t reached = 0;
    *size = (message_size){0};
    for (int b = 0; b < entry->boxes; b++) {
        bf_box box = bf_message_box(self->table, entry, b);
        bf_index_set positions = positions_of(&box, portion);
        bf_range hull = bf_set_hull(&positions);
        if (!is_owned(self, &box, portion, owner) || (b && (!contiguous || hull.begin < reached)) ||
            entry->mirrored_columns != columns)
            return false;
        reached = hull.end;
        size->volume += bf_set_size(&positions);
        size->most_in_chunk += most_in_chunk(self->step, &box);
    }
    size->most_in_chunk = bf_min(size->most_in_chunk, most_in_chunk(self->step, portion));
    return true;
}

/* Messages are queued in the order of the distance between their owners, the same on every rank.
 * That lets the oldest always finish. Returns the pair's distance, or 0 if its partners do not
 * match. */
static int distance_of(const table_check *self, const bf_message_pair *pair)
{
    int owners = self->distribution->owners, rank = self->local->rank;
    bool fetches = bf_side_in(self->step, BF_ARRAY_SPACE) == BF_SOURCE;
    int to = (fetches ? pair->of_array : pair->of_panel).partner;
    int from = (fetches ? pair->of_panel : pair->of_array).partner;
    int distance = (to / self->group - self->home + owners) % owners;
    bool match = to % self->group == rank % self->group &&
                 from % self->group == rank % self->group &&
                 (from / self->group + distance) % owners == self->home;
    return match ? distance : 0;
}

static bool has_descending_strides(const bf_box *box)
{
    int64_t outer = INT64_MAX;
    for (const bf_box_axis *axis = box->axis; axis < box->axis + box->axes; axis++) {
        if (bf_length(axis->index) > 1 && axis->stride > outer)
            return false;
        outer = bf_length(axis->index) > 1 ? axis->stride : outer;
    }
    return true;
}

/* The owners' parts are disjoint, so they cover the portion if their sizes add up to its own. Each
 * owner of a cyclic array has a box of the whole portion. */
static bf_status check_table(const table_check *self, int64_t *bounce)
{
    const bf_message_table *table = self->table;
    int rank = self->local->rank, distance = 0;
    message_size size;
    bool sound = check_message(self, &table->own, &table->portion, self->home, &size);
    int64_t covered = size.volume;
    for (const bf_message_pair *pair = table->pair; pair < table->pair + table->pairs && sound;
         pair++) {
        if (distance_of(self, pair) <= distance)
            return bf_plan_fault(self->step, "has the messages of rank %d out of order", rank);
        distance = distance_of(self, pair);
        sound = check_message(self, &pair->of_panel, &table->portion,
                              pair->of_panel.partner / self->group, &size);
        covered += size.volume;
        if (!sound || !pair->of_array.boxes)
            continue;
        bf_box theirs = bf_view_portion(self->step, pair->of_array.partner);
        sound = check_message(self, &pair->of_array, &theirs, self->home, &size);
        *bounce += size.most_in_chunk;
    }
    if (!sound)
        return bf_plan_fault(self->step, "has a message on rank %d that its owner does not hold",
                             rank);
    bf_index_set portion = bf_set_of_box(&table->portion);
    int64_t expected = bf_set_count_within(&portion, (bf_range){0, self->distribution->total}) *
                       (self->distribution->kind == BF_CYCLIC ? self->distribution->owners : 1);
    if (covered != expected)
        return bf_plan_fault(self->step,
                             "has messages of %" PRId64 " elements on rank %d, not %" PRId64,
                             covered, rank, expected);
    if (table->contiguous &&
        (self->distribution->kind != BF_CONTIGUOUS || !has_descending_strides(&self->step->view)))
        return bf_plan_fault(self->step, "takes scattered parts of a panel for one message");
    return BF_OK;
}

/* A file is transferred in ranges, so each chunk must be one. An array that takes them directly
 * must have the rank's portion as its share. */
static bf_status check_file_transfer(const bf_local_plan *local, int s)
{
    const bf_step *step = &local->plan->step[s];
    const bf_box *portion = &local->step[s].messages.portion;
    const bf_buffer *buffer = &step->buffer[!bf_side_in(step, BF_FILE_SPACE)];
    bf_index_set chunk = bf_set_of_box(portion);
    bf_range hull = bf_set_hull(&chunk);
    for (const bf_cut *cut = step->partition.cut; cut < step->partition.cut + step->partition.cuts;
         cut++)
        chunk.axis[cut->axis].count = bf_min(chunk.axis[cut->axis].count, cut->length);
    if (bf_set_size(&chunk) != bf_length(bf_set_hull(&chunk)) ||
        !has_descending_strides(&step->view))
        return bf_plan_fault(step, "has a chunk that is not one range of the file");
    if (bf_is_in(buffer, BF_RING_SPACE))
        return bf_check_room(local, s, buffer->memory,
                             bf_set_size(&chunk) * bf_buffer_element_bytes(local->plan, buffer));
    bf_range share = bf_array_range(&buffer->distribution, local->rank);
    if (buffer->distribution.kind != BF_CONTIGUOUS || bf_length(hull) != bf_length(share) ||
        (bf_length(hull) && hull.begin != share.begin))
        return bf_plan_fault(step, "transfers other elements than the share of rank %d",
                             local->rank);
    return BF_OK;
}

bf_status bf_check_messages(const bf_local_plan *local, int s)
{
    const bf_plan *plan = local->plan;
    const bf_step *step = &plan->step[s];
    if (!bf_has_messages(step))
        return check_file_transfer(local, s);
    bf_side side = bf_side_in(step, BF_ARRAY_SPACE);
    if (side == BF_SIDES || !bf_is_in(&step->buffer[!side], BF_RING_SPACE))
        return bf_plan_fault(step, "does not go between an array and a panel");
    const bf_message_table *table = &local->step[s].messages;
    const table_check self = {local,
                              step,
                              table,
                              &step->buffer[side].distribution,
                              plan->strategy.group,
                              local->rank / plan->strategy.group};
    bf_memory panel = step->buffer[!side].memory;
    int64_t size = bf_buffer_element_bytes(plan, &step->buffer[side]), bounce = 0;
    int64_t panel_bytes = most_in_chunk(step, &table->portion) * size;
    bf_status status = check_table(&self, &bounce);
    if (!status)
        status = bf_check_room(local, s, panel, panel_bytes);
    if (!status && !table->contiguous && table->pairs)
        status = bf_check_room(local, s, bf_other_panel(panel), panel_bytes);
    if (!status && bounce > table->bounce_elements)
        return bf_plan_fault(step, "underrates the messages of rank %d's array", local->rank);
    return status ? status : bf_check_room(local, s, BF_BOUNCE, bounce * size);
}

/* ---- Sends and receives ---- */

/* All that decides the order and the sizes of a message's elements in each chunk. */
static uint64_t checksum_of(uint64_t hash, const bf_message_table *table,
                            const bf_message_entry *entry, int panel_rank, int array_rank)
{
    if (!entry->boxes)
        return 0;
    hash = BF_HASH_NUMBERS(hash, panel_rank, array_rank, entry->mirrored_columns);
    for (int b = 0; b < entry->boxes; b++) {
        bf_box box = bf_message_box(table, entry, b);
        hash = BF_HASH_NUMBERS(hash, box.origin, box.step);
        for (const bf_box_axis *axis = box.axis; axis < box.axis + box.axes; axis++)
            hash = BF_HASH_NUMBERS(hash, axis->index.begin, axis->index.end, axis->stride);
    }
    return hash;
}

uint64_t bf_message_balance(const bf_local_plan *local)
{
    uint64_t balance = 0;
    for (int s = 0; s < local->plan->steps; s++) {
        const bf_step *step = &local->plan->step[s];
        const bf_message_table *table = &local->step[s].messages;
        uint64_t hash = BF_HASH_NUMBERS(s, bf_side_in(step, BF_ARRAY_SPACE),
                                        bf_buffer_element_bytes(local->plan, step->buffer));
        for (const bf_cut *cut = step->partition.cut;
             cut < step->partition.cut + step->partition.cuts; cut++)
            hash = BF_HASH_NUMBERS(hash, cut->axis, cut->length, cut->count);
        for (const bf_message_pair *pair = table->pair; pair < table->pair + table->pairs; pair++)
            balance +=
                checksum_of(hash, table, &pair->of_panel, local->rank, pair->of_panel.partner) -
                checksum_of(hash, table, &pair->of_array, pair->of_array.partner, local->rank);
    }
    return balance;
}

bf_status bf_validate_balance(uint64_t sum)
{
    if (!sum)
        return BF_OK;
    return bf_fail(BF_FAILED, "the plan is faulty, which is a bug in bigfft: a send has no receive "
                              "of the same elements");
}
