#include "sixstep/baseline/fftw_planning.h"

#include "core/pages.h"
#include "mpi/agree.h"
#include "sixstep/baseline/fftw_wisdom.h"

#include <dlfcn.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>

bool bf_fftw_mpi_is_foreign(void)
{
#ifdef OPEN_MPI
    return dlsym(RTLD_DEFAULT, "MPIR_Dup_fn");
#else
    return dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world");
#endif
}

static void free_arrays(bf_fftw_planning *planning)
{
    if (planning->arrays[BF_TARGET] != planning->arrays[BF_SOURCE])
        free(planning->arrays[BF_TARGET]);
    free(planning->arrays[BF_SOURCE]);
}

bf_status bf_fftw_planning_begin(bf_fftw_planning *planning, const bf_problem *problem,
                                 const bf_resources *resources, const bf_footprint *footprint)
{
    const bf_fftw_library *fftw = bf_fftw_library_of(problem->precision);
    *planning = (bf_fftw_planning){
        .problem = problem, .resources = resources, .fftw = fftw, .flags = FFTW_MEASURE};
    if (resources->plan_seconds == 0)
        planning->flags = FFTW_ESTIMATE;
    bf_status status =
        fftw->init_threads() ? BF_OK : bf_fail(BF_FAILED, "FFTW cannot start its threads");
    /* FFTW_ESTIMATE never touches the arrays, so one element will do. */
    int64_t length = planning->flags == FFTW_ESTIMATE ? 1 : footprint->array_length;
    for (int i = 0; i < footprint->planning_arrays && !status; i++)
        status = bf_pages_allocate(length * bf_element_bytes(problem->precision),
                                   resources->threads, &planning->arrays[i]);
    if (!planning->arrays[BF_TARGET])
        planning->arrays[BF_TARGET] = planning->arrays[BF_SOURCE];
    if ((status = bf_agree(resources->team.comm, status))) {
        free_arrays(planning);
        return status;
    }

    /* Wisdom is valid only for the set of algorithms that FFTW had when it was made. Both baselines
     * add FFTW-MPI's algorithms, so that they can share one file. */
    if (fftw->mpi_init && !bf_fftw_mpi_is_foreign())
        fftw->mpi_init();
    planning->callers_threads = fftw->planner_nthreads();
    fftw->plan_with_nthreads(resources->threads);
    fftw->set_timelimit(FFTW_NO_TIMELIMIT);
    planning->same_solvers = bf_wisdom_load(fftw, resources->team.comm, resources->wisdom_file);
    planning->started = omp_get_wtime();
    return BF_OK;
}

double bf_fftw_seconds_left(const bf_fftw_planning *planning)
{
    double left =
        fmax(0, planning->resources->plan_seconds - (omp_get_wtime() - planning->started));
    MPI_Allreduce(MPI_IN_PLACE, &left, 1, MPI_DOUBLE, MPI_MIN, planning->resources->team.comm);
    return left;
}

bool bf_fftw_was_cut_short(const bf_fftw_planning *planning)
{
    int cut_short = planning->cut_short;
    MPI_Allreduce(MPI_IN_PLACE, &cut_short, 1, MPI_INT, MPI_LOR, planning->resources->team.comm);
    return cut_short;
}

void *bf_fftw_plan(bf_fftw_planning *planning, bf_fftw_planner *planner, const void *context)
{
    planning->cut_short |= planning->flags == FFTW_ESTIMATE;
    if (planning->flags == FFTW_ESTIMATE || isinf(planning->resources->plan_seconds))
        return planner(planning, context, planning->flags);
    planning->fftw->set_timelimit(bf_fftw_seconds_left(planning));
    void *plan = planner(planning, context, planning->flags);

    /* FFTW falls back on its estimate in silence when the time runs out, and does so at once if its
     * wisdom records an earlier time-out. Only a finished measurement leaves wisdom from which the
     * same plan can be made again. */
    planning->fftw->set_timelimit(FFTW_NO_TIMELIMIT);
    void *measured = planner(planning, context, planning->flags | FFTW_WISDOM_ONLY);
    planning->cut_short |= !measured;
    planning->fftw->destroy_plan(measured);
    return plan;
}

void bf_fftw_planning_end(bf_fftw_planning *planning, bf_footprint *footprint)
{
    const bf_resources *resources = planning->resources;
    footprint->cut_short = bf_fftw_was_cut_short(planning);
    if (planning->flags == FFTW_MEASURE)
        bf_wisdom_save(planning->fftw, resources->team.comm, resources->wisdom_file);
    planning->fftw->plan_with_nthreads(planning->callers_threads);
    free_arrays(planning);
}

bf_status bf_fftw_check_alignment(const bf_resources *resources, void *input, void *output)
{
    bf_status status = BF_OK;
    if (fftw_alignment_of(input) || fftw_alignment_of(output))
        status = bf_fail(BF_INVALID, "the baselines need arrays aligned to 16 bytes");
    return bf_agree(resources->team.comm, status);
}
