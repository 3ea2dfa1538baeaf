/* Our Stockham FFT of one length on an OpenCL device, for data that is already in the device's
 * memory. */
#ifndef BF_STOCKHAM_H
#define BF_STOCKHAM_H

#include "accel/commands.h"
#include "accel/placement.h"

enum { BF_STOCKHAM_MAX_PASSES = 9 };

typedef struct {
    int levels, span_bits;
    int width, columns, items; /* WIDTH, COLUMNS and ITEMS in stockham.cl */
    cl_kernel kernel;
    cl_mem shifts;
} bf_stockham_pass;

typedef struct {
    bf_precision precision;
    int64_t length;
    int passes;
    bf_stockham_pass pass[BF_STOCKHAM_MAX_PASSES];
    cl_mem roots;
} bf_stockham;

/* Compiles the kernels and makes the twiddle tables for one length. Release `fft` after a failure
 * too. */
bf_status bf_stockham_init(bf_stockham *fft, cl_context context, const bf_found_device *device,
                           bf_precision precision, int64_t length);
void bf_stockham_release(bf_stockham *fft);

/* Queues `batch` FFTs that transform `data` in place. `scratch` is a work buffer of the same
 * size. */
void bf_stockham_enqueue(const bf_stockham *fft, bf_commands *commands, cl_mem data, cl_mem scratch,
                         int64_t batch, int sign);

#endif
