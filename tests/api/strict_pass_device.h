/* A mock programmable device that computes each pass by its definition, fails the test at any call
 * that accel/pass_device.h forbids, and can be made to malfunction. */
#ifndef TESTS_STRICT_PASS_DEVICE_H
#define TESTS_STRICT_PASS_DEVICE_H

#include "accel/pass_device.h"
#include "tests/api/strict_device.h"
#include "tests/pass_by_definition.h"

typedef struct {
    bf_precision precision;
    int64_t memory_bytes;
    bf_longest_dfts longest;
    defect defect;
    int64_t sound_calls; /* the calls that still succeed before the defect shows */
    bool is_crowded;     /* another job leaves no room for resident data */
    bool broken, resident;
    int64_t elements;
    char *memory; /* the buffers of all slots */
    struct {
        bf_pass_call call;
        bf_device_passes list;
        int polls;
        bool busy, defective;
    } slot[BF_ENGINE_DEPTH];
} strict_pass_device;

static bool strict_reserve(void *context, int64_t elements, bool resident)
{
    strict_pass_device *self = context;
    int64_t bytes =
        (resident ? 1 : BF_ENGINE_DEPTH) * 2 * elements * bf_element_bytes(self->precision);
    assert_in_range(bytes, 1, self->memory_bytes);
    if (resident && self->is_crowded)
        return false;
    free(self->memory);
    self->memory = calloc((size_t)bytes, 1);
    self->elements = elements;
    self->resident = resident;
    return true;
}

static bool strict_prepare(void *context, const bf_device_pass *pass)
{
    const strict_pass_device *self = context;
    assert_in_range(pass->axis[BF_POINTS].count, 2,
                    bf_max(self->longest.row, self->longest.column));
    return true;
}

static int strict_submit_passes(void *context, int slot, const bf_pass_call *call)
{
    strict_pass_device *self = context;
    assert_false(self->broken);
    assert_false(self->slot[slot].busy);
    assert_in_range(call->elements.end, call->elements.begin, self->elements);
    self->slot[slot].call = *call;
    for (int p = 0; p < call->passes && strict_prepare(self, &call->pass[p]); p++)
        self->slot[slot].list.pass[p] = call->pass[p];
    self->slot[slot].polls = 0;
    self->slot[slot].busy = true;
    self->slot[slot].defective = self->defect && self->sound_calls-- <= 0;
    self->broken = self->slot[slot].defective && self->defect == REFUSES;
    return self->broken ? BIGFFT_CALL_FAILED : BIGFFT_CALL_RUNNING;
}

/* A call does its work at its third poll. One that fails or stalls spoils its staging memory. */
static int strict_poll_passes(void *context, int slot)
{
    strict_pass_device *self = context;
    const bf_pass_call *call = &self->slot[slot].call;
    int64_t size = bf_element_bytes(self->precision), start = call->elements.begin * size;
    size_t bytes = (size_t)(bf_length(call->elements) * size);
    char *first = self->memory + (self->resident ? 0 : 2 * slot * self->elements * size);
    char *const buffers[] = {first, first + self->elements * size};
    assert_false(self->broken);
    assert_true(self->slot[slot].busy);
    if (self->slot[slot].polls++ < 2)
        return BIGFFT_CALL_RUNNING;
    if (self->slot[slot].defective) {
        if (bytes)
            memset(call->staging, 0xff, bytes);
        self->broken = self->defect == FAILS;
        return self->broken ? BIGFFT_CALL_FAILED : BIGFFT_CALL_RUNNING;
    }
    if (call->uploads)
        memcpy(buffers[0] + start, call->staging, bytes);
    for (const bf_device_pass *pass = self->slot[slot].list.pass;
         pass < self->slot[slot].list.pass + call->passes; pass++)
        compute_by_definition(pass, self->precision, self->elements,
                              buffers[pass->buffer[BF_SOURCE]], buffers[pass->buffer[BF_TARGET]]);
    if (call->downloads)
        memcpy(call->staging, buffers[call->result] + start, bytes);
    self->slot[slot].busy = false;
    return BIGFFT_CALL_DONE;
}

/* Free the device's `memory` after its plan. */
static inline bf_pass_device strict_pass_interface(strict_pass_device *device)
{
    return (bf_pass_device){.common = {.name = "strict",
                                       .context = device,
                                       .element_bytes = (int)bf_element_bytes(device->precision),
                                       .slots = BF_ENGINE_DEPTH,
                                       .poll = strict_poll_passes},
                            .longest = device->longest,
                            .reserve = strict_reserve,
                            .prepare = strict_prepare,
                            .submit = strict_submit_passes};
}

#endif
