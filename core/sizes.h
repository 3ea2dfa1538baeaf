/* A small set of lengths. */
#ifndef BF_SIZES_H
#define BF_SIZES_H

#include "core/arith.h"

/* More than all drafts of a plan can ask for, with a length of its own for every device. */
enum { BF_MAX_SIZES = 128 };

typedef struct {
    int count;
    int64_t size[BF_MAX_SIZES];
} bf_sizes;

/* The count, for a size that is not there. */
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

static inline int64_t bf_largest_size(const bf_sizes *sizes)
{
    int64_t largest = 0;
    for (int i = 0; i < sizes->count; i++)
        largest = bf_max(largest, sizes->size[i]);
    return largest;
}

#endif
