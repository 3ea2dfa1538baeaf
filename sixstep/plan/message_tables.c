/* A rank deals only with the ranks that have the same place among their owners' ranks as it has. So
 * it sends one message to a node, not one to every rank, and this file numbers ranks by owner. */
#include "sixstep/plan/message_tables.h"

#include <stdlib.h>

/* A sample has about this many owners beyond the first ones. */
enum { SAMPLED_OWNERS = 512 };

typedef struct {
    const bf_plan *plan;
    const bf_step *step;
    const bf_distribution *distribution;
    bf_chunk first; /* the first chunk, which is as large as any */
    bf_message_table *table;
    int rank, home, owners;
    int groups;    /* of owners that have relays; 0 if there are none */
    bf_range near; /* the owners with which this rank exchanges no messages */
    bf_entry_list list;
    bool room;
} tabulation;

static int rank_of(const tabulation *self, int64_t owner)
{
    int group = self->plan->strategy.group;
    return (int)owner * group + self->rank % group;
}

/* ---- Relays ---- */

static bf_range group_around(const tabulation *self, int64_t owner)
{
    int64_t number = ((owner + 1) * self->groups - 1) / self->owners;
    return (bf_range){number * self->owners / self->groups,
                      (number + 1) * self->owners / self->groups};
}

/* The members of a group take turns at being the relay of the panels. */
static int64_t relay_of(int64_t panel, bf_range group)
{
    return group.begin + panel % bf_length(group);
}

static int place_at_relay(int64_t panel, int64_t owner, bf_range group)
{
    return (int)(panel / bf_length(group) * bf_length(group) + owner - group.begin);
}

static bool is_near(const tabulation *self, int64_t owner)
{
    return owner >= self->near.begin && owner < self->near.end;
}

/* ---- Entries ---- */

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

static void start_list(tabulation *self, bf_entry_list list)
{
    for (; self->list < list; self->list++)
        self->table->start[self->list + 1] = self->table->start[BF_LISTS];
}

/* Enters what `owner` has of a panel's portion, as `weight` entries of the present list. */
static void enter(tabulation *self, int64_t panel, int64_t owner, int64_t partner, int relayed,
                  int weight)
{
    const bf_step *step = self->step;
    bf_message_table *table = self->table;
    bf_box portion =
        panel == self->home ? table->portion : bf_view_portion(step, rank_of(self, panel));
    bf_box boxes[BF_MAX_OWNED_BOXES];
    bf_message_entry entry = {.panel_rank = rank_of(self, panel),
                              .owner = (int)owner,
                              .partner = rank_of(self, partner),
                              .relayed = relayed,
                              .indices = bf_length(portion.axis[table->divided_axis].index)};
    if (self->list != BF_RELAYED || !is_near(self, panel))
        entry.boxes =
            bf_owned_boxes(self->distribution, (int)owner, &portion, step->tensor_axis, boxes);
    if (table->stores_portions)
        boxes[entry.boxes] = portion;
    int64_t most = 0;
    for (int b = 0; b < entry.boxes; b++)
        most += most_in_chunk(self, &boxes[b]);
    table->most[self->list] +=
        weight * (entry.boxes > 1 ? bf_min(most, most_in_chunk(self, &portion)) : most);
    if (entry.boxes || self->list == BF_RELAYED)
        self->room = self->room && bf_append_entry(table, entry, boxes);
}

static void enter_relayed(tabulation *self)
{
    bf_message_table *table = self->table;
    bf_range group = group_around(self, self->home);
    for (int64_t panel = self->home - group.begin; panel < self->owners; panel += bf_length(group))
        for (int64_t owner = group.begin; owner < group.end; owner++)
            enter(self, panel, owner, panel, -1, 1);
    start_list(self, BF_RELAYED_BY_OWNER);
    if (table->transport != BF_TWO_HOPS)
        return;
    table->most[BF_RELAYED_BY_OWNER] = table->most[BF_RELAYED];
    for (int place = 0; place < bf_length(group); place++) {
        for (int i = place; i < table->start[BF_RELAYED_BY_OWNER] && self->room;
             i += (int)bf_length(group)) {
            bf_message_entry again = table->entry[i];
            again.partner = rank_of(self, again.owner);
            again.relayed = i;
            self->room = !again.boxes || bf_append_entry(table, again, NULL);
        }
    }
}

