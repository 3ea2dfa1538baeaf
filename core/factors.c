#include "core/factors.h"

#include <math.h>

bf_factors bf_factorise(int64_t n)
{
    bf_factors factors = {0};
    for (int64_t p = 2; p * p <= n && p <= BF_LARGEST_FACTOR; p += 1 + p % 2)
        for (; n % p == 0; n /= p)
            factors.prime[factors.count++] = p;
    if (n > 1)
        factors.prime[factors.count++] = n;
    return factors;
}

bool bf_is_smooth(int64_t n)
{
    n /= bf_power_of_two_in(n);
    for (int64_t p = 3; p <= BF_LARGEST_RADIX && n > 1; p += 2)
        while (n % p == 0)
            n /= p;
    return n == 1;
}

/* A small odd part leaves enough factors of two for each pass of a long transform to fill its
 * vectors, even after real samples are paired. The butterflies of radix 11 and 13 are not fused
 * with loads and stores, and so are avoided. */
int64_t bf_next_fast_length(int64_t n)
{
    enum { LARGEST_ODD_PART = 255, SHORT = 64 };
    int64_t least_power = n <= 1 ? 1 : n <= SHORT ? 2 : 8, best = INT64_MAX;
    for (int64_t odd = 1; odd <= LARGEST_ODD_PART; odd += 2) {
        if (!bf_is_smooth(odd) || odd % 11 == 0 || odd % 13 == 0)
            continue;
        int64_t length = odd * least_power;
        while (length < n)
            length *= 2;
        best = bf_min(best, length);
    }
    return best;
}

typedef struct {
    bf_factors factors;
    int64_t limit;
    void (*visit)(void *context, int64_t divisor);
    void *context;
} walk;

/* Visits `divisor`, and then its products with the prime factors from number `first` on. Repeated
 * primes are skipped, so that no divisor is visited twice. */
static void extend(const walk *self, int64_t divisor, int first)
{
    const int64_t *prime = self->factors.prime;
    self->visit(self->context, divisor);
    for (int i = first; i < self->factors.count && divisor * prime[i] <= self->limit; i++)
        if (i == first || prime[i] != prime[i - 1])
            extend(self, divisor * prime[i], i + 1);
}

void bf_each_divisor(int64_t n, int64_t limit, void (*visit)(void *context, int64_t divisor),
                     void *context)
{
    extend(&(walk){bf_factorise(n), limit, visit, context}, 1, 0);
}

static void keep_largest(void *largest, int64_t divisor)
{
    *(int64_t *)largest = bf_max(*(int64_t *)largest, divisor);
}

int64_t bf_largest_divisor(int64_t n, int64_t limit)
{
    int64_t largest = 1;
    bf_each_divisor(n, limit, keep_largest, &largest);
    return largest;
}

int64_t bf_root_divisor(int64_t n)
{
    return bf_largest_divisor(n, (int64_t)sqrt((double)n));
}
