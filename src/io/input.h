/* A series in a file that every rank reads its part of. */
#ifndef BF_INPUT_H
#define BF_INPUT_H

#include "core/arith.h"
#include "src/io/file.h"
#include "src/io/npy.h"

typedef struct {
    bf_file file;
    bf_series series;
} bf_input;

/* Collective. Close the input after a failure too. */
bf_status bf_input_open(bf_input *input, MPI_Comm comm, const char *path);
void bf_input_close(bf_input *input);

/* From the header alone, without MPI. */
bf_status bf_input_length(const char *path, int64_t *points);

/* As complex doubles. NaN and infinity are refused. */
bf_status bf_input_read(const bf_input *input, bf_range range, double *data);

#endif
