/* Moves one chunk between a distributed array and the ranks' panels, as a message table says. A
 * fetch fills the panels from the array, and a delivery is the reverse. */
#ifndef BF_REDISTRIBUTION_H
#define BF_REDISTRIBUTION_H

#include "core/phases.h"
#include "mpi/chunk_transfer.h"

/* All ranks make these three calls for each chunk, and in the same order. The messages travel
 * between them. The second has work only in two hops, where it ends the first and starts the other.
 */
void bf_redistribution_start(bf_chunk_transfer *transfer, bf_phases *phases);
void bf_redistribution_relay(bf_chunk_transfer *transfer, bf_phases *phases);
void bf_redistribution_finish(bf_chunk_transfer *transfer, bf_phases *phases);

#endif
