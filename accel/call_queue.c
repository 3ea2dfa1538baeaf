#include "accel/call_queue.h"

#include "core/pages.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

void bf_fail_device(bf_call_queue *self, const char *unexplained)
{
    const bigfft_device *device = &self->device;
    const char *reason = device->explain ? device->explain(device->context) : NULL;
    snprintf(self->failure, sizeof self->failure, "%s", reason && *reason ? reason : unexplained);
}

bool bf_calls_init(bf_call_queue *self, int64_t staging_elements, int threads)
{
    bigfft_device *device = &self->device;
    int64_t bytes = staging_elements * device->element_bytes;
    device->slots = (int)bf_min(device->slots, BF_MAX_CALLS);
    for (int i = 0; i < BF_ENGINE_DEPTH && bytes && !self->failure[0]; i++) {
        if (device->allocate)
            self->staging[i] = device->allocate(device->context, (size_t)bytes);
        else
            bf_pages_allocate(bytes, threads, &self->staging[i]);
        if (!self->staging[i])
            bf_fail_device(self, "there is no memory for its transfer buffers");
    }
    return !self->failure[0];
}

bool bf_calls_release(bf_call_queue *self)
{
    if (bf_calls_in_flight(self))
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

int bf_idle_slot(const bf_call_queue *self)
{
    bool idle = !self->failure[0] && self->started - self->finished < self->device.slots;
    return idle ? (int)(self->started % self->device.slots) : -1;
}

void bf_note_call(bf_call_queue *self, int state, int64_t transferred_elements)
{
    if (self->started++ == self->finished)
        self->last_sign_of_life = omp_get_wtime();
    if (state != BIGFFT_CALL_RUNNING)
        bf_fail_device(self, "it refused a call");
    else
        self->transferred_bytes += transferred_elements * self->device.element_bytes;
}

void bf_collect_calls(bf_call_queue *self)
{
    const bigfft_device *device = &self->device;
    while (bf_calls_in_flight(self) && !self->failure[0]) {
        int state = device->poll(device->context, (int)(self->finished % device->slots));
        if (state == BIGFFT_CALL_DONE) {
            self->finished++;
            self->last_sign_of_life = omp_get_wtime();
        } else if (state != BIGFFT_CALL_RUNNING) {
            bf_fail_device(self, "a call failed");
        } else if (omp_get_wtime() - self->last_sign_of_life > self->timeout) {
            snprintf(self->failure, sizeof self->failure, "it stalled for %g s", self->timeout);
        } else {
            return;
        }
    }
}

bool bf_await_calls(bf_call_queue *self, int64_t finished)
{
    for (bf_collect_calls(self); self->finished < finished && !self->failure[0];
         bf_collect_calls(self))
        self->host.wait(self->host.context);
    return !self->failure[0];
}
