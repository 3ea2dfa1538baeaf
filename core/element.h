/* Reads and writes single elements of an array whose precision is known only at run time. The
 * branch on the precision is cheap in loops that are bound by memory. */
#ifndef BF_ELEMENT_H
#define BF_ELEMENT_H

#include "core/pass.h"
#include "core/roots.h"

static inline double bf_real_at(const void *array, int64_t index, bf_precision precision)
{
    return precision == BF_DOUBLE ? ((const double *)array)[index] : ((const float *)array)[index];
}

static inline void bf_set_real(void *array, int64_t index, bf_precision precision, double value)
{
    if (precision == BF_DOUBLE)
        ((double *)array)[index] = value;
    else
        ((float *)array)[index] = (float)value;
}

static inline bf_complex bf_element_at(const void *array, int64_t index, bf_precision precision)
{
    return (bf_complex){bf_real_at(array, 2 * index, precision),
                        bf_real_at(array, 2 * index + 1, precision)};
}

static inline void bf_set_element(void *array, int64_t index, bf_precision precision,
                                  bf_complex value)
{
    bf_set_real(array, 2 * index, precision, value.re);
    bf_set_real(array, 2 * index + 1, precision, value.im);
}

#endif
