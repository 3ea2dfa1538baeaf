/* An output file that appears under its name only when whole. The ranks write a hidden file in
 * the same folder, and rank 0 renames it; any other end removes it. One output at a time. */
#ifndef BF_OUTPUT_H
#define BF_OUTPUT_H

#include "core/arith.h"
#include "src/io/file.h"

#include <limits.h>

typedef struct {
    MPI_Comm comm;
    int rank;
    bf_file file;
    char target[PATH_MAX]; /* on rank 0, with symbolic links followed */
} bf_output;

/* Collective. Finds out at once whether `points` complex doubles can be written there. */
bf_status bf_output_create(bf_output *output, MPI_Comm comm, const char *path, int64_t points);

bf_status bf_output_write(const bf_output *output, bf_range range, const double *data);

/* Collective. */
bf_status bf_output_publish(bf_output *output);

/* Removes what was not published. Accepts an output that is all zeros, or failed. */
void bf_output_close(bf_output *output);

#endif
