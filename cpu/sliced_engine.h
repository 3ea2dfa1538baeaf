/* The CPU as one of the engines that the scheduler feeds. It computes a block by the block's
 * decomposition for the CPU, or directly if there is none. Each poll computes only a slice of the
 * block, so that the scheduler can serve the devices in between. */
#ifndef BF_SLICED_ENGINE_H
#define BF_SLICED_ENGINE_H

#include "core/engine.h"

typedef struct {
    bf_host host;
    void *staging; /* holds the results between subpasses, for the largest block */
    bf_block block;
    int subpass; /* the one under way, and how many of its slices are done */
    int64_t slices_done;
} bf_sliced_engine;

/* Returns the engine's interface. Set `host` and `staging` first. */
bf_engine bf_sliced_engine_interface(bf_sliced_engine *engine);

#endif
