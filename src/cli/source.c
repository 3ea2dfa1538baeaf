#include "src/cli/source.h"

#include "src/cli/sweep.h"

enum { BLOCK = 4096 };

/* 52 random bits under the exponent of 1 give [1, 2); the subtraction is exact. */
BF_SWEEP static void generate(int64_t first, int64_t count, double *values)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        union {
            uint64_t bits;
            double value;
        } number = {bf_scramble((uint64_t)(first + i)) >> 12 | UINT64_C(0x3ff) << 52};
        values[i] = number.value - (1 - 0x1p-53);
    }
}

bf_status bf_source_read(const bf_source *source, bf_range range, double *data)
{
    if (source->file)
        return bf_input_read(source->file, range, data);
#pragma omp parallel for num_threads(source->threads) schedule(static)
    for (int64_t start = range.begin; start < range.end; start += BLOCK)
        generate(2 * start, 2 * bf_min(BLOCK, range.end - start), data + 2 * (start - range.begin));
    return BF_OK;
}
