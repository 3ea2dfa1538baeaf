#include "src/api/describe.h"

#include "mpi/agree.h"
#include "sixstep/plan.h"
#include "src/api/checks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const bf_algorithm *const algorithms[] = {&bf_pipeline, &bf_classic, &bf_fftw_mpi};

static bf_status choose_algorithm(bigfft_plan *plan)
{
    const char *name = plan->options.algorithm;
    for (int i = 0; i < BF_COUNT(algorithms) && !plan->algorithm; i++)
        if (strcmp(name, algorithms[i]->name) == 0 || strcmp(name, "auto") == 0)
            plan->algorithm = algorithms[i];
    if (!plan->algorithm)
        return bf_fail(BF_INVALID,
                       "no algorithm is named '%s'; use auto, pipeline, sixstep or fftw", name);
    plan->state = calloc(1, plan->algorithm->state_bytes);
    return plan->state ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate a plan");
}

static void report_progress(void *context, double fraction)
{
    const bigfft_options *options = context;
    options->callback(BIGFFT_PROGRESS, "transforming", fraction, options->context);
}

static void report_device_failure(void *context, const char *warning)
{
    const bigfft_options *options = context;
    options->callback(BIGFFT_DEVICE_FAILURE, warning, 0, options->context);
}

static bf_status describe_layouts(bigfft_plan *plan)
{
    bf_problem *problem = &plan->problem;
    int ranks = problem->team.ranks;
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        int kind = plan->options.layout[side];
        if (plan->algorithm != &bf_pipeline &&
            (kind != BIGFFT_BLOCK || plan->options.share[side] >= 0))
            return bf_fail(BF_UNSUPPORTED, "the baseline %s has only its own block layout",
                           plan->algorithm->name);
        bf_layout *layout = &problem->layout[side];
        layout->shares = bf_equal_blocks(problem->points, ranks);
        layout->shares.cyclic = kind == BIGFFT_CYCLIC && ranks > 1;
        if (kind == BIGFFT_TRANSPOSED)
            layout->outer = bf_plan_transposed_outer(problem->points, ranks);
    }
    return BF_OK;
}

bf_status bf_describe_problem(bigfft_plan *plan, int dimensions, const int64_t *shape,
                              const bigfft_options *options)
{
    bf_status status;
    if ((status = bf_check_shape(dimensions, shape)) || (status = bf_check_options(options)))
        return status;
    plan->options = *options;
    plan->problem =
        (bf_problem){.team = plan->problem.team,
                     .points = shape[0],
                     .precision = BF_DOUBLE,
                     .inverse = options->direction == BIGFFT_INVERSE,
                     .in_place = options->in_place,
                     .overwrite_input = options->overwrite_input && !options->in_place,
                     .shared_memory = options->shared_memory,
                     .scale = options->scale,
                     .plan_seconds = options->plan_seconds,
                     .wisdom_file = options->wisdom_file[0] ? plan->options.wisdom_file : NULL,
                     .progress = options->callback ? report_progress : NULL,
                     .device_failed = options->callback ? report_device_failure : NULL,
                     .context = &plan->options};
    if ((status = bf_kernels_find(options->kernels, &plan->problem.kernels)) ||
        (status = bf_check_accel(&plan->options, &plan->problem.accel)) ||
        (status = choose_algorithm(plan)))
        return status;
    return describe_layouts(plan);
}

/* Shares that are the usual ones, or the same on both sides, are known as such by their pointers.
 */
static bf_status gather_side(bigfft_plan *plan, bf_side side, int64_t *borders)
{
    bf_problem *problem = &plan->problem;
    bf_shares *shares = &problem->layout[side].shares;
    MPI_Allgather(&plan->options.share[side], 1, MPI_INT64_T, borders + 1, 1, MPI_INT64_T,
                  problem->team.comm);
    bool usual = true;
    for (int rank = 0; rank < shares->holders; rank++) {
        borders[rank + 1] = borders[rank] + bf_min(borders[rank + 1], INT64_MAX - borders[rank]);
        usual &= borders[rank + 1] == bf_block_of(*shares, rank).end;
    }
    if (borders[shares->holders] != problem->points)
        return bf_fail(
            BF_INVALID, "the shares of the %s add up to %" PRId64 ", but its length is %" PRId64,
            side == BF_SOURCE ? "input" : "output", borders[shares->holders], problem->points);
    const int64_t *other = problem->layout[BF_SOURCE].shares.borders;
    bool same = other && memcmp(other, borders, (size_t)shares->holders * sizeof *borders) == 0;
    shares->borders = usual ? NULL : same ? other : borders;
    return BF_OK;
}

bf_status bf_gather_own_shares(bigfft_plan *plan)
{
    size_t count = (size_t)plan->problem.team.ranks + 1;
    plan->borders = calloc(BF_SIDES * count, sizeof *plan->borders);
    bf_status status =
        bf_agree(plan->problem.team.comm,
                 plan->borders ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate a plan"));
    for (bf_side side = BF_SOURCE; side < BF_SIDES && !status; side++)
        if (plan->options.share[side] >= 0)
            status = gather_side(plan, side, plan->borders + side * count);
    return status;
}

bf_status bf_write_plan_text(bigfft_plan *plan)
{
    size_t size;
    FILE *stream = open_memstream(&plan->text, &size);
    if (stream)
        plan->algorithm->print(plan->state, stream);
    return stream && fclose(stream) == 0 ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate a plan");
}
