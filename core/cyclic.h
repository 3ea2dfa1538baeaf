/* A holder's part of a region of a cyclic array. The region's runs are contiguous, so its part of
 * each is contiguous in the holder's array, and spread evenly in the packed region. */
#ifndef BF_CYCLIC_H
#define BF_CYCLIC_H

#include "core/region.h"

typedef struct {
    const bf_region *region;
    int holders, holder;
} bf_cyclic_part;

typedef enum { BF_IN_ARRAY, BF_IN_PANEL } bf_cyclic_memory;

/* Its elements in the region's first `runs` runs. */
int64_t bf_cyclic_count(bf_cyclic_part part, int64_t runs);

/* Copies its elements in `runs` between `memory` and the `message` that holds the whole part. */
void bf_cyclic_copy(bf_cyclic_part part, bf_range runs, char *message, char *memory,
                    bf_cyclic_memory kind, int64_t element_bytes, bf_copy_direction direction);

#endif
