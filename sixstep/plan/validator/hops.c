/* Checks how the entries of one rank's table travel: that each is in the message for its partner,
 * that all ranks queue their messages in one order, and that each entry's way has no gap. */
#include "core/hash.h"
#include "sixstep/plan/validator/checks.h"
#include "sixstep/plan/validator/validator.h"

/* ---- One rank's messages ---- */

static bool has_hops_of_its_transport(const bf_message_table *table)
{
    const bf_hop *first = table->hop, *last = &table->hop[table->hops == 2];
    bool twice = table->transport == BF_TWO_HOPS;
    bool relays = twice || table->transport == BF_SHARED_RING;
    return table->hops == 1 + twice && last->list[BF_PANEL_END] == BF_AT_PANEL &&
           last->list[BF_ARRAY_END] == (relays ? BF_RELAYED : BF_AT_ARRAY) &&
           (!twice || (first->list[BF_ARRAY_END] == BF_AT_ARRAY &&
                       first->list[BF_PANEL_END] == BF_RELAYED_BY_OWNER));
}

/* The number of entries in a range that are not empty, or -1 if one has another partner. */
static int entries_for(const bf_message_table *table, int first, int end, const int *partner)
{
    int count = 0;
    for (const bf_message_entry *entry = table->entry + first; entry < table->entry + end;
         entry++) {
        if (entry->boxes && partner && entry->partner != *partner)
            return -1;
        count += entry->boxes > 0;
    }
    return count;
}

/* Messages are queued in the order of the distance from their sender up to their receiver, which is
 * the same on every rank. That lets the oldest always finish. */
static bool is_in_order(const bf_local_plan *local, const bf_hop *hop, bool fetches)
{
    int ranks = bf_plan_ranks(local->plan), latest = -1;
    for (const bf_message_pair *pair = hop->pair; pair < hop->pair + hop->pairs; pair++) {
        const bf_entry_run *out = &pair->end[!fetches], *in = &pair->end[fetches];
        int up = (out->partner - local->rank + ranks) % ranks;
        int down = (local->rank - in->partner + ranks) % ranks;
        int distance = out->end > out->first ? up : down;
        if (distance <= latest || distance % local->plan->strategy.group ||
            (in->end > in->first && down != distance))
            return false;
        latest = distance;
    }
    return true;
}

static bool sends_each_entry_once(const bf_message_table *table, const bf_hop *hop, bf_hop_end end)
{
    int first = table->start[hop->list[end]], beyond = table->start[hop->list[end] + 1];
    int left = entries_for(table, first, beyond, NULL);
    for (const bf_message_pair *pair = hop->pair; pair < hop->pair + hop->pairs; pair++) {
        const bf_entry_run *message = &pair->end[end];
        if (message->end == message->first)
            continue;
        if (message->first < first || message->end > beyond)
            return false;
        int count = entries_for(table, message->first, message->end, &message->partner);
        if (count < 0)
            return false;
        left -= count;
    }
    return !left;
}

bf_status bf_check_hops(const bf_local_plan *local, int s)
{
    const bf_step *step = &local->plan->step[s];
    const bf_message_table *table = &local->step[s].messages;
    bool fetches = bf_side_in(step, BF_ARRAY_SPACE) == BF_SOURCE;
    if (table->transport != step->transport || !has_hops_of_its_transport(table))
        return bf_plan_fault(step, "has hops on rank %d that do not suit it", local->rank);
    for (const bf_hop *hop = table->hop; hop < table->hop + table->hops; hop++) {
        if (!is_in_order(local, hop, fetches))
            return bf_plan_fault(step, "has the messages of rank %d out of order", local->rank);
        if (!sends_each_entry_once(table, hop, BF_ARRAY_END) ||
            !sends_each_entry_once(table, hop, BF_PANEL_END))
            return bf_plan_fault(
                step, "has an entry on rank %d that is not in its partner's message", local->rank);
    }
    return BF_OK;
}

