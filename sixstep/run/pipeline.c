/* The pipeline as an algorithm: the plans that the ranks agree on, and their executor. */
#include "core/hash.h"
#include "mpi/agree.h"
#include "mpi/shared.h"
#include "sixstep/plan/model.h"
#include "sixstep/plan/request.h"
#include "sixstep/plan/soi.h"
#include "sixstep/plan/validator.h"
#include "sixstep/run/autotuning.h"
#include "sixstep/run/choice.h"
#include "sixstep/run/executor.h"
#include "sixstep/run/machine_probe.h"
#include "sixstep/run/tuning_file.h"

#include <string.h>

/* Which plan runs depends on the arrays that it is given. */
enum { BY_MESSAGES, BY_SHARING, PLANS };

typedef struct {
    const bf_problem *problem;
    int64_t cache_bytes; /* of the rank that has most */
    bool one_exchange;
    bf_device_selection selection;
    int plans, drafted;
    bool may_share;
    bf_shared_part seat;
    /* The prelude; so many plans for the CPU alone; and as many with devices. */
    bf_plan drafts[1 + 2 * PLANS];
    const bf_plan *plan; /* the set that is used */
    const bf_plan **executed;
    bf_executor executor;
} pipeline;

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
    footprint->seat = bf_shared_part_of(&problem->team, problem->layout[larger].shares,
                                        bf_element_bytes(problem->precision));
}

/* Calls no MPI. All drafts have the same segments, so that one window serves them. */
static void draft_plans(pipeline *self, bf_footprint *footprint)
{
    const bf_problem *problem = self->problem;
    bool sharing = bf_can_share_arrays(problem);
    self->plans = 1 + sharing;
    int drafts = self->selection.longest ? 2 * self->plans : self->plans;
    for (int i = 0; i < drafts; i++) {
        bf_plan_request request =
            bf_request_of(problem, i % self->plans == BY_SHARING ? problem->team.group_ranks : 1,
                          self->cache_bytes);
        request.device_length = self->selection.every_pass ? 0 : self->selection.longest;
        if (self->one_exchange)
            request.segments = bf_soi_segments(&request, problem->tolerance);
        request.device_length *= i >= self->plans;
        request.offers_all = self->selection.every_pass && i >= self->plans;
        self->drafts[1 + i] = bf_plan_make(&request);
    }
    self->drafted = 1 + drafts;
    self->plan = &self->drafts[1];
    self->executed = &footprint->executed;
    self->drafts[0] = bf_plan_make_prelude(&self->plan[BY_MESSAGES].request);
    footprint->workspace_bytes =
        bf_executor_outline(&self->executor, problem, &self->selection, self->drafts, 1 + drafts);
    footprint->device_use = &self->executor.pool.use;
    footprint->shares_arrays = sharing;
    footprint->planning_arrays = problem->tuning * (2 - problem->in_place);
    footprint->kernels = problem->kernels->name;
    footprint->oversampling = bf_oversampling(&self->plan->request.segments);
    measure_arrays(problem, footprint);
    self->seat = footprint->seat;
}

static void explain(bf_footprint *footprint, const char *reason)
{
    snprintf(footprint->choice, sizeof footprint->choice, "%s", reason);
}

/* Collective, unless the machine is given. The caller's arrays may be yet to come, so the larger
 * workspace must fit beside two. */
static bf_status weigh_methods(pipeline *self, const bigfft_machine *given, bf_footprint *footprint)
{
    const bf_problem *problem = self->problem;
    draft_plans(self, footprint);
    const bf_plan exact = self->plan[self->plans - 1];
    self->one_exchange = true;
    draft_plans(self, footprint);
    int64_t arrays = bf_max(problem->planned_arrays, 2) * footprint->array_length *
                     bf_element_bytes(problem->precision);
    if (!given && bf_team_check_memory(&problem->team, footprint->workspace_bytes + arrays)) {
        explain(footprint, "soi would not fit in memory");
        self->one_exchange = false;
        return BF_OK;
    }
    bigfft_machine measured;
    bf_status status = given ? BF_OK : bf_probe_machine(problem, &measured);
    if (status)
        return status;
    self->one_exchange = bf_choice_prefers_soi(&exact, &self->plan[self->plans - 1],
                                               given ? given : &measured, footprint);
    if (!given) /* ranks on different processors may round differently */
        MPI_Bcast(&self->one_exchange, 1, MPI_C_BOOL, 0, problem->team.comm);
    return BF_OK;
}

