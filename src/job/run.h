/* What all parts of a running job share. */
#ifndef BF_RUN_H
#define BF_RUN_H

#include "src/job/events.h"
#include "src/job/meter.h"
#include "src/job/problem.h"

typedef struct {
    const bigfft_job *job;
    MPI_Comm comm;
    bf_problem problem;
    bf_input *input; /* null if the data is random numbers */
    int threads;     /* of this rank, once there is a plan */
    int transforms;  /* in one timed run: 1, or 2 for a filter that transforms back */
    bf_events *events;
    bf_meter *meter;
} bf_run;

#endif
