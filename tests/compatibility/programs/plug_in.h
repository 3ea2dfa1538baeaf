/* A device as a vendor would write it for release 1.0. It computes DFTs of 16 complex doubles by
 * their definition, and ends the job at any call outside its contract. */
#ifndef PLUG_IN_H
#define PLUG_IN_H

#include "common.h"

enum { PLUG_IN_LENGTH = 16, PLUG_IN_BATCH = 8, PLUG_IN_SLOTS = 2, PLUG_IN_BUFFERS = 64 };

typedef struct {
    bool unplugged; /* every call fails */
    int64_t transforms;
    int allocated, released;
    struct {
        char *begin;
        size_t bytes;
    } buffer[PLUG_IN_BUFFERS];
    struct {
        double complex *data;
        int64_t batch;
        int sign, polls;
    } slot[PLUG_IN_SLOTS];
} plug_in;

static void *plug_in_allocate(void *context, size_t bytes)
{
    plug_in *self = context;
    CHECK(self->allocated < PLUG_IN_BUFFERS);
    self->buffer[self->allocated].bytes = bytes;
    return self->buffer[self->allocated++].begin = aligned_alloc(64, (bytes + 63) / 64 * 64);
}

static void plug_in_release(void *context, void *buffer)
{
    ((plug_in *)context)->released++;
    free(buffer);
}

static bool is_staged(const plug_in *self, const void *data, size_t bytes)
{
    for (int i = 0; i < self->allocated; i++) {
        uintptr_t offset = (uintptr_t)data - (uintptr_t)self->buffer[i].begin;
        if (offset < self->buffer[i].bytes && bytes <= self->buffer[i].bytes - offset)
            return true;
    }
    return false;
}

static int plug_in_submit(void *context, int slot, void *data, int64_t length, int64_t batch,
                          int sign)
{
    plug_in *self = context;
    CHECK(length == PLUG_IN_LENGTH && batch >= 1 && batch <= PLUG_IN_BATCH && abs(sign) == 1);
    CHECK(slot >= 0 && slot < PLUG_IN_SLOTS && !self->slot[slot].data);
    CHECK(is_staged(self, data, (size_t)(batch * length) * sizeof(double complex)));
    if (self->unplugged)
        return BIGFFT_CALL_FAILED;
    self->slot[slot].data = data;
    self->slot[slot].batch = batch;
    self->slot[slot].sign = sign;
    self->slot[slot].polls = 0;
    return BIGFFT_CALL_RUNNING;
}

/* A call is done at its second poll. */
static int plug_in_poll(void *context, int slot)
{
    plug_in *self = context;
    CHECK(slot >= 0 && slot < PLUG_IN_SLOTS && self->slot[slot].data);
    if (self->slot[slot].polls++ == 0)
        return BIGFFT_CALL_RUNNING;
    double complex roots[PLUG_IN_LENGTH], *data = self->slot[slot].data;
    for (int k = 0; k < PLUG_IN_LENGTH; k++)
        roots[k] =
            (double complex)cexpl(self->slot[slot].sign * 2 * acosl(-1) * k / PLUG_IN_LENGTH * I);
    for (int64_t t = 0; t < self->slot[slot].batch; t++, data += PLUG_IN_LENGTH) {
        double complex bins[PLUG_IN_LENGTH] = {0};
        for (int k = 0; k < PLUG_IN_LENGTH; k++)
            for (int n = 0; n < PLUG_IN_LENGTH; n++)
                bins[k] += data[n] * roots[k * n % PLUG_IN_LENGTH];
        memcpy(data, bins, sizeof bins);
    }
    self->transforms += self->slot[slot].batch;
    self->slot[slot].data = NULL;
    return BIGFFT_CALL_DONE;
}

static const char *plug_in_explain(void *context)
{
    return ((plug_in *)context)->unplugged ? "its cable is out" : "nothing is wrong";
}

static inline bigfft_device plug_in_interface(plug_in *device)
{
    return (bigfft_device){.size = sizeof(bigfft_device),
                           .name = "plug-in",
                           .context = device,
                           .length = PLUG_IN_LENGTH,
                           .max_batch = PLUG_IN_BATCH,
                           .element_bytes = sizeof(double complex),
                           .slots = PLUG_IN_SLOTS,
                           .submit = plug_in_submit,
                           .poll = plug_in_poll,
                           .explain = plug_in_explain,
                           .allocate = plug_in_allocate,
                           .release = plug_in_release};
}

#endif
