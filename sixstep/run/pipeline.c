/* The pipeline as an algorithm: it chooses the method and the devices, makes the plans, and runs
 * the one that suits the arrays. */
#include "mpi/agree.h"
#include "sixstep/plan/model.h"
#include "sixstep/plan/print.h"
#include "sixstep/plan/segment_choice.h"
#include "sixstep/run/autotuning.h"
#include "sixstep/run/choice.h"
#include "sixstep/run/executor.h"
#include "sixstep/run/machine_probe.h"
#include "sixstep/run/plan_set.h"
#include "sixstep/run/tuning_file.h"

#include <stdlib.h>

typedef struct {
    const bf_problem *problem;
    const bf_resources *resources;
    bf_footprint *footprint;
    int64_t cache_bytes; /* of all threads, on the rank that has most */
    bool one_exchange, with_devices;
    bool planned; /* until then, an execution is not the caller's, and reports no progress */
    bf_device_selection selection;
    bf_plan_set plans;
    bf_workspace workspace;
} pipeline;

/* ---- Planning ---- */

static void measure_arrays(const pipeline *self)
{
    const bf_problem *problem = self->problem;
    const bf_team *team = &self->resources->team;
    bf_footprint *footprint = self->footprint;
    int64_t size = bf_element_bytes(problem->precision);
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        int64_t bytes = bf_length(bf_array_range(&problem->layout[side].distribution, team->rank)) *
                        bf_side_element_bytes(problem, side);
        footprint->layout[side] = problem->layout[side];
        footprint->used_bytes[side] = bytes;
        footprint->array_length = bf_max(footprint->array_length, bf_ceil_div(bytes, size));
    }
    footprint->array_bytes = footprint->array_length * size;
    footprint->planning_arrays = self->resources->tuning * (2 - problem->in_place);
    footprint->kernels = self->resources->kernels->name;
}

static void begin(pipeline *self, const bf_problem *problem, const bf_resources *resources,
                  bf_footprint *footprint)
{
    self->problem = problem;
    self->resources = resources;
    self->footprint = footprint;
    self->cache_bytes = resources->threads * resources->cache_bytes;
    measure_arrays(self);
}

static bf_status make_set(const pipeline *self, bf_plan_set *set, bool one_exchange)
{
    return bf_plan_set_make(set, self->problem, self->resources, &self->selection,
                            self->cache_bytes, one_exchange);
}

static int64_t bytes_of(const bf_plan_set *set)
{
    return bf_workspace_bytes(&set->needs) + bf_pool_bytes(&set->engines);
}

static void explain(const pipeline *self, const char *reason)
{
    snprintf(self->footprint->choice, sizeof self->footprint->choice, "%s", reason);
}

/* Collective. The caller's arrays may be yet to come, so the larger workspace must fit beside two.
 * Ranks on different processors may round differently, so rank 0 decides. */
static bf_status weigh_on_this_machine(pipeline *self, const bf_plan_set sets[2])
{
    const bf_resources *resources = self->resources;
    int64_t arrays = bf_max(resources->planned_arrays, 2) * self->footprint->array_bytes;
    if (bf_team_check_memory(&resources->team, bytes_of(&sets[1]) + arrays)) {
        explain(self, "soi would not fit in memory");
        return BF_OK;
    }
    bigfft_machine measured;
    bf_status status = bf_probe_machine(self->problem, resources, &measured);
    if (status)
        return status;
    self->one_exchange = bf_choice_prefers_soi(bf_plan_set_choose(&sets[0], false, true),
                                               bf_plan_set_choose(&sets[1], false, true), &measured,
                                               self->footprint);
    MPI_Bcast(&self->one_exchange, 1, MPI_C_BOOL, 0, resources->team.comm);
    MPI_Bcast(self->footprint->choice, sizeof self->footprint->choice, MPI_CHAR, 0,
              resources->team.comm);
    return BF_OK;
}

/* Collective, unless the machine is given. Makes the plans of both methods, and compares them. */
static bf_status weigh_methods(pipeline *self, const bigfft_machine *given)
{
    bf_plan_set *sets = calloc(2, sizeof *sets);
    bf_status status = sets ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate a plan");
    for (int i = 0; i < 2 && !status; i++)
        status = make_set(self, &sets[i], i);
    if (!given)
        status = bf_agree(self->resources->team.comm, status);
    if (!status && given)
        self->one_exchange = bf_choice_prefers_soi(bf_plan_set_choose(&sets[0], false, true),
                                                   bf_plan_set_choose(&sets[1], false, true), given,
                                                   self->footprint);
    else if (!status)
        status = weigh_on_this_machine(self, sets);
    for (int i = 0; i < 2 && sets; i++)
        bf_plan_set_release(&sets[i]);
    free(sets);
    return status;
}

