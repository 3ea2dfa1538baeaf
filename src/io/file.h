/* One rank's reads and writes of a file.
 *
 * A share is one contiguous run, so each rank reads and writes by itself, on a file that it has
 * opened by itself: a path that some node lacks is then an error to vote on, and never a hang
 * inside a collective call. MPI-IO would add nothing to such transfers, and Open MPI's locks the
 * whole file for each write on NFS, so they are POSIX calls. */
#ifndef BF_FILE_H
#define BF_FILE_H

#include "core/status.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool open, on_nfs;
    int descriptor;
    const char *name; /* for messages */
} bf_file;

/* Takes over an open descriptor. */
bf_file bf_file_adopt(int descriptor, const char *name);

/* These take any size. A short transfer is a failure, and so is an interrupt (interrupt.h). */
bf_status bf_file_read(const bf_file *file, int64_t offset, void *data, int64_t bytes);
bf_status bf_file_write(const bf_file *file, int64_t offset, const void *data, int64_t bytes);

/* With `durable`, waits for the storage and reports what it refused, such as a full quota. */
bf_status bf_file_close(bf_file *file, bool durable);

/* The message for a path that rank 0 could open and this rank cannot. */
bf_status bf_file_unshared(const char *path, const char *reason);

#endif
