/* Tiles whose length has a prime factor without a butterfly of ours. FFTW computes them, in double
 * whatever the arrays' precision. */
#ifndef BF_ROUGH_H
#define BF_ROUGH_H

#include "cpu/tile.h"

/* Null when memory runs out. The second accepts null. */
void *bf_rough_plan(int64_t length);
void bf_rough_forget(void *plan);

/* About what FFTW keeps for a plan; and the scratch of a tile. */
int64_t bf_rough_plan_bytes(int64_t length);
int64_t bf_rough_scratch_bytes(int64_t length);

void bf_rough_tile(const bf_tile *tile, bf_precision precision);

#endif
