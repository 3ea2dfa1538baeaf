/* The data to transform. Any part of it can be had again, so no second copy is kept. */
#ifndef BF_SOURCE_H
#define BF_SOURCE_H

#include "src/cli/walk.h"
#include "src/io/input.h"

typedef struct {
    const bf_input *file; /* null: uniform on (0, 1), a function of the index alone */
    int threads;
} bf_source;

/* The walk that takes an array's pieces as the source has them: in its order for a file, and by
 * local position for generated data. */
bf_walker bf_source_walker(const bf_source *source);

/* The visit of that walk, whose context is the source. */
bf_status bf_source_read(const void *context, const bf_array_view *array, bf_range piece,
                         void *data);

/* SplitMix64's output for this counter. */
static inline uint64_t bf_scramble(uint64_t counter)
{
    uint64_t x = (counter + 1) * 0x9e3779b97f4a7c15U;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
}

#endif
