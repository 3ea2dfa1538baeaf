/* The pipeline as an algorithm: the plans that the ranks agree on, and their executor. */
#include "mpi/agree.h"
#include "mpi/shared.h"
#include "sixstep/executor.h"
#include "sixstep/model.h"

/* Which plan runs depends on the arrays that it is given. */
enum { BY_MESSAGES, BY_SHARING, PLANS };

typedef struct {
    const bf_problem *problem;
    bf_recruits recruits;
    int plans;
    bool may_share;
    bf_plan drafts[2 * PLANS]; /* so many for the CPU alone, then as many with devices */
    const bf_plan *plan;       /* the set that is used */
    bf_executor executor;
} pipeline;

static bool has_equal_blocks(const bf_problem *problem)
{
    for (const bf_layout *layout = problem->layout; layout < problem->layout + BF_SIDES; layout++)
        if (layout->shares.cyclic || layout->shares.borders)
            return false;
    return true;
}

static int64_t array_length(const bf_problem *problem)
{
    int rank = problem->team.rank;
    return bf_max(bf_length(bf_block_of(problem->layout[BF_SOURCE].shares, rank)),
                  bf_length(bf_block_of(problem->layout[BF_TARGET].shares, rank)));
}

/* Calls no MPI. `cache_bytes` is of the rank that has most. */
static void draft_plans(pipeline *self, int64_t cache_bytes, bf_footprint *footprint)
{
    const bf_problem *problem = self->problem;
    const bf_team *team = &problem->team;
    int64_t share_bytes = problem->points * bf_element_bytes(problem->precision) / team->ranks;
    bool sharing = problem->shared_memory && team->group_ranks > 1 && has_equal_blocks(problem);
    self->plans = 1 + sharing;
    int drafts = self->recruits.longest ? 2 * self->plans : self->plans;
    for (int i = 0; i < drafts; i++) {
        int group = i % self->plans == BY_SHARING ? team->group_ranks : 1;
        self->drafts[i] = bf_plan_make(&(bf_plan_request){
            .points = problem->points,
            .ranks = team->ranks,
            .group = group,
            .layout = {problem->layout[BF_SOURCE], problem->layout[BF_TARGET]},
            .device_length = i < self->plans ? 0 : self->recruits.longest,
            .precision = problem->precision,
            .inverse = problem->inverse,
            .in_place = problem->in_place,
            .scale = problem->scale,
            .chunk_bytes = bf_plan_chunk_bytes(share_bytes, team->ranks / group, cache_bytes)});
    }
    self->plan = self->drafts;
    *footprint =
        (bf_footprint){.layout = {problem->layout[BF_SOURCE], problem->layout[BF_TARGET]},
                       .array_length = array_length(problem),
                       .workspace_bytes = bf_executor_outline(
                           &self->executor, problem, &self->recruits, self->drafts, drafts),
                       .device_use = &self->executor.crew.use,
                       .shares_arrays = sharing,
                       .kernels = problem->kernels->name};
}

static bf_status outline(void *state, const bf_problem *problem, bf_footprint *footprint)
{
    pipeline *self = state;
    self->problem = problem;
    bf_status status = bf_recruit(&problem->team, &problem->topology, &problem->accel,
                                  problem->layout, problem->precision, &self->recruits);
    if (status)
        return status;
    int64_t cache_bytes = problem->threads * problem->cache_bytes;
    MPI_Allreduce(MPI_IN_PLACE, &cache_bytes, 1, MPI_INT64_T, MPI_MAX, problem->team.comm);
    draft_plans(self, cache_bytes, footprint);
    return BF_OK;
}

static void predict(void *state, const bf_problem *problem, const bigfft_machine *machine,
                    bf_footprint *footprint, bf_phases *phases)
{
    pipeline *self = state;
    self->problem = problem;
    draft_plans(self, problem->threads * problem->cache_bytes, footprint);
    self->may_share = footprint->shares_arrays;
    if (bf_seeks_devices(&problem->accel, problem->layout))
        footprint->workspace_bytes += machine->driver_bytes;
    bf_model(&self->plan[self->plans - 1], machine, phases);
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
    pipeline *self = state;
    const bf_team *team = &self->problem->team;
    bf_crew *crew = &self->executor.crew;
    bf_status status = bf_agree(team->comm, bf_executor_init(&self->executor));
    if (!status && footprint->shares_arrays && team->group_ranks < team->ranks)
        footprint->shares_arrays = bf_executor_share(&self->executor);
    self->may_share = footprint->shares_arrays;
    if (status || !self->recruits.longest)
        return status ? status : gather_crew(self, NULL);

    const bf_plan *likeliest = &self->drafts[2 * self->plans - 1];
    bf_pass portion = bf_plan_portion(likeliest, bf_plan_offer(likeliest), team->rank);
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

static bf_status execute(void *state, void *input, void *output, bf_phases *phases)
{
    pipeline *self = state;
    if (self->may_share) {
        const bf_problem *problem = self->problem;
        int64_t size = bf_element_bytes(problem->precision);
        bf_seat seat = bf_shared_seat(&problem->team, problem->points, size);
        void *source = bf_shared_whole(&problem->team, input, seat);
        void *target = problem->in_place ? source : bf_shared_whole(&problem->team, output, seat);
        if (source && target)
            return bf_executor_run(&self->executor, &self->plan[BY_SHARING], source, target,
                                   phases);
    }
    return bf_executor_run(&self->executor, &self->plan[BY_MESSAGES], input, output, phases);
}

static void print(const void *state, FILE *stream)
{
    const pipeline *self = state;
    if (self->may_share) {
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
                                  print,      release,          predict};
