/* Drives a job with many files. Groups of ranks work side by side (division.h), and each gives its
 * files, one after another, to the driver of a single transform. */
#ifndef BF_MANY_FILES_H
#define BF_MANY_FILES_H

#include "src/job/run.h"

/* Collective. `report` gets JSON text, for free(), unless the job is refused as a whole. The status
 * and `wrong` are then those of the first file in the list that failed. */
bf_status bf_run_many_files(const bf_run *run, char **report, bool *wrong);

#endif
