/* A run of the command: plan, time the contenders in turn, verify, publish and report. */
#ifndef BF_RUN_H
#define BF_RUN_H

#include "src/cli/settings.h"

#include <jansson.h>
#include <mpi.h>

/* Collective. After a failed verification the status is BF_FAILED, and `wrong` is set. With
 * `records`, the report is handed over there, for json_decref(), instead of printed. */
bf_status bf_run(const bf_settings *settings, MPI_Comm comm, json_t **records, bool *wrong);

#endif
