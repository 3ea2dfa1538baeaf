/* A partial file is a hidden file that is renamed to an output's name once it is whole. Otherwise
 * it is removed, even after a fatal signal if handlers are allowed (fatal.h). A process has at most
 * one of each kind at a time: the data, its header, and a filter's spectrum. */
#ifndef BF_PARTIAL_H
#define BF_PARTIAL_H

#include "core/status.h"

#include <limits.h>
#include <mpi.h>
#include <stdint.h>

typedef enum { BF_DATA_FILE, BF_TEXT_FILE, BF_SPECTRUM_FILE, BF_PARTIAL_FILES } bf_partial;

enum { BF_PARTIAL_TAG_BYTES = 15, BF_PARTIAL_PATH_BYTES = PATH_MAX + 32 };

/* From now until bf_partial_remove, the files' names follow from the tag, and the data file is
 * never removed, so that a later run can go on with it. */
void bf_partial_use_tag(const char *tag);

/* The path of a partial file that is to become `target`. An empty tag gives a template. */
void bf_partial_name(bf_partial which, const char *target, const char *tag,
                     char hidden[BF_PARTIAL_PATH_BYTES]);

/* Called on rank 0. Opens the data file that an earlier run with the same tag has left. */
bf_status bf_partial_reopen(const char *path, int *descriptor);

/* Called on rank 0. Creates a partial file in the folder to which `path` leads, with the
 * permissions of the file that it is to replace. If `bytes` is large, the file is striped
 * (striping.h). */
bf_status bf_partial_create(bf_partial which, const char *path, int64_t bytes, int *descriptor);

/* Called on rank 0. They give the hidden name of a partial file, and give up that one file. It is
 * removed unless it has a fixed name. */
const char *bf_partial_path(bf_partial which);
void bf_partial_discard(bf_partial which);

/* Collective. Tells all ranks the names of rank 0's partial files, and opens one of them there. */
bf_status bf_partial_join(MPI_Comm comm, bf_partial joined, const char *path, int *descriptor);

/* Collective. Rank 0 renames the partial files, and returns 0 or an errno. */
int bf_partial_rename(MPI_Comm comm);

void bf_partial_remove(void);

#endif
