/* One rank's messages in a redistribution between an array and the ranks' panels.
 *
 * A rank's portion of the redistribution is a box, which it moves in chunks. A panel is a dense
 * buffer for one chunk. A message goes between one rank's panel and one owner's array.
 *
 * The table has each message once, as the boxes that the owner has of the whole portion. The
 * message of a chunk is those boxes clipped to the chunk, one after another. So the table does not
 * grow with the number of chunks. */
#ifndef BF_MESSAGES_H
#define BF_MESSAGES_H

#include "core/box.h"

#include <stddef.h>

/* The indices of a portion that one chunk has. The ranges may reach beyond a short portion. */
typedef struct {
    bf_range index[BF_MAX_AXES];
} bf_chunk;

typedef struct {
    int partner; /* the rank at the other end */
    int boxes;   /* none if there is no such message */
    int64_t first_box;
    /* A portion of real columns has the axes (row, half, column), and its second half holds the
     * mirror images of the first. A chunk takes those from the far end. This is then the number of
     * the portion's columns, and otherwise 0. */
    int64_t mirrored_columns;
} bf_message_entry;

/* The two messages that a rank sends and receives together. */
typedef struct {
    bf_message_entry of_array; /* this owner's part of the partner's portion */
    bf_message_entry of_panel; /* the partner's owner's part of this rank's portion */
} bf_message_pair;

typedef struct {
    bf_box portion;       /* this rank's; its indices start at 0, and its addresses are positions */
    bf_message_entry own; /* what this rank's owner has of it, which is copied and not sent */
    int pairs;
    bf_message_pair *pair; /* in the order in which they travel */

    /* Whether each message is one run of the panel, so that it travels from there or to there.
     * Otherwise the messages are packed in a second panel. */
    bool contiguous;
    int64_t panel_elements, bounce_elements; /* the most that any chunk needs */

    /* Each stored box ends after the axes that it uses. */
    char *boxes;
    int64_t box_count, box_room;
} bf_message_table;

/* Appends boxes to the table's list, and makes them those of `entry`. False if memory runs out. */
bool bf_store_boxes(bf_message_table *table, bf_message_entry *entry, const bf_box *boxes,
                    int count);
void bf_message_table_release(bf_message_table *table);

/* Box number `box` of a message, for the whole portion. */
bf_box bf_message_box(const bf_message_table *table, const bf_message_entry *entry, int box);

/* The part of that box in one chunk, with indices that count from the chunk's start. */
bf_box bf_clipped_box(const bf_message_table *table, const bf_message_entry *entry, int box,
                      const bf_chunk *chunk);

/* The dense box of this rank's panel in one chunk. */
bf_box bf_panel_box(const bf_message_table *table, const bf_chunk *chunk);

#endif
