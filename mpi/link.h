/* Measures the links between the nodes. */
#ifndef BF_LINK_H
#define BF_LINK_H

#include "bigfft_machine.h"
#include "core/status.h"

#include <mpi.h>

enum { BF_MOST_LINK_ROUNDS = 5 };

/* Collective. In each round a rank sends about `bytes`, or more if its messages would be under
 * `least_message`. Sets the machine's link rate, message rate and latency, the same on every rank;
 * on one node it leaves them. */
bf_status bf_measure_link(MPI_Comm comm, int64_t bytes, int64_t least_message, int rounds,
                          bigfft_machine *machine);

#endif
