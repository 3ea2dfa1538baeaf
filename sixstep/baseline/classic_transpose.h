/* The classic baseline's distributed transposes. Each packs, makes one blocking all-to-all, and
 * transposes locally, in three separate sweeps over the data. */
#ifndef BF_CLASSIC_TRANSPOSE_H
#define BF_CLASSIC_TRANSPOSE_H

#include "core/roots.h"
#include "sixstep/algorithm.h"

typedef struct {
    const bf_resources *resources;
    int *counts; /* room for MPI_Alltoallv's counts and displacements: four entries a rank */
    bf_phases *phases;
} bf_transposer;

/* A matrix in row-major order, distributed in `shares`. For a transpose, the ranks divide its
 * columns equally. */
typedef struct {
    int64_t rows, columns;
    bf_distribution shares;
} bf_matrix;

static inline bf_range bf_columns_of(const bf_matrix *matrix, int rank)
{
    bf_distribution columns = bf_equal_shares(matrix->columns, matrix->shares.owners);
    return bf_array_range(&columns, rank);
}

/* Transposes the matrix in `from`, so that `to` holds this rank's columns as rows. `spare` is a
 * work array, and may be `from`. */
void bf_columns_to_rows(const bf_transposer *transposer, const bf_matrix *matrix, bf_complex *from,
                        bf_complex *to, bf_complex *spare);

/* Does the reverse of bf_columns_to_rows, and overwrites `from`. */
void bf_rows_to_columns(const bf_transposer *transposer, const bf_matrix *matrix, bf_complex *from,
                        bf_complex *to);

#endif
