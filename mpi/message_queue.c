#include "mpi/message_queue.h"

#include "core/arith.h"

#include <stdatomic.h>
#include <stdlib.h>

bf_status bf_queue_init(bf_message_queue *traffic, MPI_Comm comm, int64_t capacity)
{
    *traffic = (bf_message_queue){.comm = comm,
                                  .queue = calloc((size_t)capacity, sizeof(bf_send_receive)),
                                  .capacity = capacity,
                                  .fragment_bytes = BF_FRAGMENT_BYTES};
    return traffic->queue ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate the queue of messages");
}

void bf_queue_release(bf_message_queue *traffic)
{
    free(traffic->queue);
    traffic->queue = NULL;
}

static bool succeeds(bf_message_queue *traffic, int mpi_status)
{
    if (mpi_status != MPI_SUCCESS)
        traffic->mpi_error = mpi_status;
    return mpi_status == MPI_SUCCESS;
}

static int piece_of(const bf_message_queue *traffic, const bf_mpi_message *parcel, int64_t offset)
{
    return (int)bf_clamp(parcel->bytes - offset, 0, traffic->fragment_bytes);
}

/* One tag serves, since messages between two ranks keep their order. */
static void open_pieces(bf_message_queue *traffic)
{
    while (traffic->opened < traffic->queued && traffic->open_pieces < BF_OPEN_FRAGMENTS) {
        const bf_send_receive *step = &traffic->queue[traffic->opened % traffic->capacity];
        int64_t offset = traffic->offset;
        int in = piece_of(traffic, &step->in, offset), out = piece_of(traffic, &step->out, offset);
        bf_open_fragment *piece =
            &traffic->window[(traffic->oldest + traffic->open_pieces++) % BF_OPEN_FRAGMENTS];
        *piece = (bf_open_fragment){{MPI_REQUEST_NULL, MPI_REQUEST_NULL},
                                    offset + traffic->fragment_bytes >=
                                        bf_max(step->in.bytes, step->out.bytes)};
        if (in)
            succeeds(traffic, MPI_Irecv(step->in.data + offset, in, MPI_BYTE, step->in.rank, 0,
                                        traffic->comm, &piece->requests[0]));
        if (out)
            succeeds(traffic, MPI_Isend(step->out.data + offset, out, MPI_BYTE, step->out.rank, 0,
                                        traffic->comm, &piece->requests[1]));
        traffic->offset = piece->ends_step ? 0 : offset + traffic->fragment_bytes;
        traffic->opened += piece->ends_step;
    }
}

void bf_queue_add(bf_message_queue *traffic, bf_send_receive step)
{
    traffic->queue[traffic->queued++ % traffic->capacity] = step;
    open_pieces(traffic);
}

static MPI_Request *oldest(bf_message_queue *traffic)
{
    return traffic->window[traffic->oldest].requests;
}

static void retire_oldest(bf_message_queue *traffic)
{
    traffic->finished += traffic->window[traffic->oldest].ends_step;
    traffic->oldest = (traffic->oldest + 1) % BF_OPEN_FRAGMENTS;
    traffic->open_pieces--;
    open_pieces(traffic);
}

void bf_queue_poll(bf_message_queue *traffic)
{
    while (traffic->open_pieces) {
        int done = 0;
        if (succeeds(traffic, MPI_Testall(2, oldest(traffic), &done, MPI_STATUSES_IGNORE)) && !done)
            return;
        retire_oldest(traffic);
    }
}

void bf_queue_wait(bf_message_queue *traffic, int64_t steps)
{
    while (traffic->finished < steps) {
        succeeds(traffic, MPI_Waitall(2, oldest(traffic), MPI_STATUSES_IGNORE));
        retire_oldest(traffic);
    }
}

MPI_Request bf_queue_arrive(bf_message_queue *traffic, MPI_Comm group)
{
    MPI_Request barrier = MPI_REQUEST_NULL;
    atomic_thread_fence(memory_order_release);
    succeeds(traffic, MPI_Ibarrier(group, &barrier));
    return barrier;
}

void bf_queue_await(bf_message_queue *traffic, MPI_Request barrier)
{
    int done = 0;
    while (succeeds(traffic, MPI_Test(&barrier, &done, MPI_STATUS_IGNORE)) && !done)
        bf_queue_poll(traffic);
    atomic_thread_fence(memory_order_acquire);
}
