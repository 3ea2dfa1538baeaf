/* The OpenCL kernels for a device's passes (core/device_passes.h), with their tables of roots. Each
 * is made when it is first needed, and kept. */
#ifndef BF_PASS_KERNELS_H
#define BF_PASS_KERNELS_H

#include "accel/commands.h"
#include "accel/stockham.h"
#include "core/sizes.h"

/* The tables of core/roots.h for one order. */
typedef struct {
    cl_mem coarse, fine;
    cl_int fine_bits;
} bf_device_roots;

typedef struct {
    bf_stockham_shape shape;
    cl_kernel kernel;
    cl_mem roots;
} bf_stockham_kernel;

typedef struct {
    cl_context context;
    cl_device_id device;
    bf_precision precision;
    bf_tile_limits limits;
    bf_sizes orders;
    bf_device_roots roots[BF_MAX_SIZES]; /* one for each of the orders */
    int kernels;
    bf_stockham_kernel *stockham;
    cl_kernel move;
} bf_pass_kernels;

void bf_pass_kernels_init(bf_pass_kernels *kernels, cl_context context,
                          const bf_found_device *device, bf_precision precision);
void bf_pass_kernels_release(bf_pass_kernels *kernels);

/* These two make what a pass needs: with its DFTs, or as a move that only twiddles and scales. */
bf_status bf_prepare_stockham(bf_pass_kernels *kernels, const bf_device_pass *pass);
bf_status bf_prepare_move(bf_pass_kernels *kernels, const bf_device_pass *pass);

/* These two queue a pass that has been prepared in that way. */
void bf_enqueue_stockham(const bf_pass_kernels *kernels, bf_commands *commands,
                         const bf_device_pass *pass, const cl_mem buffers[2]);
void bf_enqueue_move(const bf_pass_kernels *kernels, bf_commands *commands,
                     const bf_device_pass *pass, const cl_mem buffers[2]);

#endif
