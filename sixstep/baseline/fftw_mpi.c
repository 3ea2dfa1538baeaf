/* The FFTW-MPI baseline. FFTW chooses which part of the data each rank holds. */
#include "sixstep/algorithm.h"

#ifdef BF_HAVE_FFTW_MPI

#include "core/arith.h"
#include "core/factors.h"
#include "sixstep/baseline/fftw_planning.h"

#include <fftw3-mpi.h>
#include <limits.h>
#include <math.h>
#include <string.h>

typedef struct {
    const bf_problem *problem;
    const bf_resources *resources;
    fftw_plan plan;
    int64_t input_count, output_count; /* this rank's points */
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
    ptrdiff_t lengths[BF_MAX_AXES] = {0}, count[BF_SIDES], start[BF_SIDES], length;
    for (int a = 0; a < shape->axes; a++) {
        lengths[a] = shape->length[a];
        if (shape->kind[a] == BF_NO_TRANSFORM)
            return bf_fail(BF_UNSUPPORTED, "the baseline fftw takes no batch, and transforms all "
                                           "axes; use the pipeline");
        /* FFTW-MPI drops an axis of length 1, and may then divide another among the ranks. */
        if (shape->axes > 1 && lengths[a] == 1)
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
    /* FFTW-MPI's transposes may allocate a buffer as large as the rank's array. */
    *footprint = (bf_footprint){.array_length = length,
                                .array_bytes = length * (int64_t)sizeof(fftw_complex),
                                .workspace_bytes = length * (int64_t)sizeof(fftw_complex),
                                .planning_arrays = arrays,
                                .kernels = "fftw"};
    for (int side = 0; side < BF_SIDES; side++) {
        footprint->used_bytes[side] = length * (int64_t)sizeof(fftw_complex);
        /* FFTW gives each rank as many points as rank 0, until the points run out. */
        bf_distribution shares = bf_equal_shares(bf_transform_points(shape), resources->team.ranks);
        shares.spacing = count[side];
        MPI_Bcast(&shares.spacing, 1, MPI_INT64_T, 0, resources->team.comm);
        footprint->layout[side] = bf_natural_layout(shape->axes, shape->length, shares);
    }
    self->input_count = count[BF_SOURCE];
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

/* A batch of DFTs within one rank's arrays, each contiguous and one after another. */
typedef struct {
    int axes;
    const int64_t *lengths;
    int64_t count;
    void *from, *to;
} local_dfts;

static fftw_plan plan_local_dfts(const bf_fftw_planning *planning, const void *context,
                                 unsigned flags)
{
    const local_dfts *dfts = context;
    fftw_iodim64 axes[BF_MAX_AXES];
    int64_t stride = 1;
    for (int a = dfts->axes - 1; a >= 0; a--) {
        axes[a] = (fftw_iodim64){dfts->lengths[a], stride, stride};
        stride *= dfts->lengths[a];
    }
    return fftw_plan_guru64_dft(dfts->axes, axes, 1, &(fftw_iodim64){dfts->count, stride, stride},
                                dfts->from, dfts->to, bf_fftw_sign(planning->problem),
                                flags |
                                    (planning->problem->overwrite_input ? FFTW_DESTROY_INPUT : 0));
}

/* FFTW-MPI views the data as a matrix, and each rank transforms some of its rows and, after a
 * transpose, some of its columns. This measures those DFTs as serial plans, in the time that is
 * left. That shows how slow measuring is, and FFTW-MPI's own measurement reuses the results. */
static void measure_local_dfts(const baseline *self, bf_fftw_planning *planning)
{
    const bf_shape *shape = &self->problem->shape;
    int64_t ranks = self->resources->team.ranks, points = bf_transform_points(shape);
    void *input = planning->arrays[BF_SOURCE], *output = planning->arrays[BF_TARGET];
    void *spare = self->problem->overwrite_input ? input : output;

    /* The first axis counts the rows. A 1-D transform has a row for each rank if it can, and is
     * otherwise as nearly square as its factors allow. */
    int64_t height = shape->length[0];
    if (shape->axes == 1)
        height = points % ranks == 0 && points / ranks >= ranks ? ranks : bf_root_divisor(points);
    int64_t width = points / height;
    /* Wisdom serves only if the arrays are as in FFTW-MPI's own step: the same one, or two. */
    local_dfts rows = {1, &width, self->input_count > 0, output, spare};
    if (shape->axes > 1)
        rows = (local_dfts){shape->axes - 1, shape->length + 1, self->input_count / width, input,
                            spare};
    int64_t block = (width + ranks - 1) / ranks, first = block * self->resources->team.rank;
    local_dfts columns = {1, &height, bf_max(0, bf_min(block, width - first)), output, spare};
    fftw_destroy_plan(bf_fftw_plan(planning, plan_local_dfts, &rows));
    fftw_destroy_plan(bf_fftw_plan(planning, plan_local_dfts, &columns));
}

/* Whether FFTW-MPI's own measurement can be expected to end in the time that is left. It tries
 * other arrangements of the local DFTs, which takes about as long as the first did, and other
 * transposes, which takes as long as many transforms. The forecast is set low, so that a
 * measurement that would fit is seldom given up: real ones took 0.8 to 3.5 times as long. */
static bool has_time_to_measure(const baseline *self, const bf_fftw_planning *planning,
                                fftw_plan estimate)
{
    enum { TRANSFORMS = 50, TRIALS = 3 };
    memset(planning->arrays[BF_SOURCE], 0, (size_t)self->input_count * sizeof(fftw_complex));
    double left = bf_fftw_seconds_left(planning);
    double local_seconds = self->resources->plan_seconds - left;
    /* One trial can be slow by chance, as when it is the first to use a connection. */
    for (int trial = 0; trial < TRIALS && local_seconds / 2 < left; trial++) {
        double before = left;
        fftw_execute(estimate);
        left = bf_fftw_seconds_left(planning);
        if (local_seconds / 2 + TRANSFORMS * (before - left) < left)
            return true;
    }
    return false;
}

/* Plans on several ranks in about the time that is left, without giving FFTW-MPI a time limit,
 * under which it can hang. FFTW 3.3 reads its clock with an MPI_Allreduce, but each rank decides
 * alone whether to read it, from two flags that its own serial plans change (need_timeout_check and
 * timed_out in kernel/planner.c). The flags differ if a rank has no data, or runs out of time
 * before another. So the limit applies to the serial plans only, and the distributed measurement,
 * which nothing can stop, starts only if it is expected to fit. */
static fftw_plan plan_in_time(const baseline *self, bf_fftw_planning *planning)
{
    fftw_plan plan = plan_dft(planning, NULL, FFTW_MEASURE | FFTW_WISDOM_ONLY);
    if (plan)
        return plan;
    measure_local_dfts(self, planning);
    plan = plan_dft(planning, NULL, FFTW_ESTIMATE);
    if (!plan || bf_fftw_was_cut_short(planning) || !has_time_to_measure(self, planning, plan)) {
        planning->cut_short = true;
        return plan;
    }
    fftw_destroy_plan(plan);
    return plan_dft(planning, NULL, FFTW_MEASURE);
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
    /* Ranks whose FFTWs have different algorithms cannot reuse the measurement of a distributed
     * step, so nothing predicts how long they would take. They measure only without a time limit.
     */
    bool has_limit = !isinf(resources->plan_seconds);
    if (!planning.same_solvers && has_limit)
        planning.flags = FFTW_ESTIMATE;
    if (resources->team.ranks > 1 && planning.flags == FFTW_MEASURE && has_limit)
        self->plan = plan_in_time(self, &planning);
    else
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
