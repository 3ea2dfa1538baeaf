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
    /* A second descriptor bypasses the system's cache for so many bytes at the file's start. It is
     * open unless they are 0. */
    int direct;
    int64_t direct_bytes;
    const char *name; /* for messages */
} bf_file;

/* Takes over an open descriptor. */
bf_file bf_file_adopt(int descriptor, const char *name);

/* Direct I/O pays for transfers of at least this length, in files of at least that size. */
enum { BF_LEAST_DIRECT_BYTES = 16 << 10, BF_LEAST_DIRECT_FILE_BYTES = 64 << 20 };

/* From now on, long transfers bypass the system's cache, if the file is large and its file system
 * allows that. Data that passes only once then needs no copy in the cache. What this process has
 * written must be flushed first. */
void bf_file_bypass_cache(bf_file *file);

/* A buffer that starts on a page, as direct I/O needs. */
typedef struct {
    void *block; /* release it with free() */
    char *data;  /* NULL if there is no memory */
} bf_aligned_buffer;

bf_aligned_buffer bf_aligned_buffer_allocate(int64_t bytes);

/* Both functions transfer any number of bytes. They fail if the file ends early, if the disk is
 * full, or if the job is interrupted (interrupt.h). */
bf_status bf_file_read(const bf_file *file, int64_t offset, void *data, int64_t bytes);
bf_status bf_file_write(const bf_file *file, int64_t offset, const void *data, int64_t bytes);

/* Fails if the file system or the process's limit has no room for a new file of so many bytes. */
bf_status bf_file_check_room(const bf_file *file, int64_t bytes);

bf_status bf_file_resize(const bf_file *file, int64_t bytes);

/* Takes the shared lock by which libhdf5's readers keep its writers out, until the file is closed.
 * It fails if a writer has the file, but not if the file system has no locks. */
bf_status bf_file_exclude_writers(const bf_file *file);

/* Gives the file disk space for its first so many bytes, so that later writes find room. Where the
 * file system cannot do that, the file only gets that size. */
bf_status bf_file_reserve(const bf_file *file, int64_t bytes);

/* These three are hints to the system's cache, and do nothing for a file that bypasses it. The
 * first ends the system's own guesses at what will be read next. */
void bf_file_expect_jumps(const bf_file *file);
void bf_file_read_ahead(const bf_file *file, int64_t offset, int64_t bytes);
void bf_file_start_flushing(const bf_file *file, int64_t offset, int64_t bytes);

/* Waits until the storage has all that was written. */
bf_status bf_file_flush(const bf_file *file);

/* With `durable`, this waits until the storage has the data, and reports late errors such as a full
 * quota. */
bf_status bf_file_close(bf_file *file, bool durable);

/* Fails with the message for a path that rank 0 could open and this rank cannot. */
bf_status bf_file_unshared(const char *path, const char *reason);

#endif
