#include "sixstep/fftw_planning.h"

#include "core/pages.h"
#include "core/save.h"
#include "mpi/agree.h"

#include <dlfcn.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>

#ifdef BF_HAVE_FFTW_MPI
#include <fftw3-mpi.h>
/* Without it, the other ranks measure for themselves. */
#define IF_FFTW_MPI(call) (bf_fftw_mpi_is_foreign() ? (void)0 : (call))
#else
#define IF_FFTW_MPI(call) (void)0
#endif

bool bf_fftw_mpi_is_foreign(void)
{
#ifdef OPEN_MPI
    return dlsym(RTLD_DEFAULT, "MPIR_Dup_fn");
#else
    return dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world");
#endif
}

/* Wisdom only saves time, so a file that is missing, damaged or unwritable is passed over. */
static void save_wisdom(const char *path)
{
    char *text = fftw_export_wisdom_to_string();
    if (text)
        bf_save_text(path, text);
    free(text);
}

static void free_arrays(bf_fftw_planning *planning)
{
    if (planning->arrays[BF_TARGET] != planning->arrays[BF_SOURCE])
        free(planning->arrays[BF_TARGET]);
    free(planning->arrays[BF_SOURCE]);
}

bf_status bf_fftw_planning_begin(bf_fftw_planning *planning, const bf_problem *problem,
                                 const bf_footprint *footprint)
{
    *planning = (bf_fftw_planning){.problem = problem, .flags = FFTW_MEASURE};
    if (problem->plan_seconds == 0)
        planning->flags = FFTW_ESTIMATE;
    bf_status status = fftw_init_threads() ? BF_OK : bf_fail(BF_FAILED, "FFTW has no threads");
    /* An estimate looks only at the arrays' addresses. */
    int64_t length = planning->flags == FFTW_ESTIMATE ? 1 : footprint->array_length;
    for (int i = 0; i < footprint->planning_arrays && !status; i++)
        status = bf_pages_allocate(length * (int64_t)sizeof(fftw_complex), problem->threads,
                                   &planning->arrays[i]);
    if (!planning->arrays[BF_TARGET])
        planning->arrays[BF_TARGET] = planning->arrays[BF_SOURCE];
    if ((status = bf_agree(problem->team.comm, status))) {
        free_arrays(planning);
        return status;
    }

    /* For both baselines: wisdom is valid for one set of solvers only. */
    IF_FFTW_MPI(fftw_mpi_init());
    planning->callers_threads = fftw_planner_nthreads();
    fftw_plan_with_nthreads(problem->threads);
    if (problem->team.rank == 0 && problem->wisdom_file)
        fftw_import_wisdom_from_filename(problem->wisdom_file);
    IF_FFTW_MPI(fftw_mpi_broadcast_wisdom(problem->team.comm));
    planning->started = omp_get_wtime();
    return BF_OK;
}

static double seconds_left(const bf_fftw_planning *planning)
{
    return planning->problem->plan_seconds - (omp_get_wtime() - planning->started);
}

void bf_fftw_planning_limit(const bf_fftw_planning *planning)
{
    double left = fmax(0, seconds_left(planning));
    MPI_Allreduce(MPI_IN_PLACE, &left, 1, MPI_DOUBLE, MPI_MIN, planning->problem->team.comm);
    fftw_set_timelimit(isinf(left) || planning->flags == FFTW_ESTIMATE ? FFTW_NO_TIMELIMIT : left);
}

void bf_fftw_planning_end(bf_fftw_planning *planning, bf_footprint *footprint)
{
    const bf_problem *problem = planning->problem;
    /* FFTW does not say when it has fallen back on its estimate; the clock does. */
    int cut_short = seconds_left(planning) <= 0;
    MPI_Allreduce(MPI_IN_PLACE, &cut_short, 1, MPI_INT, MPI_LOR, problem->team.comm);
    footprint->cut_short = cut_short;
    IF_FFTW_MPI(fftw_mpi_gather_wisdom(problem->team.comm));
    if (problem->team.rank == 0 && problem->wisdom_file && planning->flags == FFTW_MEASURE)
        save_wisdom(problem->wisdom_file);
    fftw_set_timelimit(FFTW_NO_TIMELIMIT);
    fftw_plan_with_nthreads(planning->callers_threads);
    free_arrays(planning);
}

bf_status bf_fftw_check_alignment(const bf_problem *problem, void *input, void *output)
{
    bf_status status = BF_OK;
    if (fftw_alignment_of(input) || fftw_alignment_of(output))
        status = bf_fail(BF_INVALID, "the baselines need arrays aligned to 16 bytes");
    return bf_agree(problem->team.comm, status);
}
