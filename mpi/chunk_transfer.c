#include "mpi/chunk_transfer.h"

#include "core/copy.h"
#include "core/wire.h"

#include <omp.h>

enum { BYTES_PER_THREAD = 128 * 1024, TASK_BYTES = 512 * 1024 };

/* ---- Tasks ---- */

typedef struct work {
    const bf_chunk_transfer *transfer;
    void (*run)(const struct work *work, int64_t task);
    int64_t tasks;
    bf_range elements; /* of a copy, as the offsets count them */
    const bf_hop *hop; /* of a conversion */
    bf_hop_end end;
} work;

static int threads_for(const bf_chunk_transfer *self, int64_t bytes)
{
    return (int)bf_clamp(bytes / BYTES_PER_THREAD, 1, self->threads);
}

static void run_tasks(const work *job, int threads)
{
    const bf_chunk_transfer *self = job->transfer;
    bf_work_queue queue;
    bf_work_queue_init(&queue, job->tasks, threads);
#pragma omp parallel num_threads(bf_team_size(threads, self->threads))
    if (omp_get_thread_num() < threads) {
        bf_queue_cursor cursor = bf_cursor_of(&queue, self->domains, omp_get_thread_num());
        for (int64_t task; (task = bf_next_task(&queue, &cursor)) >= 0;) {
            job->run(job, task);
            if (omp_get_thread_num() == 0)
                bf_queue_poll(self->queue);
        }
    }
}

/* ---- Where an entry lies ---- */

void bf_measure_entries(const bf_chunk_transfer *self)
{
    const bf_message_table *table = self->table;
    self->offset[0] = 0;
    for (int i = 0; i < table->start[BF_NEAR_ARRAYS]; i++) {
        self->offset[i + 1] = self->offset[i];
        for (int b = 0; b < table->entry[i].boxes; b++) {
            bf_box box = bf_clipped_box(table, &table->entry[i], b, &self->chunk);
            self->offset[i + 1] += bf_box_elements(&box);
        }
    }
}

static bf_entry_list list_of(const bf_message_table *table, int entry)
{
    bf_entry_list list = BF_RELAYED;
    while (entry >= table->start[list + 1])
        list++;
    return list;
}

static char *in_buffer(const bf_chunk_transfer *self, bf_entry_list list, int entry)
{
    int64_t before = self->offset[entry] - self->offset[self->table->start[list]];
    return self->buffer[list] + before * self->element_bytes;
}

/* The same place as `own`, in the ring of another rank of the node. */
static char *in_ring_of(const bf_chunk_transfer *self, int rank, void *own)
{
    return (char *)own + (rank - self->rank) * self->ring_bytes;
}

/* A relay's first list starts its offsets, so they say where its buffer has an entry. */
static char *at_relay(const bf_chunk_transfer *self, int relay, int entry)
{
    const int64_t *offset = (const int64_t *)in_ring_of(self, relay, self->offset);
    return in_ring_of(self, relay, self->buffer[BF_RELAYED]) + offset[entry] * self->element_bytes;
}

static bf_box box_in_array(const bf_chunk_transfer *self, const bf_message_entry *entry, int number)
{
    bf_box box = bf_clipped_box(self->table, entry, number, &self->chunk);
    return self->table->order.width ? bf_panel_major_box(self->table->order, box) : box;
}

/* ---- Copies ---- */

/* Sets the two places between which an entry is copied. The first is nearer to the array. */
static void find_ends(const bf_chunk_transfer *self, int number, bf_copy_end ends[2])
{
    const bf_message_entry *entry = &self->table->entry[number];
    bf_entry_list list = list_of(self->table, number);
    const bf_copy_end array = {self->array, BF_AT_ADDRESSES};
    ends[0] = list == BF_NEAR_PANELS || list == BF_AT_ARRAY
                  ? array
                  : (bf_copy_end){in_buffer(self, list, number), BF_PACKED};
    if (list == BF_NEAR_PANELS || list == BF_AT_PANEL)
        ends[1] = (bf_copy_end){in_ring_of(self, entry->panel_rank, self->panel), BF_IN_PANEL};
    else if (entry->relayed >= 0)
        ends[1] = (bf_copy_end){
            at_relay(self, list == BF_AT_ARRAY ? entry->partner : self->rank, entry->relayed),
            BF_PACKED};
    else
        ends[1] = (bf_copy_end){in_buffer(self, list, number), BF_PACKED};
}

/* Threads divide a box by its index combinations, of which it has about `step` for each element. */
static int64_t combinations_before(const bf_box *box, int64_t element, int64_t elements)
{
    int64_t volume = bf_box_volume(box);
    return element >= elements ? volume : bf_clamp(element * box->step, 0, volume);
}

/* `part` is a range of the entry's elements. */
static void copy_entry(const bf_chunk_transfer *self, int number, bf_range part)
{
    const bf_message_entry *entry = &self->table->entry[number];
    const int64_t size = self->element_bytes;
    bf_copy_end ends[2];
    find_ends(self, number, ends);
    bf_copy_end *from = &ends[!self->fetches], *to = &ends[self->fetches];
    if (from->arrangement == BF_PACKED && to->arrangement == BF_PACKED) {
        memcpy(to->data + part.begin * size, from->data + part.begin * size,
               (size_t)(bf_length(part) * size));
        return;
    }
    bool at_array = ends[0].arrangement == BF_AT_ADDRESSES;
    const bf_box panel = bf_panel_box(self->table, entry, &self->chunk);
    for (int b = 0; b < entry->boxes && part.end > 0; b++) {
        bf_box box = box_in_array(self, entry, b);
        int64_t elements = bf_box_elements(&box);
        if (at_array)
            ends[0].data = box.in_overhang ? self->overhang : self->array;
        bf_box_copy copy = {.box = &box,
                            /* Without a panel, the box itself says which runs can be merged. */
                            .panel = ends[1].arrangement == BF_IN_PANEL ? &panel : &box,
                            .from = *from,
                            .to = *to,
                            .element_bytes = size,
                            .streaming = self->streaming && at_array};
        if (elements)
            bf_copy_box(&copy, (bf_range){combinations_before(&box, part.begin, elements),
                                          combinations_before(&box, part.end, elements)});
        part = (bf_range){part.begin - elements, part.end - elements};
        for (bf_copy_end *end = ends; end < ends + 2; end++)
            end->data += end->arrangement == BF_PACKED ? elements * size : 0;
    }
}

