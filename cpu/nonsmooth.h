/* Tiles whose length has a prime factor without a butterfly of ours. FFTW computes them, in double
 * whatever the arrays' precision. */
#ifndef BF_NONSMOOTH_H
#define BF_NONSMOOTH_H

#include "cpu/tile.h"

/* Null when memory runs out. The second accepts null. */
void *bf_nonsmooth_plan(int64_t length);
void bf_nonsmooth_forget(void *plan);

/* About what FFTW keeps for a plan; and the scratch of a tile. */
int64_t bf_nonsmooth_plan_bytes(int64_t length);
int64_t bf_nonsmooth_scratch_bytes(int64_t length);

void bf_nonsmooth_tile(const bf_tile *tile, bf_precision precision);

#endif
