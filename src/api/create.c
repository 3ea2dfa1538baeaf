/* Creating and destroying plans. The ranks vote after every step that can fail. */
#include "core/binding.h"
#include "core/hash.h"
#include "mpi/agree.h"
#include "mpi/threads.h"
#include "src/api/checks.h"
#include "src/api/describe.h"
#include "src/api/layouts.h"
#include "src/api/warnings.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

/* Checks that the ranks have the same problem, and agree on the options that decide which
 * collective calls planning makes. Threads, caches, kernels and devices may differ between them.
 * The pipeline later compares the plans themselves. */
static bf_status check_consensus(const bigfft_plan *plan)
{
    const bf_resources *resources = &plan->resources;
    const bigfft_options *options = &plan->options;
    const char *algorithm = plan->algorithm->name;
    uint64_t hash = bf_hash_more(bf_problem_hash(&plan->problem), algorithm, strlen(algorithm));
    hash = bf_hash_more(hash, &resources->plan_seconds, sizeof resources->plan_seconds);
    hash = BF_HASH_NUMBERS(hash, resources->shared_memory, resources->method == BF_ONE_EXCHANGE,
                           resources->tuning);
    for (int side = BIGFFT_INPUT; side <= BIGFFT_OUTPUT; side++)
        hash = BF_HASH_NUMBERS(hash, options->layout[side], options->share[side] < 0,
                               options->box_dimensions[side], options->ghost_dimensions[side],
                               options->fields, options->interleaved);
    if (bf_same_everywhere(resources->team.comm, &hash, sizeof hash))
        return BF_OK;
    return bf_fail(BF_INVALID,
                   "the ranks ask for different transforms; give them the same shape, axes, batch, "
                   "fields, modes, grid, memory order, padding, kind, precision, direction, scale, "
                   "layouts, placement, overwriting, sharing, algorithm, tolerance, tuning and "
                   "planning time, and boxes, shares or ghost cells on all or none");
}

static bf_status take_processors(bigfft_plan *plan, bool *exclusive)
{
    bf_resources *resources = &plan->resources;
    bf_status status = bf_agree(resources->team.comm, bf_topology_load(&resources->topology));
    if (!status) {
        bf_thread_choice choice =
            bf_choose_threads(&resources->team, &resources->topology, plan->options.threads,
                              plan->options.ignore_thread_level);
        resources->threads = choice.threads;
        resources->cache_bytes = bf_topology_cache_bytes(&resources->topology);
        bf_level3_cache level3 = bf_topology_level3(&resources->topology);
        resources->level3_bytes = level3.bytes_of_each;
        resources->level3_threads = (int)bf_ceil_div((int64_t)level3.processors * choice.threads,
                                                     hwloc_bitmap_weight(resources->topology.mask));
        *exclusive = choice.exclusive && !plan->options.shares_processors;
        if (choice.warning[0])
            bf_warn(&plan->options, "%s", choice.warning);
    }
    return status;
}

/* Starts the rank's threads. A baseline may need more than it asks for, because FFTW's parallel
 * regions have OpenMP's default size, however few threads its plans use. */
static bf_status start_threads(const bigfft_plan *plan)
{
    int threads = plan->resources.threads;
    if (plan->algorithm != &bf_pipeline && threads > 1)
        threads = (int)bf_min(bf_max(threads, omp_get_max_threads()), omp_get_thread_limit());
    return bf_threads_start(plan->resources.team.comm, threads);
}

/* Threads are bound only on request, and only if neither OpenMP binds them nor another rank would
 * put its own on the same processors. */
static void place_threads(bf_resources *resources, bool exclusive)
{
    const char *request = getenv("BIGFFT_BIND_THREADS");
    if (request && strcmp(request, "1") == 0 && exclusive &&
        omp_get_proc_bind() == omp_proc_bind_false)
        bf_bind_threads(&resources->topology, resources->threads);
    resources->domains = bf_domains_of_team(&resources->topology, resources->threads);
}

