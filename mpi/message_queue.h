/* A rank's messages form one queue of steps, each of which sends to one partner and receives from
 * another. All ranks queue their steps in the same order, so the oldest step can always finish.
 * Messages travel in fragments, so that one message's handshake does not wait behind the whole of
 * another. Only BF_OPEN_FRAGMENTS fragments are posted at a time, which bounds the MPI requests and
 * leaves the link to the oldest. */
#ifndef BF_MESSAGE_QUEUE_H
#define BF_MESSAGE_QUEUE_H

#include "core/status.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

enum { BF_OPEN_FRAGMENTS = 64, BF_FRAGMENT_BYTES = 256 * 1024 };

typedef struct {
    int rank;
    int64_t bytes; /* 0 if there is no message */
    char *data;
} bf_mpi_message;

typedef struct {
    bf_mpi_message out, in;
} bf_send_receive;

typedef struct {
    MPI_Request requests[2];
    bool ends_step;
} bf_open_fragment;

typedef struct {
    MPI_Comm comm;
    bf_send_receive *steps;
    int64_t capacity, fragment_bytes;
    /* The steps that have been queued, fully posted to MPI, and finished, since the queue was
     * made. */
    int64_t queued, opened, finished;
    /* The byte at which the next fragment starts, in the first step that is not fully posted. */
    int64_t offset;
    bf_open_fragment window[BF_OPEN_FRAGMENTS];
    int oldest, open_fragments;
    int mpi_error;
} bf_message_queue;

/* Makes a queue for up to `capacity` unfinished steps. Release the queue after a failure too. */
bf_status bf_queue_init(bf_message_queue *queue, MPI_Comm comm, int64_t capacity);
void bf_queue_release(bf_message_queue *queue);

void bf_queue_add(bf_message_queue *queue, bf_send_receive step);

/* Lets MPI make progress, and posts more fragments as earlier ones finish. It does not block. */
void bf_queue_poll(bf_message_queue *queue);

/* Waits until the first `steps` steps that were ever queued have finished. */
void bf_queue_wait(bf_message_queue *queue, int64_t steps);

/* These two are a split barrier among ranks that share memory: a rank arrives, and later awaits the
 * others. Its messages keep moving while it waits. */
MPI_Request bf_queue_arrive(bf_message_queue *queue, MPI_Comm group);
void bf_queue_await(bf_message_queue *queue, MPI_Request barrier);

#endif
