/* The adapter makes an engine (core/engine.h) of a device that computes DFTs of one length, or of
 * any length up to a limit.
 *
 * It follows the block's decomposition for that device (core/decomposition.h). The host gathers the
 * operands into a staging buffer, the device transforms them there, and at the commit the host
 * combines the results into the target. So a device never touches the caller's arrays. */
#ifndef BF_ADAPTER_H
#define BF_ADAPTER_H

#include "bigfft_device.h"
#include "core/engine.h"
#include "core/status.h"

enum { BF_MAX_CALLS = 16, BF_REASON_BYTES = 320 };

typedef struct {
    bf_block block;
    /* The device's DFTs for this block: their length, their number, and how many of them have been
     * issued and have finished. */
    int64_t length, transforms, issued, finished;
} bf_staged_block;

typedef struct {
    bigfft_device device;
    bf_host host;
    double timeout; /* a device that finishes no call for so many seconds has stalled */
    /* The device also takes DFTs shorter than its own length, and then more of them in a call. */
    bool any_length;

    /* Two circular queues follow: the blocks in flight, each with its staging buffer, and the
     * device calls in flight, each in one of the device's slots. */
    void *staging[BF_ENGINE_DEPTH];
    bf_staged_block staged[BF_ENGINE_DEPTH];
    int first_block, blocks;
    struct {
        bf_staged_block *owner;
        int64_t batch;
    } call[BF_MAX_CALLS];
    int first_call, calls;

    double last_sign_of_life;
    char failure[BF_REASON_BYTES]; /* why the device failed; empty while it works */
} bf_adapter;

/* Checks that a device's description meets the requirements of bigfft_device.h, and has the plan's
 * precision. */
bf_status bf_device_check(const bigfft_device *device, bf_precision precision);

/* Allocates staging buffers for blocks of so many elements. Set device, host, timeout and
 * any_length first. Returns false, and sets `failure`, if there is no memory. Release the adapter
 * in either case. */
bool bf_adapter_init(bf_adapter *adapter, int64_t block_elements, int threads);

/* Frees the staging buffers. Returns false and frees nothing if calls are in flight, since the
 * device may still write there. */
bool bf_adapter_release(bf_adapter *adapter);

/* Collects the device calls that have finished, and issues new ones. The host may call this at any
 * time to keep the device busy. */
void bf_adapter_feed(bf_adapter *adapter);

bf_engine bf_adapter_engine(bf_adapter *adapter);

#endif
