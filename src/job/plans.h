/* Makes the plans of a job, for a run or for a prediction. */
#ifndef BF_JOB_PLANS_H
#define BF_JOB_PLANS_H

#include "src/job/problem.h"

bool bf_is_baseline(const char *algorithm);

/* The bigfft_layout in which an algorithm runs. A baseline that is only there for comparison keeps
 * the block layout, except that FFTW-MPI can transpose a spectrum of two or more dimensions. */
int bf_layout_of_algorithm(const bigfft_job *job, const bf_problem *problem, const char *algorithm);

/* Whether this rank's options ask for a device. "auto" only allows one. */
bool bf_asks_for_devices(const bigfft_job *job);

/* The layout of one domain. Only the spectrum can be transposed. */
static inline int bf_layout_of_domain(int layout, bool spectrum)
{
    return layout == BIGFFT_TRANSPOSED && !spectrum ? BIGFFT_BLOCK : layout;
}

/* The options of a plan for a problem. With `undoes`, the plan is for the second half of a round
 * trip, which is not timed. `devices` says whether any rank asks for devices. */
bigfft_options bf_plan_options(const bigfft_job *job, const bf_problem *problem,
                               const char *algorithm, bool undoes, bool devices);

/* How many leading axes of the problem's shape the options give as a batch, 0 or 1. A plan's shape
 * has the others. */
static inline int bf_batch_axes(const bigfft_job *job)
{
    return bf_is_batch(job);
}

#endif
