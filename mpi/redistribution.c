#include "mpi/redistribution.h"

/* ---- Hops ---- */

/* The hop that the elements take in this turn, which counts from 0. */
static const bf_hop *hop_in_turn(const bf_chunk_transfer *self, int turn)
{
    return &self->table->hop[self->fetches ? turn : self->table->hops - 1 - turn];
}

static void start_hop(bf_chunk_transfer *self, const bf_hop *hop, bf_phases *phases)
{
    bf_hop_end sending = bf_sending_end(self);
    bool collective = self->table->transport == BF_COLLECTIVE;
    char *out = bf_messages_start(self, hop, sending), *in = bf_messages_start(self, hop, !sending);
    bf_convert_messages(self, hop, true);
    for (int p = 0; p < hop->pairs; p++) {
        bf_send_receive both = {.out = bf_locate_message(self, hop, sending, p),
                                .in = bf_locate_message(self, hop, !sending, p)};
        if (both.out.bytes && both.out.rank != self->rank) {
            phases->sent_bytes += bf_queue_wire_bytes(self->queue, &both.out);
            phases->sent_messages++;
        }
        if (collective)
            bf_collective_add(self->collective, both, out, in);
        else
            bf_queue_add(self->queue, both);
    }
    self->last_pair = self->queue->queued;
    bf_phases_charge(phases, "copy");
    if (collective) {
        bf_queue_note(self->queue, bf_collective_exchange(self->collective, out, in));
        bf_phases_charge(phases, "wait");
    }
}

static void end_hop(const bf_chunk_transfer *self, const bf_hop *hop, bf_phases *phases)
{
    bf_queue_wait(self->queue, self->last_pair);
    bf_phases_charge(phases, "wait");
    bf_convert_messages(self, hop, false);
}

/* ---- The two ends ---- */

static void meet_on_node(const bf_chunk_transfer *self, bf_phases *phases)
{
    bf_phases_charge(phases, "copy");
    bf_queue_await(self->queue, bf_queue_arrive(self->queue, self->node));
    bf_phases_charge(phases, "wait");
}

/* In a shared ring, a rank reaches into the others' slots only between two barriers. */
static void copy_at_array(const bf_chunk_transfer *self, bf_phases *phases)
{
    const bf_message_table *table = self->table;
    bool shared = table->transport == BF_SHARED_RING;
    if (shared)
        meet_on_node(self, phases);
    bf_copy_entries(self, BF_NEAR_PANELS,
                    shared || table->packed[BF_AT_ARRAY] ? BF_AT_ARRAY : BF_NEAR_PANELS);
    if (shared)
        meet_on_node(self, phases);
}

static void copy_at_panel(const bf_chunk_transfer *self)
{
    if (self->table->packed[BF_AT_PANEL])
        bf_copy_entries(self, BF_AT_PANEL, BF_AT_PANEL);
}

/* If a delivery's messages arrive in the array itself, nothing is gained by keeping its own part
 * for the end, when the panel has left the cache. */
static bool delivers_at_once(const bf_chunk_transfer *self)
{
    return !self->fetches && !self->table->packed[BF_AT_ARRAY] &&
           self->table->transport == BF_POINT_TO_POINT && !self->guarded;
}

void bf_redistribution_start(bf_chunk_transfer *self, bf_phases *phases)
{
    bf_measure_entries(self);
    if (self->fetches)
        copy_at_array(self, phases);
    else
        copy_at_panel(self);
    if (self->guarded)
        self->barrier = bf_queue_arrive(self->queue, self->node);
    start_hop(self, hop_in_turn(self, 0), phases);
    if (delivers_at_once(self)) {
        copy_at_array(self, phases);
        bf_phases_charge(phases, "copy");
    }
}

void bf_redistribution_relay(bf_chunk_transfer *self, bf_phases *phases)
{
    if (self->table->hops < 2)
        return;
    end_hop(self, hop_in_turn(self, 0), phases);
    bf_copy_entries(self, BF_RELAYED_BY_OWNER, BF_RELAYED_BY_OWNER);
    start_hop(self, hop_in_turn(self, 1), phases);
}

void bf_redistribution_finish(bf_chunk_transfer *self, bf_phases *phases)
{
    if (self->guarded)
        bf_queue_await(self->queue, self->barrier);
    end_hop(self, hop_in_turn(self, self->table->hops - 1), phases);
    if (self->fetches)
        copy_at_panel(self);
    else if (!delivers_at_once(self))
        copy_at_array(self, phases);
    bf_phases_charge(phases, "copy");
}
