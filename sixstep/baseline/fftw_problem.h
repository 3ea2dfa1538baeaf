/* Which problems FFTW-MPI can solve, and how they are stated in its terms. */
#ifndef BF_FFTW_PROBLEM_H
#define BF_FFTW_PROBLEM_H

#include "core/problem.h"
#include "core/status.h"
#include "sixstep/baseline/fftw_library.h"

/* Returns BF_UNSUPPORTED, with the reason, for a problem that FFTW-MPI lacks. */
bf_status bf_fftw_describe(const bf_problem *problem, int ranks, bf_fftw_transform *transform);

/* Whether FFTW-MPI splits the only transformed axis into the rows and columns of a matrix. With an
 * interleaved transform for each rank, it gives each rank whole transforms instead. */
static inline bool bf_fftw_splits_axis(const bf_fftw_transform *transform, int ranks)
{
    return transform->axes == 1 && transform->howmany < ranks;
}

#endif
