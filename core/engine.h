/* An engine is the CPU or a device. It computes blocks of DFTs in three calls: submit, poll and
 * commit. A block's source may be its target.
 *
 * A block of long DFTs has one lane and no twiddle. Where all devices take any length, the engines
 * get blocks of cache-sized DFTs instead, with any lanes and twiddle. */
#ifndef BF_ENGINE_H
#define BF_ENGINE_H

#include "core/decomposition.h"

/* The rank's threads, which run a move or a pass of cache-sized DFTs to its end. */
typedef struct {
    void (*run)(void *context, const bf_block *block);
    void *context;
} bf_host;

enum { BF_MAX_DEVICES = 16, BF_ENGINE_DEPTH = 3, BF_ENGINE_FAILED = -1 };

/* Blocks finish in the order of their submission. */
typedef struct {
    void *self;
    int depth; /* the most blocks submitted and not yet committed, up to BF_ENGINE_DEPTH */
    void (*submit)(void *self, const bf_block *block);
    /* Makes progress. Returns how many blocks await their commit, or BF_ENGINE_FAILED. */
    int (*poll)(void *self);
    /* Writes the oldest block to its target, or drops it. A device writes there at no other time,
     * so until then its block can be redone. */
    void (*commit)(void *self, bool wanted);
} bf_engine;

#endif
