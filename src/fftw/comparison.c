#include "src/fftw/comparison.h"

#include "core/factors.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* Fewer points take some microseconds with either library. */
    LEAST_TIMED_POINTS = 32 * 32 * 32,
    MOST_TIMED_SHARE_BYTES = 4 << 20,
    ROUNDS = 5,
    RUNS_IN_ROUND = 4
};

static size_t real_bytes(const bf_mpi_problem *problem)
{
    return problem->precision == BIGFFT_SINGLE ? sizeof(float) : sizeof(double);
}

static double points_of(const bf_mpi_problem *problem)
{
    double points = (double)problem->howmany;
    for (int d = 0; d < problem->dimensions; d++)
        points *= (double)problem->n[d];
    return points;
}

static bool has_large_shares(const bf_mpi_problem *problem)
{
    int ranks;
    MPI_Comm_size(problem->comm, &ranks);
    double reals = points_of(problem) * (problem->planner == BF_C2C ? 2 : 1);
    return reals * (double)real_bytes(problem) / ranks > MOST_TIMED_SHARE_BYTES;
}

/* A cosine or sine transform of type 1 is a DFT of 2 (N - 1) or 2 (N + 1) points. */
static bool is_smooth_axis(const bf_mpi_problem *problem, int axis)
{
    fftw_r2r_kind kind = problem->planner == BF_R2R ? problem->kinds[axis] : FFTW_R2HC;
    return bf_is_smooth(problem->n[axis] - (kind == FFTW_REDFT00) + (kind == FFTW_RODFT00));
}

bool bf_is_large_and_not_smooth(const bf_mpi_problem *problem)
{
    if (problem->planner == BF_TRANSPOSE || problem->dimensions == 1 || !has_large_shares(problem))
        return false;
    for (int d = 0; d < problem->dimensions; d++)
        if (!is_smooth_axis(problem, d))
            return true;
    return false;
}

/* Collective. The shortest runs are compared, since other processes can only lengthen a run. */
static bool runs_faster(const bf_real_fftw *fftw, void *fftws, const bf_taken_plan *taken,
                        MPI_Comm comm)
{
    enum { BIGFFT, FFTW, LIBRARIES };
    double least[LIBRARIES] = {INFINITY, INFINITY};
    for (int run = 0; run < ROUNDS * LIBRARIES * RUNS_IN_ROUND; run++) {
        int library = run / RUNS_IN_ROUND % LIBRARIES;
        double start = MPI_Wtime();
        if (library == FFTW)
            fftw->execute(fftws);
        else
            bf_execute_taken(taken, taken->array[BIGFFT_INPUT], taken->array[BIGFFT_OUTPUT]);
        double seconds = MPI_Wtime() - start;
        MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, comm);
        least[library] = seconds < least[library] ? seconds : least[library];
    }
    return least[FFTW] < least[BIGFFT];
}

/* FFTW touches no array if it has wisdom, and programs rely on that. So each side is saved, and
 * zeros take its place, which no number of transforms makes overflow. */
bool bf_fftw_measures_faster(const bf_mpi_problem *problem, const bf_mpi_layout *layout,
                             const bf_taken_plan *taken, const bf_real_fftw *fftw)
{
    if (problem->flags & (FFTW_ESTIMATE | FFTW_WISDOM_ONLY) || bf_has_scrambled_side(problem) ||
        points_of(problem) < LEAST_TIMED_POINTS || has_large_shares(problem))
        return false;
    size_t bytes[2];
    void *saved[2] = {0};
    int ready = true;
    for (int side = BIGFFT_INPUT; side <= BIGFFT_OUTPUT; side++) {
        bytes[side] = (size_t)layout->part[side].reals * real_bytes(problem);
        if (bytes[side] && problem->array[side] && (saved[side] = malloc(bytes[side])))
            memcpy(saved[side], problem->array[side], bytes[side]);
        ready &= !bytes[side] || saved[side];
    }
    MPI_Allreduce(MPI_IN_PLACE, &ready, 1, MPI_INT, MPI_LAND, problem->comm);
    void *fftws = ready ? fftw->plan(problem, problem->flags) : NULL;
    for (int side = BIGFFT_INPUT; side <= BIGFFT_OUTPUT; side++)
        if (saved[side])
            memset(problem->array[side], 0, bytes[side]);
    bool faster = fftws && runs_faster(fftw, fftws, taken, problem->comm);
    if (fftws)
        fftw->count_and_destroy(fftws);
    for (int side = BIGFFT_INPUT; side <= BIGFFT_OUTPUT; side++) {
        if (saved[side])
            memcpy(problem->array[side], saved[side], bytes[side]);
        free(saved[side]);
    }
    return faster;
}
