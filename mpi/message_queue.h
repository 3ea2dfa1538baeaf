/* A rank's messages form one queue of steps, each of which sends to one partner and receives from
 * another. All ranks queue their steps in the same order, so the oldest step can always finish.
 * Messages travel in fragments, so that one message's handshake does not wait behind the whole of
 * another. The fragments that are posted at a time are bounded in number and in bytes. Whichever of
 * them finishes makes room for the next, so one slow partner does not hold up the link. */
#ifndef BF_MESSAGE_QUEUE_H
#define BF_MESSAGE_QUEUE_H

#include "core/status.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

enum { BF_OPEN_FRAGMENTS = 256, BF_FRAGMENT_BYTES = 256 * 1024, BF_OPEN_BYTES = 16 * 1024 * 1024 };

typedef struct {
    int rank;
    /* If set, each fragment starts with its doubles in that form (core/wire.h), and only that much
     * of it travels. */
    int wire_bits;
    int64_t bytes; /* 0 if there is no message */
    char *data;
} bf_mpi_message;

typedef struct {
    bf_mpi_message out, in;
    int open_fragments; /* kept by the queue */
} bf_send_receive;

typedef struct {
    MPI_Comm comm;
    bf_send_receive *steps;
    int64_t capacity, fragment_bytes;
    /* The steps that have been queued, fully posted to MPI, and finished with all before them,
     * since the queue was made. */
    int64_t queued, opened, finished;
    /* The byte at which the next fragment starts, in the first step that is not fully posted. */
    int64_t offset;

    /* Open fragment i receives by request 2 i, and sends by request 2 i + 1. */
    int open_fragments;
    int64_t open_bytes;
    struct {
        int64_t step, bytes;
    } fragment[BF_OPEN_FRAGMENTS];
    MPI_Request request[2 * BF_OPEN_FRAGMENTS];
    int mpi_error;
} bf_message_queue;

/* Makes a queue for up to `capacity` unfinished steps. Release the queue after a failure too. */
bf_status bf_queue_init(bf_message_queue *queue, MPI_Comm comm, int64_t capacity);
void bf_queue_release(bf_message_queue *queue);

/* Records an MPI call's status, and returns whether it is a success. */
bool bf_queue_note(bf_message_queue *queue, int mpi_status);

/* The bytes of a message that travel. */
int64_t bf_queue_wire_bytes(const bf_message_queue *queue, const bf_mpi_message *message);

void bf_queue_add(bf_message_queue *queue, bf_send_receive step);

/* Lets MPI make progress, and posts more fragments as earlier ones finish. It does not block, and
 * returns whether any are still under way. */
bool bf_queue_poll(bf_message_queue *queue);

/* Waits until the first `steps` steps that were ever queued have finished. */
void bf_queue_wait(bf_message_queue *queue, int64_t steps);

/* These two are a split barrier among ranks that share memory: a rank arrives, and later awaits the
 * others. Its messages keep moving while it waits. */
MPI_Request bf_queue_arrive(bf_message_queue *queue, MPI_Comm group);
void bf_queue_await(bf_message_queue *queue, MPI_Request barrier);

#endif
