/* A rank's messages, as one queue of steps that each send to one partner and receive from another.
 * All ranks queue their steps in the same order, so the oldest can always finish. A step travels in
 * pieces, so that the handshake for one does not queue behind a whole long message. Only a window
 * of pieces is open at a time, which bounds the requests, and lets the oldest have the link. */
#ifndef BF_MESSAGE_QUEUE_H
#define BF_MESSAGE_QUEUE_H

#include "core/status.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

enum { BF_OPEN_FRAGMENTS = 64, BF_FRAGMENT_BYTES = 256 * 1024 };

typedef struct {
    int rank;
    int64_t bytes; /* possibly none */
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
    bf_send_receive *queue;
    int64_t capacity, fragment_bytes;
    int64_t queued, opened, finished; /* steps, ever */
    int64_t offset;                   /* of the next piece, in the first step that is not opened */
    bf_open_fragment window[BF_OPEN_FRAGMENTS];
    int oldest, open_pieces;
    int mpi_error;
} bf_message_queue;

/* For up to `capacity` unfinished steps. Release the traffic after a failure too. */
bf_status bf_queue_init(bf_message_queue *traffic, MPI_Comm comm, int64_t capacity);
void bf_queue_release(bf_message_queue *traffic);

void bf_queue_add(bf_message_queue *traffic, bf_send_receive step);

/* Lets MPI make progress. */
void bf_queue_poll(bf_message_queue *traffic);

/* Until the first `steps` that were ever queued have finished. */
void bf_queue_wait(bf_message_queue *traffic, int64_t steps);

/* A barrier in two halves, between ranks that share memory. Messages flow during the second. */
MPI_Request bf_queue_arrive(bf_message_queue *traffic, MPI_Comm group);
void bf_queue_await(bf_message_queue *traffic, MPI_Request barrier);

#endif
