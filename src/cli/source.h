/* The data to transform. Any part of it can be had again, so no second copy is kept. */
#ifndef BF_SOURCE_H
#define BF_SOURCE_H

#include "src/cli/view.h"
#include "src/io/input.h"

typedef struct {
    int64_t points;
    const bf_input *file; /* null: uniform on (0, 1), a function of the index alone */
    int threads;
} bf_source;

/* A visit for bf_walk, whose context is the source: natural for a file, and not for generated data.
 */
bf_status bf_source_read(const void *context, const bf_array_view *array, bf_range piece,
                         double *data);

/* SplitMix64's output for this counter. */
static inline uint64_t bf_scramble(uint64_t counter)
{
    uint64_t x = (counter + 1) * 0x9e3779b97f4a7c15U;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
}

#endif
