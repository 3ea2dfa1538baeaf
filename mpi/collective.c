#include "mpi/collective.h"

#include <stdlib.h>
#include <string.h>

enum { SENT, SENT_AT, RECEIVED, RECEIVED_AT, KINDS };
enum { UNIT_BYTES = sizeof(int32_t) };

static int *numbers_of(const bf_collective *self, int kind)
{
    return self->numbers + (size_t)kind * (size_t)self->owners;
}

bf_status bf_collective_init(bf_collective *self, MPI_Comm comm, int group)
{
    int rank;
    *self = (bf_collective){.group = group};
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_split(comm, rank % group, rank, &self->comm);
    MPI_Comm_size(self->comm, &self->owners);
    self->numbers = calloc(KINDS * (size_t)self->owners, sizeof *self->numbers);
    return self->numbers ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate the counts of messages");
}

void bf_collective_release(bf_collective *self)
{
    if (self->owners)
        MPI_Comm_free(&self->comm);
    free(self->numbers);
    *self = (bf_collective){0};
}

static void enter(bf_collective *self, int kind, bf_mpi_message message, const char *buffer)
{
    if (!message.bytes)
        return;
    numbers_of(self, kind)[message.rank / self->group] = (int)(message.bytes / UNIT_BYTES);
    numbers_of(self, kind + 1)[message.rank / self->group] =
        (int)((message.data - buffer) / UNIT_BYTES);
}

void bf_collective_add(bf_collective *self, bf_send_receive step, const char *out, const char *in)
{
    enter(self, SENT, step.out, out);
    enter(self, RECEIVED, step.in, in);
}

/* Whether all of this rank's messages have one size, and follow one another. If that holds on every
 * rank, all have the same size. */
static bool are_regular(const bf_collective *self)
{
    int64_t size = self->numbers[0];
    for (int kind = SENT; kind < KINDS; kind += 2)
        for (int owner = 0; owner < self->owners; owner++)
            if (numbers_of(self, kind)[owner] != size ||
                numbers_of(self, kind + 1)[owner] != owner * size)
                return false;
    return true;
}

int bf_collective_exchange(bf_collective *self, const char *out, char *in)
{
    int regular = are_regular(self), size = self->numbers[0];
    int status = MPI_Allreduce(MPI_IN_PLACE, &regular, 1, MPI_INT, MPI_LAND, self->comm);
    if (status == MPI_SUCCESS && regular)
        status = MPI_Alltoall(out, size, MPI_INT32_T, in, size, MPI_INT32_T, self->comm);
    else if (status == MPI_SUCCESS)
        status = MPI_Alltoallv(out, numbers_of(self, SENT), numbers_of(self, SENT_AT), MPI_INT32_T,
                               in, numbers_of(self, RECEIVED), numbers_of(self, RECEIVED_AT),
                               MPI_INT32_T, self->comm);
    memset(self->numbers, 0, KINDS * (size_t)self->owners * sizeof *self->numbers);
    return status;
}
