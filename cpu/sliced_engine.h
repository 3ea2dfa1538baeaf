/* The CPU as one of the engines that a scheduler feeds. It computes a block by the block's
 * decomposition for the CPU, or directly if there is none. Each poll computes only a slice, so that
 * the devices are served in between. */
#ifndef BF_SLICED_ENGINE_H
#define BF_SLICED_ENGINE_H

#include "core/engine.h"

typedef struct {
    bf_host host;
    void *staging; /* for the decomposition of the largest block */
    int passes, slices_done;
    bf_block pass[BF_MAX_SUBPASSES];
} bf_sliced_engine;

/* Set `host` and `staging` first. */
bf_engine bf_sliced_engine_interface(bf_sliced_engine *engine);

#endif