/* A task is a range of the entries' elements. Bisection finds the entry in which it starts. */
static void copy_task(const work *job, int64_t task)
{
    const bf_chunk_transfer *self = job->transfer;
    const int64_t *offset = self->offset;
    bf_range own = bf_part(job->elements, bf_ceil_div(bf_length(job->elements), job->tasks), task);
    int entry = 0;
    for (int beyond = self->table->start[BF_NEAR_ARRAYS]; beyond - entry > 1;) {
        int middle = (entry + beyond) / 2;
        *(offset[middle] <= own.begin ? &entry : &beyond) = middle;
    }
    for (; bf_length(own); entry++) {
        int64_t end = bf_min(own.end, offset[entry + 1]);
        if (end > own.begin)
            copy_entry(self, entry, (bf_range){own.begin - offset[entry], end - offset[entry]});
        own.begin = end;
    }
}

void bf_copy_entries(const bf_chunk_transfer *self, bf_entry_list first, bf_entry_list last)
{
    const int *start = self->table->start;
    work job = {self, copy_task,
                .elements = {self->offset[start[first]], self->offset[start[last + 1]]}};
    int64_t bytes = bf_length(job.elements) * self->element_bytes;
    int threads = threads_for(self, bytes);
    job.tasks = bf_round_up(bf_ceil_div(bytes, TASK_BYTES), threads);
    if (bytes)
        run_tasks(&job, threads);
}

/* ---- Messages ---- */

char *bf_messages_start(const bf_chunk_transfer *self, const bf_hop *hop, bf_hop_end end)
{
    bf_entry_list list = hop->list[end];
    if (self->table->packed[list])
        return self->buffer[list];
    return list == BF_AT_PANEL ? self->panel : self->array;
}

/* Where an entry starts that is one run of the panel or of the array. It must not be empty. */
static char *start_of_run(const bf_chunk_transfer *self, bf_entry_list list,
                          const bf_message_entry *entry)
{
    bf_box box = box_in_array(self, entry, 0);
    if (list == BF_AT_ARRAY)
        return (box.in_overhang ? self->overhang : self->array) +
               bf_box_first_address(&box) * self->element_bytes;
    for (int b = 1; !bf_box_volume(&box); b++)
        box = box_in_array(self, entry, b);
    const bf_box panel = bf_panel_box(self->table, NULL, &self->chunk);
    int64_t place = 0;
    for (int a = 0; a < box.axes; a++)
        place += box.axis[a].index.begin * panel.axis[a].stride;
    return self->panel + place * self->element_bytes;
}

bf_mpi_message bf_locate_message(const bf_chunk_transfer *self, const bf_hop *hop, bf_hop_end end,
                                 int pair)
{
    const bf_entry_run *message = &hop->pair[pair].end[end];
    const int64_t *offset = self->offset;
    bf_entry_list list = hop->list[end];
    bf_mpi_message located = {.rank = message->partner,
                              .wire_bits = message->partner == self->rank ? 0 : self->wire_bits,
                              .bytes = (offset[message->end] - offset[message->first]) *
                                       self->element_bytes};
    if (!located.bytes)
        return located;
    int first = message->first;
    while (offset[first + 1] == offset[first])
        first++;
    located.data = self->table->packed[list] ? in_buffer(self, list, first)
                                             : start_of_run(self, list, &self->table->entry[first]);
    return located;
}

/* Every message has as many tasks as the longest has fragments. */
static void convert_task(const work *job, int64_t task)
{
    const bf_chunk_transfer *self = job->transfer;
    int64_t each = job->tasks / job->hop->pairs;
    bf_mpi_message message = bf_locate_message(self, job->hop, job->end, (int)(task / each));
    bf_range bytes =
        bf_part((bf_range){0, message.bytes}, self->queue->fragment_bytes, task % each);
    if (message.wire_bits && bf_length(bytes))
        (job->end == bf_sending_end(self) ? bf_wire_encode : bf_wire_decode)(
            message.data + bytes.begin, bf_length(bytes), message.wire_bits);
}

void bf_convert_messages(const bf_chunk_transfer *self, const bf_hop *hop, bool encodes)
{
    work job = {self, convert_task, .hop = hop,
                .end = encodes ? bf_sending_end(self) : !bf_sending_end(self)};
    int64_t longest = 0, total = 0;
    for (int p = 0; p < hop->pairs && self->wire_bits; p++) {
        const bf_entry_run *message = &hop->pair[p].end[job.end];
        int64_t bytes =
            (self->offset[message->end] - self->offset[message->first]) * self->element_bytes;
        longest = bf_max(longest, bytes);
        total += bytes;
    }
    job.tasks = hop->pairs * bf_ceil_div(longest, self->queue->fragment_bytes);
    if (job.tasks)
        run_tasks(&job, threads_for(self, total));
}
