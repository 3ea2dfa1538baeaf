/* An output that appears under its name only when whole. Each rank writes its own part. */
#ifndef BF_OUTPUT_H
#define BF_OUTPUT_H

#include "src/io/input.h"

typedef struct {
    MPI_Comm comm;
    int rank;
    bf_contents contents;
    char path[PATH_MAX]; /* of the data */
    bf_file file;
} bf_output;

/* Collective. Finds out at once whether an array of this format, type and shape can be written
 * there. `input` is what it is made from, or null. */
bf_status bf_output_create(bf_output *output, MPI_Comm comm, const char *path, bf_contents contents,
                           const bf_input *input);

bf_status bf_output_write(const bf_output *output, bf_range range, bf_precision precision,
                          const void *data);

/* Collective. */
bf_status bf_output_publish(bf_output *output);

/* Removes what was not published. Accepts an output that is all zeros, or failed. */
void bf_output_close(bf_output *output);

#endif
