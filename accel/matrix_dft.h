/* DFTs computed as matrix products, on data that is already in the device's memory.
 *
 * With L = R Z, the R subsequences x[r + R n] are multiplied by the DFT matrix of order Z, and then
 * merged two at a time by radix-2 butterflies. The kernel MM-DFT has R = 1; MV-FFT has a small Z,
 * and R a power of two. */
#ifndef BF_MATRIX_DFT_H
#define BF_MATRIX_DFT_H

#include "accel/matrix_engine.h"
#include "core/sizes.h"

typedef struct {
    bf_product dft;
    cl_mem twiddles;          /* element h + j is w_2h^j, for merging two DFTs of h points */
    bf_product diagonals[16]; /* the twiddles as diagonal matrices, for BF_MV_FFT_BY_MATRICES */
} bf_matrix_tables;

typedef struct {
    bf_matrix_engine engine;
    bf_sizes lengths;
    bf_matrix_tables *tables; /* one for each of the lengths */
} bf_matrix_dft;

/* Prepares DFTs of these lengths, for calls of up to so many elements, all on this one queue.
 * Release `dft` after a failure too. */
bf_status bf_matrix_dft_init(bf_matrix_dft *dft, cl_context context, cl_device_id device,
                             cl_command_queue queue, bf_precision precision, bf_recipe recipe,
                             const bf_sizes *lengths, int64_t elements);
void bf_matrix_dft_release(bf_matrix_dft *dft);

/* Queues `batch` DFTs that transform `data` in place. `scratch` is a work buffer of the same
 * size. */
void bf_matrix_dft_enqueue(const bf_matrix_dft *dft, bf_commands *commands, cl_mem data,
                           cl_mem scratch, int64_t length, int64_t batch, int sign);

#endif
