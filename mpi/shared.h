/* Arrays that all ranks of one node map whole, so that passes need no messages.
 *
 * The memory is an anonymous file, which the other ranks open through /proc. It has no name and
 * no part in /dev/shm, so a killed job leaves nothing behind. */
#ifndef BF_SHARED_H
#define BF_SHARED_H

#include "core/arith.h"
#include "mpi/team.h"

/* Collective. Returns this rank's `share`, in bytes, of a zeroed array of `bytes`; or null on
 * every rank, where the system denies shared memory. */
void *bf_shared_allocate(const bf_team *team, int64_t bytes, bf_range share, int threads);

/* False for any other pointer. */
bool bf_shared_free(void *share);

/* Collective. The whole array, if every rank holds its `share` of the same one; else null. */
void *bf_shared_whole(const bf_team *team, const void *pointer, int64_t bytes, bf_range share);

#endif
