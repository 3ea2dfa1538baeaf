/* The geometry of the one-exchange algorithm ("soi"), which docs/one-exchange.md derives.
 *
 * The input is M rows of S points. A window resamples them to M' = M p / q rows, so each group of q
 * input rows gives p output rows, called its phases. The DFTs of the output rows leave S segments
 * of M' points, and the DFT of each segment has M bins of the result. Each rank resamples its own
 * share as if the rest of the input were zero, so it needs nothing of its neighbours. Where the
 * ranks' output rows overlap, they are added. */
#ifndef BF_SEGMENTS_H
#define BF_SEGMENTS_H

#include "core/distribution.h"

/* A rank resamples a multiple of so many groups of rows, in all and in each chunk. */
enum { BF_GROUP_GRAIN = 8 };

/* The resampling window: a sinc under a Kaiser window with the parameter beta, `taps` rows wide. It
 * makes p output rows of every q input rows, and q is even. */
typedef struct {
    int p, q, taps;
    double beta;
} bf_window;

typedef struct {
    /* S, M and M' above; S is 0 if the plan does not use this algorithm. */
    int64_t count, bins, length;
    int64_t rows; /* the output rows that each rank computes */
    bf_window window;
    bf_distribution source; /* how the input is distributed among the ranks */
    bool real;
} bf_segments;

/* Returns the groups of rows to which a rank's share contributes through the window. They may lie
 * past either end of the array, and then wrap around. */
static inline bf_range bf_segments_groups(const bf_segments *segments, int rank)
{
    bf_range block = bf_array_range(&segments->source, rank);
    int64_t q = segments->window.q, half = segments->window.taps / 2;
    return (bf_range){block.begin / (q * segments->count) - bf_ceil_div(half + q - 1, q),
                      (block.end / segments->count + half) / q + 1};
}

static inline double bf_oversampling(const bf_segments *segments)
{
    return segments->count ? (double)segments->length / (double)segments->bins : 1;
}

#endif
