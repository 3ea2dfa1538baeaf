/* The classic baseline's distributed transposes: pack, one blocking all-to-all, and a blocked
 * local transpose, each a sweep of its own. */
#ifndef BF_CLASSIC_TRANSPOSE_H
#define BF_CLASSIC_TRANSPOSE_H

#include "core/region.h"
#include "sixstep/algorithm.h"

typedef struct {
    const bf_problem *problem;
    int *counts; /* four tables of an entry a rank */
    bf_phases *phases;
} bf_transposer;

/* A matrix in row-major order, distributed in `shares`. Its columns are dealt in equal blocks. */
typedef struct {
    int64_t rows, columns;
    bf_shares shares;
} bf_matrix;

static inline bf_range bf_columns_of(const bf_matrix *matrix, int rank)
{
    return bf_block_of(bf_equal_blocks(matrix->columns, matrix->shares.holders), rank);
}

/* Leaves this rank's columns of the matrix, as rows, in `to`. `spare` may be `from`. */
void bf_columns_to_rows(const bf_transposer *transposer, const bf_matrix *matrix, bf_complex *from,
                        bf_complex *to, bf_complex *spare);

/* The reverse, which overwrites `from`. */
void bf_rows_to_columns(const bf_transposer *transposer, const bf_matrix *matrix, bf_complex *from,
                        bf_complex *to);

#endif
