/* The factors of a length. */
#ifndef BF_FACTORS_H
#define BF_FACTORS_H

#include "core/arith.h"

/* The kernels have butterflies for the primes up to the first. No length is split whose prime
 * factors exceed the second. */
enum { BF_LARGEST_RADIX = 13, BF_LARGEST_FACTOR = 1 << 17 };

/* Ascending. Whatever has no factor up to BF_LARGEST_FACTOR counts as one prime. */
typedef struct {
    int count;
    int64_t prime[63];
} bf_factors;

bf_factors bf_factorise(int64_t n);

/* Whether the kernels have all its butterflies. */
bool bf_is_smooth(int64_t n);

/* Calls `visit` for each divisor of n up to `limit`, in no useful order. */
void bf_each_divisor(int64_t n, int64_t limit, void (*visit)(void *context, int64_t divisor),
                     void *context);

int64_t bf_largest_divisor(int64_t n, int64_t limit);

/* The largest divisor that is at most the square root. */
int64_t bf_root_divisor(int64_t n);

static inline int64_t bf_power_of_two_in(int64_t n)
{
    return n & -n;
}

#endif
