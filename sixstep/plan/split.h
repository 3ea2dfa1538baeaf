/* How a 1-D length is split among three passes, N = A M B. Where possible, each factor is near the
 * cube root of N, so that a tile of many lanes stays in the cache. */
#ifndef BF_SPLIT_H
#define BF_SPLIT_H

#include "core/arith.h"

/* The three factors of a length. A is 0 if the length cannot be split. */
typedef struct {
    int64_t a, m, b;
} bf_split;

/* Whether a length is the product of three factors that are each at most BF_LARGEST_FACTOR. */
bool bf_has_split(int64_t points);

/* Returns the split for an out-of-place transform whose two arrays are in one memory, and whose
 * passes also do the reordering. */
bf_split bf_self_sorting_split(int64_t points);

/* Returns the split that defines the transposed layout. Stored spectra depend on it, so it must
 * never change. */
bf_split bf_transposed_split(int64_t points, int ranks);

typedef struct {
    int ranks;
    bool all_share; /* all ranks share one memory */
    /* A side has the cyclic layout, which saves an exchange if A = B and the rank count divides
     * it. */
    bool cyclic;
    int64_t device_length; /* if set, the devices' DFT length, which must divide M B */
} bf_split_needs;

/* Returns the split for an array that is seen as A rows of M B points. It has B = A, which allows
 * working in place, unless that costs too much. */
bf_split bf_row_split(int64_t points, bf_split_needs needs);

/* These two return a split whose B is the length of the devices' DFTs: the fixed one, or one that
 * suits blocks of so many elements and leaves M = 1 if it can. `rows` is A if a layout fixes that,
 * and otherwise 0. */
bf_split bf_fixed_length_split(int64_t points, int ranks, int64_t rows, int64_t length);
bf_split bf_round_trip_split(int64_t points, int ranks, int64_t rows, int64_t block_elements);

/* Returns the length of Bluestein's convolution, which computes a DFT whose length cannot be
 * split. */
int64_t bf_convolution_length(int64_t points);

#endif
