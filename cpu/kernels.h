/* The CPU kernels are compiled once for each instruction set. This file chooses among those
 * variants at run time. */
#ifndef BF_KERNELS_H
#define BF_KERNELS_H

#include "core/status.h"
#include "cpu/real_split.h"
#include "cpu/segments.h"
#include "cpu/tile.h"

typedef struct {
    const char *name;
    int vector_bytes;
    bool (*runs_here)(void);
    bf_tile_kernel *tile[BF_PRECISIONS], *lines[BF_PRECISIONS];
    bf_real_split_kernel *pairs[BF_PRECISIONS];
    bf_segments_kernel *segments[BF_PRECISIONS];
} bf_kernels;

/* Returns variant number `index` of this build, fastest first, or null past the last. */
const bf_kernels *bf_kernels_at(int index);

/* Finds the variant of this name, or for "auto" the fastest that runs on this processor. */
bf_status bf_kernels_find(const char *name, const bf_kernels **kernels);

#endif
