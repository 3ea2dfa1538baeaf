/* An exchange by MPI's own blocking all-to-all, which a vendor may have tuned to its network.
 * MPI counts in ints, here of 4 bytes, so a buffer must be under 8 GiB. */
#ifndef BF_COLLECTIVE_H
#define BF_COLLECTIVE_H

#include "mpi/message_queue.h"

typedef struct {
    MPI_Comm comm; /* one rank of each owner */
    int owners, group;
    /* The counts and the displacements of the sends, and then those of the receives. */
    int *numbers;
} bf_collective;

/* Collective. An owner is `group` consecutive ranks of `comm`. Release it after a failure too. */
bf_status bf_collective_init(bf_collective *collective, MPI_Comm comm, int group);
void bf_collective_release(bf_collective *collective);

/* Enters two messages for the next exchange, which lie in the buffers `out` and `in`. */
void bf_collective_add(bf_collective *collective, bf_send_receive step, const char *out,
                       const char *in);

/* Collective. Exchanges the messages that have been entered, and returns MPI's status. */
int bf_collective_exchange(bf_collective *collective, const char *out, char *in);

#endif
