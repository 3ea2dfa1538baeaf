#include "mpi/traffic.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

bf_status bf_traffic_init(bf_traffic *traffic, MPI_Comm comm, int64_t capacity)
{
    *traffic = (bf_traffic){
        .comm = comm, .queue = calloc((size_t)capacity, sizeof(bf_step)), .capacity = capacity};
    return traffic->queue ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate the queue of messages");
}

void bf_traffic_release(bf_traffic *traffic)
{
    free(traffic->queue);
    traffic->queue = NULL;
}

static bool succeeds(bf_traffic *traffic, int mpi_status)
{
    if (mpi_status != MPI_SUCCESS)
        traffic->mpi_error = mpi_status;
    return mpi_status == MPI_SUCCESS;
}

/* The planner's chunks stay below MPI's limit. */
static int count_of(bf_traffic *traffic, const bf_parcel *parcel)
{
    if (parcel->bytes > INT_MAX)
        traffic->mpi_error = MPI_ERR_COUNT;
    return parcel->bytes > INT_MAX ? 0 : (int)parcel->bytes;
}

/* One tag serves, since messages between two ranks keep their order. */
static void open_steps(bf_traffic *traffic)
{
    while (traffic->opened < traffic->queued &&
           traffic->opened < traffic->finished + BF_TRAFFIC_WINDOW) {
        const bf_step *step = &traffic->queue[traffic->opened % traffic->capacity];
        MPI_Request *requests = traffic->requests[traffic->opened++ % BF_TRAFFIC_WINDOW];
        int in = count_of(traffic, &step->in), out = count_of(traffic, &step->out);
        requests[0] = requests[1] = MPI_REQUEST_NULL;
        if (in)
            succeeds(traffic, MPI_Irecv(step->in.data, in, MPI_BYTE, step->in.rank, 0,
                                        traffic->comm, &requests[0]));
        if (out)
            succeeds(traffic, MPI_Isend(step->out.data, out, MPI_BYTE, step->out.rank, 0,
                                        traffic->comm, &requests[1]));
    }
}

void bf_traffic_add(bf_traffic *traffic, bf_step step)
{
    traffic->queue[traffic->queued++ % traffic->capacity] = step;
    open_steps(traffic);
}

static MPI_Request *oldest(bf_traffic *traffic)
{
    return traffic->requests[traffic->finished % BF_TRAFFIC_WINDOW];
}

static void retire_oldest(bf_traffic *traffic)
{
    traffic->finished++;
    open_steps(traffic);
}

void bf_traffic_poll(bf_traffic *traffic)
{
    while (traffic->finished < traffic->opened) {
        int done = 0;
        if (succeeds(traffic, MPI_Testall(2, oldest(traffic), &done, MPI_STATUSES_IGNORE)) && !done)
            return;
        retire_oldest(traffic);
    }
}

void bf_traffic_wait(bf_traffic *traffic, int64_t steps)
{
    while (traffic->finished < steps) {
        succeeds(traffic, MPI_Waitall(2, oldest(traffic), MPI_STATUSES_IGNORE));
        retire_oldest(traffic);
    }
}

MPI_Request bf_traffic_arrive(bf_traffic *traffic, MPI_Comm group)
{
    MPI_Request barrier = MPI_REQUEST_NULL;
    atomic_thread_fence(memory_order_release);
    succeeds(traffic, MPI_Ibarrier(group, &barrier));
    return barrier;
}

void bf_traffic_await(bf_traffic *traffic, MPI_Request barrier)
{
    int done = 0;
    while (succeeds(traffic, MPI_Test(&barrier, &done, MPI_STATUS_IGNORE)) && !done)
        bf_traffic_poll(traffic);
    atomic_thread_fence(memory_order_acquire);
}
