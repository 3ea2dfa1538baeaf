#include "accel/adapter.h"

#include <inttypes.h>

bf_status bf_device_check(const bigfft_device *device, bf_precision precision)
{
    if (device->size < offsetof(bigfft_device, explain) || !device->name || !device->submit ||
        !device->poll || !device->allocate != !device->release)
        return bf_fail(BF_INVALID, "a bigfft_device needs the members size, name, submit and poll, "
                                   "and either both of allocate and release or neither");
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

/* Runs one of the host's subpasses for a block, if it has that one. */
static void run_on_host(const bf_adapter *self, int index, int subpass)
{
    const bf_block *block = &self->block[index].block;
    const bf_decomposition *decomposition =
        bf_find_decomposition(block, self->calls->device.length);
    if (subpass == decomposition->subpasses)
        return;
    for (int64_t run = 0; run < bf_subpass_runs(&decomposition->subpass[subpass], block); run++) {
        bf_block part =
            bf_subpass_block(decomposition, subpass, block, self->calls->staging[index], run);
        self->calls->host.run(self->calls->host.context, &part);
    }
}

/* Finds the device's DFT of this number, counted in the order of their addresses. Returns how many
 * follow one another from there without a gap. */
static int64_t locate(const bf_adapted_block *adapted, int64_t length, int64_t number,
                      int64_t *address)
{
    const bf_axis *axis = adapted->axis;
    int64_t adjacent = 1, rest = number;
    *address = 0;
    for (int a = 0; a < BF_AXES; a++) {
        *address += rest % axis[a].count * axis[a].stride[BF_TARGET];
        rest /= axis[a].count;
        if (axis[a].stride[BF_TARGET] == adjacent * length)
            adjacent *= axis[a].count;
    }
    return adjacent - number % adjacent;
}

static void issue_calls(bf_adapter *self)
{
    bf_call_queue *calls = self->calls;
    const bigfft_device *device = &calls->device;
    for (int i = 0; i < self->blocks; i++) {
        bf_adapted_block *adapted = &self->block[(self->first_block + i) % BF_ENGINE_DEPTH];
        for (int slot;
             adapted->issued < adapted->transforms && (slot = bf_idle_slot(calls)) >= 0;) {
            int64_t address, batch = bf_min(device->max_batch, locate(adapted, device->length,
                                                                      adapted->issued, &address));
            int state = device->submit(device->context, slot,
                                       adapted->data + address * device->element_bytes,
                                       device->length, batch, adapted->block.pass.inverse ? 1 : -1);
            bf_note_call(calls, state, calls->in_host_memory ? 0 : 2 * batch * device->length);
            adapted->issued += batch;
            adapted->last_call = calls->started;
        }
    }
}

void bf_adapter_feed(bf_adapter *self)
{
    bf_collect_calls(self->calls);
    issue_calls(self);
}

/* Notes where the device's DFTs lie. Those of one DFT of the block are adjacent. */
static bf_adapted_block adapt(const bf_block *block, const bigfft_device *device, char *staging)
{
    const bf_pass *pass = &block->pass;
    int64_t length = pass->axis[BF_POINTS].count;
    bf_axis lanes = pass->axis[BF_LANES], batch = pass->axis[BF_BATCH];
    if (block->staged) {
        staging = (char *)block->target + pass->origin[BF_TARGET] * device->element_bytes;
    } else {
        lanes.stride[BF_TARGET] = length;
        batch.stride[BF_TARGET] = length * lanes.count;
    }
    bool lanes_first = batch.count == 1 || lanes.stride[BF_TARGET] < batch.stride[BF_TARGET];
    return (bf_adapted_block){.block = *block,
                              .data = staging,
                              .axis = {{length / device->length, {0, device->length}, 0},
                                       lanes_first ? lanes : batch,
                                       lanes_first ? batch : lanes},
                              .transforms = bf_pass_elements(pass) / device->length};
}

static void submit(void *engine, const bf_block *block)
{
    bf_adapter *self = engine;
    int index = (self->first_block + self->blocks) % BF_ENGINE_DEPTH;
    self->block[index] = adapt(block, &self->calls->device, self->calls->staging[index]);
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
        const bf_adapted_block *adapted = &self->block[(self->first_block + i) % BF_ENGINE_DEPTH];
        ready +=
            adapted->issued == adapted->transforms && adapted->last_call <= self->calls->finished;
    }
    return self->calls->failure[0] ? BF_ENGINE_FAILED : ready;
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
