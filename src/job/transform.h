/* Drives a job that transforms: it plans, times each benchmark case in turn, verifies the results,
 * publishes the output and makes the report. */
#ifndef BF_TRANSFORM_H
#define BF_TRANSFORM_H

#include "src/job/run.h"

/* Collective. `report` gets JSON text, for free(). After a failed verification there is a report
 * too, `wrong` is set and the status is BF_FAILED. */
bf_status bf_run_transform(const bf_run *run, char **report, bool *wrong);

#endif
