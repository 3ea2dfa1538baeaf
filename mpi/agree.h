/* The ranks vote after each step that can fail, so that they all go on or all return the error. */
#ifndef BF_AGREE_H
#define BF_AGREE_H

#include "core/status.h"
#include "mpi/calls.h"

#include <stdbool.h>
#include <stddef.h>

/* Collective. Gives every rank the status and message of the lowest rank that failed. */
bf_status bf_vote(MPI_Comm comm, bf_status status);

/* Collective. Does the same as bf_vote, in a form from which static analysis can see that this
 * rank's own failure is never lost. */
static inline bf_status bf_agree(MPI_Comm comm, bf_status status)
{
    bf_status agreed = bf_vote(comm, status);
    return agreed ? agreed : status;
}

/* Collective. Whether these bytes hash to the same value on every rank. */
bool bf_same_everywhere(MPI_Comm comm, const void *bytes, size_t count);

#endif
