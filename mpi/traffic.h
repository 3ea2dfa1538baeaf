/* A rank's messages, as one queue of steps that each send to one partner and receive from another.
 * All ranks queue their steps in the same order, so the oldest can always finish. A step travels in
 * pieces, so that the handshake for one does not queue behind a whole long message. Only a window
 * of pieces is open at a time, which bounds the requests, and lets the oldest have the link. */
#ifndef BF_TRAFFIC_H
#define BF_TRAFFIC_H

#include "core/status.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

enum { BF_TRAFFIC_WINDOW = 64, BF_PIECE_BYTES = 256 * 1024 };

typedef struct {
    int rank;
    int64_t bytes; /* possibly none */
    char *data;
} bf_parcel;

typedef struct {
    bf_parcel out, in;
} bf_step;

typedef struct {
    MPI_Request requests[2];
    bool ends_step;
} bf_open_piece;

typedef struct {
    MPI_Comm comm;
    bf_step *queue;
    int64_t capacity, piece_bytes;
    int64_t queued, opened, finished; /* steps, ever */
    int64_t offset;                   /* of the next piece, in the first step that is not opened */
    bf_open_piece window[BF_TRAFFIC_WINDOW];
    int oldest, open_pieces;
    int mpi_error;
} bf_traffic;

/* At step s every holder sends s up and receives from s down, so none is everybody's partner. */
static inline int bf_partner(int holders, int holder, int step)
{
    return (holder + holders + step) % holders;
}

/* For up to `capacity` unfinished steps. Release the traffic after a failure too. */
bf_status bf_traffic_init(bf_traffic *traffic, MPI_Comm comm, int64_t capacity);
void bf_traffic_release(bf_traffic *traffic);

void bf_traffic_add(bf_traffic *traffic, bf_step step);

/* Lets MPI make progress. */
void bf_traffic_poll(bf_traffic *traffic);

/* Until the first `steps` that were ever queued have finished. */
void bf_traffic_wait(bf_traffic *traffic, int64_t steps);

/* A barrier in two halves, between ranks that share memory. Messages flow during the second. */
MPI_Request bf_traffic_arrive(bf_traffic *traffic, MPI_Comm group);
void bf_traffic_await(bf_traffic *traffic, MPI_Request barrier);

#endif
