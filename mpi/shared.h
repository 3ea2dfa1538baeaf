/* Arrays that all ranks of a group map whole, so that they need no messages among them.
 *
 * The memory is an anonymous file, which the other ranks open through /proc. It has no name and
 * no part in /dev/shm, so a killed job leaves nothing behind. */
#ifndef BF_SHARED_H
#define BF_SHARED_H

#include "core/distribution.h"
#include "mpi/team.h"

/* A group's array, and this rank's share of it, in bytes. */
typedef struct {
    int64_t bytes;
    bf_range share;
} bf_shared_part;

/* Where the team has these equal blocks. */
bf_shared_part bf_shared_part_of(const bf_team *team, const bf_distribution *shares,
                                 int64_t element_bytes);

/* Collective. Returns this rank's share of a zeroed array; or null on every rank of the team, where
 * the system denies shared memory. */
void *bf_shared_allocate(const bf_team *team, bf_shared_part seat, int threads);

/* False for any other pointer. */
bool bf_shared_free(void *share);

/* Collective. The group's whole array, if every rank of the team holds its share of such a one;
 * else null. */
void *bf_shared_whole(const bf_team *team, const void *pointer, bf_shared_part seat);

#endif
