#include "src/job/source.h"

#include "core/first_failure.h"
#include "core/hash.h"
#include "core/sweep.h"
#include "mpi/agree.h"
#include "src/api/stream.h"

#include <stdlib.h>

/* Both count elements. A thread generates a block at a time, and progress is reported by chunks. */
enum { BLOCK = 4096, RANDOM_CHUNK = 4 << 20 };

/* A chunk of a padded array has so many blocks for each thread, which stay in its cache. */
enum { PACKED_BLOCKS = 8 };

enum { READ_PART_BYTES = 512 << 10, WRITTEN_PART_BYTES = 4 << 20 };

/* The value of a run's real number `real`, where a complex element counts as two. A double with 52
 * random bits and the exponent of 1 lies in [1, 2), and the subtraction from it is exact. */
static inline double uniform(bf_index_run run, int parts, int64_t real)
{
    int64_t part = real & (parts - 1),
            counter = parts * run.index + (real - part) * run.step + part;
    union {
        uint64_t bits;
        double value;
    } number = {bf_scramble((uint64_t)counter) >> 12 | UINT64_C(0x3ff) << 52};
    return number.value - (1 - 0x1p-53);
}

BF_SWEEP static void generate(bf_index_run run, bf_element_kind kind, void *values)
{
    if (kind.precision == BF_DOUBLE) { /* NOLINT(bugprone-branch-clone): the types differ */
#pragma omp simd
        for (int64_t i = 0; i < kind.parts * run.count; i++)
            ((double *)values)[i] = uniform(run, kind.parts, i);
    } else {
#pragma omp simd
        for (int64_t i = 0; i < kind.parts * run.count; i++)
            ((float *)values)[i] = (float)uniform(run, kind.parts, i);
    }
}

/* The threads share a chunk of a file, to read it or else to write it. A write may wait
 * for the storage, and so takes longer parts. */
static bf_status transfer_chunk(const bf_array_view *array, bf_range elements, char *data,
                                const bf_output *output)
{
    int64_t size = bf_kind_bytes(array->kind),
            length = (output ? WRITTEN_PART_BYTES : READ_PART_BYTES) / size;
    int64_t parts = bf_ceil_div(bf_length(elements), length);
    bf_first_failure failure = {0};
#pragma omp parallel for num_threads(array->run->threads) schedule(static) if (parts > 1)
    for (int64_t p = 0; p < parts; p++) {
        bf_range part = bf_part(elements, length, p);
        char *place = data + p * length * size;
        if (!bf_follows_failure(&failure, p))
            bf_note_status(&failure, p,
                           output ? bf_output_write(output, part, array->kind.precision, place)
                                  : bf_input_read(array->run->input, part, array->kind, place));
    }
    return bf_first_status(&failure);
}

bf_status bf_read_source(const bf_array_view *array, bf_range elements, void *data, void *context)
{
    (void)context;
    if (array->run->input)
        return transfer_chunk(array, elements, data, NULL);
#pragma omp parallel for num_threads(array->run->threads) schedule(static)
    for (int64_t block = 0; block < bf_ceil_div(bf_length(elements), BLOCK); block++) {
        for (bf_range left = bf_part(elements, BLOCK, block); bf_length(left);) {
            bf_index_run run = bf_first_run(array, left);
            generate(run, array->kind,
                     (char *)data + (left.begin - elements.begin) * bf_kind_bytes(array->kind));
            left.begin += run.count;
        }
    }
    return BF_OK;
}

typedef struct {
    const bf_array_view *array;
    bf_chunk_function *function;
    void *context;
} chunk_call;

static bf_status call_on_chunk(void *context, bf_range elements, void *data, double fraction)
{
    const chunk_call *call = context;
    bf_report_progress(call->array->run->events, fraction);
    return call->function(call->array, elements, data, call->context);
}

static bf_status for_file_chunks(chunk_call call, bool column_major, bool fills_array)
{
    const bf_file_buffer file = {column_major, fills_array, call_on_chunk, &call};
    return bf_stream_array(call.array->plan, call.array->side, call.array->data, &file);
}

static void copy_chunk(const bf_array_view *array, bf_range elements, char *packed, bool into_array)
{
#pragma omp parallel for num_threads(array->run->threads) schedule(static)
    for (int64_t block = 0; block < bf_ceil_div(bf_length(elements), BLOCK); block++)
        bf_copy_elements(array, bf_part(elements, BLOCK, block),
                         packed + block * BLOCK * bf_kind_bytes(array->kind), into_array);
}

/* The chunks of a padded array go through a buffer, so that they have no gaps. */
static bf_status for_local_chunks(chunk_call call, bool fills_array)
{
    const bf_array_view *array = call.array;
    int64_t size =
        array->padded ? (int64_t)array->run->threads * PACKED_BLOCKS * BLOCK : RANDOM_CHUNK;
    char *packed = NULL;
    if (array->padded && !(packed = malloc((size_t)(size * bf_kind_bytes(array->kind)))))
        return bf_fail(BF_NO_MEMORY, "cannot allocate a buffer for the random numbers");
    bf_status status = BF_OK;
    for (int64_t done = 0; done < array->count && !status; done += size) {
        bf_range chunk = {done, bf_min(done + size, array->count)};
        if (packed && !fills_array)
            copy_chunk(array, chunk, packed, false);
        status = call_on_chunk(&call, chunk, packed ? packed : bf_element_address(array, done),
                               (double)done / (double)array->count);
        if (packed && fills_array)
            copy_chunk(array, chunk, packed, true);
    }
    free(packed);
    return status;
}

bf_status bf_for_source_chunks(const bf_array_view *array, bool fills_array,
                               bf_chunk_function *function, void *context)
{
    chunk_call call = {array, function, context};
    if (array->run->input)
        return for_file_chunks(call, array->run->input->contents.column_major, fills_array);
    return bf_agree(array->run->comm, for_local_chunks(call, fills_array));
}

static bf_status write_chunk(const bf_array_view *array, bf_range elements, void *data,
                             void *output)
{
    return transfer_chunk(array, elements, data, output);
}

bf_status bf_write_array(const bf_array_view *array, const bf_output *output)
{
    return for_file_chunks((chunk_call){array, write_chunk, (void *)output}, false, false);
}
