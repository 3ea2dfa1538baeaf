#include "sixstep/plan/strategy.h"

#include <math.h>

enum {
    /* A message of the first size hides its latency on any link, and one of the second nearly. A
     * link of 100 Gbit/s carries the third within a latency of 2 microseconds, so below it a second
     * hop costs less than the latencies that it saves. */
    AMPLE_MESSAGE = 128 * 1024,
    FAIR_MESSAGE = 64 * 1024,
    SHORT_MESSAGE = 24 * 1024,
    LEAST_OWNERS_FOR_TWO_HOPS = 32,
};

/* The chunks of a node's ranks may grow to this for the sake of longer messages. */
static const int64_t node_chunk_bytes = 512 * BF_MIB;

bool bf_has_equal_shares(const bf_problem *problem)
{
    int64_t bytes[BF_SIDES];
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        const bf_distribution shares = bf_shares_of_slabs(&problem->layout[side].distribution);
        bytes[side] = shares.spacing * shares.weight * bf_side_element_bytes(problem, side);
    }
    return bytes[BF_SOURCE] == bytes[BF_TARGET];
}

/* An array that serves both sides must start a rank's part at the same byte on both, and end no
 * later than the spectrum. A plan that keeps only some modes has an array for each side instead. */
bool bf_can_share_arrays(const bf_problem *problem)
{
    const bf_shape *shape = &problem->shape;
    bool can = problem->grid_columns <= 1 && (shape->axes > 1 || bf_is_plain_dft(shape)),
         has_modes = false;
    int64_t bytes[BF_SIDES];
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        const bf_distribution shares = bf_shares_of_slabs(&problem->layout[side].distribution);
        can &= shares.kind == BF_CONTIGUOUS && !shares.borders;
        bytes[side] = shares.total * bf_side_element_bytes(problem, side);
    }
    for (int a = 0; a < shape->axes; a++)
        has_modes |= shape->modes[a] > 0;
    bf_side spectrum = bf_spectrum_side(problem->inverse);
    return can && (bf_has_equal_shares(problem) ? bytes[spectrum] >= bytes[!spectrum]
                                                : has_modes && !problem->in_place);
}

/* A chunk fills the threads' caches and has ample messages, as long as the ring stays small beside
 * the share. It grows beyond that if it would leave threads idle, or its messages short. */
static int64_t chunk_bytes_for(const bf_hardware *hardware, int64_t share_bytes, int64_t partners)
{
    int64_t small =
        bf_min(bf_max(hardware->cache_bytes, AMPLE_MESSAGE * partners), share_bytes / 64);
    int64_t for_threads = bf_min(hardware->cache_bytes / 4, share_bytes / 16);
    int64_t for_messages = bf_min(bf_min(FAIR_MESSAGE * partners, share_bytes / 2),
                                  node_chunk_bytes / hardware->node_ranks);
    return bf_max(bf_clamp(bf_max(small, for_threads), BF_MIB / 2, 64 * BF_MIB), for_messages);
}

/* Two hops have 2 sqrt(P) messages instead of P, and send every byte twice. */
static bool gains_from_two_hops(int owners, int64_t chunk_bytes)
{
    return owners >= LEAST_OWNERS_FOR_TWO_HOPS &&
           (double)chunk_bytes < SHORT_MESSAGE * (owners - 2 * sqrt(owners));
}

bf_strategy bf_cpu_strategy(const bf_problem *problem, const bf_hardware *hardware,
                            bool shares_arrays, bf_limits limits)
{
    const bf_distribution *input = &problem->layout[BF_SOURCE].distribution;
    int64_t share_bytes = input->total * bf_side_element_bytes(problem, BF_SOURCE) / input->owners;
    int groups = input->owners / hardware->group, columns = problem->grid_columns;
    /* A pencil has its partners in one row or one column of the grid. */
    if (columns > 1)
        groups = (int)bf_max(bf_min(groups, input->owners / columns), columns / hardware->group);
    bf_strategy strategy = {.group = shares_arrays ? hardware->group : 1,
                            .threads = hardware->threads,
                            .chunk_bytes = chunk_bytes_for(hardware, share_bytes, groups),
                            .level3_bytes = hardware->level3_bytes,
                            .ring_group = shares_arrays ? 1 : hardware->group,
                            .may_encode = hardware->nodes > 1 && !limits.collective,
                            .limits = limits};
    bool two_hops =
        limits.hops ? limits.hops == 2
                    : columns <= 1 &&
                          gains_from_two_hops(groups, bf_min(strategy.chunk_bytes, share_bytes));
    if (strategy.ring_group > 1) {
        strategy.transport = BF_SHARED_RING;
    } else if (limits.collective) {
        strategy.transport = BF_COLLECTIVE;
    } else if (two_hops) {
        strategy.transport = BF_TWO_HOPS;
        strategy.chunk_bytes = chunk_bytes_for(hardware, share_bytes, lround(sqrt(groups)));
    }
    if (limits.chunk_bytes)
        strategy.chunk_bytes = limits.chunk_bytes;
    return strategy;
}
