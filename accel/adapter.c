#include "accel/adapter.h"

#include "core/pages.h"

#include <inttypes.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

bf_status bf_device_check(const bigfft_device *device, bf_precision precision)
{
    if (device->size < offsetof(bigfft_device, explain) || !device->name || !device->submit ||
        !device->poll || !device->allocate != !device->release)
        return bf_fail(BF_INVALID, "a device needs its size, a name, submit and poll, and either "
                                   "both of allocate and release or neither");
    if (device->length < 2 || !bf_is_pow2(device->length) || device->max_batch < 1 ||
        device->slots < 1)
        return bf_fail(BF_INVALID,
                       "device '%s' needs a length that is a power of two from 2 on, and a batch "
                       "and slots of 1 or more",
                       device->name);
    if (device->element_bytes != bf_element_bytes(precision))
        return bf_fail(BF_UNSUPPORTED,
                       "device '%s' takes elements of %d bytes, but the transform's have %" PRId64,
                       device->name, device->element_bytes, bf_element_bytes(precision));
    return BF_OK;
}

static void fail(bf_adapter *self, const char *unexplained)
{
    const bigfft_device *device = &self->device;
    const char *reason = device->explain ? device->explain(device->context) : NULL;
    snprintf(self->failure, sizeof self->failure, "%s", reason && *reason ? reason : unexplained);
}

bool bf_adapter_init(bf_adapter *self, int64_t block_elements, int threads)
{
    bigfft_device *device = &self->device;
    int64_t bytes = block_elements * device->element_bytes;
    device->slots = (int)bf_min(device->slots, BF_MAX_CALLS);
    for (int i = 0; i < BF_ENGINE_DEPTH && !self->failure[0]; i++) {
        if (device->allocate)
            self->staging[i] = device->allocate(device->context, (size_t)bytes);
        else
            bf_pages_allocate(bytes, threads, &self->staging[i]);
        if (!self->staging[i])
            fail(self, "there is no memory for its staging buffers");
    }
    return !self->failure[0];
}

bool bf_adapter_release(bf_adapter *self)
{
    if (self->calls)
        return false;
    for (int i = 0; i < BF_ENGINE_DEPTH; i++) {
        if (self->staging[i] && self->device.release)
            self->device.release(self->device.context, self->staging[i]);
        else
            free(self->staging[i]);
        self->staging[i] = NULL;
    }
    return true;
}

/* Runs one of the host's subpasses for a staged block: the gather into the staging buffer, or the
 * combination of the results into the target. */
static void run_on_host(const bf_adapter *self, int index, int subpass)
{
    const bf_staged_block *staged = &self->staged[index];
    const bf_decomposition *decomposition = bf_find_decomposition(&staged->block, staged->length);
    int64_t runs = bf_subpass_runs(&decomposition->subpass[subpass], &staged->block);
    for (int64_t run = 0; run < runs; run++) {
        bf_block part =
            bf_subpass_block(decomposition, subpass, &staged->block, self->staging[index], run);
        self->host.run(self->host.context, &part);
    }
}

static void issue_calls(bf_adapter *self)
{
    const bigfft_device *device = &self->device;
    for (int i = 0; i < self->blocks; i++) {
        int index = (self->first_block + i) % BF_ENGINE_DEPTH;
        bf_staged_block *staged = &self->staged[index];
        while (staged->issued < staged->transforms && self->calls < device->slots &&
               !self->failure[0]) {
            int slot = (self->first_call + self->calls) % device->slots;
            int64_t batch = bf_min(device->max_batch * (device->length / staged->length),
                                   staged->transforms - staged->issued);
            char *data = (char *)self->staging[index] +
                         staged->issued * staged->length * device->element_bytes;
            if (self->calls++ == 0)
                self->last_sign_of_life = omp_get_wtime();
            self->call[slot].owner = staged;
            self->call[slot].batch = batch;
            staged->issued += batch;
            if (device->submit(device->context, slot, data, staged->length, batch,
                               staged->block.pass.inverse ? 1 : -1) != BIGFFT_CALL_RUNNING)
                fail(self, "it refused a call");
        }
    }
}

static void collect_calls(bf_adapter *self)
{
    while (self->calls && !self->failure[0]) {
        int slot = self->first_call, state = self->device.poll(self->device.context, slot);
        if (state == BIGFFT_CALL_DONE) {
            self->call[slot].owner->finished += self->call[slot].batch;
            self->first_call = (slot + 1) % self->device.slots;
            self->calls--;
            self->last_sign_of_life = omp_get_wtime();
        } else if (state != BIGFFT_CALL_RUNNING) {
            fail(self, "a call failed");
        } else if (omp_get_wtime() - self->last_sign_of_life > self->timeout) {
            snprintf(self->failure, sizeof self->failure, "it stalled for %g s", self->timeout);
        } else {
            return;
        }
    }
}

void bf_adapter_feed(bf_adapter *self)
{
    collect_calls(self);
    issue_calls(self);
}

static void submit(void *engine, const bf_block *block)
{
    bf_adapter *self = engine;
    int index = (self->first_block + self->blocks) % BF_ENGINE_DEPTH;
    int64_t length = self->any_length ? block->pass.axis[BF_POINTS].count : self->device.length;
    self->staged[index] =
        (bf_staged_block){*block, length, bf_pass_elements(&block->pass) / length, 0, 0};
    run_on_host(self, index, BF_GATHER);
    self->blocks++;
    bf_adapter_feed(self);
}

static int poll(void *engine)
{
    bf_adapter *self = engine;
    bf_adapter_feed(self);
    int ready = 0;
    for (int i = 0; i < self->blocks; i++) {
        const bf_staged_block *staged = &self->staged[(self->first_block + i) % BF_ENGINE_DEPTH];
        ready += staged->finished == staged->transforms;
    }
    return self->failure[0] ? BF_ENGINE_FAILED : ready;
}

static void commit(void *engine, bool wanted)
{
    bf_adapter *self = engine;
    if (wanted)
        run_on_host(self, self->first_block, BF_COMBINE);
    self->first_block = (self->first_block + 1) % BF_ENGINE_DEPTH;
    self->blocks--;
}

bf_engine bf_adapter_engine(bf_adapter *adapter)
{
    return (bf_engine){adapter, BF_ENGINE_DEPTH, submit, poll, commit};
}
