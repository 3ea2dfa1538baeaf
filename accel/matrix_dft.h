/* DFTs on a matrix engine, for data that is already there.
 *
 * With L = R Z, the R subsequences x[r + R n] are multiplied by the DFT matrix of order Z, and
 * merged two at a time. MM-DFT has R = 1; MV-FFT has a small Z, and R a power of two. */
#ifndef BF_MATRIX_DFT_H
#define BF_MATRIX_DFT_H

#include "accel/matrix_engine.h"
#include "core/sizes.h"

typedef struct {
    bf_product dft;
    cl_mem twiddles;          /* w_2h^j at h + j, for the merge of each span h */
    bf_product diagonals[16]; /* the same as matrices, for the kernel that has them */
} bf_matrix_tables;

typedef struct {
    bf_matrix_engine engine;
    bf_sizes lengths;
    bf_matrix_tables *tables; /* for each length */
} bf_matrix_dft;

/* For calls of up to so many elements, on this one queue. Release it after a failure too. */
bf_status bf_matrix_dft_init(bf_matrix_dft *dft, cl_context context, cl_device_id device,
                             cl_command_queue queue, bf_precision precision, bf_recipe recipe,
                             const bf_sizes *lengths, int64_t elements);
void bf_matrix_dft_release(bf_matrix_dft *dft);

/* Transforms `data` through `scratch`, of the same size. */
void bf_matrix_dft_enqueue(const bf_matrix_dft *dft, bf_commands *commands, cl_mem data,
                           cl_mem scratch, int64_t length, int64_t batch, int sign);

#endif
