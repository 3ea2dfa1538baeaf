/* Checks the entries of one rank's table of messages. A table describes each for all chunks at
 * once, so what holds for its boxes holds in every chunk. */
#include "sixstep/plan/validator/checks.h"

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
static bool is_in_owner_box(const table_check *self, const bf_box *box, const bf_box *portion,
                            int owner)
{
    const bf_box held = bf_owner_box(self->distribution, owner);
    int64_t position = positions_of(box, portion).first, address = held.origin;
    bool right = box->step == 1 && !box->in_overhang && box->axes == held.axes;
    for (int t = held.axes - 1; t >= 0 && right; t--) {
        int a = 0;
        while (a < box->axes - 1 && self->step->tensor_axis[a] != t)
            a++;
        int64_t length = bf_length(self->step->view.axis[a].index), index = position % length;
        position /= length;
        address += index * held.axis[t].stride;
        right = box->axis[a].stride == held.axis[t].stride && index >= held.axis[t].index.begin &&
                index + bf_length(box->axis[a].index) <= held.axis[t].index.end;
    }
    return right && address == bf_set_of_box(box).first;
}

/* Whether `owner` has all elements of the box, and keeps them at the box's addresses. */
static bool is_owned(const table_check *self, const bf_box *box, const bf_box *portion, int owner)
{
    const bf_distribution *distribution = self->distribution;
    if (!is_part_of(box, portion))
        return false;
    if (distribution->kind == BF_BOXES)
        return is_in_owner_box(self, box, portion, owner);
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

/* The sums over the boxes of some entries. */
typedef struct {
    int64_t volume, most_in_chunk;
} entry_size;

/* The boxes must be the owner's, and must not overlap. Those of a contiguous array must follow one
 * another, so that a panel in ascending order has them as one run. */
static bool check_entry(const table_check *self, const bf_message_entry *entry, entry_size *total)
{
    const bf_box portion = entry->panel_rank == self->local->rank
                               ? self->table->portion
                               : bf_view_portion(self->step, entry->panel_rank);
    bool contiguous = self->distribution->kind == BF_CONTIGUOUS;
    int64_t reached = 0, most = 0;
    for (int b = 0; b < entry->boxes; b++) {
        bf_box box = bf_message_box(self->table, entry, b);
        bf_index_set positions = positions_of(&box, &portion);
        bf_range hull = bf_set_hull(&positions);
        if (!is_owned(self, &box, &portion, entry->owner) ||
            (b && (!contiguous || hull.begin < reached)))
            return false;
        reached = hull.end;
        total->volume += bf_set_size(&positions);
        most += most_in_chunk(self->step, &box);
    }
    total->most_in_chunk += bf_min(most, most_in_chunk(self->step, &portion));
    if (bf_is_on_boxes(self->step) && entry->boxes) {
        const bf_box stored = bf_message_box(self->table, entry, entry->boxes);
        return self->table->stores_portions && is_part_of(&stored, &portion) &&
               is_part_of(&portion, &stored);
    }
    return entry->indices == portion.axis[self->step->partition.axis].index.end;
}

/* Whether an entry belongs in its list. Only ranks that share their rings reach each other's. */
static bool is_in_its_list(const table_check *self, const bf_message_entry *entry,
                           bf_entry_list list)
{
    int rank = self->local->rank;
    bool shared = self->step->transport == BF_SHARED_RING;
    int ring_group = shared ? self->local->plan->strategy.ring_group : 1;
    bool in_reach = entry->partner / ring_group == rank / ring_group;
    bool relayed = list == BF_RELAYED_BY_OWNER || (list == BF_AT_ARRAY && shared);
    if ((entry->relayed >= 0) != relayed)
        return false;
    if (list == BF_NEAR_PANELS)
        return entry->owner == self->home && entry->partner == entry->panel_rank && in_reach;
    if (list == BF_AT_ARRAY)
        return entry->owner == self->home && (!shared || in_reach);
    return list < BF_AT_PANEL || entry->panel_rank == rank;
}

/* Whether no owner is in the two lists of this rank's portion twice, and no near one lies within a
 * message. */
static bool has_each_owner_once(const bf_message_table *table)
{
    const bf_message_entry *far = table->entry + table->start[BF_AT_PANEL],
                           *near = table->entry + table->start[BF_NEAR_ARRAYS],
                           *end = table->entry + table->start[BF_LISTS];
    for (const bf_message_entry *entry = far; entry < end; entry++) {
        const bf_message_entry *before = entry == far || entry == near ? entry : entry - 1;
        int from = before->partner == entry->partner ? before->owner : entry->owner;
        if ((before != entry && before->owner >= entry->owner) ||
            (entry < near && near < end && from <= end[-1].owner && entry->owner >= near->owner))
            return false;
    }
    return true;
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

/* Whether each chunk of a box is one run of the array, in the order of its indices. */
static bool is_one_run(const table_check *self, bf_box box)
{
    const bf_distribution *array = self->distribution;
    bool outermost = true, whole = true;
    for (int a = 0; a < box.axes; a++) {
        const bf_cut *cut = bf_cut_of_axis(&self->step->partition, a);
        bf_box_axis *axis = &box.axis[a];
        bool is_cut = cut && cut->length < axis->index.end;
        axis->index = (bf_range){0, bf_min(bf_length(axis->index), cut ? cut->length : INT64_MAX)};
        if (axis->index.end == 1)
            continue;
        whole &= outermost || !is_cut || (array->panel_width && axis->stride == 1);
        outermost = false;
        if (array->panel_width && axis->stride > 1)
            axis->stride = axis->stride == array->unit ? array->panel_width : 0;
    }
    bf_index_set set = bf_set_of_box(&box);
    return whole && has_descending_strides(&box) && bf_set_is_nested(&set) &&
           bf_set_size(&set) == bf_length(bf_set_hull(&set));
}

/* Whether each message of owners' boxes is one run of the panel in every chunk. All its boxes are
 * then whole on every axis but one, on which they follow one another, and outside that axis a chunk
 * has single indices. */
static bool are_runs_of_panel(const table_check *self)
{
    const bf_message_table *table = self->table;
    for (int i = table->start[BF_AT_PANEL]; i < table->start[BF_AT_PANEL + 1]; i++) {
        const bf_message_entry *entry = &table->entry[i];
        bool continues = i > table->start[BF_AT_PANEL] && entry[-1].partner == entry->partner,
             single = true;
        const bf_box box = bf_message_box(table, entry, 0),
                     before = bf_message_box(table, entry - continues, 0);
        for (int a = 0; a < box.axes; a++) {
            const bf_cut *cut = bf_cut_of_axis(&self->step->partition, a);
            int64_t count = table->portion.axis[a].index.end;
            if (bf_length(box.axis[a].index) < count &&
                (!single || (continues && box.axis[a].index.begin != before.axis[a].index.end)))
                return false;
            single &=
                bf_length(box.axis[a].index) == count && (count == 1 || (cut && cut->length == 1));
        }
    }
    return true;
}

/* Whether the lists that skip their buffers may. */
static bool may_skip_packing(const table_check *self)
{
    const bf_message_table *table = self->table;
    const bf_step *step = self->step;
    bf_distribution_kind kind = self->distribution->kind;
    if (!table->packed[BF_AT_PANEL] &&
        !(kind == BF_BOXES ? are_runs_of_panel(self)
                           : kind == BF_CONTIGUOUS && has_descending_strides(&step->view)))
        return false;
    if (table->packed[BF_AT_ARRAY] || step->transport == BF_SHARED_RING)
        return true;
    bool may = kind != BF_CYCLIC && step->transport == BF_POINT_TO_POINT && !step->mirrored &&
               !bf_is_guarded(self->local->plan, step) &&
               !(step->wire_bits && bf_side_in(step, BF_ARRAY_SPACE) == BF_SOURCE);
    for (int i = table->start[BF_AT_ARRAY]; i < table->start[BF_AT_ARRAY + 1] && may; i++)
        may = table->entry[i].boxes == 1 &&
              is_one_run(self, bf_message_box(table, &table->entry[i], 0));
    return may;
}

/* The owners' parts are disjoint, so they cover the portion if their sizes add up to its own. Each
 * owner of a cyclic array has a box of the whole portion. `size` gets the sums of each list. */
static bf_status check_table(const table_check *self, entry_size size[BF_LISTS])
{
    const bf_message_table *table = self->table;
    int rank = self->local->rank;
    for (bf_entry_list list = 0; list < BF_LISTS; list++)
        for (int i = table->start[list]; i < table->start[list + 1]; i++)
            if (!check_entry(self, &table->entry[i], &size[list]) ||
                !is_in_its_list(self, &table->entry[i], list))
                return bf_plan_fault(self->step,
                                     "has a message on rank %d that its owner does not hold", rank);
    bf_index_set portion = bf_set_of_box(&table->portion);
    int64_t covered = size[BF_AT_PANEL].volume + size[BF_NEAR_ARRAYS].volume;
    int64_t expected = bf_set_count_within(&portion, (bf_range){0, self->distribution->total}) *
                       (self->distribution->kind == BF_CYCLIC ? self->distribution->owners : 1);
    if (covered != expected || !has_each_owner_once(table))
        return bf_plan_fault(self->step,
                             "has messages of %" PRId64 " elements on rank %d, not each of %" PRId64
                             " once",
                             covered, rank, expected);
    if (!may_skip_packing(self))
        return bf_plan_fault(self->step, "takes scattered elements for one message");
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
    int64_t bytes = bf_buffer_element_bytes(plan, &step->buffer[side]);
    int64_t in_panel = most_in_chunk(step, &table->portion);
    entry_size size[BF_LISTS] = {0};
    bf_status status;
    if ((status = check_table(&self, size)) || (status = bf_check_hops(local, s)) ||
        (status = bf_check_room(local, s, panel, in_panel * bytes)))
        return status;
    size[BF_AT_PANEL].most_in_chunk = bf_min(size[BF_AT_PANEL].most_in_chunk, in_panel);
    if (step->transport == BF_COLLECTIVE &&
        bf_max(size[BF_AT_ARRAY].most_in_chunk, in_panel) * bytes / 4 > INT32_MAX)
        return bf_plan_fault(step, "has more on rank %d than MPI's all-to-all can count",
                             local->rank);
    for (bf_entry_list list = 0; list < BF_LISTS && !status; list++)
        if (table->packed[list] || list <= BF_RELAYED_BY_OWNER)
            status = bf_check_room(local, s, bf_memory_of_list(list, panel),
                                   size[list].most_in_chunk * bytes);
    return status ? status
                  : bf_check_room(local, s, BF_OFFSETS,
                                  (table->start[BF_NEAR_ARRAYS] + 1) * (int64_t)sizeof(int64_t));
}
