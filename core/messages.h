/* One rank's messages in a redistribution between an array and the ranks' panels.
 *
 * A rank's portion of the redistribution is a box, which it moves in chunks. A panel is a dense
 * buffer for one chunk. An entry of the table is what one owner has of one rank's portion, as a few
 * boxes, and a message is a run of entries. In a chunk, it has those boxes clipped to the chunk,
 * one after another. So the table does not grow with the number of chunks. */
#ifndef BF_MESSAGES_H
#define BF_MESSAGES_H

#include "core/distribution.h"

#include <stddef.h>

/* How the entries travel. For the second and the third way, the owners form groups of consecutive
 * ones. Each rank has a relay in each group, which joins that group's entries into one message. */
typedef enum {
    BF_POINT_TO_POINT, /* each entry is a message */
    BF_TWO_HOPS,       /* about sqrt(P) groups, whose owners exchange messages with the relays */
    BF_SHARED_RING,    /* the groups are nodes, whose ranks copy to and from each other's rings */
    BF_COLLECTIVE      /* each entry is a message, and all go in one call of MPI's own all-to-all */
} bf_transport;

/* The indices of a portion that one chunk has. The ranges may reach beyond a short portion. */
typedef struct {
    bf_range index[BF_MAX_AXES];
} bf_chunk;

typedef struct {
    int panel_rank, owner;
    int partner; /* the rank at the other end of the entry's message, or of its copy */
    int relayed; /* if not -1, it is copied to or from this entry of its relay's first list */
    int boxes;
    int64_t first_box;
    int64_t indices; /* that the panel's portion has on the divided axis */
} bf_message_entry;

/* The entries are in these lists, one after another. A list that is packed has a buffer of its own,
 * in which its entries lie in their order. Only the first list has empty entries. */
typedef enum {
    BF_RELAYED,          /* those for which this rank is the relay, by panel and then by owner */
    BF_RELAYED_BY_OWNER, /* in two hops, the same by owner and then by panel */
    BF_NEAR_PANELS,      /* those that this rank copies between its array and a panel on its node */
    BF_AT_ARRAY,         /* the other entries of this rank's owner */
    BF_AT_PANEL,         /* the entries of this rank's portion that go in messages, by owner */
    BF_NEAR_ARRAYS,      /* the other entries of its portion, which their owners copy */
    BF_LISTS
} bf_entry_list;

/* The entries of one message. */
typedef struct {
    int partner;
    int first, end; /* there is no message if these are equal */
} bf_entry_run;

/* A fetch sends from the array's end of a hop and receives at the panel's, and a delivery does the
 * reverse. A rank is at both ends, of different messages. */
typedef enum { BF_ARRAY_END, BF_PANEL_END, BF_ENDS } bf_hop_end;

/* The two messages that a rank sends and receives together. */
typedef struct {
    bf_entry_run end[BF_ENDS];
} bf_message_pair;

typedef struct {
    bf_entry_list list[BF_ENDS];
    int pairs;
    bf_message_pair *pair; /* in the order in which they travel */
} bf_hop;

typedef struct {
    bf_box portion; /* this rank's; its indices start at 0, and its addresses are positions */
    int divided_axis;
    /* A portion of real columns has the axes (row, half, column), and its second half holds the
     * mirror images of the first. A chunk takes those from the far end. */
    bool mirrored;
    /* The ranks' portions may differ on any axis, so each entry has its panel's portion as one more
     * box after its own. */
    bool stores_portions;
    bf_panel_major order; /* of the owner's array */

    bf_transport transport;
    int hops;
    bf_hop hop[2]; /* from the array to the panel */

    int start[BF_LISTS + 1]; /* each list's first entry */
    bf_message_entry *entry;
    /* Whether a list passes through its buffer. That of BF_AT_PANEL is a second panel, which is not
     * needed if each message is one run of the panel. Likewise the messages of BF_AT_ARRAY may be
     * runs of the array, or be packed in the relays' buffers. */
    bool packed[BF_LISTS];
    int64_t most[BF_LISTS], panel_elements; /* the most elements that any chunk has */

    /* If over 1, the table is only a sample for the cost model. It has no hops and no relayed
     * entries, and an entry stands for as many as bf_sample_weight says. */
    int sample_step;

    /* Each stored box ends after the axes that it uses. */
    char *boxes;
    int64_t box_count, box_room, entry_room;
} bf_message_table;

/* A sample has all of the first owners, since rank 0's neighbours may have most of its messages. */
static inline int bf_sample_weight(const bf_message_table *table, int owner, int owners)
{
    return owner < 256 ? 1 : (int)bf_min(table->sample_step, owners - owner);
}

/* Appends an entry to the last list so far. With `boxes`, it stores those for the entry, with the
 * portion after them if the table has those; otherwise the entry keeps its own. False if memory
 * runs out. */
bool bf_append_entry(bf_message_table *table, bf_message_entry entry, const bf_box *boxes);
void bf_message_table_release(bf_message_table *table);

/* The memory of the table itself, and how many entries it has or stands for. */
int64_t bf_message_table_bytes(const bf_message_table *table);
int64_t bf_table_entries(const bf_message_table *table);

/* Box number `box` of an entry, for the whole portion. */
bf_box bf_message_box(const bf_message_table *table, const bf_message_entry *entry, int box);

/* The part of that box in one chunk, with indices that count from the chunk's start. */
bf_box bf_clipped_box(const bf_message_table *table, const bf_message_entry *entry, int box,
                      const bf_chunk *chunk);

/* The dense box of a panel in one chunk: that of the entry's rank, or this rank's for null. */
bf_box bf_panel_box(const bf_message_table *table, const bf_message_entry *entry,
                    const bf_chunk *chunk);

#endif
