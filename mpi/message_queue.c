#include "mpi/message_queue.h"

#include "core/arith.h"

#include <stdatomic.h>
#include <stdlib.h>

bf_status bf_queue_init(bf_message_queue *queue, MPI_Comm comm, int64_t capacity)
{
    *queue = (bf_message_queue){.comm = comm,
                                .steps = calloc((size_t)capacity, sizeof(bf_send_receive)),
                                .capacity = capacity,
                                .fragment_bytes = BF_FRAGMENT_BYTES};
    return queue->steps ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate the queue of messages");
}

void bf_queue_release(bf_message_queue *queue)
{
    free(queue->steps);
    queue->steps = NULL;
}

static bool succeeds(bf_message_queue *queue, int mpi_status)
{
    if (mpi_status != MPI_SUCCESS)
        queue->mpi_error = mpi_status;
    return mpi_status == MPI_SUCCESS;
}

static int fragment_length(const bf_message_queue *queue, const bf_mpi_message *message,
                           int64_t offset)
{
    return (int)bf_clamp(message->bytes - offset, 0, queue->fragment_bytes);
}

/* Posts the next fragments to MPI, until the window is full. All have the tag 0, since MPI keeps
 * the order of the messages between two ranks. */
static void open_fragments(bf_message_queue *queue)
{
    while (queue->opened < queue->queued && queue->open_fragments < BF_OPEN_FRAGMENTS) {
        const bf_send_receive *step = &queue->steps[queue->opened % queue->capacity];
        int64_t offset = queue->offset;
        int in = fragment_length(queue, &step->in, offset),
            out = fragment_length(queue, &step->out, offset);
        bf_open_fragment *fragment =
            &queue->window[(queue->oldest + queue->open_fragments++) % BF_OPEN_FRAGMENTS];
        *fragment = (bf_open_fragment){{MPI_REQUEST_NULL, MPI_REQUEST_NULL},
                                       offset + queue->fragment_bytes >=
                                           bf_max(step->in.bytes, step->out.bytes)};
        if (in)
            succeeds(queue, MPI_Irecv(step->in.data + offset, in, MPI_BYTE, step->in.rank, 0,
                                      queue->comm, &fragment->requests[0]));
        if (out)
            succeeds(queue, MPI_Isend(step->out.data + offset, out, MPI_BYTE, step->out.rank, 0,
                                      queue->comm, &fragment->requests[1]));
        queue->offset = fragment->ends_step ? 0 : offset + queue->fragment_bytes;
        queue->opened += fragment->ends_step;
    }
}

void bf_queue_add(bf_message_queue *queue, bf_send_receive step)
{
    queue->steps[queue->queued++ % queue->capacity] = step;
    open_fragments(queue);
}

static MPI_Request *oldest(bf_message_queue *queue)
{
    return queue->window[queue->oldest].requests;
}

static void retire_oldest(bf_message_queue *queue)
{
    queue->finished += queue->window[queue->oldest].ends_step;
    queue->oldest = (queue->oldest + 1) % BF_OPEN_FRAGMENTS;
    queue->open_fragments--;
    open_fragments(queue);
}

void bf_queue_poll(bf_message_queue *queue)
{
    while (queue->open_fragments) {
        int done = 0;
        if (succeeds(queue, MPI_Testall(2, oldest(queue), &done, MPI_STATUSES_IGNORE)) && !done)
            return;
        retire_oldest(queue);
    }
}

void bf_queue_wait(bf_message_queue *queue, int64_t steps)
{
    while (queue->finished < steps) {
        succeeds(queue, MPI_Waitall(2, oldest(queue), MPI_STATUSES_IGNORE));
        retire_oldest(queue);
    }
}

MPI_Request bf_queue_arrive(bf_message_queue *queue, MPI_Comm group)
{
    MPI_Request barrier = MPI_REQUEST_NULL;
    atomic_thread_fence(memory_order_release);
    succeeds(queue, MPI_Ibarrier(group, &barrier));
    return barrier;
}

void bf_queue_await(bf_message_queue *queue, MPI_Request barrier)
{
    int done = 0;
    while (succeeds(queue, MPI_Test(&barrier, &done, MPI_STATUS_IGNORE)) && !done)
        bf_queue_poll(queue);
    atomic_thread_fence(memory_order_acquire);
}
