/* Roots of unity, w_N = exp(-2 pi i / N), from tables of about sqrt(N) entries. */
#ifndef BF_ROOTS_H
#define BF_ROOTS_H

#include "core/arith.h"

typedef struct {
    double re, im;
} bf_complex;

static inline bf_complex bf_times(bf_complex a, bf_complex b)
{
    return (bf_complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

enum {
    BF_FINE_ROOTS = 256,        /* the least number of entries in the fine table */
    BF_ROOTS_FOR_THREADS = 2048 /* a shorter table is made by one thread */
};

/* Two tables from which any root of one order is a single product. They hold w - 1, not w: a root
 * close to 1 then keeps its full relative precision, and multiplying by it as z + z (w - 1) rounds
 * only once. */
typedef struct {
    int64_t order;
    int fine_bits;
    bf_complex *fine;   /* w^e - 1 for e < 2^fine_bits */
    bf_complex *coarse; /* w^e - 1 for the e that are multiples of 2^fine_bits */
} bf_roots;

/* Computes w_order^exponent for 0 <= exponent < order in long double, and rounds it to double. */
bf_complex bf_root(int64_t exponent, int64_t order);

/* Makes the tables for this order, on so many threads. Returns false if memory runs out. */
bool bf_roots_init(bf_roots *roots, int64_t order, int threads);
void bf_roots_release(bf_roots *roots);
int64_t bf_roots_bytes(int64_t order);

/* Returns w^exponent - 1 for 0 <= exponent < order. With the coarse entry c and the fine entry f,
 * that is (1 + c)(1 + f) - 1 = c + (f + c f). */
static inline bf_complex bf_root_minus_one(const bf_roots *roots, int64_t exponent)
{
    bf_complex c = roots->coarse[exponent >> roots->fine_bits];
    bf_complex f = roots->fine[exponent & (bf_pow2(roots->fine_bits) - 1)];
    return (bf_complex){c.re + (f.re + (c.re * f.re - c.im * f.im)),
                        c.im + (f.im + (c.re * f.im + c.im * f.re))};
}

static inline bf_complex bf_root_of(const bf_roots *roots, int64_t exponent, bool conjugate)
{
    bf_complex d = bf_root_minus_one(roots, exponent);
    return (bf_complex){1 + d.re, conjugate ? -d.im : d.im};
}

#endif
