/* Moves one chunk between a distributed array and the ranks' panels, as a message table says. A
 * fetch fills the panels from the array, and a delivery is the reverse.
 *
 * A rank copies what its own owner has, and exchanges one message with each other owner. At the
 * array's end, a message is packed in a bounce buffer. */
#ifndef BF_REDISTRIBUTION_H
#define BF_REDISTRIBUTION_H

#include "core/messages.h"
#include "core/phases.h"
#include "mpi/message_queue.h"

typedef struct {
    const bf_message_table *table;
    bf_chunk chunk;
    bool fetches;
    bool streaming; /* a delivery's elements are not read soon */
    int64_t element_bytes;
    int threads;
    char *array, *overhang; /* the memory of this rank's owner */
    char *panel, *second_panel, *bounce;
    bf_message_queue *queue;
    /* The ranks that share the owner's memory, if they and other owners take part; else null. In
     * place, a chunk overwrites what those ranks read in the same chunk. So each passes a barrier
     * between its reads and its writes. */
    MPI_Comm node;

    /* These two are set when the chunk starts. */
    int64_t last_pair;
    MPI_Request barrier;
} bf_redistribution;

/* All ranks start their chunks in the same order. The messages travel between the two calls. */
void bf_redistribution_start(bf_redistribution *redistribution, bf_phases *phases);
void bf_redistribution_finish(bf_redistribution *redistribution, bf_phases *phases);

#endif
