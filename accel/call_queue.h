/* What every engine for a device has: the calls in flight, the ring of staging buffers, and the
 * watch for a failure or a stall. */
#ifndef BF_CALL_QUEUE_H
#define BF_CALL_QUEUE_H

#include "bigfft_device.h"
#include "core/engine.h"

enum { BF_MAX_CALLS = 16, BF_REASON_BYTES = 320 };

typedef struct {
    bigfft_device device;
    bf_host host;
    double timeout;      /* a device that finishes no call for so many seconds has stalled */
    bool in_host_memory; /* the device is known to work on the staging memory without transfers */

    void *staging[BF_ENGINE_DEPTH];
    /* Calls take the device's slots in turn, and are collected in the order of their starts. */
    int64_t started, finished;
    int64_t transferred_bytes; /* uploaded and downloaded, since the caller last reset this */
    double last_sign_of_life;
    char failure[BF_REASON_BYTES]; /* why the device failed; empty while it works */
} bf_call_queue;

/* Allocates staging buffers of so many elements, if any. Set the first four fields before. Returns
 * false, and sets `failure`, if there is no memory. Release the queue in either case. */
bool bf_calls_init(bf_call_queue *calls, int64_t staging_elements, int threads);

/* Frees the staging buffers. Returns false and frees nothing if calls are in flight, since the
 * device may still write there. */
bool bf_calls_release(bf_call_queue *calls);

static inline bool bf_calls_in_flight(const bf_call_queue *calls)
{
    return calls->started > calls->finished;
}

/* Returns the slot for the next call, or -1 if none is idle or the device has failed. */
int bf_idle_slot(const bf_call_queue *calls);

/* Records the call in that slot: the state that its submission returned, and the elements that it
 * moves to the device and back, added up. */
void bf_note_call(bf_call_queue *calls, int state, int64_t transferred_elements);

/* Collects the calls that have finished. */
void bf_collect_calls(bf_call_queue *calls);

/* Waits until so many calls have finished in all. Returns false if the device has failed. */
bool bf_await_calls(bf_call_queue *calls, int64_t finished);

/* Marks the device as failed, with its own explanation or else with this one. */
void bf_fail_device(bf_call_queue *calls, const char *unexplained);

#endif
