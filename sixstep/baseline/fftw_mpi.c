/* The FFTW-MPI baseline, in FFTW's own shares. */
#include "sixstep/algorithm.h"

#ifdef BF_HAVE_FFTW_MPI

#include "core/factors.h"
#include "sixstep/baseline/fftw_planning.h"

#include <fftw3-mpi.h>
#include <limits.h>
#include <math.h>

typedef struct {
    const bf_problem *problem;
    fftw_plan plan;
    int64_t output_count;
} baseline;

static bf_status outline(void *state, const bf_problem *problem, bf_footprint *footprint)
{
    baseline *self = state;
    self->problem = problem;
    if (bf_fftw_mpi_is_foreign())
        return bf_fail(BF_UNSUPPORTED, "FFTW-MPI was built for another MPI; load a matching one");
    const bf_shape *shape = &problem->shape;
    if (shape->rows && !shape->planar)
        return bf_fail(BF_UNSUPPORTED, "the baseline fftw takes no batch; use the pipeline");
    if (shape->planar && (shape->rows == 1 || shape->points == 1)) /* it would change its shares */
        return bf_fail(BF_UNSUPPORTED, "FFTW-MPI needs two rows and two columns; use the pipeline");
    if (!shape->rows && bf_root_divisor(shape->points) == 1)
        return bf_fail(BF_UNSUPPORTED, "FFTW-MPI needs a composite length; use the pipeline");
    ptrdiff_t count[BF_SIDES], start[BF_SIDES], length;
    if (shape->planar) {
        length =
            fftw_mpi_local_size_2d(shape->rows, shape->points, problem->team.comm, count, start);
        count[BF_TARGET] = count[BF_SOURCE] *= shape->points;
    } else {
        length = fftw_mpi_local_size_1d(shape->points, problem->team.comm, bf_fftw_sign(problem),
                                        FFTW_MEASURE, &count[0], &start[0], &count[1], &start[1]);
    }
    int arrays = problem->in_place ? 1 : 2;
    /* Its transposes may buffer a whole share. */
    *footprint = (bf_footprint){.array_length = length,
                                .workspace_bytes = length * (int64_t)sizeof(fftw_complex),
                                .planning_arrays = arrays,
                                .kernels = "fftw"};
    for (int side = 0; side < BF_SIDES; side++) {
        footprint->used_bytes[side] = length * (int64_t)sizeof(fftw_complex);
        bf_shares *shares = &footprint->layout[side].shares;
        *shares = bf_equal_blocks(problem->layout[side].shares.total, problem->team.ranks);
        shares->block = count[side]; /* FFTW's blocks are equal too, but of whole rows */
        MPI_Bcast(&shares->block, 1, MPI_INT64_T, 0, problem->team.comm);
    }
    self->output_count = count[BF_TARGET];
    if (problem->team.ranks > 1 && length > INT_MAX / 2)
        return bf_fail(BF_UNSUPPORTED,
                       "FFTW-MPI's counts overflow from 2^30 points a rank; use more ranks");
    return BF_OK;
}

static fftw_plan plan_dft(const bf_fftw_planning *planning, const void *context, unsigned flags)
{
    (void)context;
    const bf_problem *problem = planning->problem;
    const ptrdiff_t shape[] = {problem->shape.rows, problem->shape.points};
    int dimensions = 1 + problem->shape.planar;
    return fftw_mpi_plan_dft(dimensions, shape + 2 - dimensions, planning->arrays[BF_SOURCE],
                             planning->arrays[BF_TARGET], problem->team.comm, bf_fftw_sign(problem),
                             flags | (problem->overwrite_input ? FFTW_DESTROY_INPUT : 0));
}

static bf_status prepare(void *state, bf_footprint *footprint)
{
    baseline *self = state;
    const bf_problem *problem = self->problem;
    bf_fftw_planning planning;
    bf_status status = bf_fftw_planning_begin(&planning, problem, footprint);
    if (status)
        return status;
    /* Ranks with different solvers can keep no wisdom of a distributed plan, so nothing would tell
     * whether its measurement had ended in time. They measure only if there is no time limit. */
    if (!planning.same_solvers && !isinf(problem->plan_seconds))
        planning.flags = FFTW_ESTIMATE;
    self->plan = bf_fftw_plan(&planning, plan_dft, NULL);
    bf_fftw_planning_end(&planning, footprint);
    if (!self->plan)
        return bf_fail(BF_UNSUPPORTED, "FFTW-MPI has no plan for this length and rank count");
    return BF_OK;
}

static bf_status execute(void *state, void *input, void *output, bf_phases *phases)
{
    const baseline *self = state;
    const bf_problem *problem = self->problem;
    bf_status status = bf_fftw_check_alignment(problem, input, output);
    if (status)
        return status;
    fftw_mpi_execute_dft(self->plan, input, output);
    phases->sent_bytes = phases->sent_messages = phases->exchanges = -1;
    bf_phases_charge(phases, "fftw");
    if (problem->scale != 1) {
#pragma omp parallel for num_threads(problem->threads) schedule(static)
        for (int64_t i = 0; i < 2 * self->output_count; i++)
            ((double *)output)[i] *= problem->scale;
        bf_phases_charge(phases, "scale");
    }
    return BF_OK;
}

static void print(const void *state, FILE *stream)
{
    fftw_fprint_plan(((const baseline *)state)->plan, stream);
    fputc('\n', stream);
}

static void release(void *state)
{
    fftw_destroy_plan(((baseline *)state)->plan);
}

const bf_algorithm bf_fftw_mpi = {"fftw", sizeof(baseline), outline, prepare, execute,
                                  print,  release,          NULL};

#else

static bf_status refuse(void *state, const bf_problem *problem, bf_footprint *footprint)
{
    (void)state, (void)problem, (void)footprint;
    return bf_fail(BF_UNSUPPORTED, "this build has no FFTW-MPI; install it and build again");
}

const bf_algorithm bf_fftw_mpi = {.name = "fftw", .state_bytes = 1, .outline = refuse};

#endif
