/* Predicts a job's time, memory and traffic on a described machine. It calls no MPI. */
#ifndef BF_PREDICTION_H
#define BF_PREDICTION_H

#include "core/problem.h"
#include "src/job/settings.h"

/* `report` gets JSON text, for free(). */
bf_status bf_predict_job(const bigfft_machine *machine, bigfft_job *job, char **report);

/* The most memory that one of `ranks` ranks on a node takes for the job's problem, with the
 * pipeline. It is 0 for a problem that cannot be planned. */
int64_t bf_predict_memory(const bigfft_job *job, const bf_problem *problem, int ranks);

#endif
