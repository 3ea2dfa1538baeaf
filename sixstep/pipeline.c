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
    bf_seat seat;
    /* The prelude; so many plans for the CPU alone; and as many with devices. */
    bf_plan drafts[1 + 2 * PLANS];
    const bf_plan *plan; /* the set that is used */
    bf_executor executor;
} pipeline;

/* A rank's part of a shared array starts at the same byte on both sides. */
static bool can_share(const bf_problem *problem)
{
    int64_t block_bytes[BF_SIDES];
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        const bf_shares *shares = &problem->layout[side].shares;
        if (shares->cyclic || shares->borders)
            return false;
        block_bytes[side] = shares->block * shares->weight * bf_side_element_bytes(problem, side);
    }
    return problem->shared_memory && problem->team.group_ranks > 1 &&
           block_bytes[BF_SOURCE] == block_bytes[BF_TARGET];
}

static bf_plan_request request_of(const bf_problem *problem, int group, int64_t cache_bytes)
{
    int ranks = problem->team.ranks;
    int64_t bytes =
        problem->layout[BF_SOURCE].shares.total * bf_side_element_bytes(problem, BF_SOURCE);
    return (bf_plan_request){.shape = problem->shape,
                             .ranks = ranks,
                             .group = group,
                             .layout = {problem->layout[BF_SOURCE], problem->layout[BF_TARGET]},
                             .precision = problem->precision,
                             .inverse = problem->inverse,
                             .in_place = problem->in_place,
                             .scale = problem->scale,
                             .chunk_bytes =
                                 bf_plan_chunk_bytes(bytes / ranks, ranks / group, cache_bytes)};
}

static void measure_arrays(const bf_problem *problem, bf_footprint *footprint)
{
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        bf_shares shares = problem->layout[side].shares;
        int64_t size = bf_side_element_bytes(problem, side);
        int64_t bytes = bf_length(bf_block_of(shares, problem->team.rank)) * size;
        footprint->layout[side] = problem->layout[side];
        footprint->used_bytes[side] = bytes;
        footprint->array_length = bf_max(footprint->array_length,
                                         bf_ceil_div(bytes, bf_element_bytes(problem->precision)));
    }
    bf_side larger = bf_spectrum_side(problem->inverse);
    footprint->seat = bf_shared_seat(&problem->team, problem->layout[larger].shares,
                                     bf_element_bytes(problem->precision));
}

/* Calls no MPI. `cache_bytes` is of the rank that has most. */
static void draft_plans(pipeline *self, int64_t cache_bytes, bf_footprint *footprint)
{
    const bf_problem *problem = self->problem;
    bool sharing = can_share(problem);
    self->plans = 1 + sharing;
    int drafts = self->recruits.longest ? 2 * self->plans : self->plans;
    for (int i = 0; i < drafts; i++) {
        bf_plan_request request = request_of(
            problem, i % self->plans == BY_SHARING ? problem->team.group_ranks : 1, cache_bytes);
        request.device_length = i < self->plans ? 0 : self->recruits.longest;
        self->drafts[1 + i] = bf_plan_make(&request);
    }
    self->plan = &self->drafts[1];
    self->drafts[0] = bf_plan_make_prelude(&self->plan[BY_MESSAGES].request);
    *footprint =
        (bf_footprint){.workspace_bytes = bf_executor_outline(
                           &self->executor, problem, &self->recruits, self->drafts, 1 + drafts),
                       .device_use = &self->executor.crew.use,
                       .shares_arrays = sharing,
                       .kernels = problem->kernels->name};
    measure_arrays(problem, footprint);
    self->seat = footprint->seat;
}

static bf_status outline(void *state, const bf_problem *problem, bf_footprint *footprint)
{
    pipeline *self = state;
    self->problem = problem;
    bf_plan_request request = request_of(problem, 1, 0);
    bf_status status =
        bf_recruit(&problem->team, &problem->topology, &problem->accel, problem->layout,
                   bf_plan_device_room(&request), problem->precision, &self->recruits);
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

static bf_status choose_plans(pipeline *self)
{
    const bf_team *team = &self->problem->team;
    bf_crew *crew = &self->executor.crew;
    if (!self->recruits.longest)
        return gather_crew(self, NULL);
    const bf_plan *likeliest = &self->plan[2 * self->plans - 1];
    bf_pass portion = bf_plan_portion(likeliest, bf_plan_offer(likeliest), team->rank);
    bf_status status = gather_crew(self, &portion);
    if (status)
        return status;
    /* The slowest rank sets the time, so optional devices must help on every one. */
    int any[] = {bf_crew_has_devices(crew) && !self->recruits.optional,
                 !bf_crew_has_devices(crew) || !bf_crew_helps(crew, &portion)};
    MPI_Allreduce(MPI_IN_PLACE, any, BF_COUNT(any), MPI_INT, MPI_LOR, team->comm);
    bool insisted = any[0], unhelped = any[1];
    if (insisted || !unhelped)
        self->plan += self->plans;
    else
        bf_crew_dismiss_devices(crew);
    return BF_OK;
}

static bf_status prepare(void *state, bf_footprint *footprint)
{
    pipeline *self = state;
    bf_status status = bf_executor_init(&self->executor, &footprint->shares_arrays);
    self->may_share = footprint->shares_arrays;
    if (status || (status = choose_plans(self)) || !self->drafts[0].stages)
        return status;
    return bf_executor_run(&self->executor, &self->drafts[0], NULL, NULL, &(bf_phases){0});
}

static bf_status execute(void *state, void *input, void *output, bf_phases *phases)
{
    pipeline *self = state;
    if (self->may_share) {
        const bf_problem *problem = self->problem;
        bf_seat seat = self->seat;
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
