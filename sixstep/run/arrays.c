/* Allocates and frees the input and output arrays that suit a plan. */
#include "core/pages.h"
#include "mpi/agree.h"
#include "sixstep/algorithm.h"

#include <stdlib.h>

bf_status bf_array_allocate(const bf_resources *resources, const bf_footprint *footprint,
                            void **array)
{
    int64_t bytes = footprint->array_bytes;
    *array = NULL;
    bf_status status = bf_team_check_memory(&resources->team, bytes);
    if (!status && footprint->shares_arrays)
        *array = bf_shared_allocate(&resources->team, footprint->shared_part, resources->threads);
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
        free(array);
}
