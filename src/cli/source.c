#include "src/cli/source.h"

#include "src/cli/sweep.h"

enum { BLOCK = 4096 };

/* 52 random bits under the exponent of 1 give [1, 2); the subtraction is exact. */
static inline double uniform(bf_run_of_indices run, int parts, int64_t real)
{
    int64_t part = real & (parts - 1),
            counter = parts * run.index + (real - part) * run.step + part;
    union {
        uint64_t bits;
        double value;
    } number = {bf_scramble((uint64_t)counter) >> 12 | UINT64_C(0x3ff) << 52};
    return number.value - (1 - 0x1p-53);
}

BF_SWEEP static void generate(bf_run_of_indices run, bf_element_kind kind, void *values)
{
    if (kind.precision == BF_DOUBLE) { /* NOLINT(bugprone-branch-clone): blind under a pragma */
#pragma omp simd
        for (int64_t i = 0; i < kind.parts * run.count; i++)
            ((double *)values)[i] = uniform(run, kind.parts, i);
    } else {
#pragma omp simd
        for (int64_t i = 0; i < kind.parts * run.count; i++)
            ((float *)values)[i] = (float)uniform(run, kind.parts, i);
    }
}

bf_walker bf_source_walker(const bf_source *source)
{
    return (bf_walker){source->file, source->file && source->file->contents.by_columns, true,
                       bf_source_read, source};
}

bf_status bf_source_read(const void *context, const bf_array_view *array, bf_range piece,
                         void *data)
{
    const bf_source *source = context;
    if (source->file)
        return bf_input_read(source->file, piece, array->kind, data);
#pragma omp parallel for num_threads(source->threads) schedule(static)
    for (int64_t block = 0; block < bf_ceil_div(bf_length(piece), BLOCK); block++) {
        for (bf_range left = bf_part(piece, BLOCK, block); bf_length(left);) {
            bf_run_of_indices run = bf_first_run(array, left);
            generate(run, array->kind,
                     (char *)data + (left.begin - piece.begin) * bf_kind_bytes(array->kind));
            left.begin += run.count;
        }
    }
    return BF_OK;
}
