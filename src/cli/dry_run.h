/* --dry-run predicts a job's time and memory on a described machine. It calls no MPI. */
#ifndef BF_DRY_RUN_H
#define BF_DRY_RUN_H

#include "src/cli/settings.h"

/* `copies`, the number of processes that the launcher started, is the default of --ranks. */
bf_status bf_dry_run(const bf_settings *settings, int copies);

#endif
