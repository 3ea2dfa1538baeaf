/* Tiles of a non-smooth length, which has a prime factor for which we have no butterfly. FFTW
 * computes them, in double precision whatever the arrays' precision. */
#ifndef BF_NONSMOOTH_H
#define BF_NONSMOOTH_H

#include "cpu/lines.h"

/* These make and destroy an FFTW plan for one DFT. The first returns null if memory runs out, and
 * the second accepts null. */
void *bf_nonsmooth_plan(bf_line line);
void bf_nonsmooth_forget(void *plan);

/* The approximate memory that FFTW keeps for a plan, and the scratch memory that a tile needs. */
int64_t bf_nonsmooth_plan_bytes(int64_t length);
int64_t bf_nonsmooth_scratch_bytes(const bf_pass *pass);

void bf_nonsmooth_tile(const bf_tile *tile, bf_precision precision);

#endif