static bf_status check_memory(const bigfft_plan *plan)
{
    const bf_footprint *footprint = &plan->footprint;
    int measured_on = plan->resources.plan_seconds > 0 ? footprint->planning_arrays : 0;
    int64_t arrays = bf_max(plan->options.planned_arrays, measured_on);
    return bf_team_check_memory(&plan->resources.team,
                                footprint->workspace_bytes + arrays * bigfft_array_bytes(plan));
}

static bf_status build(bigfft_plan *plan, int dimensions, const int64_t *shape,
                       const bigfft_options *options)
{
    MPI_Comm comm = plan->resources.team.comm;
    bf_status status = bf_agree(comm, bf_describe_problem(plan, dimensions, shape, options));
    if (!status && bf_is_serial(comm) && plan->algorithm != &bf_pipeline)
        status = bf_fail(BF_UNSUPPORTED, "the baseline %s needs MPI; use bigfft_plan_create",
                         plan->algorithm->name);
    if (!status)
        status = check_consensus(plan);
    if (!status)
        status = bf_gather_own_shares(plan);
    bool exclusive = false;
    if (!status)
        status = take_processors(plan, &exclusive);
    if (!status && !(status = start_threads(plan)))
        place_threads(&plan->resources, exclusive);
    if (!status)
        status = bf_agree(comm, plan->algorithm->outline(plan->state, &plan->problem,
                                                         &plan->resources, &plan->footprint));
    if (!status)
        status = check_memory(plan);
    if (!status)
        status = bf_agree(comm, plan->algorithm->prepare(plan->state, &plan->footprint));
    bf_topology_release(&plan->resources.topology);
    if (!status)
        status = bf_agree(comm, bf_write_plan_text(plan));
    if (!status)
        bf_warn_of_unmet_options(plan);
    return status;
}

static bf_status create(MPI_Comm comm, int dimensions, const int64_t *shape,
                        const bigfft_options *options, bigfft_plan **plan)
{
    bf_status status = BF_OK;
    bigfft_plan *made = calloc(1, sizeof *made);
    if (!plan)
        status = bf_fail(BF_INVALID, "the pointer to the plan is null");
    else if (!made)
        status = bf_fail(BF_NO_MEMORY, "cannot allocate a plan");
    if ((status = bf_agree(comm, status))) {
        free(made);
        return status;
    }
    made->resources.team = bf_team_create(comm);
    made->resources.team.memory_limit = options ? options->memory_limit : 0;
    if ((status = build(made, dimensions, shape, options)))
        bigfft_plan_destroy(made);
    else
        *plan = made;
    return status;
}

int bigfft_plan_create(MPI_Comm comm, int dimensions, const int64_t *shape,
                       const bigfft_options *options, bigfft_plan **plan)
{
    if (plan)
        *plan = NULL;
    bf_status status = bf_check_communicator(comm);
    if (status)
        return status;
    return create(comm, dimensions, shape, options, plan);
}

int bigfft_plan_create_serial(int dimensions, const int64_t *shape, const bigfft_options *options,
                              bigfft_plan **plan)
{
    if (plan)
        *plan = NULL;
    return create(MPI_COMM_NULL, dimensions, shape, options, plan);
}

int bigfft_plan_create_f(MPI_Fint comm, int dimensions, const int64_t *shape,
                         const bigfft_options *options, bigfft_plan **plan)
{
    MPI_Comm converted = bf_check_communicator(MPI_COMM_SELF) ? MPI_COMM_NULL : MPI_Comm_f2c(comm);
    return bigfft_plan_create(converted, dimensions, shape, options, plan);
}

void bigfft_plan_destroy(bigfft_plan *plan)
{
    if (!plan)
        return;
    if (plan->state && plan->algorithm->release)
        plan->algorithm->release(plan->state);
    if (!plan->resources.predicted)
        bf_team_release(&plan->resources.team);
    free(plan->borders);
    free(plan->boxes);
    free(plan->state);
    free(plan->text);
    free(plan);
}
