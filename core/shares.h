/* Which contiguous part of a distributed array each rank holds. */
#ifndef BF_SHARES_H
#define BF_SHARES_H

#include "core/arith.h"

/* Blocks of ceil(total / ranks) elements, with every border moved up to a multiple of `unit`.
 * Unit 1 is the block layout. With the length of a row as the unit, a row belongs to the rank
 * in whose block it starts. */
typedef struct {
    int64_t total;
    int ranks;
    int64_t unit;
} bf_shares;

static inline bf_range bf_block_of(bf_shares shares, int rank)
{
    return bf_piece((bf_range){0, shares.total}, bf_ceil_div(shares.total, shares.ranks), rank);
}

static inline bf_range bf_share_of(bf_shares shares, int rank)
{
    bf_range block = bf_block_of(shares, rank);
    return (bf_range){bf_round_up(block.begin, shares.unit), bf_round_up(block.end, shares.unit)};
}

/* The end of a share that the rank's array has no room for: at most one unit. */
static inline bf_range bf_overhang_of(bf_shares shares, int rank)
{
    bf_range share = bf_share_of(shares, rank);
    int64_t inside = bf_block_of(shares, rank).end / shares.unit * shares.unit;
    return (bf_range){bf_max(share.begin, inside), share.end};
}

/* A range of a distributed array in this rank's memory; `data` is element range.begin. */
typedef struct {
    bf_range range;
    char *data;
} bf_extent;

/* A rank's share in memory: the part in its array, then the overhang. */
enum { BF_EXTENTS = 2 };
typedef struct {
    bf_shares shares;
    bf_extent extent[BF_EXTENTS];
} bf_holding;

/* `array` holds the rank's block, and `spare` the overhang. */
static inline bf_holding bf_hold(bf_shares shares, int rank, char *array, char *spare,
                                 int64_t element_bytes)
{
    bf_range overhang = bf_overhang_of(shares, rank);
    bf_range inside = {bf_share_of(shares, rank).begin, overhang.begin};
    if (bf_length(inside))
        array += (inside.begin - bf_block_of(shares, rank).begin) * element_bytes;
    return (bf_holding){shares, {{inside, array}, {overhang, spare}}};
}

#endif
