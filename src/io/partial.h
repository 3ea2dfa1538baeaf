/* Hidden files that take an output's name only when whole. Any other end removes them, even a
 * fatal signal or a library's call of exit. A process has one set at a time: the data, the text
 * beside it, and a filter's spectrum. */
#ifndef BF_PARTIAL_H
#define BF_PARTIAL_H

#include "core/status.h"

#include <mpi.h>
#include <stdint.h>

typedef enum { BF_DATA_FILE, BF_TEXT_FILE, BF_SPECTRUM_FILE, BF_PARTIAL_FILES } bf_partial;

/* On one rank: makes the file beside where `path` leads, if that can be written. A large one is
 * striped. It gets the permissions of the file that it is to replace. */
bf_status bf_partial_create(bf_partial which, const char *path, int64_t bytes, int *descriptor);

/* Collective. Opens one of rank 0's files on the other ranks. */
bf_status bf_partial_join(MPI_Comm comm, bf_partial joined, const char *path, int *descriptor);

/* Collective. Rank 0 gives the files their names, and returns an errno. */
int bf_partial_rename(MPI_Comm comm);

void bf_partial_remove(void);

#endif
