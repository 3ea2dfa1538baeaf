/* An engine is the CPU or a device. It computes a block of DFTs through three calls: submit, poll
 * and commit. A block's source and target may be the same memory. */
#ifndef BF_ENGINE_H
#define BF_ENGINE_H

#include "core/decomposition.h"

/* The rank's own threads, as an engine calls on them. `run` computes a move or a pass of
 * cache-sized DFTs, and returns when that is done. `wait` lets a moment pass. */
typedef struct {
    void (*run)(void *context, const bf_block *block);
    void (*wait)(void *context);
    void *context;
} bf_host;

enum { BF_MAX_DEVICES = 16, BF_ENGINE_DEPTH = 3, BF_ENGINE_FAILED = -1 };

/* The interface of an engine. Its blocks finish in the order in which they were submitted. */
typedef struct {
    void *self;
    int depth; /* the most blocks submitted and not yet committed, up to BF_ENGINE_DEPTH */
    void (*submit)(void *self, const bf_block *block);
    /* Lets the engine make progress. Returns how many blocks are finished and await their commit,
     * or BF_ENGINE_FAILED. */
    int (*poll)(void *self);
    /* Writes the oldest finished block to its target if it is `wanted`, and otherwise drops it.
     * Unless the block is staged, a device writes the target at no other time, so until the commit
     * the CPU can redo its block. */
    void (*commit)(void *self, bool wanted);
} bf_engine;

#endif
