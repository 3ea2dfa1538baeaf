/* The interface of the tile kernels. A tile is a slice of a pass that fits in the cache: up to
 * BF_TILE_MAX_LANES neighbouring DFTs of one batch index. Each DFT is read whole before any of it
 * is written, so source and target may be the same memory. */
#ifndef BF_TILE_H
#define BF_TILE_H

#include "core/roots.h"
#include "cpu/radices.h"

enum { BF_TILE_MAX_LANES = 256 };

typedef struct {
    bf_pass pass;
    const void *source;
    void *target;
    const bf_roots *roots; /* the roots of unity of the pass's order */
    const bf_radices *radices;
    const struct bf_line_tables *lines; /* in their place, for a pass of lines */
    void *scratch;                      /* aligned to 64 bytes */
} bf_tile;

typedef void bf_tile_kernel(const bf_tile *tile);

/* Returns the elements of scratch that each lane needs. The number is odd, which spreads the lanes
 * over the cache sets. */
static inline int64_t bf_tile_pitch(const bf_radices *radices)
{
    return (radices->length + radices->shift[radices->levels] + BF_FUSED_RADIX) | 1;
}

#endif
