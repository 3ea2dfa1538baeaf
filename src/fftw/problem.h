/* What a program asks of one of FFTW-MPI's planners, in either precision. */
#ifndef BF_DROP_IN_PROBLEM_H
#define BF_DROP_IN_PROBLEM_H

#include "bigfft.h"

#include <fftw3-mpi.h>
#include <stdbool.h>

typedef enum { BF_C2C, BF_R2C, BF_C2R, BF_R2R, BF_TRANSPOSE } bf_mpi_planner;

/* The arguments of a `plan_many` call. Pairs are indexed by BIGFFT_INPUT and BIGFFT_OUTPUT. */
typedef struct {
    bf_mpi_planner planner;
    int precision, dimensions;
    const ptrdiff_t *n;
    ptrdiff_t howmany, block[2];
    void *array[2];
    MPI_Comm comm;
    int sign;                   /* of a complex transform */
    const fftw_r2r_kind *kinds; /* of a real-to-real transform */
    unsigned flags;
} bf_mpi_problem;

static inline bool bf_is_transposed(const bf_mpi_problem *problem, int side)
{
    return problem->flags &
           (side == BIGFFT_INPUT ? FFTW_MPI_TRANSPOSED_IN : FFTW_MPI_TRANSPOSED_OUT);
}

static inline bool bf_is_scrambled(const bf_mpi_problem *problem, int side)
{
    return problem->flags & (side == BIGFFT_INPUT ? FFTW_MPI_SCRAMBLED_IN : FFTW_MPI_SCRAMBLED_OUT);
}

static inline bool bf_has_scrambled_side(const bf_mpi_problem *problem)
{
    return bf_is_scrambled(problem, BIGFFT_INPUT) || bf_is_scrambled(problem, BIGFFT_OUTPUT);
}

typedef struct {
    char text[512];
} bf_description;

/* Describes the problem in one line, even if its arguments are wrong. */
bf_description bf_describe_mpi_problem(const bf_mpi_problem *problem);

#endif
