#include "src/io/power.h"

#include "core/element.h"

#include <float.h>

/* Each precision gets its own copy of this loop. Returns the largest power, leaving out NaN. */
static inline __attribute__((always_inline)) double
square(const void *elements, bf_element_kind kind, int64_t count, void *powers)
{
    double largest = 0;
#pragma omp simd reduction(max : largest)
    for (int64_t i = 0; i < count; i++) {
        double re = bf_real_at(elements, kind.parts * i, kind.precision);
        double im = kind.parts == 2 ? bf_real_at(elements, 2 * i + 1, kind.precision) : 0;
        double power = re * re + im * im;
        largest = power > largest ? power : largest;
        bf_set_real(powers, i, kind.precision, power);
    }
    return largest;
}

bf_status bf_power_of(const void *elements, bf_element_kind kind, int64_t count, void *powers)
{
    bool single = kind.precision == BF_SINGLE;
    double largest =
        single ? square(elements, (bf_element_kind){BF_SINGLE, kind.parts}, count, powers)
               : square(elements, (bf_element_kind){BF_DOUBLE, kind.parts}, count, powers);
    if (largest <= (single ? FLT_MAX : DBL_MAX))
        return BF_OK;
    return bf_fail(BF_INVALID, "the data is so large that its power overflows; scale it down%s",
                   single ? ", or use --precision double" : "");
}
