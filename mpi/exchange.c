#include "mpi/exchange.h"

#include <limits.h>
#include <omp.h>
#include <stdlib.h>

enum { BYTES_PER_COPYING_THREAD = 128 * 1024 };

bf_status bf_exchange_init(bf_exchange *exchange, int ranks, int threads, int64_t element_bytes,
                           char *panel, char *bounce)
{
    *exchange = (bf_exchange){.threads = threads,
                              .element_bytes = element_bytes,
                              .panel = panel,
                              .bounce = bounce,
                              .regions = calloc((size_t)ranks, sizeof(bf_region)),
                              .requests = calloc(2 * (size_t)ranks, sizeof(MPI_Request))};
    if (!exchange->regions || !exchange->requests)
        return bf_fail(BF_NO_MEMORY, "cannot allocate the exchange's tables");
    return BF_OK;
}

void bf_exchange_release(bf_exchange *exchange)
{
    free(exchange->regions);
    free(exchange->requests);
    *exchange = (bf_exchange){0};
}

/* The positions in the panel of rank `owner` that rank `holder` holds. */
static bf_range piece(const bf_exchange *exchange, int owner, int holder)
{
    return bf_region_within(&exchange->regions[owner],
                            bf_share_of(exchange->holding.shares, holder));
}

/* At step s every rank sends s ranks up and receives from s ranks down, so no rank is everybody's
 * first partner. */
static int partner(const bf_exchange *exchange, int step, bool sending)
{
    const bf_team *team = exchange->team;
    return (team->rank + (sending ? step : team->ranks - step)) % team->ranks;
}

/* Copies between this rank's holding and the pieces of the steps in `steps`: its own panel for
 * step 0, and the bounce buffer for the others. */
static void copy_pieces(const bf_exchange *exchange, bf_range steps)
{
    bool fetching = exchange->kind == BF_FETCH;
    int rank = exchange->team->rank;
    int64_t size = exchange->element_bytes, total = 0;
    for (int step = (int)steps.begin; step < steps.end; step++)
        total += bf_length(piece(exchange, partner(exchange, step, fetching), rank));

#pragma omp parallel num_threads(                                                                  \
    bf_clamp(total *size / BYTES_PER_COPYING_THREAD, 1, exchange->threads))
    {
        int64_t bounced = 0;
        for (int step = (int)steps.begin; step < steps.end; step++) {
            int owner = partner(exchange, step, fetching);
            bf_range whole = piece(exchange, owner, rank);
            bf_range part = bf_piece(whole, bf_ceil_div(bf_length(whole), omp_get_num_threads()),
                                     omp_get_thread_num());
            char *packed = step ? exchange->bounce + (bounced + part.begin - whole.begin) * size
                                : exchange->panel + part.begin * size;
            for (int e = 0; e < BF_EXTENTS; e++)
                bf_region_copy(&exchange->regions[owner], part, packed, exchange->holding.extent[e],
                               size, fetching ? BF_PACK : BF_UNPACK);
            bounced += step ? bf_length(whole) : 0;
        }
    }
}

static void note(bf_exchange *exchange, int mpi_status)
{
    if (mpi_status != MPI_SUCCESS)
        exchange->mpi_error = mpi_status;
}

/* Posts every send or every receive, and returns their bytes. */
static int64_t post(bf_exchange *exchange, bool sending)
{
    const bf_team *team = exchange->team;
    bool holding = sending == (exchange->kind == BF_FETCH);
    int64_t posted = 0;
    for (int step = 1; step < team->ranks; step++) {
        int peer = partner(exchange, step, sending), tag = (int)exchange->kind;
        bf_range positions =
            holding ? piece(exchange, peer, team->rank) : piece(exchange, team->rank, peer);
        int64_t bytes = bf_length(positions) * exchange->element_bytes;
        char *buffer = holding ? exchange->bounce + posted
                               : exchange->panel + positions.begin * exchange->element_bytes;
        MPI_Request *request = &exchange->requests[exchange->open_requests];
        if (bytes > INT_MAX) /* the planner's chunks stay below this */
            note(exchange, MPI_ERR_COUNT);
        if (bytes == 0 || bytes > INT_MAX)
            continue;
        if (sending)
            note(exchange, MPI_Isend(buffer, (int)bytes, MPI_BYTE, peer, tag, team->comm, request));
        else
            note(exchange, MPI_Irecv(buffer, (int)bytes, MPI_BYTE, peer, tag, team->comm, request));
        exchange->open_requests++;
        posted += bytes;
    }
    return posted;
}

void bf_exchange_start(bf_exchange *exchange, const bf_team *team, bf_exchange_kind kind,
                       const bf_holding *holding, bf_phases *phases)
{
    exchange->team = team;
    exchange->kind = kind;
    exchange->holding = *holding;
    post(exchange, false);
    if (kind == BF_FETCH)
        copy_pieces(exchange, (bf_range){1, exchange->team->ranks});
    phases->sent_bytes += post(exchange, true);
    copy_pieces(exchange, (bf_range){0, 1});
    bf_phases_charge(phases, "copy");
}

void bf_exchange_poll(bf_exchange *exchange)
{
    int done = 0;
    if (exchange->open_requests)
        note(exchange,
             MPI_Testall(exchange->open_requests, exchange->requests, &done, MPI_STATUSES_IGNORE));
    if (done)
        exchange->open_requests = 0;
}

void bf_exchange_finish(bf_exchange *exchange, bf_phases *phases)
{
    note(exchange, MPI_Waitall(exchange->open_requests, exchange->requests, MPI_STATUSES_IGNORE));
    exchange->open_requests = 0;
    bf_phases_charge(phases, "wait");
    if (exchange->kind == BF_DELIVER)
        copy_pieces(exchange, (bf_range){1, exchange->team->ranks});
    bf_phases_charge(phases, "copy");
}
