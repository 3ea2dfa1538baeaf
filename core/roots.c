#include "core/roots.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    long double re, im;
} wide_complex;

/* Computes a root of unity. The angle is reduced in integers to the nearest quarter turn, so the
 * roots 1, -i, -1 and i come out exact. */
static wide_complex wide_root(int64_t exponent, int64_t order)
{
    const long double quarter_turn = 1.57079632679489661923132169163975144L;
    int64_t quarters = (4 * exponent + order / 2) / order;
    long double rest = quarter_turn * (4 * exponent - quarters * order) / order;
    wide_complex w = {cosl(rest), -sinl(rest)};
    for (int64_t turn = 0; turn < quarters; turn++)
        w = (wide_complex){w.im, -w.re};
    return w;
}

bf_complex bf_root(int64_t exponent, int64_t order)
{
    wide_complex w = wide_root(exponent, order);
    return (bf_complex){(double)w.re, (double)w.im};
}

static bf_complex root_minus_one(int64_t exponent, int64_t order)
{
    wide_complex w = wide_root(exponent, order);
    return (bf_complex){(double)(w.re - 1), (double)w.im};
}

static int fine_bits(int64_t order)
{
    return (int)bf_max(bf_log2(order) / 2, bf_log2(BF_FINE_ROOTS));
}

int64_t bf_roots_bytes(int64_t order)
{
    int64_t fine = bf_pow2(fine_bits(order));
    return (fine + bf_ceil_div(order, fine)) * (int64_t)sizeof(bf_complex);
}

bool bf_roots_init(bf_roots *roots, int64_t order, int threads)
{
    *roots = (bf_roots){order, fine_bits(order), malloc((size_t)bf_roots_bytes(order)), NULL};
    if (!roots->fine)
        return false;
    int64_t fine = bf_pow2(roots->fine_bits);
    roots->coarse = roots->fine + fine;
    int64_t entries = fine + bf_ceil_div(order, fine);
#pragma omp parallel for num_threads(threads) if (entries >= BF_ROOTS_FOR_THREADS)
    for (int64_t e = 0; e < entries; e++)
        roots->fine[e] = root_minus_one(e < fine ? e % order : (e - fine) * fine, order);
    return true;
}

void bf_roots_release(bf_roots *roots)
{
    free(roots->fine);
    *roots = (bf_roots){0};
}
