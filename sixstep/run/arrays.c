/* The arrays that suit a plan. */
#include "core/pages.h"
#include "mpi/agree.h"
#include "sixstep/algorithm.h"

#include <stdlib.h>

bf_status bf_array_allocate(const bf_problem *problem, const bf_footprint *footprint, void **array)
{
    int64_t bytes = footprint->array_length * bf_element_bytes(problem->precision);
    *array = NULL;
    bf_status status = bf_team_check_memory(&problem->team, bytes);
    if (!status && footprint->shares_arrays)
        *array = bf_shared_allocate(&problem->team, footprint->seat, problem->threads);
    if (!status && !*array)
        status = bf_agree(problem->team.comm, bf_pages_allocate(bytes, problem->threads, array));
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
