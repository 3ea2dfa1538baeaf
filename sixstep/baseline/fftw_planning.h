/* Measured FFTW planning for the baselines: its threads, time limit, wisdom and scratch arrays.
 * The calls that take a bf_fftw_planning are collective. */
#ifndef BF_FFTW_PLANNING_H
#define BF_FFTW_PLANNING_H

#include "sixstep/algorithm.h"

#include <fftw3.h>

typedef struct {
    const bf_problem *problem;
    const bf_resources *resources;
    void *arrays[BF_SIDES]; /* to plan on, since measuring overwrites them */
    unsigned flags;
    double started;
    int callers_threads;
    bool same_solvers; /* whether every rank's FFTW has the same set of algorithms */
    bool cut_short;    /* whether a plan of this rank is FFTW's estimate */
} bf_fftw_planning;

/* Allocates footprint->planning_arrays arrays. After a failure there is nothing to end. */
bf_status bf_fftw_planning_begin(bf_fftw_planning *planning, const bf_problem *problem,
                                 const bf_resources *resources, const bf_footprint *footprint);

/* Calls one of FFTW's planners with these flags, and returns its plan or null. */
typedef fftw_plan bf_fftw_planner(const bf_fftw_planning *planning, const void *context,
                                  unsigned flags);

/* Makes a plan within the time that is left. Returns null if FFTW has none. */
fftw_plan bf_fftw_plan(bf_fftw_planning *planning, bf_fftw_planner *planner, const void *context);

/* Keeps the wisdom, and marks the footprint as cut short if any plan was not measured. */
void bf_fftw_planning_end(bf_fftw_planning *planning, bf_footprint *footprint);

/* An FFTW-MPI for the other family of MPI links without complaint, loads that MPI beside ours, and
 * crashes when called. */
bool bf_fftw_mpi_is_foreign(void);

/* FFTW runs a plan on new arrays only if they are aligned as those it was planned on. */
bf_status bf_fftw_check_alignment(const bf_resources *resources, void *input, void *output);

static inline int bf_fftw_sign(const bf_problem *problem)
{
    return problem->inverse ? FFTW_BACKWARD : FFTW_FORWARD;
}

#endif
