#include "accel/stockham.h"

#include "core/element.h"
#include "stockham_source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LEVELS = 9 }; /* three rounds of radix 8 */

bf_status bf_opencl_check(cl_int error, const char *doing)
{
    if (error == CL_SUCCESS)
        return BF_OK;
    bool memory = error == CL_MEM_OBJECT_ALLOCATION_FAILURE || error == CL_OUT_OF_RESOURCES ||
                  error == CL_OUT_OF_HOST_MEMORY;
    return bf_fail(BF_FAILED, "OpenCL error %d while %s%s", error, doing,
                   memory ? "; another job may hold its memory" : "");
}

/* The largest tile that suits the device. A processor runs a group as one item with wide vectors,
 * in its level-2 cache. A GPU gives each butterfly an item, and keeps several groups in the local
 * memory of each unit; 16 columns are a run of 256 bytes. */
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

/* Two passes at least, or there would be no neighbouring columns. */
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

static bf_status upload(cl_context context, void *table, size_t bytes, cl_mem *buffer)
{
    cl_int error;
    *buffer =
        clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, bytes, table, &error);
    return bf_opencl_check(error, "storing the twiddles");
}

/* For each vector of columns and each level, the real parts of the shifts, then the imaginary. */
static bf_status make_shifts(bf_stockham_pass *pass, cl_context context, bf_precision precision)
{
    int64_t span = bf_pow2(pass->span_bits);
    size_t bytes = (size_t)(span * pass->levels * bf_element_bytes(precision));
    void *table = malloc(bytes);
    bf_roots roots = {0};
    bool room = table && bf_roots_init(&roots, span << pass->levels);
    for (int64_t c = 0; c < span && room; c++) {
        for (int level = 0; level < pass->levels; level++) {
            bf_complex shift = bf_root_minus_one(&roots, c << (pass->levels - 1 - level));
            int64_t place =
                (c / pass->width * pass->levels + level) * 2 * pass->width + c % pass->width;
            bf_set_real(table, place, precision, shift.re);
            bf_set_real(table, place + pass->width, precision, shift.im);
        }
    }
    bf_status status = room ? upload(context, table, bytes, &pass->shifts)
                            : bf_fail(BF_NO_MEMORY, "there is no memory for its twiddles");
    bf_roots_release(&roots);
    free(table);
    return status;
}

static bf_status explain_build(cl_program program, cl_device_id device, cl_int error)
{
    size_t bytes = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = calloc(bytes + 1, 1);
    if (log)
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    const char *line = log && strstr(log, "error") ? strstr(log, "error") : "no log";
    bf_set_message("its kernel does not build (OpenCL error %d; %.*s)", error,
                   (int)strcspn(line, "\n"), line);
    free(log);
    return BF_FAILED;
}

static bf_status compile(bf_stockham_pass *pass, cl_context context, const bf_found_device *found,
                         const bf_stockham *fft)
{
    const char *source = BF_STOCKHAM_SOURCE;
    cl_device_id device = found->handle;
    cl_int error;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
    if (error)
        return bf_opencl_check(error, "loading the kernel");
    char options[256];
    snprintf(options, sizeof options,
             "-w -DREAL=%s -DLENGTH_BITS=%d -DLEVELS=%d -DSPAN_BITS=%d -DCOLUMNS=%d -DITEMS=%d "
             "-DWIDTH=%d -DTWICE_WIDTH=%d -DAHEAD=%d",
             fft->precision == BF_DOUBLE ? "double" : "float", bf_log2(fft->length), pass->levels,
             pass->span_bits, pass->columns, pass->items, pass->width, 2 * pass->width,
             pass->width > 1 ? 2 : 0);
    error = clBuildProgram(program, 1, &device, options, NULL, NULL);
    bf_status status = error ? explain_build(program, device, error) : BF_OK;
    if (!status) {
        pass->kernel = clCreateKernel(program, "stockham", &error);
        status = bf_opencl_check(error, "creating the kernel");
    }
    clReleaseProgram(program);
    return status;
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
    bf_status status = upload(context, &roots, sizeof roots, &fft->roots);
    for (bf_stockham_pass *pass = fft->pass; pass < fft->pass + fft->passes && !status; pass++)
        if (!(status = compile(pass, context, device, fft)) && pass->span_bits)
            status = make_shifts(pass, context, precision);
    return status;
}

void bf_stockham_release(bf_stockham *fft)
{
    for (int p = 0; p < fft->passes; p++) {
        if (fft->pass[p].kernel)
            clReleaseKernel(fft->pass[p].kernel);
        if (fft->pass[p].shifts)
            clReleaseMemObject(fft->pass[p].shifts);
    }
    if (fft->roots)
        clReleaseMemObject(fft->roots);
    *fft = (bf_stockham){0};
}

/* The passes go to and fro. The last writes where it has read, so it can work in place. */
cl_int bf_stockham_enqueue(const bf_stockham *fft, cl_command_queue queue, cl_mem data,
                           cl_mem scratch, int64_t batch, int sign, cl_event *events)
{
    const cl_int conjugate = -sign;
    cl_int error = CL_SUCCESS;
    for (int p = 0; p < fft->passes && !error; p++) {
        const bf_stockham_pass *pass = &fft->pass[p];
        const cl_mem buffers[] = {p % 2 ? scratch : data,
                                  p % 2 || p == fft->passes - 1 ? data : scratch, fft->roots,
                                  pass->shifts};
        error = clSetKernelArg(pass->kernel, BF_COUNT(buffers), sizeof conjugate, &conjugate);
        for (int i = 0; i < BF_COUNT(buffers) && !error; i++)
            error = clSetKernelArg(pass->kernel, (cl_uint)i, sizeof(cl_mem), &buffers[i]);
        size_t group = (size_t)pass->items;
        size_t all = group * (size_t)(batch * (fft->length >> pass->levels) / pass->columns);
        if (!error)
            error = clEnqueueNDRangeKernel(queue, pass->kernel, 1, NULL, &all, &group, 0, NULL,
                                           events ? &events[p] : NULL);
    }
    return error;
}
