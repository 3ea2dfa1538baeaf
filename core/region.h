/* The elements that one side of a pass touches, and their packed form: the same elements, in the
 * same order, without gaps. Whatever part of a region lies in a contiguous share is contiguous
 * once packed, which makes it one message. */
#ifndef BF_REGION_H
#define BF_REGION_H

#include "core/pass.h"
#include "core/shares.h"

/* Element (i, j, k) is at origin + i stride[0] + j stride[1] + k; strides descend. */
typedef struct {
    int64_t origin;
    int64_t count[BF_AXES], stride[BF_AXES];
} bf_region;

typedef enum { BF_PACK, BF_UNPACK } bf_copy_direction;

bf_region bf_region_of(const bf_pass *pass, bf_side side);

/* Readdresses one side of a pass to the packed form of its region. */
void bf_pass_use_packed(bf_pass *pass, bf_side side);

/* The positions in the packed region of the elements whose indices lie in `range`. */
bf_range bf_region_within(const bf_region *region, bf_range range);

/* Copies those of the packed `positions` that lie in `extent`. `packed` is positions.begin. */
void bf_region_copy(const bf_region *region, bf_range positions, char *packed, bf_extent extent,
                    int64_t element_bytes, bf_copy_direction direction);

#endif
