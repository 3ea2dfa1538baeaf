#include "src/cli/source.h"

#include "src/cli/sweep.h"

enum { BLOCK = 4096 };

/* 52 random bits under the exponent of 1 give [1, 2); the subtraction is exact. */
BF_SWEEP static void generate(bf_run_of_indices run, double *values)
{
#pragma omp simd
    for (int64_t i = 0; i < 2 * run.count; i++) {
        int64_t counter = 2 * run.index + (i & ~INT64_C(1)) * run.step + (i & 1);
        union {
            uint64_t bits;
            double value;
        } number = {bf_scramble((uint64_t)counter) >> 12 | UINT64_C(0x3ff) << 52};
        values[i] = number.value - (1 - 0x1p-53);
    }
}

bf_status bf_source_read(const void *context, const bf_array_view *array, bf_range piece,
                         double *data)
{
    const bf_source *source = context;
    if (source->file)
        return bf_input_read(source->file, piece, data);
#pragma omp parallel for num_threads(source->threads) schedule(static)
    for (int64_t block = 0; block < bf_ceil_div(bf_length(piece), BLOCK); block++) {
        for (bf_range left = bf_piece(piece, BLOCK, block); bf_length(left);) {
            bf_run_of_indices run = bf_first_run(array, left);
            generate(run, data + 2 * (left.begin - piece.begin));
            left.begin += run.count;
        }
    }
    return BF_OK;
}
