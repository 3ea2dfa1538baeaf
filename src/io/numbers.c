#include "src/io/numbers.h"

#include "core/element.h"
#include "core/sweep.h"

#include <string.h>

/* Without their sign bits, floating-point numbers have the order of their bit patterns, in which
 * NaN comes after infinity. */
#define RETURN_LARGEST(real, bits, without_sign)                                                   \
    bits largest = 0;                                                                              \
    _Pragma("omp simd reduction(max : largest)") for (int64_t i = 0; i < count; i++)               \
    {                                                                                              \
        bits pattern;                                                                              \
        memcpy(&pattern, (const real *)reals + i, sizeof pattern);                                 \
        pattern &= (without_sign);                                                                 \
        largest = pattern > largest ? pattern : largest;                                           \
    }                                                                                              \
    return (union {                                                                                \
               bits pattern;                                                                       \
               real value;                                                                         \
           }){largest}                                                                             \
        .value

BF_SWEEP static double largest_magnitude(const void *reals, bf_precision precision, int64_t count)
{
    if (precision == BF_SINGLE) {
        RETURN_LARGEST(float, int32_t, INT32_MAX);
    }
    RETURN_LARGEST(double, int64_t, INT64_MAX);
}

double bf_largest_magnitude(const void *reals, bf_precision precision, int64_t count)
{
    return largest_magnitude(reals, precision, count);
}

/* Each precision gets its own copy of these loops. */
static inline __attribute__((always_inline)) void
store(const double *numbers, int64_t count, bool adds_zeros, bf_precision precision, void *data)
{
    if (adds_zeros) {
#pragma omp simd
        for (int64_t i = 0; i < count; i++) {
            bf_set_real(data, 2 * i, precision, numbers[i]);
            bf_set_real(data, 2 * i + 1, precision, 0);
        }
        return;
    }
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        bf_set_real(data, i, precision, numbers[i]);
}

BF_SWEEP static void store_numbers(const double *numbers, int parts, int64_t count,
                                   bf_element_kind kind, void *data)
{
    if (kind.precision == BF_SINGLE)
        store(numbers, parts * count, parts < kind.parts, BF_SINGLE, data);
    else
        store(numbers, parts * count, parts < kind.parts, BF_DOUBLE, data);
}

void bf_store_numbers(const double *numbers, int parts, int64_t count, bf_element_kind kind,
                      void *data)
{
    store_numbers(numbers, parts, count, kind, data);
}
