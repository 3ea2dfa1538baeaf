#include "mpi/redistribution.h"

#include "core/copy.h"

#include <omp.h>

enum { BYTES_PER_COPYING_THREAD = 128 * 1024 };

static int copying_threads(const bf_redistribution *self, int64_t elements)
{
    return (int)bf_clamp(elements * self->element_bytes / BYTES_PER_COPYING_THREAD, 1,
                         self->threads);
}

/* The calling thread's part in copying a message between two arrangements. `near` is the one that
 * is nearer to the array. Returns the end of the message in the arrangement that is packed. */
static char *copy_message(const bf_redistribution *self, const bf_message_entry *entry,
                          const bf_box *panel, bf_arrangement near, bf_arrangement far,
                          char *packed)
{
    for (int b = 0; b < entry->boxes; b++) {
        bf_box box = bf_clipped_box(self->table, entry, b, &self->chunk);
        char *const data[] = {box.in_overhang ? self->overhang : self->array, self->panel, packed};
        bf_copy_end ends[] = {{data[near], near}, {data[far], far}};
        bf_box_copy copy = {.box = &box,
                            /* Without a panel, the box itself says which runs can be merged. */
                            .panel = far == BF_IN_PANEL ? panel : &box,
                            .from = ends[!self->fetches],
                            .to = ends[self->fetches],
                            .element_bytes = self->element_bytes,
                            .streaming = self->streaming && near == BF_AT_ADDRESSES};
        bf_copy_box(&copy, omp_get_thread_num(), omp_get_num_threads());
        if (packed)
            packed += bf_box_elements(&box) * self->element_bytes;
    }
    return packed;
}

/* Between the array and the panel. */
static void copy_own_part(const bf_redistribution *self)
{
    const bf_message_table *table = self->table;
    bf_box panel = bf_panel_box(table, &self->chunk);
    int64_t elements = 0;
    for (int b = 0; b < table->own.boxes; b++) {
        bf_box box = bf_clipped_box(table, &table->own, b, &self->chunk);
        elements += bf_box_volume(&box) / box.step;
    }
#pragma omp parallel num_threads(copying_threads(self, elements))
    copy_message(self, &table->own, &panel, BF_AT_ADDRESSES, BF_IN_PANEL, NULL);
}

/* Between the array and the bounce buffer. */
static void copy_array_messages(const bf_redistribution *self)
{
    const bf_message_table *table = self->table;
    if (!table->bounce_elements)
        return;
#pragma omp parallel num_threads(copying_threads(self, table->bounce_elements))
    {
        char *packed = self->bounce;
        for (int p = 0; p < table->pairs; p++)
            packed = copy_message(self, &table->pair[p].of_array, NULL, BF_AT_ADDRESSES, BF_PACKED,
                                  packed);
    }
}

/* Between the second panel and the panel, unless the messages are runs of the panel. */
static void copy_panel_messages(const bf_redistribution *self)
{
    const bf_message_table *table = self->table;
    if (table->contiguous || !table->pairs)
        return;
    bf_box panel = bf_panel_box(table, &self->chunk);
#pragma omp parallel num_threads(copying_threads(self, bf_box_volume(&panel)))
    {
        char *packed = self->second_panel;
        for (int p = 0; p < table->pairs; p++)
            packed = copy_message(self, &table->pair[p].of_panel, &panel, BF_PACKED, BF_IN_PANEL,
                                  packed);
    }
}

/* A message of this chunk. It lies in `panel` if that is set, and else at `*packed`, which then
 * moves past it. */
static bf_mpi_message locate_message(const bf_redistribution *self, const bf_message_entry *entry,
                                     const bf_box *panel, char **packed)
{
    bf_mpi_message message = {.rank = entry->partner, .data = *packed};
    for (int b = 0; b < entry->boxes; b++) {
        bf_box box = bf_clipped_box(self->table, entry, b, &self->chunk);
        int64_t bytes = bf_box_elements(&box) * self->element_bytes;
        if (panel && bytes && !message.bytes) {
            message.data = self->panel;
            for (int a = 0; a < box.axes; a++)
                message.data +=
                    box.axis[a].index.begin * panel->axis[a].stride * self->element_bytes;
        }
        message.bytes += bytes;
    }
    if (!panel)
        *packed += message.bytes;
    return message;
}

static void queue_messages(bf_redistribution *self, bf_phases *phases)
{
    const bf_message_table *table = self->table;
    bf_box panel = bf_panel_box(table, &self->chunk);
    char *in_bounce = self->bounce, *in_second_panel = self->second_panel;
    for (const bf_message_pair *pair = table->pair; pair < table->pair + table->pairs; pair++) {
        const bf_mpi_message ends[] = {locate_message(self, &pair->of_array, NULL, &in_bounce),
                                       locate_message(self, &pair->of_panel,
                                                      table->contiguous ? &panel : NULL,
                                                      &in_second_panel)};
        bf_send_receive both = {.out = ends[!self->fetches], .in = ends[self->fetches]};
        phases->sent_bytes += both.out.bytes;
        phases->sent_messages += both.out.bytes > 0;
        bf_queue_add(self->queue, both);
    }
    self->last_pair = self->queue->queued;
}

void bf_redistribution_start(bf_redistribution *self, bf_phases *phases)
{
    bool guarded = self->node != MPI_COMM_NULL;
    (self->fetches ? copy_array_messages : copy_panel_messages)(self);
    queue_messages(self, phases);
    if (self->fetches || !guarded)
        copy_own_part(self);
    if (guarded)
        self->barrier = bf_queue_arrive(self->queue, self->node);
    bf_phases_charge(phases, "copy");
}

void bf_redistribution_finish(bf_redistribution *self, bf_phases *phases)
{
    bool guarded = self->node != MPI_COMM_NULL;
    bf_queue_wait(self->queue, self->last_pair);
    if (guarded)
        bf_queue_await(self->queue, self->barrier);
    bf_phases_charge(phases, "wait");
    (self->fetches ? copy_panel_messages : copy_array_messages)(self);
    if (guarded && !self->fetches)
        copy_own_part(self);
    bf_phases_charge(phases, "copy");
}
