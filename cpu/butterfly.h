/* Decimation-in-time butterflies of radix 2^levels, one transform in each SIMD lane.
 *
 * Level l joins DFTs of length h = 2^l in pairs: (a, b) -> (a + t b, a - t b) for bin j < h, with
 * t = w_2h^j (1 + d_l). The factor 1 + d_l = w_N^(c L / 2h) carries the pass's twiddle, which so
 * needs no multiplication of the data. */
#ifndef BF_BUTTERFLY_H
#define BF_BUTTERFLY_H

#include "cpu/simd.h"

enum { MAX_LEVELS = 4, MAX_RADIX = 1 << MAX_LEVELS };

/* z (1 + d) */
INLINE cvector turn(cvector z, cvector d)
{
    return (cvector){subtract_product(z.im, d.im, z.re * d.re) + z.re,
                     multiply_add(z.re, d.im, z.im * d.re) + z.im};
}

/* The same in four operations, with one more rounding. */
INLINE cvector turn_quickly(cvector z, cvector d)
{
    return (cvector){subtract_product(z.im, d.im, multiply_add(z.re, d.re, z.re)),
                     multiply_add(z.re, d.im, multiply_add(z.im, d.re, z.im))};
}

/* The six-FMA butterfly: u = a + t b takes four, and a - t b = 2 a - u two more. With `quarter`,
 * t stands for -i t. */
INLINE void butterfly(cvector *a, cvector *b, cvector t, int quarter)
{
    cvector u;
    if (quarter) {
        u.re = multiply_add(t.re, b->im, multiply_add(t.im, b->re, a->re));
        u.im = subtract_product(t.re, b->re, multiply_add(t.im, b->im, a->im));
    } else {
        u.re = subtract_product(t.im, b->im, multiply_add(t.re, b->re, a->re));
        u.im = multiply_add(t.im, b->re, multiply_add(t.re, b->im, a->im));
    }
    b->re = multiply_subtract(broadcast(2), a->re, u.re);
    b->im = multiply_subtract(broadcast(2), a->im, u.im);
    *a = u;
}

/* Level i of a butterfly has 2^i twiddles. The upper half is -i times the lower, so only the
 * lower is kept, from this index on. */
INLINE int first_twiddle(int level)
{
    return (1 << level) / 2;
}

INLINE int twiddles_kept(int level)
{
    return level ? first_twiddle(level) : 1;
}

/* The twiddles that join bin j of DFTs of length `span`. `table` has w_2h^j at h + j, and `shift`
 * has d of these levels, or is null where c = 0. */
INLINE void make_twiddles(cvector *twiddles, int levels, const real *table, int64_t span, int64_t j,
                          const cvector *shift)
{
    UNROLLED
    for (int level = 0; level < levels; level++) {
        UNROLLED
        for (int u = 0; u < twiddles_kept(level); u++) {
            const real *root = table + 2 * ((span << level) + u * span + j);
            cvector t = {broadcast(root[0]), broadcast(root[1])};
            twiddles[first_twiddle(level) + u] = shift ? turn_quickly(t, shift[level]) : t;
        }
    }
}

/* A butterfly of higher radix takes its points in bit-reversed order, and leaves them in natural
 * order. It goes depth first, so that few are alive at once: sixteen registers hold only eight. */

/* Joins x[low] and its partner at this level. */
INLINE void join(cvector *x, int low, int level, const cvector *twiddles)
{
    int half = 1 << level, u = low % half, kept = twiddles_kept(level);
    butterfly(&x[low], &x[low + half], twiddles[first_twiddle(level) + u % kept], u >= kept);
}

/* Does all that x[0] to x[p] now allow, but for the last level. */
INLINE void absorb(cvector *x, int p, int levels, const cvector *twiddles)
{
    UNROLLED
    for (int level = 0; level < MAX_LEVELS - 1; level++) {
        UNROLLED
        for (int u = 0; u < MAX_RADIX / 4; u++)
            if (level < levels - 1 && (p + 1) % (2 << level) == 0 && u < 1 << level)
                join(x, p + 1 - (2 << level) + u, level, twiddles);
    }
}

/* Finishes the bins in pairs, for i from 0 to 2^levels - 1, and returns one of them. */
INLINE int emit(cvector *x, int i, int levels, const cvector *twiddles)
{
    if (levels && i % 2 == 0)
        join(x, i / 2, levels - 1, twiddles);
    return i / 2 + i % 2 * (1 << levels) / 2;
}

#endif
