/* --dry-run: what a job would take on a described machine. It calls no MPI. */
#ifndef BF_DRY_RUN_H
#define BF_DRY_RUN_H

#include "src/cli/settings.h"

/* `copies`, of the launcher, stands in for --ranks. */
bf_status bf_dry_run(const bf_settings *settings, int copies);

#endif
