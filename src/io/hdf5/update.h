/* An output that is a dataset of an HDF5 file. The partial file starts as a copy of the older file,
 * which is never written to, so that no failure can harm its other contents. If another job has
 * replaced the older file by the time that the output is whole, the dataset moves to a copy of the
 * newer one. All of this is done by rank 0. */
#ifndef BF_HDF5_UPDATE_H
#define BF_HDF5_UPDATE_H

#include "src/io/contents.h"
#include "src/io/file.h"
#include "src/io/partial.h"

#include <sys/stat.h>

typedef struct {
    bf_partial which;
    const char *path, *dataset;
    bf_file older;      /* locked against programs that would write to it */
    struct stat copied; /* the older file when it was copied; zeros if there was none */
    bf_file lock;
    char lock_path[PATH_MAX + 32];
} bf_hdf5_update;

/* Fails unless an output's name gives a dataset, and this build can write it. */
bf_status bf_hdf5_check_output(const char *name);

/* Creates the partial file, opens it as `file`, and sets contents->offset. The update's first three
 * fields must be set. */
bf_status bf_hdf5_update_begin(bf_hdf5_update *update, bf_contents *contents, bf_file *file);

/* A number that tells the older file, as it was copied, from a later state of it. */
uint64_t bf_hdf5_older_version(const bf_hdf5_update *update);

/* In place of bf_hdf5_update_begin, for a partial file that was copied from this version. */
bf_status bf_hdf5_update_resume(bf_hdf5_update *update, uint64_t older_version);

/* Once the partial file is whole and closed, makes sure that renaming it loses nothing. Other jobs
 * that write to the same file wait here until this one has called bf_hdf5_update_end. */
bf_status bf_hdf5_update_finish(bf_hdf5_update *update, bf_contents *contents);

/* Accepts an update that is all zeros. */
void bf_hdf5_update_end(bf_hdf5_update *update);

#endif
