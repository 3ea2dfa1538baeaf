#include "core/region.h"

#include "core/cyclic.h"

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

/* The axes from the outermost in memory to the innermost. Of two with the same stride, one has a
 * single index, and counts as the inner. */
static void sort_axes(const bf_pass *pass, bf_side side, int order[BF_AXES])
{
    for (int a = 0; a < BF_AXES; a++) {
        const bf_axis *axis = &pass->axis[a];
        int place = a;
        for (; place > 0; place--) {
            const bf_axis *before = &pass->axis[order[place - 1]];
            if (before->stride[side] > axis->stride[side] ||
                (before->stride[side] == axis->stride[side] && before->count >= axis->count))
                break;
            order[place] = order[place - 1];
        }
        order[place] = a;
    }
}

bf_region bf_region_of(const bf_pass *pass, bf_side side)
{
    int order[BF_AXES];
    sort_axes(pass, side, order);
    bf_region region = {.origin = pass->origin[side]};
    for (int a = 0; a < BF_AXES; a++) {
        region.count[a] = bf_pass_count(pass, order[a], side);
        region.stride[a] = pass->axis[order[a]].stride[side];
    }
    /* Runs that touch become one. */
    if (region.stride[1] == region.count[2] * region.stride[2]) {
        region.count[2] *= region.count[1];
        region.count[1] = 1;
        region.stride[1] = region.stride[0];
    }
    return region;
}

void bf_pass_use_packed(bf_pass *pass, bf_side side)
{
    int order[BF_AXES];
    sort_axes(pass, side, order);
    int64_t stride = 1;
    for (int a = BF_AXES - 1; a >= 0; a--) {
        pass->axis[order[a]].stride[side] = stride;
        stride *= bf_pass_count(pass, order[a], side);
    }
    pass->origin[side] = 0;
}

static int64_t elements_below(const bf_region *region, int64_t index)
{
    int64_t rest = index - region->origin, below = 0;
    int64_t size = bf_region_elements(region);
    for (int a = 0; a < BF_AXES && rest > 0 && size; a++) {
        int64_t whole = rest / region->stride[a];
        if (whole >= region->count[a])
            return below + size;
        size /= region->count[a];
        below += whole * size;
        rest -= whole * region->stride[a];
    }
    return below + (rest > 0 && size);
}

bf_range bf_region_within(const bf_region *region, bf_range range)
{
    return (bf_range){elements_below(region, range.begin), elements_below(region, range.end)};
}

int64_t bf_region_held(const bf_region *region, bf_shares shares, int holder)
{
    if (shares.cyclic)
        return bf_cyclic_count((bf_cyclic_part){region, shares.holders, holder},
                               bf_region_runs(region));
    return bf_length(bf_region_within(region, bf_share_of(shares, holder)));
}

int64_t bf_region_most_held(const bf_region *region, bf_shares shares, int holder)
{
    if (shares.cyclic)
        return bf_region_runs(region) * bf_ceil_div(region->count[2], shares.holders);
    int64_t length = bf_length(bf_share_of(shares, holder)), most = length > 0;
    for (int a = 0; a < BF_AXES; a++)
        most *= bf_min(region->count[a], bf_ceil_div(length, region->stride[a]) + 1);
    return most;
}

void bf_region_copy(const bf_region *region, bf_range positions, char *packed, bf_extent extent,
                    int64_t element_bytes, bf_copy_direction direction)
{
    bf_range part = bf_intersect(positions, bf_region_within(region, extent.range));
    if (!bf_length(part))
        return;
    packed += (part.begin - positions.begin) * element_bytes;
    int64_t width = region->count[2], k = part.begin % width;
    int64_t j = part.begin / width % region->count[1], i = part.begin / width / region->count[1];
    int64_t base = region->origin - extent.range.begin;
    int64_t offset = base + i * region->stride[0] + j * region->stride[1] + k * region->stride[2];
    int64_t step = region->stride[2] * element_bytes;
    for (int64_t left = bf_length(part); left > 0; k = 0) {
        int64_t count = bf_min(width - k, left);
        char *run = extent.data + offset * element_bytes;
        if (++j == region->count[1]) {
            j = 0;
            i++;
        }
        offset = base + i * region->stride[0] + j * region->stride[1];
        left -= count;
        if (direction == BF_STREAM && step == element_bytes) {
            bf_stream_run(run, packed, count * element_bytes);
            packed += count * element_bytes;
            continue;
        }
        /* The hardware prefetcher cannot guess where the next run starts. */
        for (int64_t b = 0; b < bf_min(bf_min(left, width) * element_bytes, 2 * BF_KIB); b += 64)
            __builtin_prefetch(extent.data + offset * element_bytes + b, 0, 2);
        if (direction == BF_PACK)
            bf_copy_run(packed, element_bytes, run, step, count, element_bytes);
        else
            bf_copy_run(run, step, packed, element_bytes, count, element_bytes);
        packed += count * element_bytes;
    }
    bf_finish_streaming();
}
