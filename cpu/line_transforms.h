/* The arithmetic of real DFTs and of real-to-real transforms, with one real line in each SIMD
 * lane. No two lines share a complex number, so the rounding of one never reaches another.
 *
 * With w_N = exp(-2 pi i / N), N points x and V the real DFT of v:
 *
 *   type 1  v is the symmetric extension of x, and the result is Re V or -Im V.
 *   DCT 2   v has the even points of x and then the odd ones backwards (Makhoul's order), and
 *           X[k] - i X[N - k] = 2 w_4N^k V[k].
 *   DCT 3   undoes those steps.
 *   DCT 4   is one complex DFT between two rotations: of N / 2 points if N is even.
 *   DST     of types 2 to 4 is the DCT with one side backwards, and every other sign of the other
 *           side changed.
 *   R2HC    has v = x, and X[k] + i X[N - k] = V[k]. HC2R undoes it.
 *   DHT     has v = x, and X[k] = Re V[k] - Im V[k].
 *
 * Each transform reads all of its input before it writes, so the two may be the same memory. */
#ifndef BF_LINE_TRANSFORMS_H
#define BF_LINE_TRANSFORMS_H

#include "cpu/levels.h"
#include "cpu/lines.h"

/* Element j of a line is at[j * step]. A complex element has its imaginary part in the next vector.
 */
typedef struct {
    vector *at;
    int64_t step;
} sequence;

typedef struct {
    const bf_line_tables *tables;
    const int32_t *position;
    int64_t n;          /* the points of a line */
    int64_t dft_length; /* of the complex DFT */
    bool paired;        /* that takes the reals two at a time */
    cvector *points;    /* its points, and one more */
    lookahead *ahead;
} transformer;

INLINE vector *element(sequence s, int64_t j)
{
    return s.at + j * s.step;
}

INLINE cvector *complex_element(sequence s, int64_t j)
{
    return (cvector *)element(s, j);
}

INLINE sequence backwards(sequence s, int64_t n)
{
    return (sequence){element(s, n - 1), -s.step};
}

INLINE cvector conjugate(cvector z)
{
    return (cvector){z.re, -z.im};
}

INLINE cvector product(cvector a, cvector b)
{
    return (cvector){subtract_product(a.im, b.im, a.re * b.re),
                     multiply_add(a.re, b.im, a.im * b.re)};
}

INLINE cvector root_at(const transformer *t, int table, int64_t j)
{
    const real *root = (const real *)t->tables->roots[table] + 2 * j;
    return (cvector){broadcast(root[0]), broadcast(root[1])};
}

INLINE void complex_dft(const transformer *t)
{
    VARIANT(levels)(&t->tables->radices, t->points, t->ahead);
}

/* The inverse DFT is the forward one of the points in reverse order. */
INLINE cvector *inverse_point(const transformer *t, int64_t k)
{
    return &t->points[t->position[k ? t->dft_length - k : 0]];
}

/* ---- The real DFT ---- */

INLINE void put_sample(const transformer *t, int64_t j, vector value)
{
    if (t->paired)
        ((vector *)&t->points[t->position[j >> 1]])[j & 1] = value;
    else
        t->points[t->position[j]] = (cvector){value, {0}};
}

/* Turns the samples that were put into their bins, by the real split of cpu/real_split.h. */
INLINE void real_dft(const transformer *t)
{
    const vector half = broadcast((real)0.5);
    cvector *z = t->points;
    int64_t m = t->dft_length;
    complex_dft(t);
    if (!t->paired) {
        z[0].im = (vector){0};
        return;
    }
    z[m] = (cvector){z[0].re - z[0].im, {0}};
    z[0] = (cvector){z[0].re + z[0].im, {0}};
    for (int64_t k = 1; 2 * k <= m; k++) {
        cvector a = {z[k].re * half, z[k].im * half}, b = z[m - k];
        cvector even = {multiply_add(b.re, half, a.re), subtract_product(b.im, half, a.im)};
        cvector odd = {multiply_add(b.im, half, a.im), multiply_subtract(b.re, half, a.re)};
        odd = product(odd, root_at(t, 0, k));
        z[m - k] = (cvector){even.re - odd.re, odd.im - even.im};
        z[k] = (cvector){even.re + odd.re, even.im + odd.im};
    }
}

/* Bin k of an inverse real DFT, from the input of a line of the kind BF_REAL_DFT, BF_HC2R or
 * BF_DCT3. */
INLINE cvector given_bin(const transformer *t, sequence x, int64_t k, bf_axis_kind kind)
{
    if (kind == BF_REAL_DFT)
        return *complex_element(x, k);
    if (!k)
        return (cvector){*x.at, {0}};
    const cvector bin = {*element(x, k), *element(x, t->n - k)};
    return kind == BF_HC2R ? bin : conjugate(product(bin, root_at(t, 1, k)));
}

/* Returns the samples. The imaginary parts of the bins 0 and N / 2 count as zero. */
INLINE sequence inverse_real_dft(const transformer *t, sequence x, bf_axis_kind kind)
{
    int64_t m = t->dft_length;
    vector first = given_bin(t, x, 0, kind).re;
    vector last = t->paired ? given_bin(t, x, m, kind).re : (vector){0};
    *inverse_point(t, 0) = (cvector){first + last, t->paired ? first - last : last};
    for (int64_t k = 1; 2 * k <= m; k++) {
        cvector a = given_bin(t, x, k, kind), mirror = conjugate(a);
        if (t->paired) {
            cvector b = given_bin(t, x, m - k, kind), even = {a.re + b.re, a.im - b.im};
            cvector odd = product((cvector){a.re - b.re, a.im + b.im}, conjugate(root_at(t, 0, k)));
            a = (cvector){even.re - odd.im, even.im + odd.re};
            mirror = (cvector){even.re + odd.im, odd.re - even.im};
        }
        *inverse_point(t, m - k) = mirror;
        *inverse_point(t, k) = a;
    }
    complex_dft(t);
    return (sequence){(vector *)t->points, t->paired ? 1 : 2};
}

