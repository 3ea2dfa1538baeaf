/* The CPU as an engine for long DFTs: each becomes two passes of cache-sized ones, through a
 * buffer. A poll computes one slice of them, so that devices are served in between. */
#ifndef BF_NESTED_H
#define BF_NESTED_H

#include "core/engine.h"

typedef struct {
    bf_host host;
    int64_t order; /* N, of the host's twiddles */
    void *buffer;
    int steps, slices_done;
    bf_block step[3];
} bf_nested;

/* The buffer that a block needs, in elements. */
int64_t bf_nested_buffer(const bf_pass *block);

/* The longest DFT that the host is given. */
int64_t bf_nested_max_length(const bf_pass *block);

/* Set `host`, `order` and `buffer` first. */
bf_engine bf_nested_engine(bf_nested *nested);

#endif
