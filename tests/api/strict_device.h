/* A mock device that fails the test at any call that bigfft_device.h forbids, and that can be made
 * to malfunction. */
#ifndef TESTS_STRICT_DEVICE_H
#define TESTS_STRICT_DEVICE_H

#include "core/element.h"
#include "tests/check.h"

#include <bigfft_device.h>
#include <fftw3.h>
#include <math.h>
#include <stdbool.h>

enum { STRICT_SLOTS = 3 };

typedef enum { SOUND, REFUSES, FAILS, STALLS, MISCOMPUTES, DEFECTS } defect;

typedef struct {
    int64_t length, max_batch;
    defect defect;
    int64_t sound_calls; /* the calls that still succeed before the defect shows */
    bool broken;
    struct {
        fftw_complex *data;
        int batch, sign, polls;
        bool defective;
    } slot[STRICT_SLOTS];
    bool single;
    bool allocates; /* it has staging buffers of its own, and so gets a ring */
} strict_device;

static int strict_submit(void *context, int slot, void *data, int64_t length, int64_t batch,
                         int sign)
{
    strict_device *self = context;
    assert_false(self->broken);
    assert_int_equal(length, self->length);
    assert_in_range(batch, 1, self->max_batch);
    assert_in_range(slot, 0, STRICT_SLOTS - 1);
    assert_null(self->slot[slot].data);
    assert_true(sign == 1 || sign == -1);
    self->slot[slot].data = data;
    self->slot[slot].batch = (int)batch;
    self->slot[slot].sign = sign;
    self->slot[slot].polls = 0;
    self->slot[slot].defective = self->defect && self->sound_calls-- <= 0;
    self->broken = self->slot[slot].defective && self->defect == REFUSES;
    return self->broken ? BIGFFT_CALL_FAILED : BIGFFT_CALL_RUNNING;
}

static fftw_plan strict_plan(int length, int sign, fftw_complex *data)
{
    static fftw_plan plans[32][2];
    fftw_plan *plan = &plans[__builtin_ctz((unsigned)length)][sign > 0];
    if (!*plan)
        *plan = fftw_plan_dft_1d(length, data, data, sign, FFTW_ESTIMATE | FFTW_UNALIGNED);
    return *plan;
}

/* A call finishes at its third poll. A call that fails or stalls leaves a NaN in its buffer. */
static int strict_poll(void *context, int slot)
{
    strict_device *self = context;
    fftw_complex *data = self->slot[slot].data;
    int length = (int)self->length;
    assert_false(self->broken);
    assert_non_null(data);
    if (self->slot[slot].polls++ < 2)
        return BIGFFT_CALL_RUNNING;
    if (self->slot[slot].defective && self->defect != MISCOMPUTES) {
        data[0][0] = NAN;
        self->broken = self->defect == FAILS;
        return self->broken ? BIGFFT_CALL_FAILED : BIGFFT_CALL_RUNNING;
    }
    bf_precision precision = self->single ? BF_SINGLE : BF_DOUBLE;
    fftw_complex *wide = fftw_alloc_complex((size_t)length);
    for (int t = 0; t < self->slot[slot].batch; t++) {
        for (int i = 0; i < 2 * length; i++)
            wide[i / 2][i % 2] = bf_real_at(data, 2 * t * length + i, precision);
        fftw_execute_dft(strict_plan(length, self->slot[slot].sign, wide), wide, wide);
        wide[1][0] *= self->slot[slot].defective && !t ? 1 + 1e-9 : 1;
        for (int i = 0; i < 2 * length; i++)
            bf_set_real(data, 2 * t * length + i, precision, wide[i / 2][i % 2]);
    }
    fftw_free(wide);
    self->slot[slot].data = NULL;
    return BIGFFT_CALL_DONE;
}

static void *strict_allocate(void *context, size_t bytes)
{
    return fftw_malloc(bytes);
}

static void strict_release(void *context, void *buffer)
{
    fftw_free(buffer);
}

static inline bigfft_device strict_interface(strict_device *device)
{
    return (bigfft_device){.size = sizeof(bigfft_device),
                           .name = "strict",
                           .context = device,
                           .length = device->length,
                           .max_batch = device->max_batch,
                           .element_bytes = device->single ? 8 : 16,
                           .slots = STRICT_SLOTS,
                           .submit = strict_submit,
                           .poll = strict_poll,
                           .allocate = device->allocates ? strict_allocate : NULL,
                           .release = device->allocates ? strict_release : NULL};
}

#endif
