/* An array in a file that every rank reads its part of. */
#ifndef BF_INPUT_H
#define BF_INPUT_H

#include "src/io/contents.h"
#include "src/io/file.h"

#include <mpi.h>

typedef struct {
    const char *path;
    const char *type; /* NumPy's name for the elements of a raw file; else null */
    int64_t channel;  /* -1 where none is named */
} bf_input_request;

typedef struct {
    bf_input_request request;
    bf_contents contents;
    char data_path[PATH_MAX];
    bf_file file;
    char *buffer;
    char *decoded; /* the data, where the file has it as text */
    double peak;   /* the largest magnitude that this rank has read */
} bf_input;

/* Collective. Close the input after a failure too. */
bf_status bf_input_open(bf_input *input, MPI_Comm comm, bf_input_request request);
void bf_input_close(bf_input *input);

/* Without MPI, and without reading the data. */
bf_status bf_input_inspect(bf_input_request request, bf_contents *contents);

/* The elements in a range of the file's own order. NaN and infinity are refused. */
bf_status bf_input_read(bf_input *input, bf_range range, bf_element_kind kind, void *data);

/* Collective. Refuses data, once read, of which all underflows. */
bf_status bf_input_check_range(const bf_input *input, MPI_Comm comm, bf_precision precision);

#endif
