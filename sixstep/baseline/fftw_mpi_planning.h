/* Planning a distributed FFTW transform within a time limit, which FFTW-MPI cannot be given. */
#ifndef BF_FFTW_MPI_PLANNING_H
#define BF_FFTW_MPI_PLANNING_H

#include "sixstep/baseline/fftw_planning.h"

/* Collective. Returns a measured plan if the time allows, and otherwise FFTW's estimate; null if
 * FFTW-MPI has none. This rank's input takes `input_reals` of its array. */
void *bf_fftw_mpi_plan(bf_fftw_planning *planning, const bf_fftw_transform *whole,
                       int64_t input_reals);

#endif
