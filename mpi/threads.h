/* Starting a rank's OpenMP threads.
 *
 * An OpenMP runtime that cannot create a thread ends the process. So the threads are first created
 * as plain POSIX threads, whose failure can be reported. */
#ifndef BF_THREADS_H
#define BF_THREADS_H

#include "core/status.h"

#include <mpi.h>

/* Collective. Starts an OpenMP team of so many threads, which the runtime keeps for the calling
 * thread's later parallel regions. If any rank cannot start its threads, the call fails on every
 * rank. */
bf_status bf_threads_start(MPI_Comm comm, int threads);

#endif
