/* One rank's reads and writes of a file.
 *
 * Each rank opens the file by itself, and reads or writes long contiguous ranges with POSIX calls.
 * A path that some node lacks is then an error that the ranks can agree on, and never a hang inside
 * a collective call. MPI-IO would not speed up such transfers, and Open MPI's implementation locks
 * the whole file for each write on NFS. */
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

/* Both functions transfer any number of bytes. They fail if the file ends early, if the disk is
 * full, or if the job is interrupted (interrupt.h). */
bf_status bf_file_read(const bf_file *file, int64_t offset, void *data, int64_t bytes);
bf_status bf_file_write(const bf_file *file, int64_t offset, const void *data, int64_t bytes);

/* With `durable`, this waits until the storage has the data, and reports late errors such as a full
 * quota. */
bf_status bf_file_close(bf_file *file, bool durable);

/* Fails with the message for a path that rank 0 could open and this rank cannot. */
bf_status bf_file_unshared(const char *path, const char *reason);

#endif