/* Collective, unless the machine is given. */
static bf_status choose_method(pipeline *self, const bigfft_machine *given)
{
    if (self->resources->method == BF_ONE_EXCHANGE) {
        const char *need = bf_soi_obstacle(self->problem);
        self->one_exchange = true;
        return need ? bf_fail(BF_UNSUPPORTED, "%s; use auto or pipeline", need) : BF_OK;
    }
    const char *veto = bf_choice_veto(self->problem, self->resources);
    int vetoed = veto != NULL;
    if (!given)
        MPI_Allreduce(MPI_IN_PLACE, &vetoed, 1, MPI_INT, MPI_LOR, self->resources->team.comm);
    explain(self, veto ? veto : "another rank asked for it, or for devices");
    return vetoed ? BF_OK : weigh_methods(self, given);
}

/* Undoing the window of the transform with one exchange magnifies errors up to four times, as
 * matrix products 16 times as deep would. */
static bf_status meet_tolerance(pipeline *self)
{
    const bf_problem *problem = self->problem;
    bf_engine_pool *pool = &self->plans.engines;
    pool->use.recipe = self->resources->accel.recipe;
    return bf_recipe_meet(&pool->use.recipe, problem->precision,
                          pool->depth * (self->one_exchange ? 16 : 1),
                          bf_transform_points(&problem->shape), problem->tolerance);
}

/* Calls no MPI. */
static bf_status make_plans(pipeline *self)
{
    const bf_problem *problem = self->problem;
    bf_footprint *footprint = self->footprint;
    bf_status status = make_set(self, &self->plans, self->one_exchange);
    if (status || (status = bf_plan_set_validate(&self->plans)))
        return status;
    footprint->workspace_bytes = bytes_of(&self->plans);
    footprint->device_use = &self->plans.engines.use;
    footprint->oversampling = bf_oversampling(&self->plans.plan->strategy.segments);
    footprint->shares_arrays = self->plans.can_share;
    if (footprint->shares_arrays)
        footprint->shared_part =
            bf_shared_part_of(&self->resources->team,
                              &problem->layout[bf_spectrum_side(problem->inverse)].distribution,
                              bf_element_bytes(problem->precision));
    return meet_tolerance(self);
}

static bf_status outline(void *state, const bf_problem *problem, const bf_resources *resources,
                         bf_footprint *footprint)
{
    pipeline *self = state;
    const bf_team *team = &resources->team;
    begin(self, problem, resources, footprint);
    MPI_Allreduce(MPI_IN_PLACE, &self->cache_bytes, 1, MPI_INT64_T, MPI_MAX, team->comm);
    bf_status status = choose_method(self, NULL);
    if (status)
        return status;
    bf_device_room room = self->one_exchange ? bf_soi_device_room(problem)
                                             : bf_plan_device_room(problem, &resources->limits);
    status = bf_select_devices(team, &resources->topology, &resources->accel, problem->layout, room,
                               problem->precision, &self->selection);
    if (status || (status = bf_agree(team->comm, make_plans(self))))
        return status;
    return bf_plan_set_agree(&self->plans, team->comm);
}

static bf_status predict(void *state, const bf_problem *problem, const bf_resources *resources,
                         const bigfft_machine *machine, bf_footprint *footprint, bf_phases *phases)
{
    pipeline *self = state;
    begin(self, problem, resources, footprint);
    bf_status status = choose_method(self, machine);
    if (status || (status = make_plans(self)))
        return status;
    if (bf_seeks_devices(&resources->accel, problem->layout))
        footprint->workspace_bytes += machine->driver_bytes;
    bf_model(bf_plan_set_choose(&self->plans, false, true), machine, phases);
    return BF_OK;
}

/* ---- Preparing and running ---- */

/* One rank opens its devices before the others, which then find the kernels in the driver's cache
 * instead of racing to write it. */
static bf_status open_devices(pipeline *self, const bf_local_step *offer)
{
    const bf_team *team = &self->resources->team;
    int first = self->selection.granted.count ? team->rank : team->ranks;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, team->comm);
    bf_status status = BF_OK;
    for (int turn = 0; turn < 2 && !status; turn++) {
        if ((team->rank != first) == turn)
            status = bf_pool_open_devices(&self->plans.engines, offer);
        status = bf_agree(team->comm, status);
    }
    return status;
}

