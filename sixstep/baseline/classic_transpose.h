/* The classic baseline's distributed transposes: pack, one blocking all-to-all, and a blocked
 * local transpose, each a sweep of its own. */
#ifndef BF_CLASSIC_TRANSPOSE_H
#define BF_CLASSIC_TRANSPOSE_H

#include "core/roots.h"
#include "sixstep/algorithm.h"

typedef struct {
    const bf_resources *resources;
    int *counts; /* four tables of an entry a rank */
    bf_phases *phases;
} bf_transposer;

/* A matrix in row-major order, distributed in `shares`. The ranks divide its columns equally. */
typedef struct {
    int64_t rows, columns;
    bf_distribution shares;
} bf_matrix;

static inline bf_range bf_columns_of(const bf_matrix *matrix, int rank)
{
    bf_distribution columns = bf_equal_shares(matrix->columns, matrix->shares.owners);
    return bf_array_range(&columns, rank);
}

/* Leaves this rank's columns of the matrix, as rows, in `to`. `spare` may be `from`. */
void bf_columns_to_rows(const bf_transposer *transposer, const bf_matrix *matrix, bf_complex *from,
                        bf_complex *to, bf_complex *spare);

/* The reverse, which overwrites `from`. */
void bf_rows_to_columns(const bf_transposer *transposer, const bf_matrix *matrix, bf_complex *from,
                        bf_complex *to);

#endif
