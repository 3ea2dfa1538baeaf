/* The CPU as an engine for long DFTs: each becomes two passes of cache-sized ones, through a
 * buffer. A poll computes one slice of them, so that devices are served in between. */
#ifndef BF_NESTED_H
#define BF_NESTED_H

#include "cpu/engine.h"

typedef struct {
    bf_host host;
    void *buffer;
    bool direct; /* the blocks are of cache-sized DFTs already */
    int steps, slices_done;
    bf_block step[3];
} bf_nested;

/* The buffer that a block needs, in elements. */
int64_t bf_nested_buffer(const bf_pass *block);

/* The counts and orders of the two passes that the host is given. */
void bf_nested_outline(const bf_pass *block, bf_pass halves[2]);

/* For both, set `host` and `buffer` first. The second computes a block at once. */
bf_engine bf_nested_engine(bf_nested *nested);
void bf_nested_run(bf_nested *nested, const bf_block *block);

#endif