/* The slowest rank sets the time, so devices that are optional must help on every rank. */
static bf_status decide_on_devices(pipeline *self)
{
    bf_engine_pool *pool = &self->plans.engines;
    const bf_local_plan *likeliest = bf_plan_set_choose(&self->plans, true, true);
    const bf_local_step *offer = NULL;
    for (int s = likeliest->plan->steps - 1; s >= 0; s--)
        offer = likeliest->plan->step[s].offered ? &likeliest->step[s] : offer;
    bf_status status = open_devices(self, offer);
    if (status || !offer)
        return status;
    int any[] = {bf_pool_has_devices(pool) && !self->selection.optional,
                 !bf_pool_has_devices(pool) || !bf_pool_helps(pool, offer)};
    MPI_Allreduce(MPI_IN_PLACE, any, BF_COUNT(any), MPI_INT, MPI_LOR, self->resources->team.comm);
    bool insisted = any[0], unhelped = any[1];
    self->with_devices = insisted || !unhelped;
    if (!self->with_devices)
        bf_pool_dismiss_devices(pool);
    return BF_OK;
}

static bf_status run(pipeline *self, const bf_local_plan *local, void *input, void *output,
                     bf_phases *phases)
{
    const bf_bindings bindings = {.workspace = &self->workspace,
                                  .engines = &self->plans.engines,
                                  .input = input,
                                  .output = output,
                                  .reports_progress = self->planned};
    self->footprint->executed = local->plan;
    return bf_execute_plan(local, &bindings, phases);
}

static bf_status execute(void *state, void *input, void *output, bf_phases *phases)
{
    pipeline *self = state;
    if (self->footprint->shares_arrays) {
        const bf_team *team = &self->resources->team;
        bf_shared_part part = self->footprint->shared_part;
        void *source = bf_shared_whole(team, input, part);
        void *target = self->problem->in_place ? source : bf_shared_whole(team, output, part);
        if (source && target)
            return run(self, bf_plan_set_choose(&self->plans, self->with_devices, true), source,
                       target, phases);
    }
    return run(self, bf_plan_set_choose(&self->plans, self->with_devices, false), input, output,
               phases);
}

static bf_status tune(pipeline *self)
{
    const bf_resources *resources = self->resources;
    const bf_plan *plan = bf_plan_set_choose(&self->plans, self->with_devices, false)->plan;
    bf_tuner *tuner = &self->plans.engines.cpu.tuner;
    self->footprint->has_tilings = tuner->trial_elements > 0;
    if (!tuner->trial_elements || bf_tuning_load(plan, resources, tuner) || !resources->tuning)
        return BF_OK;
    bf_status status = bf_autotune(self->problem, resources, execute, self, tuner, self->footprint);
    if (!status && !self->footprint->cut_short)
        bf_tuning_save(plan, resources, tuner);
    return status;
}

static bf_status prepare(void *state, bf_footprint *footprint)
{
    pipeline *self = state;
    MPI_Comm comm = self->resources->team.comm;
    const bf_local_plan *prelude = &self->plans.local[BF_PRELUDE];
    bf_status status = bf_agree(comm, bf_pool_init(&self->plans.engines));
    if (!status)
        status = bf_workspace_init(&self->workspace, self->resources, &self->plans.needs,
                                   &footprint->shares_arrays);
    if (!status)
        status = decide_on_devices(self);
    if (!status && prelude->plan->steps)
        status = bf_agree(comm, run(self, prelude, NULL, NULL, &(bf_phases){0}));
    if (!status)
        status = tune(self);
    self->planned = true;
    return status;
}

static void print(const void *state, FILE *stream)
{
    const pipeline *self = state;
    if (self->footprint->shares_arrays) {
        fputs("On arrays in shared memory:\n", stream);
        bf_plan_print(bf_plan_set_choose(&self->plans, self->with_devices, true), stream);
        fputs("On other arrays:\n", stream);
    }
    bf_plan_print(bf_plan_set_choose(&self->plans, self->with_devices, false), stream);
}

static void release(void *state)
{
    pipeline *self = state;
    bf_plan_set_release(&self->plans);
    bf_workspace_release(&self->workspace);
}

const bf_algorithm bf_pipeline = {"pipeline", sizeof(pipeline), outline, prepare, execute,
                                  print,      release,          predict};
