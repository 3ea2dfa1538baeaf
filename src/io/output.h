/* An output file of any format, of which each rank writes its own parts. It is written under a
 * hidden name, and takes its own name only when it is whole. */
#ifndef BF_OUTPUT_H
#define BF_OUTPUT_H

#include "src/io/hdf5/update.h"
#include "src/io/input.h"
#include "src/io/partial.h"

typedef struct {
    MPI_Comm comm;
    int rank;
    bf_partial which;
    bf_contents contents;
    char path[PATH_MAX]; /* of the data file, even if the user named its header */
    bf_file file;
    bf_hdf5_update hdf5; /* used on rank 0, for a dataset */
} bf_output;

/* Collective. Creates the hidden file, and so finds out before any work whether an array with these
 * contents can be written to `path`. `input` is the file that it is computed from, or null. */
bf_status bf_output_create(bf_output *output, MPI_Comm comm, bf_partial which, const char *path,
                           bf_contents contents, const bf_input *input);

/* What a later run must know to go on with an unfinished output. */
typedef struct {
    int64_t bytes;          /* the size of the hidden file; 0 if there is none yet */
    int64_t offset;         /* of the first element */
    uint64_t older_version; /* of the HDF5 file that the hidden file is a copy of */
} bf_output_state;

/* Collective. As bf_output_create, but the hidden file is named by `tag`, has its disk space from
 * the start, and is not removed after a failure. If `state` describes such a file, that is opened.
 * Otherwise rank 0's `state` gets the description of the new one. */
bf_status bf_output_resume(bf_output *output, MPI_Comm comm, const char *path, bf_contents contents,
                           const bf_input *input, const char *tag, bf_output_state *state);

/* The path of the file that has the data of an output with this name, after symbolic links. */
bf_status bf_output_target(const char *path, bf_format format, char target[PATH_MAX]);

/* The size of an output's data file, apart from the other contents of an HDF5 file. */
int64_t bf_output_bytes(bf_contents contents);

/* Writes a range of elements, numbered in row-major order. An output of squared magnitudes takes
 * the elements themselves. Several threads may write at once. */
bf_status bf_output_write(const bf_output *output, bf_range range, bf_precision precision,
                          const void *data);

/* Collective. Flushes the outputs and gives them their names. It must be given all outputs that the
 * process has created, and at least one. */
bf_status bf_output_publish(bf_output *outputs, int count);

/* Removes the hidden files unless they were published. It accepts an output that is all zeros, or
 * whose creation failed. */
void bf_output_close(bf_output *output);

#endif
