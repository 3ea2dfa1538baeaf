/* Where FFTW-MPI puts a problem's data, and the options that make bigfft put it there too. */
#ifndef BF_DROP_IN_LAYOUT_H
#define BF_DROP_IN_LAYOUT_H

#include "src/fftw/problem.h"

/* A rank's part of the input or the output is a range of one axis, with the other axes whole. */
typedef struct {
    int64_t start[BIGFFT_MAX_DIMENSIONS], count[BIGFFT_MAX_DIMENSIONS];
    int divided;    /* that axis */
    bool exchanged; /* axis 1 is the slowest in memory, and axis 0 follows it */
    int64_t reals;  /* the room that the part takes, with the padding of real rows */
} bf_mpi_part;

typedef struct {
    int dimensions;
    int64_t shape[BIGFFT_MAX_DIMENSIONS];
    bf_mpi_part part[2];
} bf_mpi_layout;

/* Whether FFTW treats a complex array of n x 1 x ... points as one long 1-D transform. It then
 * divides the array by its rule for those, whatever local_size has told the program. */
bool bf_contradicts_local_size(const bf_mpi_problem *problem);

/* Finds this rank's parts. FFTW must be able to plan the problem, which has at most
 * BIGFFT_MAX_DIMENSIONS dimensions. */
bf_mpi_layout bf_find_mpi_layout(const bf_mpi_problem *problem);

void bf_set_mpi_layout(bigfft_options *options, const bf_mpi_problem *problem,
                       const bf_mpi_layout *layout);

#endif
