#include "sixstep/plan/request.h"

/* A rank's part of a shared array starts at the same byte on both sides. */
bool bf_can_share_arrays(const bf_problem *problem)
{
    int64_t block_bytes[BF_SIDES];
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        const bf_shares *shares = &problem->layout[side].shares;
        if (shares->cyclic || shares->borders)
            return false;
        block_bytes[side] = shares->block * shares->weight * bf_side_element_bytes(problem, side);
    }
    return problem->shared_memory && problem->team.group_ranks > 1 &&
           block_bytes[BF_SOURCE] == block_bytes[BF_TARGET];
}

bf_plan_request bf_request_of(const bf_problem *problem, int group, int64_t cache_bytes)
{
    int ranks = problem->team.ranks;
    int64_t bytes =
        problem->layout[BF_SOURCE].shares.total * bf_side_element_bytes(problem, BF_SOURCE);
    int64_t chunk_bytes = problem->limits.chunk_bytes;
    if (!chunk_bytes)
        chunk_bytes = bf_plan_chunk_bytes(bytes / ranks, ranks / group, cache_bytes);
    return (bf_plan_request){.shape = problem->shape,
                             .ranks = ranks,
                             .group = group,
                             .layout = {problem->layout[BF_SOURCE], problem->layout[BF_TARGET]},
                             .precision = problem->precision,
                             .inverse = problem->inverse,
                             .in_place = problem->in_place,
                             .scale = problem->scale,
                             .chunk_bytes = chunk_bytes,
                             .limits = problem->limits};
}
