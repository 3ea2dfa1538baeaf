/* Shared arrays, which all ranks of a group (mpi/team.h) map whole, so that they need no messages
 * among themselves. Such an array is one memory file (mpi/memory_file.h), or is joined from a
 * shareable array of each rank (mpi/shareable.h). */
#ifndef BF_SHARED_H
#define BF_SHARED_H

#include "core/distribution.h"
#include "mpi/team.h"

/* The size of a group's shared array, and the range of this rank's share in it, both in bytes. */
typedef struct {
    int64_t bytes;
    bf_range share;
} bf_shared_part;

/* Returns this rank's part of its group's array, for a distribution in equal contiguous shares. */
bf_shared_part bf_shared_part_of(const bf_team *team, const bf_distribution *shares,
                                 int64_t element_bytes);

/* Collective. Allocates a zeroed shared array for each group, and returns this rank's share of it.
 * Returns null on every rank of the team if the system denies shared memory to any. */
void *bf_shared_allocate(const bf_team *team, bf_shared_part part, int threads);

/* Collective. The same in two steps, of which the first takes no memory yet. The second must come
 * before any use. It does nothing when it is called again, or for a pointer that is no such share.
 */
void *bf_shared_reserve(const bf_team *team, bf_shared_part part);
void bf_shared_populate(const bf_team *team, const void *share, int threads);

/* Unmaps the array of a share from bf_shared_allocate. For any other pointer it returns false,
 * after unmapping the array that it may have been joined into. */
bool bf_shared_free(void *share);

/* Collective. Returns the start of the group's whole array, if on every rank of the team `pointer`
 * is that rank's share of such an array. Otherwise it returns null on all ranks. It joins
 * shareable arrays on their first use, if all shares start on huge pages. */
void *bf_shared_whole(const bf_team *team, void *pointer, bf_shared_part part);

#endif