static void enter_at_array_by_relay(tabulation *self)
{
    bf_range group = group_around(self, self->home);
    bool copied = self->table->transport == BF_SHARED_RING;
    for (int64_t relay = group.begin; relay < group.end; relay++)
        for (int64_t panel = relay - group.begin; panel < self->owners; panel += bf_length(group))
            if (!is_near(self, panel))
                enter(self, panel, self->home, relay,
                      copied ? place_at_relay(panel, self->home, group) : -1, 1);
}

static void enter_all(tabulation *self)
{
    const bf_message_table *table = self->table;
    bool relays = self->groups && table->sample_step == 1;
    int home = self->home, weight;
    if (relays)
        enter_relayed(self);
    start_list(self, BF_NEAR_PANELS);
    for (int64_t panel = self->near.begin; panel < self->near.end; panel++)
        enter(self, panel, home, panel, -1, 1);
    start_list(self, BF_AT_ARRAY);
    if (relays)
        enter_at_array_by_relay(self);
    for (int panel = 0; panel < self->owners && !relays; panel += weight) {
        weight = bf_sample_weight(table, panel, self->owners);
        if (!is_near(self, panel))
            enter(self, panel, home, panel, -1, weight);
    }
    start_list(self, BF_AT_PANEL);
    for (int owner = 0; owner < self->owners; owner += weight) {
        weight = bf_sample_weight(table, owner, self->owners);
        if (!is_near(self, owner))
            enter(self, home, owner, relays ? relay_of(home, group_around(self, owner)) : owner, -1,
                  weight);
    }
    start_list(self, BF_NEAR_ARRAYS);
    for (int64_t owner = self->near.begin; owner < self->near.end; owner++)
        enter(self, home, owner, owner, -1, 1);
}

/* ---- Hops ---- */

/* In pair s a rank sends to the owner s further up and receives from the one s further down, so no
 * owner is everybody's partner at once. */
static void pair_messages(tabulation *self, bf_entry_list at_array, bf_entry_list at_panel)
{
    bf_message_table *table = self->table;
    bf_hop *hop = &table->hop[table->hops++];
    *hop = (bf_hop){{at_array, at_panel}, 0, calloc((size_t)self->owners, sizeof *hop->pair)};
    if (!(self->room = self->room && hop->pair))
        return;
    bool fetches = bf_side_in(self->step, BF_ARRAY_SPACE) == BF_SOURCE;
    for (bf_hop_end end = BF_ARRAY_END; end < BF_ENDS; end++) {
        int direction = fetches == (end == BF_ARRAY_END) ? 1 : -1;
        for (int i = table->start[hop->list[end]]; i < table->start[hop->list[end] + 1]; i++) {
            const bf_message_entry *entry = &table->entry[i];
            int distance = direction * (entry->partner / self->plan->strategy.group - self->home);
            bf_entry_run *message = &hop->pair[bf_modulo(distance, self->owners)].end[end];
            if (entry->boxes)
                *message = (bf_entry_run){entry->partner, message->end ? message->first : i, i + 1};
        }
    }
    for (const bf_message_pair *pair = hop->pair; pair < hop->pair + self->owners; pair++)
        if (pair->end[BF_ARRAY_END].end || pair->end[BF_PANEL_END].end)
            hop->pair[hop->pairs++] = *pair;
    bf_message_pair *shorter = realloc(hop->pair, ((size_t)hop->pairs + 1) * sizeof *shorter);
    hop->pair = shorter ? shorter : hop->pair;
}

/* ---- What needs no packing ---- */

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

/* Whether each chunk of the box is one run of the array. Only its outermost axis of several indices
 * may be cut, unless the cut is that of a panel-major array. */
static bool is_one_run(const tabulation *self, const bf_box *box)
{
    const bf_panel_major order = self->table->order;
    int64_t run = 1;
    bool whole = true;
    for (int a = box->axes - 1; a >= 0; a--) {
        int64_t count = bf_min(bf_length(box->axis[a].index), bf_length(self->first.index[a]));
        if (count > 1 && (!whole || bf_panel_major_address(order, box->axis[a].stride) != run))
            return false;
        whole &= count == 1 || order.width || box->axis[a].index.end <= self->first.index[a].end;
        run *= count;
    }
    return true;
}

/* A message may travel from the array or to it. But encoding would destroy what is sent, and ranks
 * that share an array may still be reading where a message arrives. */
