/* Integer arithmetic on 64-bit indices, and half-open ranges of them. */
#ifndef BF_ARITH_H
#define BF_ARITH_H

#include <stdbool.h>
#include <stdint.h>

#define BF_KIB INT64_C(1024)
#define BF_MIB (1024 * BF_KIB)
#define BF_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

typedef struct {
    int64_t begin, end;
} bf_range;

static inline int64_t bf_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t bf_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t bf_clamp(int64_t value, int64_t low, int64_t high)
{
    return bf_max(low, bf_min(value, high));
}

static inline int64_t bf_ceil_div(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

static inline int64_t bf_round_up(int64_t a, int64_t multiple)
{
    return bf_ceil_div(a, multiple) * multiple;
}

/* Returns a mod divisor in the range 0 to divisor - 1, even if a is negative. */
static inline int64_t bf_modulo(int64_t a, int64_t divisor)
{
    int64_t rest = a % divisor;
    return rest < 0 ? rest + divisor : rest;
}

static inline int64_t bf_gcd(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static inline int64_t bf_pow2(int exponent)
{
    return INT64_C(1) << exponent;
}

/* Returns the base-2 logarithm of n > 0, rounded down. */
static inline int bf_log2(int64_t n)
{
    return 63 - __builtin_clzll((unsigned long long)n);
}

static inline bool bf_is_pow2(int64_t n)
{
    return n > 0 && (n & (n - 1)) == 0;
}

static inline int64_t bf_length(bf_range range)
{
    return range.end - range.begin;
}

static inline bf_range bf_scaled(bf_range range, int64_t factor)
{
    return (bf_range){range.begin * factor, range.end * factor};
}

/* Returns the intersection of two ranges. If they are disjoint, its length is 0, never negative. */
static inline bf_range bf_intersect(bf_range a, bf_range b)
{
    int64_t begin = bf_max(a.begin, b.begin);
    return (bf_range){begin, bf_max(begin, bf_min(a.end, b.end))};
}

/* Cuts `whole` into consecutive ranges of length `size`, and returns the one with this index. The
 * last may be shorter, and those past the end are empty. */
static inline bf_range bf_part(bf_range whole, int64_t size, int64_t index)
{
    int64_t begin = bf_min(whole.begin + index * size, whole.end);
    return (bf_range){begin, bf_min(begin + size, whole.end)};
}

#endif
