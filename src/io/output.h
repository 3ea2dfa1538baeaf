/* An output file of any format, of which each rank writes its own parts. It is written under a
 * hidden name, and takes its own name only when it is whole. */
#ifndef BF_OUTPUT_H
#define BF_OUTPUT_H

#include "src/io/input.h"
#include "src/io/partial.h"

typedef struct {
    MPI_Comm comm;
    int rank;
    bf_partial which;
    bf_contents contents;
    char path[PATH_MAX]; /* of the data file, even if the user named its header */
    bf_file file;
} bf_output;

/* Collective. Creates the hidden file, and so finds out before any work whether an array with these
 * contents can be written to `path`. `input` is the file that it is computed from, or null. */
bf_status bf_output_create(bf_output *output, MPI_Comm comm, bf_partial which, const char *path,
                           bf_contents contents, const bf_input *input);

/* Writes a range of elements, numbered in row-major order. */
bf_status bf_output_write(const bf_output *output, bf_range range, bf_precision precision,
                          const void *data);

/* Collective. Flushes the outputs and gives them their names. It must be given all outputs that the
 * process has created, and at least one. */
bf_status bf_output_publish(bf_output *outputs, int count);

/* Removes the hidden files unless they were published. It accepts an output that is all zeros, or
 * whose creation failed. */
void bf_output_close(bf_output *output);

#endif
