/* A small set of lengths. */
#ifndef BF_SIZES_H
#define BF_SIZES_H

#include "core/arith.h"

/* A set has room for more lengths than all candidate plans of a problem need together, even if
 * every device has a length of its own. */
enum { BF_MAX_SIZES = 128 };

typedef struct {
    int count;
    int64_t size[BF_MAX_SIZES];
} bf_sizes;

/* Returns the index of `size` in the set, or the set's count if it is absent. */
static inline int bf_place_of(const bf_sizes *sizes, int64_t size)
{
    int place = 0;
    while (place < sizes->count && sizes->size[place] != size)
        place++;
    return place;
}

static inline void bf_add_size(bf_sizes *sizes, int64_t size)
{
    if (bf_place_of(sizes, size) == sizes->count)
        sizes->size[sizes->count++] = size;
}

#endif