/* ---- Halfcomplex and Hartley transforms ---- */

INLINE void halfcomplex_or_hartley(const transformer *t, sequence x, sequence y)
{
    bool hartley = t->tables->line.kind == BF_DHT;
    for (int64_t j = 0; j < t->n; j++)
        put_sample(t, j, *element(x, j));
    real_dft(t);
    *y.at = t->points[0].re;
    for (int64_t k = 1; 2 * k <= t->n; k++) {
        const cvector bin = t->points[k];
        *element(y, t->n - k) = hartley ? bin.re + bin.im : bin.im;
        *element(y, k) = hartley ? bin.re - bin.im : bin.re;
    }
}

INLINE void from_halfcomplex(const transformer *t, sequence x, sequence y)
{
    const sequence v = inverse_real_dft(t, x, BF_HC2R);
    for (int64_t j = 0; j < t->n; j++)
        *element(y, j) = *element(v, j);
}

/* ---- Cosine and sine transforms. `odd` is the sign of the odd points on one side. ---- */

INLINE int64_t in_makhoul_order(const transformer *t, int64_t j)
{
    return j & 1 ? t->n - 1 - (j >> 1) : j >> 1;
}

INLINE void cosine_1(const transformer *t, sequence x, sequence y)
{
    for (int64_t j = 0; j < t->n; j++) {
        put_sample(t, j, *element(x, j));
        if (j && j < t->n - 1)
            put_sample(t, 2 * (t->n - 1) - j, *element(x, j));
    }
    real_dft(t);
    for (int64_t k = 0; k < t->n; k++)
        *element(y, k) = t->points[k].re;
}

INLINE void sine_1(const transformer *t, sequence x, sequence y)
{
    put_sample(t, 0, (vector){0});
    put_sample(t, t->n + 1, (vector){0});
    for (int64_t j = 0; j < t->n; j++) {
        put_sample(t, j + 1, -*element(x, j));
        put_sample(t, 2 * t->n + 1 - j, *element(x, j));
    }
    real_dft(t);
    for (int64_t k = 0; k < t->n; k++)
        *element(y, k) = t->points[k + 1].im;
}

INLINE void type_2(const transformer *t, sequence x, sequence y, real odd)
{
    for (int64_t j = 0; j < t->n; j++)
        put_sample(t, in_makhoul_order(t, j), *element(x, j) * (j & 1 ? 2 * odd : 2));
    real_dft(t);
    *y.at = t->points[0].re;
    for (int64_t k = 1; 2 * k <= t->n; k++) {
        cvector turned = product(t->points[k], root_at(t, 1, k));
        *element(y, t->n - k) = -turned.im;
        *element(y, k) = turned.re;
    }
}

INLINE void type_3(const transformer *t, sequence x, sequence y, real odd)
{
    const sequence v = inverse_real_dft(t, x, BF_DCT3);
    for (int64_t j = 0; j < t->n; j++)
        *element(y, j) = *element(v, in_makhoul_order(t, j)) * (j & 1 ? odd : 1);
}

/* For even N, with z[j] = (x[2 j] + i x[N - 1 - 2 j]) w_8N^(4 j + 1), X[2 k] - i X[N - 1 - 2 k] is
 * 2 w_2N^k Z[k]. For odd N, z is x in Makhoul's order, with the odd points negated, times w_2N^j,
 * and X[k] is the real part of 2 w_8N^(2 k + 1) Z[k]. */
INLINE void type_4(const transformer *t, sequence x, sequence y, real odd)
{
    for (int64_t j = 0; j < t->dft_length; j++) {
        int64_t at = t->paired ? j : in_makhoul_order(t, j);
        cvector z = t->paired ? (cvector){*element(x, 2 * j), *element(x, t->n - 1 - 2 * j)}
                              : (cvector){j & 1 ? -*element(x, j) : *element(x, j), {0}};
        t->points[t->position[at]] = product(z, root_at(t, 0, at));
    }
    complex_dft(t);
    for (int64_t k = 0; k < t->dft_length; k++) {
        cvector turned = product(t->points[k], root_at(t, 1, k));
        if (t->paired) {
            *element(y, 2 * k) = turned.re * 2;
            *element(y, t->n - 1 - 2 * k) = turned.im * (-2 * odd);
        } else {
            *element(y, k) = turned.re * (k & 1 ? 2 * odd : 2);
        }
    }
}

INLINE void cosine_or_sine(const transformer *t, sequence x, sequence y)
{
    bf_axis_kind kind = t->tables->line.kind;
    bool sine = kind >= BF_DST1;
    real odd = sine ? -1 : 1;
    if (kind == BF_DCT1)
        cosine_1(t, x, y);
    else if (kind == BF_DST1)
        sine_1(t, x, y);
    else if (kind == BF_DCT2 || kind == BF_DST2)
        type_2(t, x, sine ? backwards(y, t->n) : y, odd);
    else if (kind == BF_DCT3 || kind == BF_DST3)
        type_3(t, sine ? backwards(x, t->n) : x, y, odd);
    else
        type_4(t, sine ? backwards(x, t->n) : x, y, odd);
}

#endif
