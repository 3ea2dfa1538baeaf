#include "mpi/link.h"

#include "core/arith.h"
#include "core/median.h"
#include "mpi/agree.h"

#include <limits.h>
#include <math.h>
#include <string.h>
#include <time.h>

enum { LATENCY_ROUNDS = 50 };

typedef struct {
    MPI_Comm comm, peers; /* `peers` has the ranks with this local rank, one on each node */
    int own_node, nodes, node_ranks;
    int message;
    char *buffer; /* the messages to send, followed by room for those to receive */
    int *counts;  /* MPI's counts for each node, followed by its displacements */
} trial;

static double largest(const trial *self, double value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, self->comm);
    return value;
}

static double processor_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Makes one all-to-all between the nodes, and returns its wall time. With `napping`, it sleeps
 * between polls and returns the processor time instead. */
static double all_to_all(const trial *self, bool napping)
{
    const int *counts = self->counts, *starts = counts + self->nodes;
    char *received = self->buffer + (int64_t)self->message * self->nodes;
    MPI_Request request;
    MPI_Barrier(self->comm);
    double start = MPI_Wtime(), busy = -processor_seconds();
    MPI_Ialltoallv(self->buffer, counts, starts, MPI_BYTE, received, counts, starts, MPI_BYTE,
                   self->peers, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), napping && !done;) {
        busy += processor_seconds();
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
        busy -= processor_seconds();
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return largest(self, napping ? busy + processor_seconds() : MPI_Wtime() - start);
}

static double latency(const trial *self)
{
    double start = 0;
    for (int round = -1; round < LATENCY_ROUNDS; round++) {
        start = round ? start : MPI_Wtime();
        MPI_Sendrecv(NULL, 0, MPI_BYTE, (self->own_node + 1) % self->nodes, 0, NULL, 0, MPI_BYTE,
                     (self->own_node + self->nodes - 1) % self->nodes, 0, self->peers,
                     MPI_STATUS_IGNORE);
    }
    return largest(self, (MPI_Wtime() - start) / LATENCY_ROUNDS);
}

static void take_rates(const trial *self, int rounds, bigfft_machine *machine)
{
    memset(self->buffer, 1, 2 * (size_t)self->message * (size_t)self->nodes);
    for (int node = 0; node < self->nodes; node++) {
        self->counts[node] = node == self->own_node ? 0 : self->message;
        self->counts[self->nodes + node] = node * self->message;
    }
    double seconds[2][BF_MOST_LINK_ROUNDS];
    for (int round = 0; round < rounds; round++)
        for (int napping = 0; napping < 2; napping++)
            seconds[napping][round] = all_to_all(self, napping);
    double bytes = largest(self, (double)self->message * (self->nodes - 1) * self->node_ranks);
    double wall = bf_median(seconds[0], rounds), busy = bf_median(seconds[1], rounds);
    machine->link_rate = bytes / wall;
    machine->message_rate = bytes / fmin(busy, wall);
    machine->latency = latency(self);
}

bf_status bf_measure_link(MPI_Comm comm, int64_t bytes, int64_t least_message, int rounds,
                          bigfft_machine *machine)
{
    trial self = {.comm = comm};
    MPI_Comm node;
    int rank, node_rank;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &node_rank);
    MPI_Comm_size(node, &self.node_ranks);
    MPI_Comm_split(comm, node_rank, rank, &self.peers);
    MPI_Comm_rank(self.peers, &self.own_node);
    MPI_Comm_size(self.peers, &self.nodes);

    bf_status status = BF_OK;
    if (largest(&self, self.nodes) > 1) {
        self.message =
            (int)bf_clamp(bytes / bf_max(self.nodes - 1, 1), least_message, INT_MAX / self.nodes);
        self.buffer = malloc(2 * (size_t)self.message * (size_t)self.nodes);
        self.counts = calloc(2 * (size_t)self.nodes, sizeof(int));
        status = bf_agree(comm, self.buffer && self.counts
                                    ? BF_OK
                                    : bf_fail(BF_NO_MEMORY, "cannot allocate the messages"));
        if (!status)
            take_rates(&self, rounds, machine);
    }
    free(self.buffer);
    free(self.counts);
    MPI_Comm_free(&self.peers);
    MPI_Comm_free(&node);
    return status;
}
