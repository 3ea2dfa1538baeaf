/* One rank's access to a file through MPI-IO.
 *
 * A share is one contiguous run, so each rank reads and writes by itself, on a file that it has
 * opened by itself: a path that some node lacks is then an error to vote on, and never a hang
 * inside a collective call. */
#ifndef BF_FILE_H
#define BF_FILE_H

#include "core/status.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool open;
    int descriptor;
    MPI_File handle;
    const char *name; /* for messages */
} bf_file;

/* Takes over an open descriptor, and closes it on failure. */
bf_status bf_file_adopt(bf_file *file, int descriptor, const char *name, bool writing);

/* Any size; a short transfer is a failure. */
bf_status bf_file_read(const bf_file *file, int64_t offset, void *data, int64_t bytes);
bf_status bf_file_write(const bf_file *file, int64_t offset, const void *data, int64_t bytes);

/* With `durable`, waits for the storage and reports what it refused, such as a full quota. */
bf_status bf_file_close(bf_file *file, bool durable);

/* The message for a path that rank 0 could open and this rank cannot. */
bf_status bf_file_unshared(const char *path, const char *reason);

#endif
