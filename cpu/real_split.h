/* The kernel that untangles the DFT Z of 2 N reals, taken two at a time, into their bins X.
 *
 * With a = Z[k], b = conj Z[N - k] and t = -i w_2N^k (a - b): X[k] = (a + b + t) / 2 and
 * X[N - k] = conj(a + b - t) / 2. The inverse is the same with the conjugate root, and no halving.
 */
#ifndef BF_REAL_SPLIT_H
#define BF_REAL_SPLIT_H

#include "core/pass.h"
#include "core/roots.h"

/* Elements of one side: pair i of run r is at first + r step + i in front, and - i at the back. */
typedef struct {
    int64_t first, step;
} bf_runs;

/* The source may be the target. For k = 0, Z has no element at the back, and the imaginary parts
 * of X count as zero. */
typedef struct {
    const void *source;
    void *target;
    int64_t runs, count;
    bf_runs front[BF_SIDES], back[BF_SIDES];
    bf_runs bin; /* k */
    bool inverse;
    const bf_roots *roots; /* of order 2 N */
} bf_real_split;

typedef void bf_real_split_kernel(const bf_real_split *pairs);

#endif
