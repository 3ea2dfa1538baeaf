/* The interface adapter makes an engine of a device that does DFTs of one length, or of any length
 * up to a limit.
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
    int64_t length, transforms, issued, finished; /* as the device gets them */
} bf_staged_block;

typedef struct {
    bigfft_device device;
    bf_host host;
    double timeout;  /* a device that finishes no call for so long has stalled */
    bool any_length; /* up to the device's own, with as many more in a call as fit */

    /* Two rings: of blocks, each with its buffer, and of calls, each in its slot. */
    void *staging[BF_ENGINE_DEPTH];
    bf_staged_block staged[BF_ENGINE_DEPTH];
    int first_block, blocks;
    struct {
        bf_staged_block *owner;
        int64_t batch;
    } call[BF_MAX_CALLS];
    int first_call, calls;

    double last_sign_of_life;
    char failure[BF_REASON_BYTES]; /* empty while the device is sound */
} bf_adapter;

/* Whether a device's description keeps the contract. */
bf_status bf_device_check(const bigfft_device *device, bf_precision precision);

/* Takes staging buffers for blocks of so many elements, once the first four fields are set.
 * False, with the failure, when there are none. Release the adapter in either case. */
bool bf_adapter_init(bf_adapter *adapter, int64_t block_elements, int threads);

/* False if the device may still be at work, so that nothing of it may be freed. */
bool bf_adapter_release(bf_adapter *adapter);

/* Notes the calls that have finished, and makes new ones. The host may call it at any time. */
void bf_adapter_feed(bf_adapter *adapter);

bf_engine bf_adapter_engine(bf_adapter *adapter);

#endif
