/* Measured FFTW planning for the baselines: its threads, time limit, wisdom and scratch arrays.
 * The calls that take a bf_fftw_planning are collective. */
#ifndef BF_FFTW_PLANNING_H
#define BF_FFTW_PLANNING_H

#include "sixstep/algorithm.h"
#include "sixstep/baseline/fftw_library.h"

#include <fftw3.h>

typedef struct {
    const bf_problem *problem;
    const bf_resources *resources;
    const bf_fftw_library *fftw; /* for the problem's precision */
    void *arrays[BF_SIDES];      /* scratch input and output, since measuring overwrites arrays */
    unsigned flags;              /* FFTW_MEASURE or FFTW_ESTIMATE */
    double started;              /* omp_get_wtime() when planning began */
    int callers_threads; /* the thread count that the program had given FFTW, to be restored */
    bool same_solvers;   /* whether every rank's FFTW has the same set of algorithms */
    bool cut_short;      /* whether a plan of this rank was not measured in full */
} bf_fftw_planning;

/* Allocates footprint->planning_arrays scratch arrays, loads the wisdom and starts the clock. Call
 * bf_fftw_planning_end only if this succeeds. */
bf_status bf_fftw_planning_begin(bf_fftw_planning *planning, const bf_problem *problem,
                                 const bf_resources *resources, const bf_footprint *footprint);

/* Calls one of FFTW's planners with these flags, and returns its plan or null. */
typedef void *bf_fftw_planner(const bf_fftw_planning *planning, const void *context,
                              unsigned flags);

/* The part of the planning time that no rank has used up yet; the same on all ranks. */
double bf_fftw_seconds_left(const bf_fftw_planning *planning);

/* Whether any rank has a plan that was not measured in full. */
bool bf_fftw_was_cut_short(const bf_fftw_planning *planning);

/* Makes a plan within the time that is left. Returns null if FFTW has none. This uses FFTW's own
 * time limit, so where there is a limit, the plan must not span several ranks (see
 * fftw_mpi_planning.c). */
void *bf_fftw_plan(bf_fftw_planning *planning, bf_fftw_planner *planner, const void *context);

/* Saves the wisdom, and marks the footprint as cut short if any plan was not measured. */
void bf_fftw_planning_end(bf_fftw_planning *planning, bf_footprint *footprint);

/* Whether FFTW-MPI was built for MPICH while we use Open MPI, or the reverse. Such a library links
 * without complaint, loads its MPI beside ours, and crashes when called. */
bool bf_fftw_mpi_is_foreign(void);

/* FFTW runs a plan on new arrays only if they are aligned as those it was planned on. */
bf_status bf_fftw_check_alignment(const bf_resources *resources, void *input, void *output);

#endif
