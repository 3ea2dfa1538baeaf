/* The adapter makes an engine (core/engine.h) of a device that computes DFTs of one length.
 *
 * It follows the block's decomposition for that device (core/decomposition.h). The host gathers the
 * operands into staging memory, and the device transforms them there. That memory is either the
 * target of a staged block, or a buffer from which the host combines the results into the target at
 * the commit. So a device never touches the caller's arrays. */
#ifndef BF_ADAPTER_H
#define BF_ADAPTER_H

#include "accel/call_queue.h"
#include "core/status.h"

typedef struct {
    bf_block block;
    /* Where the device's DFTs lie: the first one, and the axes that count them, innermost first. */
    char *data;
    bf_axis axis[BF_AXES];
    int64_t transforms, issued; /* their number, and how many of them the device has been given */
    int64_t last_call;          /* once all are issued, the block is done when so many calls are */
} bf_adapted_block;

typedef struct {
    bf_call_queue *calls;
    /* A circular queue of the blocks in flight. Each has the staging buffer of the same number. */
    bf_adapted_block block[BF_ENGINE_DEPTH];
    int first_block, blocks;
} bf_adapter;

/* Checks that a device's description meets the requirements of bigfft_device.h, and has the plan's
 * precision. */
bf_status bf_device_check(const bigfft_device *device, bf_precision precision);

/* Collects the device calls that have finished, and issues new ones. The host may call this at any
 * time to keep the device busy. */
void bf_adapter_feed(bf_adapter *adapter);

/* Returns the engine's interface. Set `calls` first. */
bf_engine bf_adapter_engine(bf_adapter *adapter);

#endif
