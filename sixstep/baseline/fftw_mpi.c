/* The FFTW-MPI baseline. FFTW chooses which part of the data each rank holds. */
#include "sixstep/algorithm.h"

#ifdef BF_HAVE_FFTW_MPI

#include "core/arith.h"
#include "core/element.h"
#include "core/factors.h"
#include "sixstep/baseline/fftw_mpi_planning.h"
#include "sixstep/baseline/fftw_problem.h"

#include <fftw3-mpi.h>
#include <limits.h>
#include <string.h>

typedef struct {
    const bf_problem *problem;
    const bf_resources *resources;
    const bf_fftw_library *fftw;
    bf_fftw_transform transform;
    void *plan;
    int64_t reals[BF_SIDES]; /* in this rank's input and output, with the padding */
} baseline;

/* Collective. Sets the layouts, and returns the room that FFTW-MPI needs on this rank, in elements
 * of the spectrum. Its slabs are those of the block and the transposed layout, but it chooses other
 * shares for a single axis. Sizes and shares are the same in both precisions. */
static int64_t find_shares(const baseline *self, bf_layout layout[BF_SIDES])
{
    const bf_fftw_transform *transform = &self->transform;
    const bf_shape *shape = &self->problem->shape;
    const bf_team *team = &self->resources->team;
    ptrdiff_t bins[BF_MAX_AXES] = {0}, count[BF_SIDES], start[BF_SIDES];
    ptrdiff_t howmany = transform->howmany, block = FFTW_MPI_DEFAULT_BLOCK;
    for (int a = 0; a < transform->axes; a++)
        bins[a] = bf_fftw_bins(transform, a);
    memcpy(layout, self->problem->layout, BF_SIDES * sizeof *layout);
    if (transform->transposed[BF_SOURCE] || transform->transposed[BF_TARGET])
        return fftw_mpi_local_size_many_transposed(transform->axes, bins, howmany, block, block,
                                                   team->comm, &count[0], &start[0], &count[1],
                                                   &start[1]);
    if (transform->axes > 1)
        return fftw_mpi_local_size_many(transform->axes, bins, howmany, block, team->comm, count,
                                        start);
    int64_t room = fftw_mpi_local_size_many_1d(
        bins[0], howmany, team->comm, transform->inverse ? FFTW_BACKWARD : FFTW_FORWARD,
        FFTW_MEASURE, &count[0], &start[0], &count[1], &start[1]);
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        /* FFTW gives each rank as many points as rank 0, until the points run out. */
        bf_distribution shares = bf_equal_shares(bins[0], team->ranks);
        shares.spacing = count[side];
        MPI_Bcast(&shares.spacing, 1, MPI_INT64_T, 0, team->comm);
        layout[side] =
            bf_natural_layout(shape->axes, shape->length, bf_with_weight(shares, howmany));
    }
    return room;
}

/* Does the same without MPI, for rank 0. FFTW-MPI transposes the first two axes, or for a single
 * axis a nearly square matrix, and a rank needs room for whole rows before and after that. */
static int64_t predict_shares(const baseline *self, bf_layout layout[BF_SIDES])
{
    const bf_fftw_transform *transform = &self->transform;
    int64_t rows = bf_fftw_bins(transform, 0), columns, rest = transform->howmany;
    if (transform->axes == 1) {
        columns = bf_root_divisor(rows);
        rows /= columns;
    } else {
        columns = bf_fftw_bins(transform, 1);
    }
    for (int a = 2; a < transform->axes; a++)
        rest *= bf_fftw_bins(transform, a);
    memcpy(layout, self->problem->layout, BF_SIDES * sizeof *layout);
    int ranks = self->resources->team.ranks;
    return rest * bf_max(bf_ceil_div(rows, ranks) * columns, bf_ceil_div(columns, ranks) * rows);
}

