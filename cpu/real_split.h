/* The real split turns the DFT Z of 2 N reals, taken two at a time as complex numbers, into the
 * bins X of those reals.
 *
 * With a = Z[k], b = conj Z[N - k] and t = -i w_2N^k (a - b): X[k] = (a + b + t) / 2 and
 * X[N - k] = conj(a + b - t) / 2. The inverse is the same with the conjugate root, and no
 * halving. */
#ifndef BF_REAL_SPLIT_H
#define BF_REAL_SPLIT_H

#include "core/pass.h"
#include "core/roots.h"

/* Locates the pairs of bins (k, N - k), which come in runs. For pair i of run r, the front element
 * k is at first + r step + i, and the back element N - k is at first + r step - i. */
typedef struct {
    int64_t first, step;
} bf_runs;

/* The arguments of a real split of `runs` runs of `count` pairs. The source may be the target. For
 * k = 0, Z has no back element, and the imaginary parts of X count as zero. */
typedef struct {
    const void *source;
    void *target;
    int64_t runs, count;
    bf_runs front[BF_SIDES], back[BF_SIDES];
    bf_runs bin; /* gives the bin number k of each pair's front element */
    bool inverse;
    const bf_roots *roots; /* the roots of unity of order 2 N */
} bf_real_split;

typedef void bf_real_split_kernel(const bf_real_split *pairs);

#endif
