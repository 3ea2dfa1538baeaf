/* A partition divides the indices of a step among the ranks, and each rank's portion into chunks.
 * It has a closed form, so its size depends on neither count. */
#ifndef BF_PARTITION_H
#define BF_PARTITION_H

#include "core/distribution.h"
#include "core/messages.h"

typedef enum {
    BF_EVENLY,  /* into equal ranges, which are multiples of the grain */
    BF_BY_ROWS, /* each owner takes the indices of its own rows, and its ranks divide them evenly */
    BF_IN_TURN, /* index i goes to rank i mod P */
    BF_BY_BOXES /* each owner takes its box, and its ranks divide one axis of that evenly */
} bf_division;

/* Cuts one axis of every portion into `count` ranges of `length` indices. Ranges beyond the end of
 * a portion are empty, so that all ranks have as many chunks. */
typedef struct {
    int axis;
    int64_t length, count;
} bf_cut;

typedef struct {
    int ranks;
    int axis;        /* the one that the ranks divide */
    int64_t indices; /* that this axis has */
    bf_division division;
    int64_t grain;
    bf_distribution rows; /* for BF_BY_ROWS, index i stands for its row i; or the owners' boxes */

    /* The chunks are numbered through the cuts, with the last one varying fastest. The chunks that
     * share their range of the first cut are a round. */
    int cuts;
    bf_cut cut[BF_MAX_AXES];
    bool backwards; /* the chunks run from the last to the first */
} bf_partition;

/* The indices of the divided axis that a rank has, unless the division is by boxes. Those that go
 * in turn are numbered rank by rank here. */
bf_range bf_portion_range(const bf_partition *partition, int rank);

/* The most indices of the divided axis that any rank has. */
int64_t bf_longest_portion(const bf_partition *partition);

int64_t bf_chunk_count(const bf_partition *partition);
int64_t bf_chunks_in_round(const bf_partition *partition);

/* The indices of chunk `number`, counted from the start of a portion. */
bf_chunk bf_chunk_at(const bf_partition *partition, int64_t number);

/* The chunk that runs in this turn. */
bf_chunk bf_chunk_in_turn(const bf_partition *partition, int64_t turn);

#endif
