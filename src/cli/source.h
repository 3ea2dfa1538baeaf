/* The data to transform. Any part of it can be had again, so no second copy is kept. */
#ifndef BF_SOURCE_H
#define BF_SOURCE_H

#include "src/io/input.h"

typedef struct {
    int64_t points;
    const bf_input *file; /* null: uniform on (0, 1), a function of the index alone */
    int threads;
} bf_source;

bf_status bf_source_read(const bf_source *source, bf_range range, double *data);

/* SplitMix64's output for this counter. */
static inline uint64_t bf_scramble(uint64_t counter)
{
    uint64_t x = (counter + 1) * 0x9e3779b97f4a7c15U;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
}

#endif
