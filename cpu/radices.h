/* How the DFTs of one length are computed within a tile: the sequence of their radices, and their
 * twiddle tables. A non-smooth length gets an FFTW plan instead. */
#ifndef BF_RADICES_H
#define BF_RADICES_H

#include "core/pass.h"

/* The first and the last butterflies of a DFT are fused with its loads and stores, up to a radix of
 * BF_FUSED_RADIX. */
enum { BF_FUSED_RADIX = 8, BF_MAX_TILE_LEVELS = 32 };

/* Level l joins radix[l] DFTs of span[l] points each. It has radix[l] - 1 shifts (cpu/butterfly.h),
 * which are numbered from shift[l] on. */
typedef struct {
    int64_t length;
    int levels;
    int radix[BF_MAX_TILE_LEVELS], shift[BF_MAX_TILE_LEVELS + 1];
    int64_t span[BF_MAX_TILE_LEVELS + 1];
    /* The levels below first_butterfly can be fused with the loads, and those from last_butterfly
     * on with the stores. */
    int first_butterfly, last_butterfly;

    /* The twiddles, in the kernel's precision. For each level l, with r = radix[l] and h = span[l],
     * element u h + j is w_rh^(u j), and element length + shift[l] + u - 1 is w_r^u. */
    void *table;
    int32_t *position; /* the digit-reversed position of each input point */
    void *fftw;
} bf_radices;

/* Chooses the radices for a length, but does not yet make the tables. */
bf_radices bf_radices_of(int64_t length);

int64_t bf_radices_bytes(const bf_radices *radices, bf_precision precision);

/* Makes the tables. Returns false if memory runs out; release `radices` in either case. */
bool bf_radices_init(bf_radices *radices, bf_precision precision, int threads);
void bf_radices_release(bf_radices *radices);

#endif
