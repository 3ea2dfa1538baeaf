/* Allocates and frees the input and output arrays that suit a plan. */
#include "core/pages.h"
#include "mpi/agree.h"
#include "mpi/shareable.h"
#include "sixstep/algorithm.h"

#include <stdlib.h>

int64_t bf_array_bytes(const bf_footprint *footprint, bf_side side)
{
    return side == BF_SIDES ? footprint->array_bytes : footprint->used_bytes[side];
}

bf_status bf_array_allocate(const bf_resources *resources, const bf_footprint *footprint,
                            bf_side side, void **array)
{
    int64_t bytes = bf_array_bytes(footprint, side);
    *array = NULL;
    bf_status status = bf_team_check_memory(&resources->team, bytes);
    if (!status && footprint->shares_arrays && (side != BF_SIDES || !footprint->sides_differ))
        *array = bf_shared_allocate(&resources->team, footprint->shared_part[side % BF_SIDES],
                                    resources->threads);
    if (!status && !*array)
        status =
            bf_agree(resources->team.comm, bf_pages_allocate(bytes, resources->threads, array));
    if (status) {
        free(*array);
        *array = NULL;
    }
    return status;
}

void bf_array_free(void *array)
{
    if (!bf_shared_free(array))
        bf_shareable_free(array);
}
