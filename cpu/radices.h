/* How the DFTs of one length are computed within a tile: the order of their butterflies, and their
 * tables. A length with a prime factor that has no butterfly gets a plan of FFTW's instead. */
#ifndef BF_RADICES_H
#define BF_RADICES_H

#include "core/pass.h"

/* Butterflies up to this radix are fused into loads and stores. */
enum { BF_FUSED_RADIX = 8, BF_MAX_TILE_LEVELS = 32 };

/* Level l joins radix[l] DFTs of span[l] points, and has radix[l] - 1 shifts from shift[l] on. */
typedef struct {
    int64_t length;
    int levels;
    int radix[BF_MAX_TILE_LEVELS], shift[BF_MAX_TILE_LEVELS + 1];
    int64_t span[BF_MAX_TILE_LEVELS + 1];
    int first_butterfly, last_butterfly; /* where the one that can be fused ends, and starts */

    /* In the kernel's precision, with r and h of each level: w_rh^(u j) at element u h + j; and
     * w_r^u at length + shift + u - 1. */
    void *table;
    int32_t *position; /* of each point, with its digits reversed */
    void *fftw;
} bf_radices;

/* Without the tables. */
bf_radices bf_radices_of(int64_t length);

int64_t bf_radices_bytes(const bf_radices *radices, bf_precision precision);

/* Makes the tables. False when memory runs out; release them in either case. */
bool bf_radices_init(bf_radices *radices, bf_precision precision);
void bf_radices_release(bf_radices *radices);

#endif
