#include "accel/stockham.h"

#include "accel/stockham_source.h"
#include "core/element.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_LEVELS = 9 }; /* a pass has at most nine radix-2 levels, as three rounds of radix 8 */

/* Chooses the largest tile, the data of one work-group, that suits the device. A CPU runs a
 * work-group as one work-item with wide vectors, in its level-2 cache. A GPU gives each butterfly a
 * work-item, and keeps several work-groups in the local memory of each compute unit; its 16 columns
 * make contiguous accesses of 256 bytes. */
static bf_stockham_pass best_shape(const bf_found_device *device, bf_precision precision)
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
    bf_stockham_pass shape = {.levels = 6, .width = 1, .columns = 16, .items = 128};
    if (device->type == BF_CPU_DEVICE)
        shape = (bf_stockham_pass){
            .levels = MAX_LEVELS, .width = (int)bf_clamp(width, 1, 8), .columns = 32, .items = 1};
    shape.items = (int)bf_min(shape.items, (int64_t)items);
    while (shape.levels > 3 &&
           (cl_ulong)2 * ((1 << shape.levels) + 1) * shape.columns * bf_element_bytes(precision) >
               local_bytes) {
        if (shape.columns > 8)
            shape.columns /= 2;
        else
            shape.levels--;
    }
    return shape;
}

/* Divides the FFT's levels evenly among passes. There are at least two, because a single pass would
 * have no neighbouring columns to put in a vector. */
static void cut_into_passes(bf_stockham *fft, bf_stockham_pass shape)
{
    int bits = bf_log2(fft->length);
    fft->passes = (int)bf_clamp(bf_ceil_div(bits, shape.levels), bf_min(bits, 2), bits);
    for (int p = 0; p < fft->passes; p++) {
        bf_stockham_pass *pass = &fft->pass[p];
        pass->span_bits = bits * p / fft->passes;
        pass->levels = bits * (p + 1) / fft->passes - pass->span_bits;
        pass->columns =
            (int)bf_min(shape.columns, bf_pow2(p ? pass->span_bits : bits - pass->levels));
        pass->width = (int)bf_min(shape.width, pass->columns);
        pass->items = (int)bf_clamp((pass->columns << pass->levels) / 8, 1, shape.items);
    }
}

/* Makes the table of a pass's twiddles w_(2hs)^c - 1, which stockham.cl calls shifts. For each
 * vector of columns and each level, it has the real parts and then the imaginary parts. */
static bf_status make_shifts(bf_stockham_pass *pass, cl_context context, bf_precision precision)
{
    int64_t span = bf_pow2(pass->span_bits);
    size_t bytes = (size_t)(span * pass->levels * bf_element_bytes(precision));
    void *table = malloc(bytes);
    bf_roots roots = {0};
    bool room = table && bf_roots_init(&roots, span << pass->levels, 1);
    for (int64_t c = 0; c < span && room; c++) {
        for (int level = 0; level < pass->levels; level++) {
            bf_complex shift = bf_root_minus_one(&roots, c << (pass->levels - 1 - level));
            int64_t place =
                (c / pass->width * pass->levels + level) * 2 * pass->width + c % pass->width;
            bf_set_real(table, place, precision, shift.re);
            bf_set_real(table, place + pass->width, precision, shift.im);
        }
    }
    bf_status status = room ? bf_make_buffer(context, bytes, table, &pass->shifts)
                            : bf_fail(BF_NO_MEMORY, "there is no memory for its twiddles");
    bf_roots_release(&roots);
    free(table);
    return status;
}

static bf_status compile(bf_stockham_pass *pass, cl_context context, const bf_found_device *found,
                         const bf_stockham *fft)
{
    char options[256];
    snprintf(options, sizeof options,
             "-w -DREAL=%s -DLENGTH_BITS=%d -DLEVELS=%d -DSPAN_BITS=%d -DCOLUMNS=%d -DITEMS=%d "
             "-DWIDTH=%d -DTWICE_WIDTH=%d -DAHEAD=%d",
             fft->precision == BF_DOUBLE ? "double" : "float", bf_log2(fft->length), pass->levels,
             pass->span_bits, pass->columns, pass->items, pass->width, 2 * pass->width,
             pass->width > 1 ? 2 : 0);
    return bf_build_kernels(context, found->handle, BF_STOCKHAM_SOURCE, options, 1,
                            (const char *[]){"stockham"}, &pass->kernel);
}

bf_status bf_stockham_init(bf_stockham *fft, cl_context context, const bf_found_device *device,
                           bf_precision precision, int64_t length)
{
    *fft = (bf_stockham){.precision = precision, .length = length};
    cut_into_passes(fft, best_shape(device, precision));
    union {
        double doubles[2 << MAX_LEVELS];
        float singles[2 << MAX_LEVELS];
    } roots = {{0}};
    for (int half = 1; half < 1 << MAX_LEVELS; half *= 2)
        for (int j = 0; j < half; j++)
            bf_set_element(&roots, half + j, precision, bf_root(j, 2 * half));
    bf_status status = bf_make_buffer(context, sizeof roots, &roots, &fft->roots);
    for (bf_stockham_pass *pass = fft->pass; pass < fft->pass + fft->passes && !status; pass++)
        if (!(status = compile(pass, context, device, fft)) && pass->span_bits)
            status = make_shifts(pass, context, precision);
    return status;
}

void bf_stockham_release(bf_stockham *fft)
{
    for (int p = 0; p < fft->passes; p++) {
        bf_release_kernel(fft->pass[p].kernel);
        bf_release_buffer(fft->pass[p].shifts);
    }
    bf_release_buffer(fft->roots);
    *fft = (bf_stockham){0};
}

/* The passes alternate between `data` and `scratch`. The last pass writes the same elements that it
 * reads, so it can work in place, and always ends in `data`. */
void bf_stockham_enqueue(const bf_stockham *fft, bf_commands *commands, cl_mem data, cl_mem scratch,
                         int64_t batch, int sign)
{
    const cl_int conjugate = -sign;
    for (int p = 0; p < fft->passes; p++) {
        const bf_stockham_pass *pass = &fft->pass[p];
        cl_mem source = p % 2 ? scratch : data;
        cl_mem target = p % 2 || p == fft->passes - 1 ? data : scratch;
        size_t group = (size_t)pass->items;
        size_t all = group * (size_t)(batch * (fft->length >> pass->levels) / pass->columns);
        bf_launch(commands, pass->kernel, (size_t[]){all, 1, 1}, (size_t[]){group, 1, 1},
                  (bf_argument[]){BF_ARGUMENT(source),
                                  BF_ARGUMENT(target),
                                  BF_ARGUMENT(fft->roots),
                                  BF_ARGUMENT(pass->shifts),
                                  BF_ARGUMENT(conjugate),
                                  {0}});
    }
}
