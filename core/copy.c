#include "core/copy.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

void bf_stream_run(char *to, const char *from, int64_t bytes)
{
    int64_t done = 0;
#ifdef __SSE2__
    done = bf_min(bytes, (int64_t)(-(uintptr_t)to % 64));
    memcpy(to, from, (size_t)done);
    for (; done + 64 <= bytes; done += 64)
#pragma GCC unroll 4
        for (int64_t i = done; i < done + 64; i += 16)
            _mm_stream_si128((__m128i *)(to + i), _mm_loadu_si128((const __m128i *)(from + i)));
#endif
    memcpy(to + done, from + done, (size_t)(bytes - done));
}

void bf_finish_streaming(void)
{
#ifdef __SSE2__
    _mm_sfence();
#endif
}

/* The two arrangements that have strides. */
enum { STRIDED = BF_PACKED };

enum { MOST_NEIGHBOURS = 64, RUNS_AHEAD = 8 };

/* The loops of a copy, from the outermost on. The last one is a run. */
typedef struct {
    int loops;
    int64_t count[BF_MAX_AXES], stride[BF_MAX_AXES][STRIDED];
    int64_t index[BF_MAX_AXES], address[STRIDED]; /* of the present run */
} loop_nest;

/* Axes of one index are left out, and an axis that continues the next one is merged with it. A box
 * with a step keeps its last axis, along which the step applies. */
static loop_nest loops_of(const bf_box *box, const bf_box *panel)
{
    loop_nest nest = {.address = {bf_box_first_address(box), 0}};
    for (int a = 0; a < box->axes; a++) {
        int64_t count = bf_length(box->axis[a].index);
        const int64_t stride[] = {box->axis[a].stride, panel->axis[a].stride};
        nest.address[BF_IN_PANEL] += box->axis[a].index.begin * stride[BF_IN_PANEL];
        if (count == 1 && (a < box->axes - 1 || (nest.loops && box->step == 1)))
            continue;
        const int64_t *outer = nest.stride[bf_max(nest.loops - 1, 0)];
        if (nest.loops && outer[0] == count * stride[0] && outer[1] == count * stride[1])
            count *= nest.count[--nest.loops];
        nest.count[nest.loops] = count;
        memcpy(nest.stride[nest.loops++], stride, sizeof stride);
    }
    return nest;
}

/* Moves on by so many runs. */
static inline void advance(loop_nest *nest, int64_t runs)
{
    for (int l = nest->loops - 2; l >= 0 && runs; l--) {
        int64_t index = nest->index[l] + runs;
        runs = index < nest->count[l] ? 0 : index / nest->count[l];
        index -= runs * nest->count[l];
        for (int i = 0; i < STRIDED; i++)
            nest->address[i] += (index - nest->index[l]) * nest->stride[l][i];
        nest->index[l] = index;
    }
}

static int64_t elements_before(const bf_box *box, int64_t number)
{
    if (box->step == 1)
        return number;
    bf_box parts[BF_BOXES_IN_RANGE];
    int64_t elements = 0;
    for (int i = bf_box_cut_by_number(box, (bf_range){0, number}, parts); i > 0; i--)
        elements += bf_box_elements(&parts[i - 1]);
    return elements;
}

/* The ends of a misaligned run are parts of cache lines, which cannot be streamed. */
static inline void prefetch_ends(const char *run, int64_t bytes)
{
    if ((uintptr_t)run % 64)
        __builtin_prefetch(run, 1);
    if ((uintptr_t)(run + bytes) % 64)
        __builtin_prefetch(run + bytes, 1);
}

/* A box is copied across its last loop if that jumps through the array, while a short loop further
 * out has the array's neighbours. Returns that loop, or -1. */
static int loop_of_neighbours(const bf_box_copy *copy, const loop_nest *nest)
{
    bool at_array =
        copy->from.arrangement == BF_AT_ADDRESSES || copy->to.arrangement == BF_AT_ADDRESSES;
    if (!at_array || copy->box->step != 1 || nest->stride[nest->loops - 1][0] < MOST_NEIGHBOURS)
        return -1;
    for (int l = 0; l < nest->loops - 1; l++)
        if (nest->stride[l][0] == 1 && nest->count[l] <= MOST_NEIGHBOURS)
            return l;
    return -1;
}

