#include "src/convolution/planes.h"

#include "mpi/calls.h"

#include <stdlib.h>

/* A rank sends to and receives from each other rank at most once for each period. */
enum { PERIODS = 3, MESSAGES_A_RANK = 2 * PERIODS, LONGEST_MESSAGE = 1 << 30 };

bf_status bf_plane_exchange_init(bf_plane_exchange *exchange, MPI_Comm comm, int ranks,
                                 int64_t buffer_bytes, bf_phases *phases)
{
    *exchange = (bf_plane_exchange){
        .comm = comm,
        .rank = bf_rank_in(comm),
        .ranks = ranks,
        .ranges = calloc((size_t)ranks, sizeof(bf_range)),
        .requests = calloc((size_t)ranks * MESSAGES_A_RANK, sizeof(MPI_Request)),
        .buffer = malloc((size_t)bf_max(buffer_bytes, 1)),
        .phases = phases};
    if (exchange->ranges && exchange->requests && exchange->buffer)
        return BF_OK;
    return bf_fail(BF_NO_MEMORY, "cannot allocate %s for a convolution's messages",
                   bf_format_bytes((double)buffer_bytes).text);
}

void bf_plane_exchange_release(bf_plane_exchange *exchange)
{
    free(exchange->ranges);
    free(exchange->requests);
    free(exchange->buffer);
    *exchange = (bf_plane_exchange){0};
}

static bool is_within(bf_range range, bf_range share)
{
    return bf_length(range) && range.begin >= share.begin && range.end <= share.end;
}

char *bf_place_of_planes(const bf_plane_exchange *exchange, const bf_planes *array, bf_range range)
{
    bf_range own = bf_planes_of_rank(array, exchange->rank);
    return is_within(range, own) ? array->data + (range.begin - own.begin) * array->plane_bytes
                                 : exchange->buffer;
}

/* The bytes that one rank's range has of an owner's share, and where they lie in both. */
typedef struct {
    int64_t bytes, in_range, in_share;
} overlap;

static overlap overlap_of(const bf_plane_exchange *exchange, const bf_planes *array, int rank,
                          int owner, int period)
{
    int64_t shift = period * array->borders[exchange->ranks], size = array->plane_bytes;
    bf_range range = exchange->ranges[rank], share = bf_planes_of_rank(array, owner);
    share = (bf_range){share.begin + shift, share.end + shift};
    bf_range common = bf_intersect(range, share);
    return (overlap){bf_length(common) * size, (common.begin - range.begin) * size,
                     (common.begin - share.begin) * size};
}

static void post(bf_plane_exchange *exchange, bool sends, char *data, int64_t bytes, int peer,
                 MPI_Request *request)
{
    int count = (int)bf_min(bytes, LONGEST_MESSAGE);
    if (sends)
        MPI_Isend(data, count, MPI_BYTE, peer, 0, exchange->comm, request);
    else
        MPI_Irecv(data, count, MPI_BYTE, peer, 0, exchange->comm, request);
    exchange->phases->sent_bytes += sends * count;
    exchange->phases->sent_messages += sends;
}

/* Starts the messages for the bytes of each overlap from `done` on, and returns their count. */
static int post_messages(bf_plane_exchange *exchange, const bf_planes *array, bool fetches,
                         int64_t done)
{
    int count = 0, rank = exchange->rank;
    for (int distance = 1; distance < exchange->ranks; distance++) {
        int peer = (rank + distance) % exchange->ranks;
        for (int period = -array->periodic; period <= array->periodic; period++) {
            overlap mine = overlap_of(exchange, array, rank, peer, period),
                    theirs = overlap_of(exchange, array, peer, rank, period);
            if (mine.bytes > done)
                post(exchange, !fetches, exchange->buffer + mine.in_range + done, mine.bytes - done,
                     peer, &exchange->requests[count++]);
            if (theirs.bytes > done)
                post(exchange, fetches, array->data + theirs.in_share + done, theirs.bytes - done,
                     peer, &exchange->requests[count++]);
        }
    }
    return count;
}

static void copy_own_planes(const bf_plane_exchange *exchange, const bf_planes *array, bool fetches)
{
    for (int period = -array->periodic; period <= array->periodic; period++) {
        overlap own = overlap_of(exchange, array, exchange->rank, exchange->rank, period);
        if (!own.bytes)
            continue;
        char *in_range = exchange->buffer + own.in_range, *in_share = array->data + own.in_share;
        memcpy(fetches ? in_range : in_share, fetches ? in_share : in_range, (size_t)own.bytes);
    }
}

static void move_planes(bf_plane_exchange *exchange, const bf_planes *array, bf_range range,
                        bool fetches)
{
    bf_allgather(&range, sizeof range, exchange->ranges, exchange->comm);
    if (!is_within(range, bf_planes_of_rank(array, exchange->rank)))
        copy_own_planes(exchange, array, fetches);
    int count;
    for (int64_t done = 0; (count = post_messages(exchange, array, fetches, done));
         done += LONGEST_MESSAGE)
        MPI_Waitall(count, exchange->requests, MPI_STATUSES_IGNORE);
}

char *bf_fetch_planes(bf_plane_exchange *exchange, const bf_planes *array, bf_range range)
{
    move_planes(exchange, array, range, true);
    return bf_place_of_planes(exchange, array, range);
}

void bf_deliver_planes(bf_plane_exchange *exchange, const bf_planes *array, bf_range range)
{
    move_planes(exchange, array, range, false);
}
