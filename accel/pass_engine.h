/* The engine (core/engine.h) for a programmable device. The device takes a block as it is, with its
 * strides, twiddle and scale. The host only packs the block into a staging buffer, and unpacks the
 * result at the commit, so the block crosses the bus once each way. */
#ifndef BF_PASS_ENGINE_H
#define BF_PASS_ENGINE_H

#include "accel/call_queue.h"
#include "accel/pass_device.h"

typedef struct {
    bf_call_queue *calls;
    bf_pass_device device;
    int64_t staging_elements; /* of each staging buffer */
    /* A circular queue of the blocks in flight. Each is one call. */
    bf_block block[BF_ENGINE_DEPTH];
    int64_t call[BF_ENGINE_DEPTH];
    int first_block, blocks;
} bf_pass_engine;

/* Returns the engine's interface. Set the first three fields before. */
bf_engine bf_pass_engine_interface(bf_pass_engine *engine);

/* The functions below return false if the device has failed. This one gives the device buffers for
 * blocks of the staging buffers' size. */
bool bf_pass_engine_reserve(bf_pass_engine *engine);

/* Compiles the kernels for blocks like this one. */
bool bf_pass_engine_prepare(bf_pass_engine *engine, const bf_block *block);

/* Times an upload of such a block, and its passes, each alone. */
bool bf_pass_engine_time(bf_pass_engine *engine, const bf_block *block, double *upload_seconds,
                         double *kernel_seconds);

/* These two are for a block that is too large for the staging buffers, and has adjacent elements.
 * The first makes the device ready for it, and for no other, and checks its result. It also
 * returns false if the device has no room, which then stays ready for the usual blocks. The second
 * uploads it piece by piece, runs its passes, and downloads it. A failure may leave a part of the
 * target written. */
bool bf_pass_engine_make_resident(bf_pass_engine *engine, const bf_block *block);
bool bf_pass_engine_run_resident(bf_pass_engine *engine, const bf_block *block);

#endif
