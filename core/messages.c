#include "core/messages.h"

#include <stdlib.h>
#include <string.h>

/* The axes of a portion of real columns. */
enum { HALF = 1, COLUMN = 2 };

static size_t stored_bytes(const bf_message_table *table)
{
    return offsetof(bf_box, axis) + (size_t)table->portion.axes * sizeof(bf_box_axis);
}

/* Makes room in a list for `count` items, at least doubling it. */
static bool reserve(void **list, int64_t *room, int64_t count, size_t item_bytes)
{
    if (count <= *room)
        return true;
    void *larger = realloc(*list, (size_t)(count + *room) * item_bytes);
    if (larger) {
        *list = larger;
        *room += count;
    }
    return larger;
}

bool bf_append_entry(bf_message_table *table, bf_message_entry entry, const bf_box *boxes)
{
    size_t bytes = stored_bytes(table);
    int stored = boxes && entry.boxes ? entry.boxes + table->stores_portions : 0;
    void *box_list = table->boxes, *entry_list = table->entry;
    bool room = reserve(&box_list, &table->box_room, table->box_count + stored, bytes) &&
                reserve(&entry_list, &table->entry_room, table->start[BF_LISTS] + 1, sizeof entry);
    table->boxes = box_list;
    table->entry = entry_list;
    if (!room)
        return false;
    entry.first_box = boxes ? table->box_count : entry.first_box;
    for (int i = 0; i < stored; i++)
        memcpy(table->boxes + (size_t)table->box_count++ * bytes, &boxes[i], bytes);
    table->entry[table->start[BF_LISTS]++] = entry;
    return true;
}

void bf_message_table_release(bf_message_table *table)
{
    for (int h = 0; h < table->hops; h++)
        free(table->hop[h].pair);
    free(table->entry);
    free(table->boxes);
    *table = (bf_message_table){0};
}

/* A sample lacks the relayed entries, which are as many again in two hops. */
int64_t bf_table_entries(const bf_message_table *table)
{
    int64_t entries = table->start[BF_LISTS] * bf_max(table->sample_step, 1);
    return table->sample_step > 1 && table->most[BF_RELAYED] ? 2 * entries : entries;
}

int64_t bf_message_table_bytes(const bf_message_table *table)
{
    return bf_table_entries(table) *
           (int64_t)(sizeof(bf_message_entry) + (1 + table->stores_portions) * stored_bytes(table) +
                     sizeof(bf_entry_run));
}

bf_box bf_message_box(const bf_message_table *table, const bf_message_entry *entry, int box)
{
    bf_box whole = {0};
    memcpy(&whole, table->boxes + (size_t)(entry->first_box + box) * stored_bytes(table),
           stored_bytes(table));
    return whole;
}

/* The columns [b, e) of W have the mirror images [W - e, W - b). A box with both halves has all of
 * their columns, so the distance between its halves takes up the difference. */
static bf_range mirror_columns(bf_box *box, bf_range columns, int64_t width)
{
    bf_box_axis *half = &box->axis[HALF];
    columns = bf_intersect(columns, (bf_range){0, width});
    if (half->index.begin == 1)
        return (bf_range){width - columns.end, width - columns.begin};
    half->stride += (width - columns.end - columns.begin) * box->axis[COLUMN].stride;
    return columns;
}

bf_box bf_clipped_box(const bf_message_table *table, const bf_message_entry *entry, int box,
                      const bf_chunk *chunk)
{
    bf_box clipped = bf_message_box(table, entry, box);
    for (int a = 0; a < clipped.axes; a++) {
        bf_range window = chunk->index[a];
        if (a == COLUMN && table->mirrored)
            window = mirror_columns(&clipped, window, entry->indices);
        bf_range index = bf_intersect(clipped.axis[a].index, window);
        clipped.axis[a].index = (bf_range){index.begin - window.begin, index.end - window.begin};
        clipped.origin += window.begin * clipped.axis[a].stride;
    }
    return clipped;
}

bf_box bf_panel_box(const bf_message_table *table, const bf_message_entry *entry,
                    const bf_chunk *chunk)
{
    int64_t length[BF_MAX_AXES];
    bf_box portion = table->portion;
    if (entry && table->stores_portions && entry->boxes)
        portion = bf_message_box(table, entry, entry->boxes);
    else if (entry)
        portion.axis[table->divided_axis].index.end = entry->indices;
    for (int a = 0; a < portion.axes; a++)
        length[a] = bf_length(bf_intersect(portion.axis[a].index, chunk->index[a]));
    return bf_dense_box(table->portion.axes, length);
}