static bool needs_bounce_buffer(const tabulation *self)
{
    const bf_message_table *table = self->table;
    bool fetches = bf_side_in(self->step, BF_ARRAY_SPACE) == BF_SOURCE;
    if (table->transport != BF_POINT_TO_POINT)
        return table->transport != BF_SHARED_RING;
    if (self->distribution->kind == BF_CYCLIC || table->mirrored ||
        (fetches && self->step->wire_bits) || bf_is_guarded(self->plan, self->step))
        return true;
    for (int i = table->start[BF_AT_ARRAY]; i < table->start[BF_AT_ARRAY + 1]; i++) {
        bf_box box = bf_message_box(table, &table->entry[i], 0);
        if (table->entry[i].boxes > 1 || !is_one_run(self, &box))
            return true;
    }
    return false;
}

/* Whether the owners' boxes cut this rank's chunks across one axis only, in the owners' order, with
 * no several indices outside that axis. */
static bool cuts_panel_into_runs(const tabulation *self)
{
    const bf_message_table *table = self->table;
    const bf_box *portion = &table->portion;
    int outermost = 0;
    while (outermost < portion->axes - 1 &&
           bf_min(portion->axis[outermost].index.end, self->first.index[outermost].end) == 1)
        outermost++;
    int64_t reached = 0;
    for (int i = table->start[BF_AT_PANEL]; i < table->start[BF_AT_PANEL + 1]; i++) {
        const bf_box box = bf_message_box(table, &table->entry[i], 0);
        for (int a = 0; a < box.axes; a++)
            if (a != outermost && bf_length(box.axis[a].index) != portion->axis[a].index.end)
                return false;
        if (i > table->start[BF_AT_PANEL] &&
            table->entry[i].partner == table->entry[i - 1].partner &&
            box.axis[outermost].index.begin != reached)
            return false;
        reached = box.axis[outermost].index.end;
    }
    return true;
}

static bool needs_second_panel(const tabulation *self)
{
    if (self->distribution->kind == BF_BOXES)
        return !cuts_panel_into_runs(self);
    return self->distribution->kind == BF_CYCLIC || !is_ascending(&self->step->view);
}

bool bf_make_message_table(const bf_plan *plan, const bf_step *step, int rank, bool may_sample,
                           bf_message_table *table)
{
    *table = (bf_message_table){.portion = bf_view_portion(step, rank),
                                .divided_axis = step->partition.axis,
                                .mirrored = step->mirrored,
                                .stores_portions = bf_is_on_boxes(step),
                                .transport = step->transport,
                                .sample_step = 1};
    if (!bf_has_messages(step))
        return true;
    tabulation self = {.plan = plan,
                       .step = step,
                       .distribution = &step->buffer[bf_side_in(step, BF_ARRAY_SPACE)].distribution,
                       .first = bf_chunk_at(&step->partition, 0),
                       .table = table,
                       .rank = rank,
                       .home = rank / plan->strategy.group,
                       .owners = bf_plan_owners(plan),
                       .groups = bf_relay_groups(plan, step),
                       .room = true};
    if (step->transport == BF_SHARED_RING)
        self.near = group_around(&self, self.home);
    else if (step->transport == BF_POINT_TO_POINT)
        self.near = (bf_range){self.home, self.home + 1};
    /* A pencil has partners only in its row or its column, which a sample would miss. */
    may_sample &= self.distribution->columns <= 1 && step->partition.rows.columns <= 1;
    if (may_sample && self.owners > 4 * SAMPLED_OWNERS)
        table->sample_step = self.owners / SAMPLED_OWNERS | 1;
    table->order = bf_panel_major_of(self.distribution, self.home);
    table->panel_elements = most_in_chunk(&self, &table->portion);
    enter_all(&self);
    if (!self.room)
        return false;
    table->packed[BF_RELAYED] = table->packed[BF_RELAYED_BY_OWNER] = true;
    table->packed[BF_AT_ARRAY] = needs_bounce_buffer(&self);
    table->packed[BF_AT_PANEL] = needs_second_panel(&self);
    if (table->sample_step > 1) {
        /* A relay has about an average owner's entries. */
        table->most[BF_RELAYED] = self.groups ? table->most[BF_AT_ARRAY] : 0;
        table->most[BF_RELAYED_BY_OWNER] =
            step->transport == BF_TWO_HOPS ? table->most[BF_AT_ARRAY] : 0;
        return true;
    }
    if (step->transport == BF_TWO_HOPS)
        pair_messages(&self, BF_AT_ARRAY, BF_RELAYED_BY_OWNER);
    pair_messages(&self, self.groups ? BF_RELAYED : BF_AT_ARRAY, BF_AT_PANEL);
    return self.room;
}
