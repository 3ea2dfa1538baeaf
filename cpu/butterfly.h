/* Decimation-in-time butterflies, with one transform in each SIMD lane. The radix is an odd prime,
 * or a power of two that is done in levels of radix 2.
 *
 * A level of radix r joins r DFTs of length h. Bin j of the u-th DFT is multiplied by w_rh^(u j)
 * (1 + d). The factor 1 + d = w_N^(u c L / r h) is called the shift. It carries the pass's twiddle
 * factor (core/pass.h), which therefore needs no extra multiplication of the data. */
#ifndef BF_BUTTERFLY_H
#define BF_BUTTERFLY_H

#include "cpu/simd.h"

enum { MAX_LEVELS = 4, MAX_RADIX = 1 << MAX_LEVELS, MAX_TWIDDLES = 12 };

/* Returns z (1 + d), which is z turned by a root of unity that is given as its difference d from
 * 1. */
INLINE cvector turn(cvector z, cvector d)
{
    return (cvector){subtract_product(z.im, d.im, z.re * d.re) + z.re,
                     multiply_add(z.re, d.im, z.im * d.re) + z.im};
}

/* Returns z (1 + d) like turn(), but in four operations, at the cost of one more rounding. */
INLINE cvector turn_quickly(cvector z, cvector d)
{
    return (cvector){subtract_product(z.im, d.im, multiply_add(z.re, d.re, z.re)),
                     multiply_add(z.re, d.im, multiply_add(z.im, d.re, z.im))};
}

/* A radix-2 butterfly in six FMAs: u = a + t b takes four, and a - t b = 2 a - u two more. With
 * `quarter`, the twiddle is -i t instead of t. */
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

/* Level i of a power-of-two butterfly has 2^i twiddles. The upper half is -i times the lower, so
 * only the lower half is stored. This returns the index at which that level's twiddles start. */
INLINE int first_twiddle(int level)
{
    return (1 << level) / 2;
}

INLINE int twiddles_kept(int level)
{
    return level ? first_twiddle(level) : 1;
}

/* Returns a root from the table, times the shift that carries the pass's twiddle factor. `shift` is
 * null in a pass without such a factor. */
INLINE cvector twiddle(const real *root, const cvector *shift, int index)
{
    cvector t = {broadcast(root[0]), broadcast(root[1])};
    return shift ? turn_quickly(t, shift[index]) : t;
}

/* Computes the twiddles of the butterfly that joins bin j of `radix` DFTs of length `span`. `table`
 * is laid out as in bf_radices, and `shift` points at the shifts of the butterfly's levels. */
INLINE void make_twiddles(cvector *twiddles, int radix, const real *table, int64_t span, int64_t j,
                          const cvector *shift)
{
    int odd_twiddles = radix % 2 * (radix - 1);
    UNROLLED
    for (int u = 1; u <= odd_twiddles; u++)
        twiddles[u - 1] = twiddle(table + 2 * (u * span + j), shift, u - 1);
    UNROLLED
    for (int level = 0; level < __builtin_ctz(radix); level++) {
        UNROLLED
        for (int u = 0; u < twiddles_kept(level); u++)
            twiddles[first_twiddle(level) + u] =
                twiddle(table + 2 * ((span << level) + u * span + j), shift, level);
    }
}

/* A butterfly takes its points one by one through absorb(), and then gives its bins one by one
 * through emit(). A power of two is computed depth first, so that few values are live at once:
 * sixteen registers hold only eight complex vectors. */

/* Returns which input a butterfly must take as its point p, if the inputs are in natural order.
 * That is p with its bits reversed for a power of two, and p itself for an odd radix. */
INLINE int subsequence(int p, int radix)
{
    return radix % 2 ? p
                     : ((p << 3 & 8) | (p << 1 & 4) | (p >> 1 & 2) | p >> 3) / (MAX_RADIX / radix);
}

/* Does the radix-2 butterfly of this level on x[low] and x[low + 2^level]. */
INLINE void join(cvector *x, int low, int level, const cvector *twiddles)
{
    int half = 1 << level, u = low % half, kept = twiddles_kept(level);
    butterfly(&x[low], &x[low + half], twiddles[first_twiddle(level) + u % kept], u >= kept);
}

/* Takes in point p, and does all arithmetic that x[0] to x[p] now allow, except the last level. An
 * odd radix r leaves the sum of the twiddled points u and r - u in x[u], and their difference in
 * x[r - u]. */
INLINE void absorb(cvector *x, int p, int radix, const cvector *twiddles)
{
    if (radix % 2 && p) {
        cvector z = x[p], t = twiddles[p - 1];
        if (2 * p < radix) {
            x[p] = (cvector){subtract_product(z.im, t.im, z.re * t.re),
                             multiply_add(z.re, t.im, z.im * t.re)};
        } else {
            butterfly(&x[radix - p], &x[p], t, 0);
        }
    }
    UNROLLED
    for (int level = 0; level < MAX_LEVELS - 1; level++) {
        UNROLLED
        for (int u = 0; u < MAX_RADIX / 4; u++)
            if (level < __builtin_ctz(radix) - 1 && (p + 1) % (2 << level) == 0 && u < 1 << level)
                join(x, p + 1 - (2 << level) + u, level, twiddles);
    }
}

/* Returns the number of the bin that emit() gives i-th. The bins come in pairs: k and k + r / 2 for
 * an even radix r, and k and r - k for an odd one. */
INLINE int bin_at(int i, int radix)
{
    if (radix % 2)
        return i % 2 || !i ? (i + 1) / 2 : radix - i / 2;
    return i / 2 + i % 2 * radix / 2;
}

/* Gives the i-th bin of a butterfly of odd radix r. With w = w_r, whose powers `roots` holds from
 * w^1 on, bins k and r - k are a + i b and a - i b, where a = x[0] + sum of x[u] Re w^(u k) and
 * b = sum of x[r - u] Im w^(u k). The second bin is kept in x[r] for the next call. */
INLINE cvector emit_odd(cvector *x, int i, int radix, const real *roots)
{
    if (i && i % 2 == 0)
        return x[radix];
    cvector a = x[0], b = {{0}, {0}};
    UNROLLED
    for (int u = 1; u <= radix / 2; u++) {
        cvector sum = x[u], difference = x[radix - u];
        if (!i) {
            a = (cvector){a.re + sum.re, a.im + sum.im};
            continue;
        }
        const real *w = roots + 2 * (u * bin_at(i, radix) % radix - 1);
        vector cosine = broadcast(w[0]), sine = broadcast(w[1]);
        a = (cvector){multiply_add(sum.re, cosine, a.re), multiply_add(sum.im, cosine, a.im)};
        b = u == 1 ? (cvector){difference.re * sine, difference.im * sine}
                   : (cvector){multiply_add(difference.re, sine, b.re),
                               multiply_add(difference.im, sine, b.im)};
    }
    if (!i)
        return a;
    x[radix] = (cvector){a.re + b.im, a.im - b.re};
    return (cvector){a.re - b.im, a.im + b.re};
}

/* Finishes and returns bin number bin_at(i) of a butterfly. Call it for i = 0 to radix - 1 in
 * turn. */
INLINE cvector emit(cvector *x, int i, int radix, const cvector *twiddles, const real *roots)
{
    if (radix % 2)
        return emit_odd(x, i, radix, roots);
    if (i % 2 == 0)
        join(x, i / 2, __builtin_ctz(radix) - 1, twiddles);
    return x[bin_at(i, radix)];
}

#endif
