/* Computes a device's pass (core/device_passes.h) by the sums that define it. */
#ifndef TESTS_PASS_BY_DEFINITION_H
#define TESTS_PASS_BY_DEFINITION_H

#include "core/device_passes.h"
#include "core/element.h"
#include "tests/check.h"

#include <stdlib.h>

typedef struct {
    int64_t address[BF_SIDES], twiddle;
} dft_place;

/* Finds the DFT of this number, which must lie within buffers of so many elements. */
static inline dft_place place_of_dft(const bf_device_pass *pass, int64_t number, int64_t elements)
{
    const bf_axis *points = &pass->axis[BF_POINTS];
    dft_place place = {.twiddle = pass->twiddle};
    for (const bf_axis *axis = &pass->axis[BF_COLUMNS]; axis < pass->axis + BF_DEVICE_AXES;
         number /= axis++->count) {
        place.twiddle += number % axis->count * axis->twiddle;
        for (bf_side side = BF_SOURCE; side < BF_SIDES; side++)
            place.address[side] += number % axis->count * axis->stride[side];
    }
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++)
        assert_in_range(place.address[side] + (points->count - 1) * points->stride[side], 0,
                        elements - 1);
    assert_in_range(place.twiddle, 0, bf_max(pass->order / points->count - 1, 0));
    return place;
}

static inline void compute_by_definition(const bf_device_pass *pass, bf_precision precision,
                                         int64_t elements, const void *source, void *target)
{
    const bf_axis *points = &pass->axis[BF_POINTS];
    int64_t length = points->count, dfts = 1;
    bf_complex x[length], root[length];
    bf_roots twiddles;
    assert_true(bf_roots_init(&twiddles, bf_max(pass->order, 1), 1));
    for (int a = BF_COLUMNS; a < BF_DEVICE_AXES; a++)
        dfts *= pass->axis[a].count;
    for (int64_t n = 0; n < length; n++)
        root[n] = bf_root(pass->inverse ? (length - n) % length : n, length);
    for (int64_t dft = 0; dft < dfts; dft++) {
        const dft_place place = place_of_dft(pass, dft, elements);
        for (int64_t n = 0; n < length; n++)
            x[n] = bf_times(bf_element_at(source,
                                          place.address[BF_SOURCE] + n * points->stride[BF_SOURCE],
                                          precision),
                            bf_root_of(&twiddles, n * place.twiddle, pass->inverse));
        for (int64_t k = 0; k < length; k++) {
            long double re = 0, im = 0;
            for (int64_t n = 0, e = 0; n < length; n++, e = e + k - (e + k >= length) * length) {
                bf_complex term = bf_times(x[n], root[e]);
                re += term.re;
                im += term.im;
            }
            bf_set_element(target, place.address[BF_TARGET] + k * points->stride[BF_TARGET],
                           precision,
                           (bf_complex){(double)(re * pass->scale), (double)(im * pass->scale)});
        }
    }
    bf_roots_release(&twiddles);
}

#endif
