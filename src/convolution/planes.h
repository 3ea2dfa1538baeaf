/* Gives each rank any range of the planes of an array that is distributed in contiguous shares. A
 * plane is what one index of the first axis stands for, and so a single element in 1-D. Unlike the
 * boxes of a plan's redistribution, the ranges may overlap, and may wrap around the array's ends.
 */
#ifndef BF_PLANES_H
#define BF_PLANES_H

#include "core/arith.h"
#include "core/phases.h"
#include "core/status.h"

#include <mpi.h>

typedef struct {
    const int64_t *borders; /* rank r has the planes from borders[r] to borders[r + 1] */
    int64_t plane_bytes;
    bool periodic; /* the array goes on for one more period before and after itself */
    char *data;    /* this rank's share */
} bf_planes;

typedef struct {
    MPI_Comm comm; /* MPI_COMM_NULL for a process without MPI */
    int rank, ranks;
    bf_range *ranges; /* of all ranks */
    MPI_Request *requests;
    char *buffer;
    bf_phases *phases; /* counts the messages */
} bf_plane_exchange;

/* The buffer must have room for any range that is not all the rank's own. Release the exchange
 * after a failure too. */
bf_status bf_plane_exchange_init(bf_plane_exchange *exchange, MPI_Comm comm, int ranks,
                                 int64_t buffer_bytes, bf_phases *phases);
void bf_plane_exchange_release(bf_plane_exchange *exchange);

static inline bf_range bf_planes_of_rank(const bf_planes *array, int rank)
{
    return (bf_range){array->borders[rank], array->borders[rank + 1]};
}

/* Where this rank keeps a range: in its share if that has all of it, and else in the buffer. */
char *bf_place_of_planes(const bf_plane_exchange *exchange, const bf_planes *array, bf_range range);

/* Collective, with a range of each rank's own choice. The first call brings the planes to that
 * place and returns it. The second takes them from there to their owners. */
char *bf_fetch_planes(bf_plane_exchange *exchange, const bf_planes *array, bf_range range);
void bf_deliver_planes(bf_plane_exchange *exchange, const bf_planes *array, bf_range range);

#endif
