/* Measures the bandwidth and latency of the network between the nodes. */
#ifndef BF_LINK_H
#define BF_LINK_H

#include "bigfft_machine.h"
#include "core/status.h"

#include <mpi.h>

enum { BF_MOST_LINK_ROUNDS = 5 };

/* Collective. Times `rounds` all-to-alls, in which a rank sends about `bytes`, or more if its
 * messages would be shorter than `least_message`. Sets the machine's link rate, message rate and
 * latency to the same values on every rank. On a single node it leaves them unchanged. */
bf_status bf_measure_link(MPI_Comm comm, int64_t bytes, int64_t least_message, int rounds,
                          bigfft_machine *machine);

#endif
