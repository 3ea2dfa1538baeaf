/* The folder in which a job works out of core. Its name follows from the job's output, so that the
 * same job finds it again, and a lock in it keeps any second job out. It holds the journal and the
 * scratch file. The unfinished output lies beside the output, under a name that follows from the
 * folder's. Only rank 0 makes these calls. */
#ifndef BF_SCRATCH_H
#define BF_SCRATCH_H

#include "src/io/partial.h"
#include "src/job/run.h"

enum { BF_SCRATCH_PATH_BYTES = PATH_MAX + 64 };

typedef struct {
    char folder[PATH_MAX + 32];
    char journal[BF_SCRATCH_PATH_BYTES], data[BF_SCRATCH_PATH_BYTES];
    char tag[BF_PARTIAL_TAG_BYTES];                        /* of the partial files */
    char partial[BF_PARTIAL_FILES][BF_PARTIAL_PATH_BYTES]; /* empty without an output */
    bf_file lock;                                          /* open while the job has the folder */
} bf_scratch;

/* Takes the job's folder. Unless it `creates` one that is missing, the lock then stays closed. */
bf_status bf_scratch_open(bf_scratch *scratch, const bf_run *run, bool creates);

/* Makes the scratch file, with its disk space. */
bf_status bf_scratch_create_file(const bf_scratch *scratch, int64_t bytes);

/* Removes all work, and first the journal that vouches for it. */
void bf_scratch_clear(const bf_scratch *scratch);

/* Gives up the folder. If it is empty, it is removed. */
void bf_scratch_close(bf_scratch *scratch);

#endif
