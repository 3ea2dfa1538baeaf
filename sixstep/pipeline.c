/* The pipeline as an algorithm: the plans that the ranks agree on, and their executor. */
#include "mpi/agree.h"
#include "mpi/shared.h"
#include "sixstep/executor.h"

/* Which plan runs depends on the arrays that it is given. */
enum { BY_MESSAGES, BY_SHARING, PLANS };

typedef struct {
    const bf_problem *problem;
    bf_recruits recruits;
    int plans;
    bf_plan drafts[2 * PLANS]; /* so many for the CPU alone, then as many with devices */
    const bf_plan *plan;       /* the set that is used */
    bf_executor executor;
} pipeline;

static bf_status outline(void *state, const bf_problem *problem, bf_footprint *footprint)
{
    pipeline *self = state;
    const bf_team *team = &problem->team;
    bf_status status = bf_recruit(team, &problem->topology, &problem->accel, problem->points,
                                  problem->precision, &self->recruits);
    if (status)
        return status;
    int64_t cache_bytes = problem->threads * problem->cache_bytes;
    MPI_Allreduce(MPI_IN_PLACE, &cache_bytes, 1, MPI_INT64_T, MPI_MAX, team->comm);
    int64_t array_bytes = problem->points * bf_element_bytes(problem->precision);
    bool sharing = problem->shared_memory && team->nodes == 1 && team->ranks > 1;
    self->problem = problem;
    self->plans = 1 + sharing;
    int drafts = self->recruits.longest ? 2 * self->plans : self->plans;
    for (int i = 0; i < drafts; i++)
        self->drafts[i] = bf_plan_make(&(bf_plan_request){
            .points = problem->points,
            .ranks = team->ranks,
            .shared = i % self->plans == BY_SHARING,
            .device_length = i < self->plans ? 0 : self->recruits.longest,
            .precision = problem->precision,
            .inverse = problem->inverse,
            .in_place = problem->in_place,
            .scale = problem->scale,
            .chunk_bytes = bf_plan_chunk_bytes(array_bytes, team->ranks, cache_bytes)});

    bf_range block = bf_block_of((bf_shares){problem->points, team->ranks, 1}, team->rank);
    *footprint =
        (bf_footprint){.share = {block, block},
                       .array_length = bf_length(block),
                       .workspace_bytes = bf_executor_outline(
                           &self->executor, problem, &self->recruits, self->drafts, drafts),
                       .device_use = &self->executor.crew.use,
                       .shares_arrays = sharing,
                       .kernels = problem->kernels->name};
    return BF_OK;
}

/* One rank opens its devices before the others, which then find the kernels in the driver's
 * cache instead of racing to write it. */
static bf_status gather_crew(pipeline *self, const bf_pass *portion)
{
    const bf_team *team = &self->problem->team;
    int first = self->recruits.granted.count ? team->rank : team->ranks;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, team->comm);
    bf_status status = BF_OK;
    for (int turn = 0; turn < 2 && !status; turn++) {
        if ((team->rank != first) == turn)
            status = bf_crew_init(&self->executor.crew, &self->executor.cpu, portion);
        status = bf_agree(team->comm, status);
    }
    return status;
}

static bf_status prepare(void *state, bf_footprint *footprint)
{
    (void)footprint;
    pipeline *self = state;
    const bf_team *team = &self->problem->team;
    bf_crew *crew = &self->executor.crew;
    self->plan = self->drafts;
    bf_status status = bf_agree(team->comm, bf_executor_init(&self->executor));
    if (status || !self->recruits.longest)
        return status ? status : gather_crew(self, NULL);

    const bf_plan *likeliest = &self->drafts[2 * self->plans - 1];
    bf_pass portion = bf_plan_chunk(likeliest, bf_plan_offer(likeliest), team->rank, 0);
    if ((status = gather_crew(self, &portion)))
        return status;
    /* The slowest rank sets the time, so optional devices must help on every one. */
    int any[] = {bf_crew_has_devices(crew) && !self->recruits.optional,
                 !bf_crew_has_devices(crew) || !bf_crew_helps(crew, &portion)};
    MPI_Allreduce(MPI_IN_PLACE, any, BF_COUNT(any), MPI_INT, MPI_LOR, team->comm);
    bool insisted = any[0], unhelped = any[1];
    if (insisted || !unhelped)
        self->plan += self->plans;
    else
        bf_crew_release(crew);
    return BF_OK;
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
