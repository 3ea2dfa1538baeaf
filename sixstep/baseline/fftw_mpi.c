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
    const bf_resources *resources;
    fftw_plan plan;
    int64_t output_count;
} baseline;

static bf_status outline(void *state, const bf_problem *problem, const bf_resources *resources,
                         bf_footprint *footprint)
{
    baseline *self = state;
    self->problem = problem;
    self->resources = resources;
    if (bf_fftw_mpi_is_foreign())
        return bf_fail(BF_UNSUPPORTED, "FFTW-MPI was built for another MPI; load a matching one");
    const bf_shape *shape = &problem->shape;
    ptrdiff_t lengths[BF_MAX_AXES], count[BF_SIDES], start[BF_SIDES], length;
    for (int a = 0; a < shape->axes; a++) {
        lengths[a] = shape->length[a];
        if (shape->kind[a] == BF_NO_TRANSFORM)
            return bf_fail(BF_UNSUPPORTED, "the baseline fftw takes no batch, and transforms all "
                                           "axes; use the pipeline");
        if (shape->axes > 1 && lengths[a] == 1) /* it would change its shares */
            return bf_fail(BF_UNSUPPORTED,
                           "FFTW-MPI needs two rows and two columns, and no axis of "
                           "length 1; use the pipeline");
    }
    if (shape->axes == 1 && bf_root_divisor(lengths[0]) == 1)
        return bf_fail(BF_UNSUPPORTED, "FFTW-MPI needs a composite length; use the pipeline");
    if (shape->axes > 1) {
        length = fftw_mpi_local_size(shape->axes, lengths, resources->team.comm, count, start);
        count[BF_TARGET] = count[BF_SOURCE] *= bf_transform_points(shape) / lengths[0];
    } else {
        length = fftw_mpi_local_size_1d(lengths[0], resources->team.comm, bf_fftw_sign(problem),
                                        FFTW_MEASURE, &count[0], &start[0], &count[1], &start[1]);
    }
    int arrays = problem->in_place ? 1 : 2;
    /* Its transposes may buffer a whole share. */
    *footprint = (bf_footprint){.array_length = length,
                                .array_bytes = length * (int64_t)sizeof(fftw_complex),
                                .workspace_bytes = length * (int64_t)sizeof(fftw_complex),
                                .planning_arrays = arrays,
                                .kernels = "fftw"};
    for (int side = 0; side < BF_SIDES; side++) {
        footprint->used_bytes[side] = length * (int64_t)sizeof(fftw_complex);
        /* FFTW's shares are equal too, but for the last. Rank 0's gives their length. */
        bf_distribution shares = bf_equal_shares(bf_transform_points(shape), resources->team.ranks);
        shares.spacing = count[side];
        MPI_Bcast(&shares.spacing, 1, MPI_INT64_T, 0, resources->team.comm);
        footprint->layout[side] = bf_natural_layout(shape->axes, shape->length, shares);
    }
    self->output_count = count[BF_TARGET];
    if (resources->team.ranks > 1 && length > INT_MAX / 2)
        return bf_fail(BF_UNSUPPORTED,
                       "FFTW-MPI's counts overflow from 2^30 points a rank; use more ranks");
    return BF_OK;
}

static fftw_plan plan_dft(const bf_fftw_planning *planning, const void *context, unsigned flags)
{
    (void)context;
    const bf_problem *problem = planning->problem;
    ptrdiff_t lengths[BF_MAX_AXES];
    for (int a = 0; a < problem->shape.axes; a++)
        lengths[a] = problem->shape.length[a];
    return fftw_mpi_plan_dft(problem->shape.axes, lengths, planning->arrays[BF_SOURCE],
                             planning->arrays[BF_TARGET], planning->resources->team.comm,
                             bf_fftw_sign(problem),
                             flags | (problem->overwrite_input ? FFTW_DESTROY_INPUT : 0));
}

static bf_status prepare(void *state, bf_footprint *footprint)
{
    baseline *self = state;
    const bf_problem *problem = self->problem;
    const bf_resources *resources = self->resources;
    bf_fftw_planning planning;
    bf_status status = bf_fftw_planning_begin(&planning, problem, resources, footprint);
    if (status)
        return status;
    /* Ranks with different solvers can keep no wisdom of a distributed plan, so nothing would tell
     * whether its measurement had ended in time. They measure only if there is no time limit. */
    if (!planning.same_solvers && !isinf(resources->plan_seconds))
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
    const bf_resources *resources = self->resources;
    bf_status status = bf_fftw_check_alignment(resources, input, output);
    if (status)
        return status;
    fftw_mpi_execute_dft(self->plan, input, output);
    phases->sent_bytes = phases->sent_messages = phases->exchanges = -1;
    bf_phases_charge(phases, "fftw");
    if (problem->scale != 1) {
#pragma omp parallel for num_threads(resources->threads) schedule(static)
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

static bf_status refuse(void *state, const bf_problem *problem, const bf_resources *resources,
                        bf_footprint *footprint)
{
    (void)state, (void)problem, (void)resources, (void)footprint;
    return bf_fail(BF_UNSUPPORTED, "this build has no FFTW-MPI; install it and build again");
}

const bf_algorithm bf_fftw_mpi = {.name = "fftw", .state_bytes = 1, .outline = refuse};

#endif
