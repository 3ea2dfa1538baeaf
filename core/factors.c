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