/* Takes the neighbours as its runs, so that each cache line of the array is touched once. */
static void copy_across(const bf_box_copy *copy, loop_nest nest, int near, bf_range numbers)
{
    const bool writes = copy->to.arrangement == BF_AT_ADDRESSES;
    const bf_copy_end array = writes ? copy->to : copy->from,
                      other = writes ? copy->from : copy->to;
    const int64_t size = copy->element_bytes, width = nest.count[near];
    if (other.arrangement == BF_PACKED) {
        nest.address[1] = 0;
        for (int64_t l = nest.loops - 1, stride = 1; l >= 0; stride *= nest.count[l--])
            nest.stride[l][1] = stride;
    }
    const int64_t step = nest.stride[near][1] * size,
                  ahead = RUNS_AHEAD * nest.stride[nest.loops - 1][0] * size;
    for (int l = near; l < nest.loops - 1; l++) {
        nest.count[l] = nest.count[l + 1];
        memcpy(nest.stride[l], nest.stride[l + 1], sizeof *nest.stride);
    }
    advance(&nest, numbers.begin / width);
    for (int64_t left = bf_length(numbers), first = numbers.begin % width; left > 0; first = 0) {
        int64_t count = bf_min(width - first, left);
        char *run = array.data + (nest.address[0] + first) * size;
        char *spread = other.data + nest.address[1] * size + first * step;
        if (nest.index[nest.loops - 2] + RUNS_AHEAD < nest.count[nest.loops - 2])
            bf_prefetch_run(run + ahead, count * size);
        if (writes)
            bf_copy_run(run, size, spread, step, count, size);
        else
            bf_copy_run(spread, step, run, size, count, size);
        left -= count;
        advance(&nest, 1);
    }
}

void bf_copy_box(const bf_box_copy *copy, bf_range numbers)
{
    const bf_box *box = copy->box;
    const bf_copy_end from = copy->from, to = copy->to;
    if (!bf_length(numbers))
        return;
    loop_nest nest = loops_of(box, copy->panel);
    int near = loop_of_neighbours(copy, &nest);
    if (near >= 0) {
        copy_across(copy, nest, near, numbers);
        return;
    }
    const int64_t size = copy->element_bytes, step = box->step,
                  width = bf_max(nest.count[nest.loops - 1], 1);
    const int64_t *stride = nest.stride[nest.loops - 1];
    /* Both arrays have an entry for each arrangement, in bytes. */
    const int64_t steps[] = {stride[0] * size, stride[1] * step * size, size};
    int64_t offset[] = {0, 0, elements_before(box, numbers.begin) * size};
    bool streams =
        copy->streaming && steps[from.arrangement] == size && steps[to.arrangement] == size;
    const char *array = from.arrangement == BF_AT_ADDRESSES ? from.data : to.data;
    bool prefetches = !streams && step == 1 && stride[0] == 1 &&
                      (from.arrangement == BF_AT_ADDRESSES || to.arrangement == BF_AT_ADDRESSES);

    advance(&nest, numbers.begin / width);
    for (int64_t left = bf_length(numbers), first = numbers.begin % width; left > 0; first = 0) {
        int64_t count = bf_min(width - first, left), address = nest.address[0] + first * stride[0];
        left -= count;
        if (step > 1) {
            int64_t skipped = bf_modulo(-address, step);
            first += skipped;
            address = (address + skipped) / step;
            count = bf_ceil_div(count - skipped, step);
        }
        offset[BF_AT_ADDRESSES] = address * size;
        offset[BF_IN_PANEL] = (nest.address[1] + first * stride[1]) * size;
        advance(&nest, 1);
        if (prefetches && left)
            bf_prefetch_run(array + nest.address[0] * size, bf_min(left, width) * size);
        if (streams && left && to.arrangement == BF_AT_ADDRESSES)
            prefetch_ends(to.data + nest.address[0] * size, bf_min(left, width) * size);
        if (streams && count)
            bf_stream_run(to.data + offset[to.arrangement], from.data + offset[from.arrangement],
                          count * size);
        else if (count)
            bf_copy_run(to.data + offset[to.arrangement], steps[to.arrangement],
                        from.data + offset[from.arrangement], steps[from.arrangement], count, size);
        offset[BF_PACKED] += count * size;
    }
    if (streams)
        bf_finish_streaming();
}
