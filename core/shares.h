/* Which part of a distributed array each holder has. A holder is a memory: that of one rank, or of
 * a group of ranks that map it together. */
#ifndef BF_SHARES_H
#define BF_SHARES_H

#include "core/arith.h"

/* A holder's array is its block. Its share is that block with both borders moved up to a multiple
 * of `unit`: with the length of a row as the unit, a row belongs to the holder in whose block it
 * starts. The last block ends at the total, wherever its border is. */
typedef struct {
    int64_t total;
    int holders;
    int64_t block, unit;
    int64_t weight;         /* the block and the borders count so many elements at a time */
    const int64_t *borders; /* if set, holders + 1 of them replace the equal blocks */
    bool cyclic;            /* element i is on holder i mod holders, and blocks count from 0 */
} bf_shares;

static inline bf_shares bf_equal_blocks(int64_t total, int ranks)
{
    return (bf_shares){.total = total,
                       .holders = ranks,
                       .block = bf_ceil_div(total, ranks),
                       .unit = 1,
                       .weight = 1};
}

/* The same division of an array that has `weight` elements where this one has `shares.weight`. */
static inline bf_shares bf_reweighed(bf_shares shares, int64_t weight)
{
    shares.total = shares.total / shares.weight * weight;
    shares.weight = weight;
    return shares;
}

/* Equal blocks, joined `group` at a time. */
static inline bf_shares bf_grouped(bf_shares shares, int group)
{
    shares.holders /= group;
    shares.block *= group;
    return shares;
}

/* Whether an index that both have is at the same place on the same holder. */
static inline bool bf_same_division(bf_shares one, bf_shares other)
{
    if (one.holders == 1 || one.cyclic || other.cyclic)
        return one.cyclic == other.cyclic;
    return one.borders == other.borders &&
           (one.borders ? one.weight == other.weight
                        : one.block * one.weight == other.block * other.weight);
}

/* How many of the indices below `index` a holder of cyclic shares has. */
static inline int64_t bf_cyclic_below(int holders, int holder, int64_t index)
{
    return (index + holders - 1 - holder) / holders;
}

static inline int64_t bf_border(bf_shares shares, int holder)
{
    int64_t border = shares.borders ? shares.borders[holder] : holder * shares.block;
    return holder == shares.holders ? shares.total : bf_min(border * shares.weight, shares.total);
}

static inline bf_range bf_block_of(bf_shares shares, int holder)
{
    if (shares.cyclic)
        return (bf_range){0, bf_cyclic_below(shares.holders, holder, shares.total)};
    return (bf_range){bf_border(shares, holder), bf_border(shares, holder + 1)};
}

static inline bf_range bf_share_of(bf_shares shares, int holder)
{
    bf_range block = bf_block_of(shares, holder);
    return (bf_range){bf_round_up(block.begin, shares.unit), bf_round_up(block.end, shares.unit)};
}

/* The end of a share that the holder's array has no room for: at most one unit. */
static inline bf_range bf_overhang_of(bf_shares shares, int holder)
{
    bf_range share = bf_share_of(shares, holder);
    int64_t inside = bf_block_of(shares, holder).end / shares.unit * shares.unit;
    return (bf_range){bf_max(share.begin, inside), share.end};
}

/* A range of a distributed array in memory; `data` is element range.begin. */
typedef struct {
    bf_range range;
    char *data;
} bf_extent;

/* A holder's share in memory: the part in its array, then the overhang. */
enum { BF_EXTENTS = 2 };
typedef struct {
    bf_shares shares;
    bf_extent extent[BF_EXTENTS];
} bf_holding;

/* `array` holds the holder's block, and `spare` the overhang. */
static inline bf_holding bf_hold(bf_shares shares, int holder, char *array, char *spare,
                                 int64_t element_bytes)
{
    bf_range overhang = bf_overhang_of(shares, holder);
    bf_range inside = {bf_share_of(shares, holder).begin, overhang.begin};
    if (bf_length(inside))
        array += (inside.begin - bf_block_of(shares, holder).begin) * element_bytes;
    return (bf_holding){shares, {{inside, array}, {overhang, spare}}};
}

#endif
