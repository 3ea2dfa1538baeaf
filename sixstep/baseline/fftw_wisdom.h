/* FFTW's wisdom, which is its record of measured plans, shared among the ranks and kept in a file.
 *
 * FFTW imports wisdom only from a planner with the same solvers (its algorithms). They differ
 * between processors, and in a process that made a plan before fftw_init_threads. FFTW-MPI's own
 * calls for sharing wisdom abort the job then. Wisdom only saves time, so these pass over whatever
 * cannot be read, allocated, imported or written.
 *
 * Both calls are collective. Only rank 0's `path` is used, and it may be null. Each precision has
 * a file of its own, whose name is the path with the library's suffix. */
#ifndef BF_FFTW_WISDOM_H
#define BF_FFTW_WISDOM_H

#include "sixstep/baseline/fftw_library.h"

/* Gives the file's wisdom and rank 0's to all ranks. Returns whether all of them imported it. */
bool bf_wisdom_load(const bf_fftw_library *fftw, MPI_Comm comm, const char *path);

/* Collects the ranks' wisdom on rank 0, which replaces the file with it. */
void bf_wisdom_save(const bf_fftw_library *fftw, MPI_Comm comm, const char *path);

#endif
