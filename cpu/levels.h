/* What the two kernel sources share: the butterflies on a group of lanes in the scratch, and the
 * prefetching that goes on meanwhile. */
#ifndef BF_LEVELS_H
#define BF_LEVELS_H

#include "cpu/simd.h"
#include "cpu/tile.h"

enum { LINE_REALS = 64 / BF_REAL_BYTES };

typedef enum { LANES_ADJACENT, POINTS_ADJACENT, SCATTERED } access_kind;

/* The cache lines that remain to be prefetched from the LANES rows of one group. */
typedef struct {
    const real *next, *end;
    int64_t lane;
} lookahead;

INLINE lookahead rows_to_prefetch(const real *first, int64_t reals, int64_t lane)
{
    return (lookahead){first, first + reals / LINE_REALS * LINE_REALS, lane};
}

INLINE void prefetch(const real *address)
{
    __builtin_prefetch(address, 0, 2); /* into the level-2 cache */
}

/* The lanes that fill whole SIMD vectors take the fast paths. Those left over follow as a tile of
 * their own. */
INLINE void in_whole_vectors(const bf_tile *tile, bf_tile_kernel *transform)
{
    int64_t lanes = tile->pass.axis[BF_LANES].count, whole = lanes / LANES * LANES;
    const bf_range parts[] = {{0, whole}, {whole, lanes}};
    for (int i = 0; i < BF_COUNT(parts); i++) {
        bf_tile some = *tile;
        some.pass = bf_pass_slice(tile->pass, BF_LANES, parts[i]);
        if (bf_length(parts[i]))
            transform(&some);
    }
}

/* Turns points in digit-reversed order into their forward DFT, in natural order. */
void VARIANT(levels)(const bf_radices *radices, cvector *points, lookahead *ahead);

#endif
