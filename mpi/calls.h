/* The MPI calls that planning and execution make even on a single rank.
 *
 * A serial plan has MPI_COMM_NULL for its communicators. These functions then do what MPI would do
 * for a lone rank, without calling it, so that such a plan works where MPI was never started. */
#ifndef BF_CALLS_H
#define BF_CALLS_H

#include <mpi.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

static inline bool bf_is_serial(MPI_Comm comm)
{
    return comm == MPI_COMM_NULL;
}

static inline int bf_rank_in(MPI_Comm comm)
{
    int rank = 0;
    if (!bf_is_serial(comm))
        MPI_Comm_rank(comm, &rank);
    return rank;
}

/* Reduces in place. */
static inline void bf_allreduce(void *values, int count, MPI_Datatype type, MPI_Op operation,
                                MPI_Comm comm)
{
    if (!bf_is_serial(comm))
        MPI_Allreduce(MPI_IN_PLACE, values, count, type, operation, comm);
}

static inline void bf_broadcast(void *values, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    if (!bf_is_serial(comm))
        MPI_Bcast(values, count, type, root, comm);
}

static inline void bf_allgather(const void *own, int bytes, void *all, MPI_Comm comm)
{
    if (bf_is_serial(comm))
        memcpy(all, own, (size_t)bytes);
    else
        MPI_Allgather(own, bytes, MPI_BYTE, all, bytes, MPI_BYTE, comm);
}

static inline void bf_barrier(MPI_Comm comm)
{
    if (!bf_is_serial(comm))
        MPI_Barrier(comm);
}

static inline void bf_host_name(MPI_Comm comm, char name[MPI_MAX_PROCESSOR_NAME])
{
    int length;
    if (!bf_is_serial(comm))
        MPI_Get_processor_name(name, &length);
    else if (gethostname(name, MPI_MAX_PROCESSOR_NAME))
        name[0] = '\0';
}

#endif