static bf_status outline(void *state, const bf_problem *problem, const bf_resources *resources,
                         bf_footprint *footprint)
{
    baseline *self = state;
    self->problem = problem;
    self->resources = resources;
    self->fftw = bf_fftw_library_of(problem->precision);
    if (!self->fftw)
        return bf_fail(BF_UNSUPPORTED, "this build has no FFTW-MPI in single precision; install it "
                                       "and build again");
    if (bf_fftw_mpi_is_foreign())
        return bf_fail(BF_UNSUPPORTED, "FFTW-MPI was built for another MPI; load a matching one");
    bf_status status = bf_fftw_describe(problem, resources->team.ranks, &self->transform);
    if (status)
        return status;
    *footprint = (bf_footprint){.planning_arrays = problem->in_place ? 1 : 2, .kernels = "fftw"};
    int64_t room = (resources->predicted ? predict_shares : find_shares)(self, footprint->layout);
    footprint->array_length = problem->shape.stays_real ? bf_ceil_div(room, 2) : room;
    footprint->array_bytes = footprint->array_length * bf_element_bytes(problem->precision);
    /* FFTW-MPI's transposes may allocate a buffer as large as the rank's array. */
    footprint->workspace_bytes = footprint->array_bytes;
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        footprint->used_bytes[side] = footprint->array_bytes;
        bf_range own = bf_array_range(&footprint->layout[side].distribution, resources->team.rank);
        self->reals[side] = bf_length(own) * (bf_has_real_elements(problem, side) ? 1 : 2);
    }
    if (resources->team.ranks > 1 && footprint->array_length > INT_MAX / 2)
        return bf_fail(BF_UNSUPPORTED,
                       "FFTW-MPI's counts overflow from 2^30 points per rank; use more ranks");
    return BF_OK;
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
    self->plan = bf_fftw_mpi_plan(&planning, &self->transform, self->reals[BF_SOURCE]);
    bf_fftw_planning_end(&planning, footprint);
    if (!self->plan)
        return bf_fail(BF_UNSUPPORTED, "FFTW-MPI has no plan for this length and rank count");
    return BF_OK;
}

static void scale_output(const baseline *self, void *output)
{
    bf_precision precision = self->problem->precision;
    double scale = self->problem->scale;
#pragma omp parallel for num_threads(self->resources->threads) schedule(static)
    for (int64_t i = 0; i < self->reals[BF_TARGET]; i++)
        bf_set_real(output, i, precision, scale * bf_real_at(output, i, precision));
}

static bf_status execute(void *state, void *input, void *output, bf_phases *phases)
{
    const baseline *self = state;
    const bf_problem *problem = self->problem;
    const bf_resources *resources = self->resources;
    bf_status status = bf_fftw_check_alignment(resources, input, output);
    if (status)
        return status;
    self->fftw->execute_distributed(&self->transform, self->plan, input, output);
    phases->sent_bytes = phases->sent_messages = phases->exchanges = -1;
    bf_phases_charge(phases, "fftw");
    if (problem->scale != 1) {
        scale_output(self, output);
        bf_phases_charge(phases, "scale");
    }
    return BF_OK;
}

static void print(const void *state, FILE *stream)
{
    const baseline *self = state;
    if (!self->plan)
        return;
    self->fftw->print_plan(self->plan, stream);
    fputc('\n', stream);
}

static void release(void *state)
{
    baseline *self = state;
    if (self->plan)
        self->fftw->destroy_plan(self->plan);
}

#else

static bf_status outline(void *state, const bf_problem *problem, const bf_resources *resources,
                         bf_footprint *footprint)
{
    (void)state, (void)problem, (void)resources, (void)footprint;
    return bf_fail(BF_UNSUPPORTED, "this build has no FFTW-MPI; install it and build again");
}

#endif

static bf_status predict(void *state, const bf_problem *problem, const bf_resources *resources,
                         const bigfft_machine *machine, bf_footprint *footprint, bf_phases *phases)
{
    (void)machine, (void)phases;
    return outline(state, problem, resources, footprint);
}

#ifdef BF_HAVE_FFTW_MPI
const bf_algorithm bf_fftw_mpi = {"fftw", sizeof(baseline), outline, prepare, execute,
                                  print,  release,          predict};
#else
const bf_algorithm bf_fftw_mpi = {
    .name = "fftw", .state_bytes = 1, .outline = outline, .predict = predict};
#endif
