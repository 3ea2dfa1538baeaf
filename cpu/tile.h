/* The kernels' contract. A tile is a pass of one slab that fits in cache: a power-of-two length,
 * and up to BF_TILE_MAX_LANES neighbouring DFTs. It is read whole before any of it is written,
 * so source and target may be the same memory. */
#ifndef BF_TILE_H
#define BF_TILE_H

#include "core/pass.h"
#include "core/roots.h"

enum {
    BF_TILE_MAX_LANES = 256,
    BF_TILE_EXTRA_ROWS = 48, /* scratch beyond the length, for twiddles and padding */
};

typedef struct {
    bf_pass pass;
    const void *source;
    void *target;
    const bf_roots *roots;
    const void
        *butterflies; /* w_2h^j at element h + j, for h < length, in the kernel's precision */
    void *scratch;    /* bf_tile_scratch_elements(), aligned to 64 bytes */
} bf_tile;

typedef void bf_tile_kernel(const bf_tile *tile);

static inline int64_t bf_tile_scratch_elements(int64_t length, int64_t lanes)
{
    return (length + BF_TILE_EXTRA_ROWS) * bf_round_up(lanes, BF_LANE_GRAIN);
}

#endif
