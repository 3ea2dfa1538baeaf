/* Creating and destroying plans. The ranks vote after every step that can fail. */
#include "mpi/agree.h"
#include "src/api/checks.h"
#include "src/api/plan.h"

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

static bf_status describe_problem(bigfft_plan *plan, int dimensions, const int64_t *shape,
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
        (status = bf_check_accel(&plan->options, &plan->problem.accel)))
        return status;
    return choose_algorithm(plan);
}

/* Threads, caches, kernels and devices may differ between ranks; whatever shapes a message may not.
 */
static bf_status check_consensus(const bigfft_plan *plan)
{
    const bf_problem *problem = &plan->problem;
    char summary[256];
    snprintf(summary, sizeof summary, "%s %" PRId64 " %d %d %d %d %a %a", plan->algorithm->name,
             problem->points, problem->inverse, problem->in_place, problem->overwrite_input,
             problem->shared_memory, problem->scale, problem->plan_seconds);
    if (bf_same_everywhere(problem->team.comm, summary, strlen(summary)))
        return BF_OK;
    return bf_fail(BF_INVALID, "the ranks ask for different transforms; give them the same shape, "
                               "direction, scale, placement, sharing, algorithm and planning time");
}

static bf_status take_processors(bigfft_plan *plan)
{
    bf_problem *problem = &plan->problem;
    bf_status status = bf_agree(problem->team.comm, bf_topology_load(&problem->topology));
    if (!status) {
        bf_staffing staffing =
            bf_team_staff(&problem->team, &problem->topology, plan->options.threads);
        problem->threads = staffing.threads;
        problem->cache_bytes = bf_topology_cache_bytes(&problem->topology);
        if (staffing.warning[0] && plan->options.callback)
            plan->options.callback(BIGFFT_WARNING, staffing.warning, 0, plan->options.context);
    }
    return status;
}

static bf_status check_memory(const bigfft_plan *plan)
{
    const bf_footprint *footprint = &plan->footprint;
    int measured_on = plan->problem.plan_seconds > 0 ? footprint->planning_arrays : 0;
    int64_t arrays = bf_max(plan->options.planned_arrays, measured_on);
    return bf_team_check_memory(&plan->problem.team,
                                footprint->workspace_bytes + arrays * bf_array_bytes(plan));
}

static bf_status write_text(bigfft_plan *plan)
{
    size_t size;
    FILE *stream = open_memstream(&plan->text, &size);
    if (stream)
        plan->algorithm->print(plan->state, stream);
    return stream && fclose(stream) == 0 ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate a plan");
}

static bf_status build(bigfft_plan *plan, int dimensions, const int64_t *shape,
                       const bigfft_options *options)
{
    MPI_Comm comm = plan->problem.team.comm;
    bf_status status = bf_agree(comm, describe_problem(plan, dimensions, shape, options));
    if (!status)
        status = check_consensus(plan);
    if (!status)
        status = take_processors(plan);
    if (!status)
        status =
            bf_agree(comm, plan->algorithm->outline(plan->state, &plan->problem, &plan->footprint));
    if (!status)
        status = check_memory(plan);
    if (!status)
        status = bf_agree(comm, plan->algorithm->prepare(plan->state, &plan->footprint));
    bf_topology_release(&plan->problem.topology);
    return status ? status : bf_agree(comm, write_text(plan));
}

int bigfft_plan_create(MPI_Comm comm, int dimensions, const int64_t *shape,
                       const bigfft_options *options, bigfft_plan **plan)
{
    if (plan)
        *plan = NULL;
    bf_status status = bf_check_communicator(comm);
    if (status)
        return status;
    bigfft_plan *made = calloc(1, sizeof *made);
    if (!plan)
        status = bf_fail(BF_INVALID, "the pointer to the plan is null");
    else if (!made)
        status = bf_fail(BF_NO_MEMORY, "cannot allocate a plan");
    if ((status = bf_agree(comm, status))) {
        free(made);
        return status;
    }
    made->problem.team = bf_team_create(comm);
    if ((status = build(made, dimensions, shape, options)))
        bigfft_plan_destroy(made);
    else
        *plan = made;
    return status;
}

void bigfft_plan_destroy(bigfft_plan *plan)
{
    if (!plan)
        return;
    if (plan->state && plan->algorithm->release)
        plan->algorithm->release(plan->state);
    bf_team_release(&plan->problem.team);
    free(plan->state);
    free(plan->text);
    free(plan);
}
