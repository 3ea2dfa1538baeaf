/* An input file of any format, of which each rank reads its own parts. */
#ifndef BF_INPUT_H
#define BF_INPUT_H

#include "src/io/contents.h"
#include "src/io/file.h"
#include "src/io/hdf5/reader.h"
#include "src/io/means.h"

#include <mpi.h>

typedef struct {
    const char *path;
    const char *type; /* the name of a raw file's element type; null for other files */
    int64_t channel;  /* -1 if the user has named no channel */
} bf_input_request;

typedef struct {
    bf_input_request request;
    bf_contents contents; /* the array that is read, which is the stored one unless it is padded */
    bf_contents stored;
    bf_padding padding;
    char data_path[PATH_MAX];
    const char *dataset;  /* the part of the request's path that names one, or null */
    bf_hdf5_reader *hdf5; /* null if the elements lie at the contents' offset as they are */
    bf_file file;
    char *decoded;       /* all of the data, if the file has it as text; otherwise null */
    _Atomic double peak; /* the largest magnitude that this rank has read */
} bf_input;

/* Collective. Close the input after a failure too. */
bf_status bf_input_open(bf_input *input, MPI_Comm comm, bf_input_request request);
void bf_input_close(bf_input *input);

/* Describes the file from its header alone. It needs no MPI. */
bf_status bf_input_inspect(bf_input_request request, bf_contents *contents);

/* From now on the input presents the padded array, whose lengths its contents get. */
void bf_input_pad(bf_input *input, bf_padding padding);

/* Collective. Makes the padding the means instead of zeros. */
bf_status bf_input_find_means(bf_input *input, MPI_Comm comm, bf_means_progress progress);

/* Reads a range of elements, numbered in the file's own order, and converts them to `kind`. NaN and
 * infinity are refused. Several threads may read at once. */
bf_status bf_input_read(bf_input *input, bf_range range, bf_element_kind kind, void *data);

/* Lets the system bring a range of elements into its cache. */
void bf_input_read_ahead(bf_input *input, bf_range range);

/* Collective. After reading, refuses data whose largest value is too small for the precision. */
bf_status bf_input_check_range(const bf_input *input, MPI_Comm comm, bf_precision precision);

#endif
