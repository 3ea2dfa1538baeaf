/* The elements that one side of a pass touches, and their packed form: the same elements, in the
 * same order, without gaps. Whatever part of a region lies in a contiguous share is contiguous
 * once packed, which makes it one message. */
#ifndef BF_REGION_H
#define BF_REGION_H

#include "core/pass.h"
#include "core/shares.h"

#include <string.h>

/* Element (i, j, k) is at origin + i stride[0] + j stride[1] + k stride[2]; strides descend. */
typedef struct {
    int64_t origin;
    int64_t count[BF_AXES], stride[BF_AXES];
} bf_region;

/* The last unpacks to where nothing is read soon. */
typedef enum { BF_PACK, BF_UNPACK, BF_STREAM } bf_copy_direction;

static inline int64_t bf_region_runs(const bf_region *region)
{
    return region->count[0] * region->count[1];
}

static inline int64_t bf_region_elements(const bf_region *region)
{
    return bf_region_runs(region) * region->count[2];
}

/* Copies `count` elements; steps are in bytes. The two loops let the compiler copy an element in
 * one instruction. */
static inline void bf_copy_run(char *to, int64_t to_step, const char *from, int64_t from_step,
                               int64_t count, int64_t size)
{
    if (to_step == size && from_step == size)
        memcpy(to, from, (size_t)(count * size));
    else if (size == 16)
        for (int64_t i = 0; i < count; i++)
            memcpy(to + i * to_step, from + i * from_step, 16);
    else
        for (int64_t i = 0; i < count; i++)
            memcpy(to + i * to_step, from + i * from_step, 8);
}

/* A run's whole lines bypass the caches. Fence before another thread reads them. */
void bf_stream_run(char *to, const char *from, int64_t bytes);
void bf_finish_streaming(void);

bf_region bf_region_of(const bf_pass *pass, bf_side side);

/* Readdresses one side of a pass to the packed form of its region. */
void bf_pass_use_packed(bf_pass *pass, bf_side side);

/* The positions in the packed region of the elements whose indices lie in `range`. */
bf_range bf_region_within(const bf_region *region, bf_range range);

int64_t bf_region_held(const bf_region *region, bf_shares shares, int holder);

/* The most that a holder can have of a region of this shape, wherever it lies. */
int64_t bf_region_most_held(const bf_region *region, bf_shares shares, int holder);

/* Copies those of the packed `positions` that lie in `extent`. `packed` is positions.begin. */
void bf_region_copy(const bf_region *region, bf_range positions, char *packed, bf_extent extent,
                    int64_t element_bytes, bf_copy_direction direction);

#endif
