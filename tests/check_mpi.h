/* CMocka under mpirun. Only rank 0 reports; a failure on any rank ends the job, since the others
 * would wait for it. */
#ifndef TESTS_CHECK_MPI_H
#define TESTS_CHECK_MPI_H

#include "tests/check.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int rank, ranks;

static inline void start_mpi_at_level(int *argc, char ***argv, int level)
{
    MPI_Init_thread(argc, argv, level, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks > 1)
        setenv("CMOCKA_TEST_ABORT", "1", 1);
    if (rank > 0 && !freopen("/dev/null", "w", stdout))
        MPI_Abort(MPI_COMM_WORLD, 1);
}

static inline void start_mpi(int *argc, char ***argv)
{
    start_mpi_at_level(argc, argv, MPI_THREAD_FUNNELED);
}

static inline int finish_mpi(int failures)
{
    MPI_Finalize();
    return failures;
}

#endif
