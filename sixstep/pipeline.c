/* The pipeline as an algorithm: a plan that the ranks agree on, and its executor. */
#include "sixstep/executor.h"

typedef struct {
    const bf_problem *problem;
    bf_plan plan;
    bf_executor executor;
} pipeline;

static bf_status outline(void *state, const bf_problem *problem, bf_footprint *footprint)
{
    pipeline *self = state;
    const bf_team *team = &problem->team;
    int64_t cache_bytes = problem->threads * problem->cache_bytes;
    MPI_Allreduce(MPI_IN_PLACE, &cache_bytes, 1, MPI_INT64_T, MPI_MAX, team->comm);
    int64_t array_bytes = problem->points * bf_element_bytes(problem->precision);
    self->problem = problem;
    self->plan = bf_plan_make(&(bf_plan_request){
        .points = problem->points,
        .ranks = team->ranks,
        .precision = problem->precision,
        .inverse = problem->inverse,
        .in_place = problem->in_place,
        .scale = problem->scale,
        .chunk_bytes = bf_plan_chunk_bytes(array_bytes, team->ranks, cache_bytes)});

    bf_range block = bf_block_of((bf_shares){problem->points, team->ranks, 1}, team->rank);
    *footprint = (bf_footprint){.share = {block, block},
                                .array_length = bf_length(block),
                                .workspace_bytes = bf_executor_bytes(problem, &self->plan),
                                .exchanges = bf_plan_exchanges(&self->plan),
                                .kernels = problem->kernels->name};
    return BF_OK;
}

static bf_status prepare(void *state, bf_footprint *footprint)
{
    (void)footprint;
    pipeline *self = state;
    return bf_executor_init(&self->executor, self->problem, &self->plan);
}

static bf_status execute(void *state, void *input, void *output, bf_phases *phases)
{
    return bf_executor_run(&((pipeline *)state)->executor, input, output, phases);
}

static void print(const void *state, FILE *stream)
{
    bf_plan_print(&((const pipeline *)state)->plan, stream);
}

static void release(void *state)
{
    bf_executor_release(&((pipeline *)state)->executor);
}

const bf_algorithm bf_pipeline = {"pipeline", sizeof(pipeline), outline, prepare, execute,
                                  print,      release};
