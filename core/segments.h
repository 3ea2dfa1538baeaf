/* The geometry of the transform with one exchange; docs/one-exchange.md derives it.
 *
 * The input is M rows of S points. A window resamples them to M' = M p / q rows, so a group of q
 * rows gives p, one for each phase. The DFTs of those rows leave S segments of M' points, and the
 * DFT of each has M bins of the output. Each rank resamples its own block as if the rest were zero,
 * so it needs nothing of its neighbours; where the ranks' rows overlap, they are added. */
#ifndef BF_SEGMENTS_H
#define BF_SEGMENTS_H

#include "core/distribution.h"

/* A rank's rows, and the chunks of them, come in multiples of so many groups. */
enum { BF_GROUP_GRAIN = 8 };

/* A sinc under a Kaiser window, `taps` rows wide. q is even. */
typedef struct {
    int p, q, taps;
    double beta;
} bf_window;

typedef struct {
    int64_t count, bins, length; /* S, M and M'; S is 0 in the exact pipeline */
    int64_t rows;                /* that each rank makes */
    bf_window window;
    bf_distribution source; /* among the ranks */
    bool real;
} bf_segments;

/* The groups that a rank's block reaches. They may lie past either end, and then wrap around. */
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
