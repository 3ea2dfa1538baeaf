/* Shapes the kernel of stockham.cl for a pass, from the device's own limits. */
#ifndef BF_STOCKHAM_H
#define BF_STOCKHAM_H

#include "accel/placement.h"
#include "core/device_passes.h"

/* What a device allows for a tile, which is the data of one work-group. */
typedef struct {
    int64_t elements; /* that fit its local memory, and leave room for other work-groups */
    int width;        /* the columns in a vector */
    int columns;      /* as many make contiguous accesses that are long enough */
    int items;
    bf_longest_dfts longest;
} bf_tile_limits;

bf_tile_limits bf_tile_limits_of(const bf_found_device *device, bf_precision precision);

/* The names in capitals of stockham.cl. Passes of one shape have the same kernel. */
typedef struct {
    int points, columns, width, items;
    int twiddled, by_lanes[BF_SIDES];
} bf_stockham_shape;

bf_stockham_shape bf_stockham_shape_of(const bf_tile_limits *limits, const bf_device_pass *pass);

enum { BF_DEFINITIONS_BYTES = 256 };

/* Writes the compiler's options that define those names. */
void bf_define_stockham_shape(const bf_stockham_shape *shape,
                              char definitions[BF_DEFINITIONS_BYTES]);

#endif
