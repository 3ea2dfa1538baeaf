/* The work that a job keeps on disk while it is out of core, and that a later run resumes. All
 * calls are collective. Rank 0 has the folder, and every rank has the journal. */
#ifndef BF_SAVED_WORK_H
#define BF_SAVED_WORK_H

#include "src/job/journal.h"
#include "src/job/scratch.h"

#include <sys/stat.h>

/* All zeros stand for no work. */
typedef struct {
    const bf_run *run;
    int rank;
    bf_scratch scratch;
    json_t *description; /* of the input and the problem, on rank 0 */
    struct stat input;   /* its state at the start of this run */
    bf_journal journal;
    bf_file data;     /* the scratch file, on every rank */
    bool is_finished; /* nothing is left that another run could use */
} bf_saved_work;

/* Loads the journal of an earlier run of this job, if there is one. Work that cannot be resumed is
 * removed, with a warning. */
bf_status bf_find_saved_work(bf_saved_work *work, const bf_run *run);

/* Removes the saved work, and warns that the job starts afresh for this reason. */
void bf_drop_saved_work(bf_saved_work *work, const char *reason);

/* Opens the output and the scratch file for the journal's plan. Unless the journal has finished
 * panels, they are created, which shows whether the disks have room. */
bf_status bf_open_work_files(bf_saved_work *work, bf_output *output);

/* Records one more panel, whose data is flushed. `sums` are this rank's, over that panel. */
bf_status bf_record_panel(bf_saved_work *work, const bf_panel_sums *sums);

/* After the first sweep, fails if the input has changed meanwhile, or is too small for the
 * precision. */
bf_status bf_end_reading(const bf_saved_work *work);

/* After the last panel, removes the scratch file. Fails if that was damaged. */
bf_status bf_end_sweeps(bf_saved_work *work);

/* Keeps work that a later run can resume, and then says so in the message of the job's `status`.
 * Otherwise it leaves nothing behind. The output must be closed. */
bf_status bf_leave_saved_work(bf_saved_work *work, bf_status status);

#endif
