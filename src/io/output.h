/* An output that appears under its name only when whole. Each rank writes its own part. */
#ifndef BF_OUTPUT_H
#define BF_OUTPUT_H

#include "src/io/input.h"
#include "src/io/partial.h"

typedef struct {
    MPI_Comm comm;
    int rank;
    bf_partial which;
    bf_contents contents;
    char path[PATH_MAX]; /* of the data */
    bf_file file;
} bf_output;

/* Collective. Finds out at once whether an array of this format, type and shape can be written
 * there. `input` is what it is made from, or null. */
bf_status bf_output_create(bf_output *output, MPI_Comm comm, bf_partial which, const char *path,
                           bf_contents contents, const bf_input *input);

bf_status bf_output_write(const bf_output *output, bf_range range, bf_precision precision,
                          const void *data);

/* Collective. Takes all that were created, and at least one. */
bf_status bf_output_publish(bf_output *outputs, int count);

/* Removes what was not published. Accepts an output that is all zeros, or failed. */
void bf_output_close(bf_output *output);

#endif
