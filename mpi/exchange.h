/* One chunk of an exchange. Every rank has a region of a distributed array, and a panel that is
 * the region packed. A fetch fills the panels from the ranks that hold the elements; a delivery
 * is the reverse. A panel sends and receives in place, and the holder's side of each message
 * passes through a bounce buffer. */
#ifndef BF_EXCHANGE_H
#define BF_EXCHANGE_H

#include "core/phases.h"
#include "core/region.h"
#include "mpi/team.h"

typedef enum { BF_FETCH, BF_DELIVER } bf_exchange_kind;

typedef struct {
    int threads;
    int64_t element_bytes;
    char *panel, *bounce;
    bf_region *regions; /* of each rank; the caller fills them before a start */

    const bf_team *team; /* this and the rest are of the chunk under way */
    bf_exchange_kind kind;
    bf_holding holding;
    MPI_Request *requests;
    int open_requests;
    int mpi_error;
} bf_exchange;

/* The buffers stay the caller's. Release the exchange after a failure too. */
bf_status bf_exchange_init(bf_exchange *exchange, int ranks, int threads, int64_t element_bytes,
                           char *panel, char *bounce);
void bf_exchange_release(bf_exchange *exchange);

/* All ranks start their exchanges in the same order. */
void bf_exchange_start(bf_exchange *exchange, const bf_team *team, bf_exchange_kind kind,
                       const bf_holding *holding, bf_phases *phases);

/* Lets MPI make progress. */
void bf_exchange_poll(bf_exchange *exchange);

void bf_exchange_finish(bf_exchange *exchange, bf_phases *phases);

#endif
