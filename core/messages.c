#include "core/messages.h"

#include <stdlib.h>
#include <string.h>

/* The axes of a portion of real columns. */
enum { HALF = 1, COLUMN = 2 };

static size_t stored_bytes(const bf_message_table *table)
{
    return offsetof(bf_box, axis) + (size_t)table->portion.axes * sizeof(bf_box_axis);
}

bool bf_store_boxes(bf_message_table *table, bf_message_entry *entry, const bf_box *boxes,
                    int count)
{
    size_t bytes = stored_bytes(table);
    if (table->box_count + count > table->box_room) {
        int64_t room = 2 * table->box_room + count;
        char *larger = realloc(table->boxes, (size_t)room * bytes);
        if (!larger)
            return false;
        table->boxes = larger;
        table->box_room = room;
    }
    entry->first_box = table->box_count;
    entry->boxes = count;
    for (int i = 0; i < count; i++)
        memcpy(table->boxes + (size_t)table->box_count++ * bytes, &boxes[i], bytes);
    return true;
}

void bf_message_table_release(bf_message_table *table)
{
    free(table->pair);
    free(table->boxes);
    *table = (bf_message_table){0};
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
        if (a == COLUMN && entry->mirrored_columns)
            window = mirror_columns(&clipped, window, entry->mirrored_columns);
        bf_range index = bf_intersect(clipped.axis[a].index, window);
        clipped.axis[a].index = (bf_range){index.begin - window.begin, index.end - window.begin};
        clipped.origin += window.begin * clipped.axis[a].stride;
    }
    return clipped;
}

bf_box bf_panel_box(const bf_message_table *table, const bf_chunk *chunk)
{
    int64_t length[BF_MAX_AXES];
    for (int a = 0; a < table->portion.axes; a++)
        length[a] = bf_length(bf_intersect(table->portion.axis[a].index, chunk->index[a]));
    return bf_dense_box(table->portion.axes, length);
}
