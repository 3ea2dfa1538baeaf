#include "accel/stockham.h"

#include "accel/commands.h"
#include "core/factors.h"

#include <stdio.h>

enum {
    LONGEST_PASS = 4096, /* no length up to this has more than the kernel's eight rounds */
    /* A GPU's tile may be narrowed to runs of so many bytes, which are two of its memory sectors.
     */
    SHORTEST_RUN_BYTES = 64,
    GPU_RUN_BYTES = 256,
    GPU_ITEMS = 256,
    GPU_LOCAL_BYTES = 64 * 1024,
    CPU_LOCAL_BYTES = 384 * 1024,
    CPU_COLUMNS = 32,
    /* A CPU is slow to transpose a tile twice. Longer rows take two passes, which have adjacent
     * columns. */
    CPU_LONGEST_ROW = 32,
};

/* A CPU runs a work-group as one work-item with wide vectors, in its level-2 cache. A GPU gives
 * each butterfly a work-item. A quarter of the local memory is left for the gaps and the shifts. */
bf_tile_limits bf_tile_limits_of(const bf_found_device *device, bf_precision precision)
{
    cl_uint width = 1;
    cl_ulong local_bytes = 0;
    size_t items = 1;
    clGetDeviceInfo(device->handle,
                    precision == BF_DOUBLE ? CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE
                                           : CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT,
                    sizeof width, &width, NULL);
    clGetDeviceInfo(device->handle, CL_DEVICE_LOCAL_MEM_SIZE, sizeof local_bytes, &local_bytes,
                    NULL);
    clGetDeviceInfo(device->handle, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof items, &items, NULL);
    bool cpu = device->type == BF_CPU_DEVICE;
    int64_t size = bf_element_bytes(precision);
    int64_t elements =
        bf_min((int64_t)local_bytes, cpu ? CPU_LOCAL_BYTES : GPU_LOCAL_BYTES) * 3 / 4 / size;
    int64_t column = cpu ? elements / (CPU_COLUMNS / 2) : elements * size / SHORTEST_RUN_BYTES;
    if (cpu)
        return (bf_tile_limits){.elements = elements,
                                .width = (int)bf_pow2(bf_log2(bf_clamp(width, 1, 8))),
                                .columns = CPU_COLUMNS,
                                .items = 1,
                                .longest = {CPU_LONGEST_ROW, column, column}};
    return (bf_tile_limits){.elements = elements,
                            .width = 1,
                            .columns = (int)(GPU_RUN_BYTES / size),
                            .items = (int)bf_min(GPU_ITEMS, (int64_t)items),
                            .longest = {bf_min(elements, LONGEST_PASS), column, column}};
}

/* A CPU's tile is as wide for few columns as for many, since unused vectors cost it nothing. */
bf_stockham_shape bf_stockham_shape_of(const bf_tile_limits *limits, const bf_device_pass *pass)
{
    const bf_axis *points = &pass->axis[BF_POINTS], *columns = &pass->axis[BF_COLUMNS];
    int64_t fitting =
        bf_pow2(bf_log2(bf_clamp(limits->elements / points->count, 1, limits->columns)));
    int64_t useful = bf_pow2(bf_log2(2 * columns->count - 1));
    bf_stockham_shape shape = {.points = (int)points->count,
                               .columns =
                                   (int)(limits->items > 1 ? bf_min(fitting, useful) : fitting),
                               .width = (int)bf_min(bf_min(limits->width, fitting), useful),
                               .twiddled = pass->order > 0};
    shape.items =
        (int)bf_pow2(bf_log2(bf_clamp(shape.points * shape.columns / 8, 1, limits->items)));
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++)
        shape.by_lanes[side] = shape.width > 1
                                   ? columns->stride[side] != 1 || columns->count % shape.width
                                   : points->stride[side] == 1;
    return shape;
}

/* The levels of radix 2 are divided evenly among rounds of up to three. The odd primes follow. */
void bf_define_stockham_shape(const bf_stockham_shape *shape,
                              char definitions[BF_DEFINITIONS_BYTES])
{
    const bf_factors factors = bf_factorise(shape->points);
    int levels = bf_log2(bf_power_of_two_in(shape->points)), even = (levels + 2) / 3;
    int rounds = even + factors.count - levels, largest = 0, shifts = levels;
    unsigned radices = 0;
    for (int round = 0; round < rounds; round++) {
        int radix = round < even ? 1 << (levels * (round + 1) / even - levels * round / even)
                                 : (int)factors.prime[levels + round - even];
        radices |= (unsigned)radix << 4 * round;
        largest = (int)bf_max(largest, radix);
        shifts += round < even ? 0 : radix - 1;
    }
    snprintf(definitions, BF_DEFINITIONS_BYTES,
             "-DPOINTS=%d -DROUNDS=%d -DRADICES=%#xU -DLARGEST=%d -DSHIFTS=%d -DCOLUMNS=%d "
             "-DITEMS=%d -DWIDTH=%d -DTWICE_WIDTH=%d -DAHEAD=%d -DTWIDDLED=%d -DREADS_LANES=%d "
             "-DWRITES_LANES=%d",
             shape->points, rounds, radices, largest, shifts, shape->columns, shape->items,
             shape->width, 2 * shape->width, shape->width > 1 ? 2 : 0, shape->twiddled,
             shape->by_lanes[BF_SOURCE], shape->by_lanes[BF_TARGET]);
}
