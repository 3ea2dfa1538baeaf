/* The report of a job with many files, which has one record for each, in the order of the list. */
#ifndef BF_MANY_REPORTS_H
#define BF_MANY_REPORTS_H

#include "src/job/settings.h"

#include <jansson.h>

typedef struct {
    int place; /* in the list */
    const char *input, *output;
    int status;         /* as bigfft_job_run would return it for this file alone */
    const char *report; /* of that run; null if it has none */
    double seconds;
    bool reused_plan;
} bf_file_outcome;

/* Adds a file's outcome to a JSON array. After a failure, this thread's message gives the cause. */
void bf_add_outcome(json_t *outcomes, const bf_file_outcome *outcome);

/* Collective. Joins the ranks' arrays, which together have each of the `files` once, into `report`,
 * for free(). If files have failed, there is a report too, and the status is that of the first of
 * them. `wrong` is set if that one failed its verification. */
bf_status bf_join_outcomes(MPI_Comm comm, const json_t *outcomes, int files, char **report,
                           bool *wrong);

#endif
