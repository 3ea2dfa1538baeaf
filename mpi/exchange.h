/* One chunk of an exchange. Every rank has a region of a distributed array, and a panel that is
 * the region packed. A fetch fills the panels from the holders of the elements; a delivery is the
 * reverse.
 *
 * A rank has one partner in each holder's group, the one in the same seat. So it sends one message
 * a node, not one a rank, and copies what its own group holds. A panel sends and receives in place,
 * and the holder's side of each message passes through a bounce buffer. */
#ifndef BF_EXCHANGE_H
#define BF_EXCHANGE_H

#include "core/phases.h"
#include "core/region.h"
#include "mpi/message_queue.h"
#include "mpi/team.h"

typedef enum { BF_FETCH, BF_DELIVER, BF_DELIVER_PAST_CACHES } bf_exchange_kind;

/* This rank's dealings with one holder. */
typedef struct {
    bf_region region; /* of the partner there; the caller fills it before a start */
    bf_range own;     /* where that holder's part of this rank's region is, in its messages */
    bf_range bounced; /* where this holder's part of the partner's is, in the bounce buffer */
} bf_dealings;

typedef struct {
    const bf_team *team;
    bf_message_queue *traffic;
    int threads;
    int64_t element_bytes;
    char *panel, *bounce;
    char *sorted;      /* for a cyclic array: the panel in the order of the holders */
    bf_dealings *with; /* an entry a rank */

    bf_exchange_kind kind; /* this and the rest are of the chunk under way */
    bf_holding holding;
    int64_t last_step;
    MPI_Request barrier;
} bf_exchange;

/* All ranks start their exchanges in the same order. */
void bf_exchange_start(bf_exchange *exchange, bf_exchange_kind kind, const bf_holding *holding,
                       bf_phases *phases);
void bf_exchange_finish(bf_exchange *exchange, bf_phases *phases);

#endif
