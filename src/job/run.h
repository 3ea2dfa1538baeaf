/* What all parts of a running job share. */
#ifndef BF_RUN_H
#define BF_RUN_H

#include "src/job/events.h"
#include "src/job/memory.h"
#include "src/job/meter.h"
#include "src/job/problem.h"

typedef struct {
    const bigfft_job *job;
    MPI_Comm comm;
    bf_problem problem;
    bf_input *input; /* null if the data is random numbers */
    int threads;     /* of this rank, once there is a plan */
    int transforms;  /* in one timed run: 1, or more for a filter or a convolution */
    bf_memory_share memory;
    bf_events *events;
    bf_meter *meter;
    struct bf_kept_plans *kept; /* from the file before; null unless the job has many files */
} bf_run;

/* Collective. The time that has passed since `start` on the slowest rank. */
static inline double bf_slowest_since(const bf_run *run, double start)
{
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, run->comm);
    return seconds;
}

#endif
