/* How a length is split among three passes, N = A M B. Each factor is near the cube root of N where
 * it can be, so that a tile of many lanes stays in cache. */
#ifndef BF_SPLIT_H
#define BF_SPLIT_H

#include "core/arith.h"

/* A is 0 where a length has no split. */
typedef struct {
    int64_t a, m, b;
} bf_split;

/* Whether all three factors can be at most BF_LARGEST_FACTOR. */
bool bf_has_split(int64_t points);

/* For two arrays in one memory. */
bf_split bf_self_sorting_split(int64_t points);

/* The one that the transposed layout shows. Stored spectra depend on it, so it never changes. */
bf_split bf_transposed_split(int64_t points, int ranks);

typedef struct {
    int ranks;
    bool all_share;        /* they have one memory */
    bool cyclic;           /* a side is, and saves an exchange if the rank count divides A = B */
    int64_t device_length; /* if set, it divides M B */
} bf_split_needs;

/* For A rows of M B. It has B = A, which can work in place, unless that costs too much. */
bf_split bf_row_split(int64_t points, bf_split_needs needs);

/* The length of the convolution that stands in for a DFT without a split. */
int64_t bf_convolution_length(int64_t points);

#endif
