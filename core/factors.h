/* Prime factors and divisors of transform lengths. */
#ifndef BF_FACTORS_H
#define BF_FACTORS_H

#include "core/arith.h"

/* The CPU kernels have butterflies for the primes up to BF_LARGEST_RADIX. A length with a prime
 * factor over BF_LARGEST_FACTOR is not split into passes. */
enum { BF_LARGEST_RADIX = 13, BF_LARGEST_FACTOR = 1 << 17 };

/* A number's prime factors, in ascending order. A remainder that has no factor up to
 * BF_LARGEST_FACTOR counts as one prime. */
typedef struct {
    int count;
    int64_t prime[63];
} bf_factors;

bf_factors bf_factorise(int64_t n);

/* Whether n has no prime factor over BF_LARGEST_RADIX, so that the CPU kernels have every butterfly
 * that a DFT of this length needs. */
bool bf_is_smooth(int64_t n);

/* Returns the least length from n on that bigfft_next_fast_length describes, for n up to 2^48. */
int64_t bf_next_fast_length(int64_t n);

/* Calls `visit` for each divisor of n up to `limit`, in no particular order. */
void bf_each_divisor(int64_t n, int64_t limit, void (*visit)(void *context, int64_t divisor),
                     void *context);

int64_t bf_largest_divisor(int64_t n, int64_t limit);

/* Returns the largest divisor of n that is at most the square root of n. */
int64_t bf_root_divisor(int64_t n);

static inline int64_t bf_power_of_two_in(int64_t n)
{
    return n & -n;
}

#endif
