#include "mpi/agree.h"

#include "core/hash.h"

#include <limits.h>
#include <stdint.h>

bf_status bf_vote(MPI_Comm comm, bf_status status)
{
    struct {
        int rank, status;
    } vote = {INT_MAX, (int)status};
    if (status)
        vote.rank = bf_rank_in(comm);
    bf_allreduce(&vote, 1, MPI_2INT, MPI_MINLOC, comm);
    if (vote.status)
        bf_broadcast(bf_message(), BF_MESSAGE_BYTES, MPI_CHAR, vote.rank, comm);
    return (bf_status)vote.status;
}

bool bf_same_everywhere(MPI_Comm comm, const void *bytes, size_t count)
{
    uint64_t hash = bf_hash(bytes, count), common[] = {hash, ~hash};
    bf_allreduce(common, 2, MPI_UINT64_T, MPI_BAND, comm);
    return common[0] == ~common[1];
}
