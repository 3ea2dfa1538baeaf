/* A partial file is a hidden file that is renamed to an output's name once it is whole. Otherwise
 * it is removed, even after a fatal signal if handlers are allowed (fatal.h). A process has at most
 * one of each kind at a time: the data, its header, and a filter's spectrum. */
#ifndef BF_PARTIAL_H
#define BF_PARTIAL_H

#include "core/status.h"

#include <mpi.h>
#include <stdint.h>

typedef enum { BF_DATA_FILE, BF_TEXT_FILE, BF_SPECTRUM_FILE, BF_PARTIAL_FILES } bf_partial;

/* Called on rank 0. Creates a partial file in the folder to which `path` leads, with the
 * permissions of the file that it is to replace. If `bytes` is large, the file is striped
 * (striping.h). */
bf_status bf_partial_create(bf_partial which, const char *path, int64_t bytes, int *descriptor);

/* Collective. Tells all ranks the names of rank 0's partial files, and opens one of them there. */
bf_status bf_partial_join(MPI_Comm comm, bf_partial joined, const char *path, int *descriptor);

/* Collective. Rank 0 renames the partial files, and returns 0 or an errno. */
int bf_partial_rename(MPI_Comm comm);

void bf_partial_remove(void);

#endif
