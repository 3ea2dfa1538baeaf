#include "mpi/message_queue.h"

#include "core/arith.h"
#include "core/wire.h"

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

bool bf_queue_note(bf_message_queue *queue, int mpi_status)
{
    if (mpi_status != MPI_SUCCESS)
        queue->mpi_error = mpi_status;
    return mpi_status == MPI_SUCCESS;
}

static bf_send_receive *step_of(const bf_message_queue *queue, int64_t number)
{
    return &queue->steps[number % queue->capacity];
}

static int fragment_length(const bf_message_queue *queue, const bf_mpi_message *message,
                           int64_t offset)
{
    return (int)bf_wire_bytes(bf_clamp(message->bytes - offset, 0, queue->fragment_bytes),
                              message->wire_bits);
}

int64_t bf_queue_wire_bytes(const bf_message_queue *queue, const bf_mpi_message *message)
{
    int64_t whole = message->bytes / queue->fragment_bytes;
    return whole * fragment_length(queue, message, 0) +
           fragment_length(queue, message, whole * queue->fragment_bytes);
}

/* All fragments have the tag 0, since MPI keeps the order of the messages between two ranks. */
static void open_fragment(bf_message_queue *queue, bf_send_receive *step)
{
    int64_t offset = queue->offset;
    int in = fragment_length(queue, &step->in, offset);
    int out = fragment_length(queue, &step->out, offset);
    if (!in && !out)
        return;
    int f = queue->open_fragments++;
    MPI_Request *request = &queue->request[2 * f];
    request[0] = request[1] = MPI_REQUEST_NULL;
    queue->fragment[f].step = queue->opened;
    queue->open_bytes += queue->fragment[f].bytes = bf_max(in, out);
    step->open_fragments++;
    if (in)
        bf_queue_note(queue, MPI_Irecv(step->in.data + offset, in, MPI_BYTE, step->in.rank, 0,
                                       queue->comm, &request[0]));
    if (out)
        bf_queue_note(queue, MPI_Isend(step->out.data + offset, out, MPI_BYTE, step->out.rank, 0,
                                       queue->comm, &request[1]));
}

/* Posts the next fragments as far as there is room, and counts the steps that have finished. */
static void advance(bf_message_queue *queue)
{
    while (queue->opened < queue->queued && queue->open_fragments < BF_OPEN_FRAGMENTS &&
           queue->open_bytes < BF_OPEN_BYTES) {
        bf_send_receive *step = step_of(queue, queue->opened);
        open_fragment(queue, step);
        queue->offset += queue->fragment_bytes;
        if (queue->offset >= bf_max(step->in.bytes, step->out.bytes)) {
            queue->offset = 0;
            queue->opened++;
        }
    }
    while (queue->finished < queue->opened && !step_of(queue, queue->finished)->open_fragments)
        queue->finished++;
}

void bf_queue_add(bf_message_queue *queue, bf_send_receive step)
{
    *step_of(queue, queue->queued++) = step;
    advance(queue);
}

/* Closes the fragments whose requests have ended. After an error that is all of them, so that no
 * wait goes on for ever. */
static void close_fragments(bf_message_queue *queue, int mpi_status)
{
    bool failed = !bf_queue_note(queue, mpi_status);
    for (int f = queue->open_fragments - 1; f >= 0; f--) {
        MPI_Request *request = &queue->request[2 * f];
        if (!failed && (request[0] != MPI_REQUEST_NULL || request[1] != MPI_REQUEST_NULL))
            continue;
        step_of(queue, queue->fragment[f].step)->open_fragments--;
        queue->open_bytes -= queue->fragment[f].bytes;
        int last = --queue->open_fragments;
        queue->fragment[f] = queue->fragment[last];
        request[0] = queue->request[2 * last];
        request[1] = queue->request[2 * last + 1];
    }
    advance(queue);
}

/* MPI_Testsome may make progress only after it has looked, so the poll ends with the second call in
 * a row that finds nothing. */
bool bf_queue_poll(bf_message_queue *queue)
{
    int ended, which[2 * BF_OPEN_FRAGMENTS];
    for (int idle = 0; queue->open_fragments && idle<2; idle = ended> 0 ? 0 : idle + 1) {
        ended = 0;
        close_fragments(queue, MPI_Testsome(2 * queue->open_fragments, queue->request, &ended,
                                            which, MPI_STATUSES_IGNORE));
    }
    return queue->open_fragments;
}

void bf_queue_wait(bf_message_queue *queue, int64_t steps)
{
    int ended, which[2 * BF_OPEN_FRAGMENTS];
    while (queue->finished < steps)
        close_fragments(queue, MPI_Waitsome(2 * queue->open_fragments, queue->request, &ended,
                                            which, MPI_STATUSES_IGNORE));
}

MPI_Request bf_queue_arrive(bf_message_queue *queue, MPI_Comm group)
{
    MPI_Request barrier = MPI_REQUEST_NULL;
    atomic_thread_fence(memory_order_release);
    bf_queue_note(queue, MPI_Ibarrier(group, &barrier));
    return barrier;
}

void bf_queue_await(bf_message_queue *queue, MPI_Request barrier)
{
    int done = 0;
    while (bf_queue_note(queue, MPI_Test(&barrier, &done, MPI_STATUS_IGNORE)) && !done)
        bf_queue_poll(queue);
    atomic_thread_fence(memory_order_acquire);
}
