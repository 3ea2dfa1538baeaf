/* Predicts a job's time, memory and traffic on a described machine. It calls no MPI. */
#ifndef BF_PREDICTION_H
#define BF_PREDICTION_H

#include "src/job/settings.h"

/* `report` gets JSON text, for free(). */
bf_status bf_predict_job(const bigfft_machine *machine, bigfft_job *job, char **report);

#endif
