/* The pipeline as an algorithm: the plans that the ranks agree on, and their executor. */
#include "mpi/shared.h"
#include "sixstep/executor.h"

/* Which plan runs depends on the arrays that it is given. */
enum { BY_MESSAGES, BY_SHARING, PLANS };

typedef struct {
    const bf_problem *problem;
    int plans;
    bf_plan plan[PLANS];
    bf_executor executor;
} pipeline;

static bf_status outline(void *state, const bf_problem *problem, bf_footprint *footprint)
{
    pipeline *self = state;
    const bf_team *team = &problem->team;
    int64_t cache_bytes = problem->threads * problem->cache_bytes;
    MPI_Allreduce(MPI_IN_PLACE, &cache_bytes, 1, MPI_INT64_T, MPI_MAX, team->comm);
    int64_t array_bytes = problem->points * bf_element_bytes(problem->precision);
    bool sharing = problem->shared_memory && team->nodes == 1 && team->ranks > 1;
    self->problem = problem;
    self->plans = 1 + sharing;
    for (int i = 0; i < self->plans; i++)
        self->plan[i] = bf_plan_make(&(bf_plan_request){
            .points = problem->points,
            .ranks = team->ranks,
            .shared = i == BY_SHARING,
            .precision = problem->precision,
            .inverse = problem->inverse,
            .in_place = problem->in_place,
            .scale = problem->scale,
            .chunk_bytes = bf_plan_chunk_bytes(array_bytes, team->ranks, cache_bytes)});

    bf_range block = bf_block_of((bf_shares){problem->points, team->ranks, 1}, team->rank);
    *footprint =
        (bf_footprint){.share = {block, block},
                       .array_length = bf_length(block),
                       .workspace_bytes = bf_executor_bytes(problem, self->plan, self->plans),
                       .shares_arrays = sharing,
                       .kernels = problem->kernels->name};
    return BF_OK;
}

static bf_status prepare(void *state, bf_footprint *footprint)
{
    (void)footprint;
    pipeline *self = state;
    return bf_executor_init(&self->executor, self->problem, self->plan, self->plans);
}

static void *whole_array(const bf_problem *problem, const void *share)
{
    const bf_team *team = &problem->team;
    int64_t size = bf_element_bytes(problem->precision);
    bf_range block = bf_block_of((bf_shares){problem->points, team->ranks, 1}, team->rank);
    return bf_shared_whole(team, share, problem->points * size, bf_scaled(block, size));
}

static bf_status execute(void *state, void *input, void *output, bf_phases *phases)
{
    pipeline *self = state;
    if (self->plans > BY_SHARING) {
        void *source = whole_array(self->problem, input);
        void *target = self->problem->in_place ? source : whole_array(self->problem, output);
        if (source && target)
            return bf_executor_run(&self->executor, &self->plan[BY_SHARING], source, target,
                                   phases);
    }
    return bf_executor_run(&self->executor, &self->plan[BY_MESSAGES], input, output, phases);
}

static void print(const void *state, FILE *stream)
{
    const pipeline *self = state;
    if (self->plans > BY_SHARING) {
        fputs("On arrays in shared memory:\n", stream);
        bf_plan_print(&self->plan[BY_SHARING], stream);
        fputs("On other arrays:\n", stream);
    }
    bf_plan_print(&self->plan[BY_MESSAGES], stream);
}

static void release(void *state)
{
    bf_executor_release(&((pipeline *)state)->executor);
}

const bf_algorithm bf_pipeline = {"pipeline", sizeof(pipeline), outline, prepare, execute,
                                  print,      release};