/* ---- Sends and receives ---- */

/* The ways in which an entry passes between two lists, beside the hops. */
enum { NEAR_COPY = -1, RELAY_COPY = -2 };

/* All that decides the order and the sizes of an entry's elements in each chunk, and the link that
 * it crosses: the kind, the ranks at its two ends, and the entry's place there. */
static uint64_t checksum_of(uint64_t hash, const bf_message_table *table, int number, int kind,
                            int array_end, int panel_end, int place)
{
    const bf_message_entry *entry = &table->entry[number];
    if (!entry->boxes)
        return 0;
    hash = BF_HASH_NUMBERS(hash, entry->panel_rank, entry->owner, entry->indices, kind, array_end,
                           panel_end, place);
    for (int b = 0; b < entry->boxes; b++) {
        bf_box box = bf_message_box(table, entry, b);
        hash = BF_HASH_NUMBERS(hash, box.origin, box.step);
        for (const bf_box_axis *axis = box.axis; axis < box.axis + box.axes; axis++)
            hash = BF_HASH_NUMBERS(hash, axis->index.begin, axis->index.end, axis->stride);
    }
    return hash;
}

static uint64_t balance_of_hop(uint64_t hash, const bf_message_table *table, int h, int rank)
{
    const bf_hop *hop = &table->hop[h];
    uint64_t balance = 0;
    for (const bf_message_pair *pair = hop->pair; pair < hop->pair + hop->pairs; pair++) {
        const bf_entry_run *at_array = &pair->end[BF_ARRAY_END],
                           *at_panel = &pair->end[BF_PANEL_END];
        for (int i = at_array->first, place = 0; i < at_array->end;
             place += !!table->entry[i++].boxes)
            balance -= checksum_of(hash, table, i, h, rank, at_array->partner, place);
        for (int i = at_panel->first, place = 0; i < at_panel->end;
             place += !!table->entry[i++].boxes)
            balance += checksum_of(hash, table, i, h, at_panel->partner, rank, place);
    }
    return balance;
}

static uint64_t balance_of_copies(uint64_t hash, const bf_message_table *table, int rank)
{
    const int *start = table->start;
    uint64_t balance = 0;
    for (int i = 0; i < start[BF_LISTS]; i++) {
        const bf_message_entry *entry = &table->entry[i];
        int relay = i < start[BF_NEAR_PANELS] ? rank : entry->partner;
        if (i < start[BF_RELAYED + 1])
            balance += checksum_of(hash, table, i, RELAY_COPY, 0, rank, i);
        else if (entry->relayed >= 0)
            balance -= checksum_of(hash, table, i, RELAY_COPY, 0, relay, entry->relayed);
        else if (i >= start[BF_NEAR_PANELS] && i < start[BF_NEAR_PANELS + 1])
            balance -= checksum_of(hash, table, i, NEAR_COPY, rank, entry->partner, 0);
        else if (i >= start[BF_NEAR_ARRAYS])
            balance += checksum_of(hash, table, i, NEAR_COPY, entry->partner, rank, 0);
    }
    return balance;
}

uint64_t bf_message_balance(const bf_local_plan *local)
{
    uint64_t balance = 0;
    for (int s = 0; s < local->plan->steps; s++) {
        const bf_step *step = &local->plan->step[s];
        const bf_message_table *table = &local->step[s].messages;
        uint64_t hash = BF_HASH_NUMBERS(s, bf_side_in(step, BF_ARRAY_SPACE), step->wire_bits,
                                        bf_buffer_element_bytes(local->plan, step->buffer));
        for (const bf_cut *cut = step->partition.cut;
             cut < step->partition.cut + step->partition.cuts; cut++)
            hash = BF_HASH_NUMBERS(hash, cut->axis, cut->length, cut->count);
        balance += balance_of_copies(hash, table, local->rank);
        for (int h = 0; h < table->hops; h++)
            balance += balance_of_hop(hash, table, h, local->rank);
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
