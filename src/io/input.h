/* An input file of any format, of which each rank reads its own parts. */
#ifndef BF_INPUT_H
#define BF_INPUT_H

#include "src/io/contents.h"
#include "src/io/file.h"

#include <mpi.h>

typedef struct {
    const char *path;
    const char *type; /* the name of a raw file's element type; null for other files */
    int64_t channel;  /* -1 if the user has named no channel */
} bf_input_request;

typedef struct {
    bf_input_request request;
    bf_contents contents;
    char data_path[PATH_MAX];
    bf_file file;
    char *buffer;
    char *decoded; /* all of the data, if the file has it as text; otherwise null */
    double peak;   /* the largest magnitude that this rank has read */
} bf_input;

/* Collective. Close the input after a failure too. */
bf_status bf_input_open(bf_input *input, MPI_Comm comm, bf_input_request request);
void bf_input_close(bf_input *input);

/* Describes the file from its header alone. It needs no MPI. */
bf_status bf_input_inspect(bf_input_request request, bf_contents *contents);

/* Reads a range of elements, numbered in the file's own order, and converts them to `kind`. NaN and
 * infinity are refused. */
bf_status bf_input_read(bf_input *input, bf_range range, bf_element_kind kind, void *data);

/* Collective. After reading, refuses data whose largest value is too small for the precision. */
bf_status bf_input_check_range(const bf_input *input, MPI_Comm comm, bf_precision precision);

#endif