/* Collective, unless the machine is given. */
static bf_status choose_method(pipeline *self, const bigfft_machine *given, bf_footprint *footprint)
{
    const bf_problem *problem = self->problem;
    bf_plan_request request = bf_request_of(problem, 1, 0);
    if (problem->method == BF_ONE_EXCHANGE) {
        const char *need = bf_soi_obstacle(&request, problem->tolerance);
        self->one_exchange = true;
        return need ? bf_fail(BF_UNSUPPORTED, "%s; use auto or pipeline", need) : BF_OK;
    }
    const char *veto = bf_choice_veto(problem, &request);
    int vetoed = veto != NULL;
    if (!given)
        MPI_Allreduce(MPI_IN_PLACE, &vetoed, 1, MPI_INT, MPI_LOR, problem->team.comm);
    explain(footprint, veto ? veto : "another rank asked for it, or for devices");
    return vetoed ? BF_OK : weigh_methods(self, given, footprint);
}

/* The gain of the plan with one exchange magnifies errors up to four times, as sums 16 times as
 * deep would. */
static bf_status meet_tolerance(pipeline *self)
{
    const bf_problem *problem = self->problem;
    bf_engine_pool *pool = &self->executor.pool;
    pool->use.recipe = problem->accel.recipe;
    return bf_recipe_meet(&pool->use.recipe, problem->precision,
                          pool->depth * (self->one_exchange ? 16 : 1), bf_transform_points(problem),
                          problem->tolerance);
}

/* Each rank checks the flow of data and its own part, in every plan that it may come to run. */
static bf_status validate_drafts(const pipeline *self)
{
    bf_status status = BF_OK;
    for (int i = 0; i < self->drafted && !status; i++) {
        if (i > 0)
            status = bf_validate_data_flow(&self->drafts[0], &self->drafts[i]);
        if (!status)
            status = bf_validate_rank(&self->drafts[i], self->problem->team.rank,
                                      &self->executor.buffers);
    }
    return status;
}

static bf_status outline(void *state, const bf_problem *problem, bf_footprint *footprint)
{
    pipeline *self = state;
    self->problem = problem;
    self->cache_bytes = problem->threads * problem->cache_bytes;
    MPI_Allreduce(MPI_IN_PLACE, &self->cache_bytes, 1, MPI_INT64_T, MPI_MAX, problem->team.comm);
    bf_status status = choose_method(self, NULL, footprint);
    if (status)
        return status;
    bf_plan_request request = bf_request_of(problem, 1, 0);
    bf_device_room room = self->one_exchange ? bf_soi_device_room(&request, problem->tolerance)
                                             : bf_plan_device_room(&request);
    status = bf_select_devices(&problem->team, &problem->topology, &problem->accel, problem->layout,
                               room, problem->precision, &self->selection);
    if (status)
        return status;
    draft_plans(self, footprint);
    status = validate_drafts(self);
    return status ? status : meet_tolerance(self);
}

static bf_status predict(void *state, const bf_problem *problem, const bigfft_machine *machine,
                         bf_footprint *footprint, bf_phases *phases)
{
    pipeline *self = state;
    self->problem = problem;
    self->cache_bytes = problem->threads * problem->cache_bytes;
    bf_status status = choose_method(self, machine, footprint);
    if (status)
        return status;
    draft_plans(self, footprint);
    if ((status = validate_drafts(self)))
        return status;
    self->may_share = footprint->shares_arrays;
    if (bf_seeks_devices(&problem->accel, problem->layout))
        footprint->workspace_bytes += machine->driver_bytes;
    bf_model(&self->plan[self->plans - 1], machine, phases);
    return meet_tolerance(self);
}

