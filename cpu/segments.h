/* The passes that only the one-exchange algorithm has, cut into tasks for the threads. core/pass.h
 * describes their axes. */
#ifndef BF_CPU_SEGMENTS_H
#define BF_CPU_SEGMENTS_H

#include "cpu/window.h"

/* A task of the convolution is a strip of BF_STRIP_COLUMNS cache lines of each row, for
 * BF_STRIP_GROUPS groups of rows. A task of the other passes is a run of BF_RUN_ELEMENTS
 * elements. */
enum { BF_STRIP_COLUMNS = 8, BF_STRIP_GROUPS = 64, BF_RUN_ELEMENTS = 4096 };

typedef struct {
    bf_pass pass;
    const void *source;
    void *target;
    const bf_window_tables *tables;
} bf_segments_block;

typedef void bf_segments_kernel(const bf_segments_block *block, int64_t task, void *scratch);

/* Returns the number of input rows that the window reads for so many groups. The number is odd,
 * which spreads a strip's columns over the cache sets. */
static inline int64_t bf_strip_rows(bf_window window, int64_t groups)
{
    return groups * window.q + window.taps + 1;
}

static inline int64_t bf_strip_bytes(bf_window window)
{
    return bf_strip_rows(window, BF_STRIP_GROUPS) * BF_STRIP_COLUMNS * BF_COLUMN_BYTES;
}

static inline int64_t bf_strips(const bf_segments *segments, int64_t element_bytes)
{
    return bf_ceil_div(segments->count * element_bytes, BF_STRIP_COLUMNS * BF_COLUMN_BYTES);
}

/* Returns the number of tasks for each batch index of a pass. */
static inline int64_t bf_segments_tasks(const bf_pass *pass, const bf_segments *segments,
                                        int64_t element_bytes)
{
    int64_t lanes = pass->axis[BF_LANES].count;
    if (pass->operation == BF_CONVOLVE)
        return bf_strips(segments, element_bytes) *
               bf_ceil_div(lanes / segments->window.p, BF_STRIP_GROUPS);
    return bf_ceil_div(pass->operation == BF_JOIN ? segments->length : lanes, BF_RUN_ELEMENTS);
}

#endif
