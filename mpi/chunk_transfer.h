/* One chunk of a redistribution under way, and the work that the threads do on it: the copies, and
 * the encoding of its messages. Each is one parallel region, in which a thread visits only the
 * entries of its own tasks, and the calling thread keeps earlier messages moving. */
#ifndef BF_CHUNK_TRANSFER_H
#define BF_CHUNK_TRANSFER_H

#include "core/messages.h"
#include "core/work_queue.h"
#include "mpi/collective.h"

typedef struct {
    const bf_message_table *table;
    bf_chunk chunk;
    bool fetches;
    bool streaming; /* a delivery's elements are not read soon */
    int64_t element_bytes;
    int wire_bits;
    int rank, threads;
    const bf_domains *domains;

    char *array, *overhang; /* the memory of this rank's owner */
    /* These three are in the chunk's slot. In a shared ring, the next rank of the node has its own
     * `ring_bytes` further on. offset[i] counts the chunk's elements in the entries before entry i.
     */
    char *panel, *buffer[BF_LISTS];
    int64_t *offset;
    int64_t ring_bytes;

    bf_message_queue *queue;
    bf_collective *collective;
    MPI_Comm node; /* the ranks that share their arrays or their rings */
    /* Whether those ranks share the array, and other owners take part. In place, a chunk overwrites
     * what they read in the same chunk. So each passes a barrier between its reads and writes. */
    bool guarded;

    /* These two are set as the chunk goes. */
    int64_t last_pair;
    MPI_Request barrier;
} bf_chunk_transfer;

/* Fills in the offsets, which the functions below need. */
void bf_measure_entries(const bf_chunk_transfer *transfer);

/* Copies the entries of the lists from `first` to `last`, towards the panel or the array. */
void bf_copy_entries(const bf_chunk_transfer *transfer, bf_entry_list first, bf_entry_list last);

/* Where one end of a hop has its messages, and one of those messages. */
char *bf_messages_start(const bf_chunk_transfer *transfer, const bf_hop *hop, bf_hop_end end);
bf_mpi_message bf_locate_message(const bf_chunk_transfer *transfer, const bf_hop *hop,
                                 bf_hop_end end, int pair);

/* Encodes the messages that a hop is about to send, or decodes those that it has received. */
void bf_convert_messages(const bf_chunk_transfer *transfer, const bf_hop *hop, bool encodes);

static inline bf_hop_end bf_sending_end(const bf_chunk_transfer *transfer)
{
    return transfer->fetches ? BF_ARRAY_END : BF_PANEL_END;
}

#endif