/* One rank opens its devices before the others, which then find the kernels in the driver's
 * cache instead of racing to write it. */
static bf_status open_engines(pipeline *self, const bf_pass *portion)
{
    const bf_team *team = &self->problem->team;
    int first = self->selection.granted.count ? team->rank : team->ranks;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, team->comm);
    bf_status status = BF_OK;
    for (int turn = 0; turn < 2 && !status; turn++) {
        if ((team->rank != first) == turn)
            status = bf_pool_init(&self->executor.pool, &self->executor.cpu, portion);
        status = bf_agree(team->comm, status);
    }
    return status;
}

static bf_status choose_plans(pipeline *self)
{
    const bf_team *team = &self->problem->team;
    bf_engine_pool *pool = &self->executor.pool;
    const bf_plan *likeliest = &self->plan[2 * self->plans - 1];
    if (!self->selection.longest || !bf_plan_offer(likeliest))
        return open_engines(self, NULL);
    bf_pass portion = bf_plan_portion(likeliest, bf_plan_offer(likeliest), team->rank);
    bf_status status = open_engines(self, &portion);
    if (status)
        return status;
    /* The slowest rank sets the time, so optional devices must help on every one. */
    int any[] = {bf_pool_has_devices(pool) && !self->selection.optional,
                 !bf_pool_has_devices(pool) || !bf_pool_helps(pool, &portion)};
    MPI_Allreduce(MPI_IN_PLACE, any, BF_COUNT(any), MPI_INT, MPI_LOR, team->comm);
    bool insisted = any[0], unhelped = any[1];
    if (insisted || !unhelped)
        self->plan += self->plans;
    else
        bf_pool_dismiss_devices(pool);
    return BF_OK;
}

static bf_status execute(void *state, void *input, void *output, bf_phases *phases)
{
    pipeline *self = state;
    const bf_plan *plan = &self->plan[BY_MESSAGES];
    if (self->may_share) {
        const bf_problem *problem = self->problem;
        bf_shared_part seat = self->seat;
        void *source = bf_shared_whole(&problem->team, input, seat);
        void *target = problem->in_place ? source : bf_shared_whole(&problem->team, output, seat);
        if (source && target) {
            plan = &self->plan[BY_SHARING];
            input = source;
            output = target;
        }
    }
    *self->executed = plan;
    return bf_executor_run(&self->executor, plan, input, output, phases);
}

/* Tells apart the plans of one problem: with devices or without, and with any window. */
static uint64_t hash_of_passes(const bf_plan *plan)
{
    bf_axis axes[BF_MAX_STAGES][BF_AXES] = {0};
    for (int s = 0; s < plan->stages; s++)
        memcpy(axes[s], plan->stage[s].pass.axis, sizeof axes[s]);
    return bf_hash(axes, sizeof axes);
}

static bf_status tune(pipeline *self, bf_footprint *footprint)
{
    const bf_problem *problem = self->problem;
    bf_tuner *tuner = &self->executor.cpu.tuner;
    footprint->has_tilings = tuner->trial_elements > 0;
    if (!tuner->trial_elements || bf_tuning_load(problem, hash_of_passes(self->plan), tuner) ||
        !problem->tuning)
        return BF_OK;
    bf_status status = bf_autotune(problem, execute, self, tuner, footprint);
    if (!status && !footprint->cut_short)
        bf_tuning_save(problem, hash_of_passes(self->plan), tuner);
    return status;
}

static bf_status prepare(void *state, bf_footprint *footprint)
{
    pipeline *self = state;
    bf_status status = bf_executor_init(&self->executor, &footprint->shares_arrays);
    self->may_share = footprint->shares_arrays;
    if (!status && !(status = choose_plans(self)) && self->drafts[0].stages)
        status =
            bf_agree(self->problem->team.comm, bf_executor_run(&self->executor, &self->drafts[0],
                                                               NULL, NULL, &(bf_phases){0}));
    if (!status)
        status = tune(self, footprint);
    self->executor.planned = true;
    return status;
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
