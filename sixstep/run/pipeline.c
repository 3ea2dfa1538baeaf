/* The pipeline as an algorithm: it chooses the method and the devices, makes the plans, and runs
 * the one that suits the arrays. */
#include "mpi/agree.h"
#include "sixstep/plan/model.h"
#include "sixstep/plan/print.h"
#include "sixstep/plan/segment_choice.h"
#include "sixstep/run/autotuning.h"
#include "sixstep/run/choice.h"
#include "sixstep/run/executor.h"
#include "sixstep/run/offload_choice.h"
#include "sixstep/run/pool_devices.h"
#include "sixstep/run/tuning_file.h"

typedef struct {
    const bf_problem *problem;
    const bf_resources *resources;
    bf_footprint *footprint;
    bf_variant variant;
    bool variant_is_tuned;
    bf_plan_kind kind;      /* of the plans that run */
    bf_dft_count withdrawn; /* what a failed device was offered, if the CPU's plan took over */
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
    }
    /* The bytes are not rounded up, since in a shared array the next rank's share follows. */
    footprint->array_bytes =
        bf_max(footprint->used_bytes[BF_SOURCE], footprint->used_bytes[BF_TARGET]);
    footprint->array_length = bf_ceil_div(footprint->array_bytes, size);
    footprint->planning_arrays = self->resources->tuning * (2 - problem->in_place);
    footprint->kernels = self->resources->kernels->name;
}

/* The spectrum of a real series has the longer last share, so it sizes an array for both sides. */
static void measure_shared_parts(const pipeline *self)
{
    const bf_problem *problem = self->problem;
    bf_footprint *footprint = self->footprint;
    footprint->sides_differ = !bf_has_equal_shares(problem);
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        bf_side model = footprint->sides_differ ? side : bf_spectrum_side(problem->inverse);
        const bf_distribution shares = bf_shares_of_slabs(&problem->layout[model].distribution);
        footprint->shared_part[side] = bf_shared_part_of(&self->resources->team, &shares,
                                                         bf_side_element_bytes(problem, model));
    }
}

static void begin(pipeline *self, const bf_problem *problem, const bf_resources *resources,
                  bf_footprint *footprint)
{
    self->problem = problem;
    self->resources = resources;
    self->footprint = footprint;
    self->variant =
        (bf_variant){.hardware = bf_hardware_of(resources), .limits = resources->limits};
    measure_arrays(self);
}

/* Undoing the window of the transform with one exchange magnifies errors up to four times, as
 * matrix products 16 times as deep would. */
static bf_status meet_tolerance(pipeline *self)
{
    const bf_problem *problem = self->problem;
    bf_engine_pool *pool = &self->plans.engines;
    pool->use.recipe = self->resources->accel.recipe;
    return bf_recipe_meet(&pool->use.recipe, problem->precision,
                          pool->depth * (self->variant.one_exchange ? 16 : 1),
                          bf_transform_points(&problem->shape), problem->tolerance);
}

static void note_plan(const pipeline *self, const bf_local_plan *local)
{
    self->footprint->thread_use = bf_thread_use(local, &self->plans.engines.config.processor);
}

/* Calls no MPI. */
static bf_status make_plans(pipeline *self)
{
    const bf_problem *problem = self->problem;
    bf_footprint *footprint = self->footprint;
    bf_status status =
        bf_plan_set_make(&self->plans, problem, self->resources, &self->selection, &self->variant);
    if (status || (status = bf_plan_set_validate(&self->plans)))
        return status;
    footprint->workspace_bytes = bf_plan_set_bytes(&self->plans, BF_ON_CPU, BF_STAGED_OR_RESIDENT);
    note_plan(self, bf_plan_set_choose(&self->plans, BF_ON_CPU, true));
    footprint->device_use = &self->plans.engines.use;
    footprint->oversampling = bf_oversampling(&self->plans.plan->strategy.segments);
    footprint->wire_part =
        bf_plan_wire_part(bf_plan_set_choose(&self->plans, BF_ON_CPU, true)->plan);
    footprint->shares_arrays = self->plans.can_share;
    if (footprint->shares_arrays)
        measure_shared_parts(self);
    return meet_tolerance(self);
}

static bf_status make_agreed_plans(pipeline *self)
{
    MPI_Comm comm = self->resources->team.comm;
    bf_status status = bf_agree(comm, make_plans(self));
    return status ? status : bf_plan_set_agree(&self->plans, comm);
}

static void release(void *state)
{
    pipeline *self = state;
    if (!bf_pool_close_devices(&self->plans.engines))
        self->workspace.array[BF_STAGING_ARRAY].part = NULL; /* a device may still write there */
    bf_plan_set_release(&self->plans);
    bf_workspace_release(&self->workspace);
}

static bf_status replan(pipeline *self)
{
    release(self);
    self->footprint->executed = NULL;
    return make_agreed_plans(self);
}

/* The memory that a rank takes with the caller's arrays, even those that it may have already, and
 * with some to spare. */
static int64_t bytes_with_arrays(const pipeline *self)
{
    const bf_footprint *footprint = self->footprint;
    int arrays = self->resources->planned_arrays;
    return footprint->workspace_bytes + footprint->array_bytes / 8 +
           (arrays ? arrays : 2 - self->problem->in_place) * footprint->array_bytes;
}

/* Leaves the devices only those plans that need no further array in the host's memory. */
static void save_memory(pipeline *self)
{
    self->selection.offload.has_room = false;
    if (self->selection.takes_host_memory)
        self->selection.offload.resident_elements = 0;
}

static bf_status outline(void *state, const bf_problem *problem, const bf_resources *resources,
                         bf_footprint *footprint)
{
    pipeline *self = state;
    const bf_team *team = &resources->team;
    begin(self, problem, resources, footprint);
    bf_variant *variant = &self->variant;
    bf_status status = bf_choose_variant(problem, resources, NULL, variant, footprint);
    if (status)
        return status;
    if (bf_has_rival_variants(problem, variant))
        self->variant_is_tuned = bf_variant_load(problem, resources, variant);
    const bf_strategy strategy =
        bf_cpu_strategy(problem, &variant->hardware, false, variant->limits);
    bf_device_room room = variant->one_exchange ? bf_soi_device_room(problem)
                                                : bf_plan_device_room(problem, &strategy);
    status = bf_select_devices(team, &resources->topology, &resources->accel, problem->layout, room,
                               problem->precision, &self->selection);
    if (status || (status = make_agreed_plans(self)))
        return status;
    if (!bf_has_selected_devices(&self->selection) ||
        !bf_team_check_memory(team, bytes_with_arrays(self)))
        return BF_OK;
    save_memory(self);
    return replan(self);
}

static bf_status predict(void *state, const bf_problem *problem, const bf_resources *resources,
                         const bigfft_machine *machine, bf_footprint *footprint, bf_phases *phases)
{
    pipeline *self = state;
    begin(self, problem, resources, footprint);
    bf_status status = bf_choose_variant(problem, resources, machine, &self->variant, footprint);
    self->selection =
        bf_described_devices(machine, &resources->accel, problem->layout, problem->precision);
    if (status || (status = make_plans(self)))
        return status;
    if (bf_has_selected_devices(&self->selection) && machine->memory_bytes &&
        bytes_with_arrays(self) > machine->memory_bytes / resources->team.node_ranks) {
        save_memory(self);
        release(self);
        if ((status = make_plans(self)))
            return status;
    }
    footprint->cpu_seconds = bf_predict_plan_kind(&self->plans, BF_ON_CPU, machine, phases);
    if (bf_has_selected_devices(&self->selection)) {
        bf_plan_kind best = bf_choose_plan_kind(&self->plans, machine, false);
        footprint->gpu_seconds = bf_predict_plan_kind(&self->plans, best, machine, phases);
        self->kind = bf_choose_plan_kind(&self->plans, machine, true);
        bf_predict_plan_kind(&self->plans, self->kind, machine, phases);
    }
    note_plan(self, bf_plan_set_choose(&self->plans, self->kind, true));
    footprint->workspace_bytes = bf_plan_set_bytes(&self->plans, self->kind, self->kind);
    if (bf_seeks_devices(&resources->accel, problem->layout))
        footprint->workspace_bytes += machine->driver_bytes;
    return BF_OK;
}

/* ---- Preparing and running ---- */

/* One rank opens its devices before the others, which then find the kernels in the driver's cache
 * instead of racing to write it. */
static bf_status open_devices(pipeline *self, const bf_local_plan *likeliest)
{
    const bf_team *team = &self->resources->team;
    int first = self->selection.granted.count ? team->rank : team->ranks;
    bf_allreduce(&first, 1, MPI_INT, MPI_MIN, team->comm);
    bf_status status = BF_OK;
    for (int turn = 0; turn < 2 && !status; turn++) {
        if ((team->rank != first) == turn)
            status = bf_pool_open_devices(&self->plans.engines, likeliest);
        status = bf_agree(team->comm, status);
    }
    return status;
}

/* The kind of plan that this rank wants. A share of 1 asks for the fewest transfers. */
static bf_plan_kind own_choice(const pipeline *self, bf_plan_kind shared)
{
    const bf_device_use *use = &self->plans.engines.use;
    bf_plan_kind last = bf_last_plan_kind(&self->plans);
    if (!use->devices)
        return BF_ON_CPU;
    if (self->resources->accel.share == 1 || (last == shared && !self->selection.optional))
        return last;
    if (!use->measured_plan)
        return self->selection.optional ? BF_ON_CPU : shared;
    const bigfft_machine machine = bf_measured_machine(&self->plans);
    return bf_choose_plan_kind(&self->plans, &machine, self->selection.optional);
}

/* The slowest rank sets the time, so devices that are optional must help on every rank. Only a lone
 * rank has the choice of a resident plan; all others agree on the best plan that the CPU shares. */
static bf_status decide_on_devices(pipeline *self)
{
    bf_plan_set *plans = &self->plans;
    bf_engine_pool *pool = &plans->engines;
    bf_plan_kind last = bf_last_plan_kind(plans);
    bf_plan_kind shared = self->selection.offload.block_elements ? BF_IN_BLOCKS : last;
    bf_status status = open_devices(self, bf_plan_set_choose(plans, shared, true));
    if (status || last == BF_ON_CPU)
        return status;
    bf_plan_kind own = own_choice(self, shared);
    int any[] = {own != BF_ON_CPU && !self->selection.optional, own == BF_ON_CPU};
    bf_allreduce(any, BF_COUNT(any), MPI_INT, MPI_LOR, self->resources->team.comm);
    bool insisted = any[0], unhelped = any[1];
    self->kind = insisted || !unhelped ? shared : BF_ON_CPU;
    if (own > shared && bf_pool_make_resident(pool, bf_plan_set_choose(plans, own, false)))
        self->kind = own;
    if (self->kind == BF_ON_CPU && pool->use.devices)
        pool->use.unused = "the accelerator is set to auto, which expects no gain from devices on "
                           "some rank; choose gpu or opencl to use them anyway";
    if (self->kind == BF_ON_CPU)
        bf_pool_close_devices(pool);
    return BF_OK;
}

/* The kind of plan that takes over if a device fails in a staged or a resident step. A resident
 * step has no other device to go on with. */
static bf_plan_kind successor(const pipeline *self)
{
    if (self->kind != BF_STAGED_OR_RESIDENT)
        return self->kind;
    return self->selection.offload.length ? BF_IN_BLOCKS : BF_ON_CPU;
}

static bf_status run(pipeline *self, const bf_local_plan *local, void *input, void *output,
                     bf_phases *phases)
{
    const bf_bindings bindings = {.workspace = &self->workspace,
                                  .engines = &self->plans.engines,
                                  .input = input,
                                  .output = output,
                                  .reports_progress = self->planned};
    if (self->footprint->executed != local->plan)
        note_plan(self, local);
    self->footprint->executed = local->plan;
    bf_status status = bf_execute_plan(local, &bindings, phases);
    bf_pool_report_failures(&self->plans.engines);
    return status;
}

static bf_status run_on_arrays(pipeline *self, void *input, void *output, bf_phases *phases)
{
    if (self->footprint->shares_arrays) {
        const bf_team *team = &self->resources->team;
        const bf_shared_part *part = self->footprint->shared_part;
        void *source = bf_shared_whole(team, input, part[BF_SOURCE]);
        void *target = self->problem->in_place || !source
                           ? source
                           : bf_shared_whole(team, output, part[BF_TARGET]);
        if (target)
            return run(self, bf_plan_set_choose(&self->plans, self->kind, true), source, target,
                       phases);
    }
    return run(self, bf_plan_set_choose(&self->plans, self->kind, false), input, output, phases);
}

/* After a failure that the CPU could not make good block by block, the transform starts again. */
static bf_status execute(void *state, void *input, void *output, bf_phases *phases)
{
    pipeline *self = state;
    bf_device_use *use = &self->plans.engines.use;
    bf_status status = run_on_arrays(self, input, output, phases);
    if (self->plans.engines.must_restart) {
        self->kind = successor(self);
        if (self->kind == BF_ON_CPU)
            self->withdrawn = use->offered;
        bf_status again = run_on_arrays(self, input, output, phases);
        status = status ? status : again;
    }
    bf_add_dfts(&use->offered, self->withdrawn);
    return status;
}

/* Opens the engines, and allocates what the chosen plans need. Where the system denies shared
 * memory, the plans are made again without. */
static bf_status set_up(pipeline *self)
{
    MPI_Comm comm = self->resources->team.comm;
    bf_plan_set *plans = &self->plans;
    bf_status status = bf_agree(comm, bf_pool_init(&plans->engines));
    if (status || (status = decide_on_devices(self)))
        return status;
    bf_plan_kind first = successor(self) == BF_IN_BLOCKS ? BF_IN_BLOCKS : self->kind;
    const bf_memory_needs needs = bf_plan_set_needs(plans, first, self->kind);
    self->footprint->workspace_bytes = bf_plan_set_bytes(plans, first, self->kind);
    status = bf_workspace_init(&self->workspace, self->resources, &needs, plans->can_share);
    if (status == BF_UNSUPPORTED && self->variant.hardware.group > 1) {
        self->variant.hardware.group = 1;
        status = replan(self);
        return status ? status : set_up(self);
    }
    if (!status && plans->plan[BF_PRELUDE].steps)
        status = bf_agree(comm, run(self, &plans->local[BF_PRELUDE], NULL, NULL, &(bf_phases){0}));
    return status;
}

/* ---- Autotuning ---- */

static bf_status take_variant(void *state, const bf_variant *variant)
{
    pipeline *self = state;
    self->variant.limits = variant->limits;
    const bf_footprint *footprint = self->footprint;
    bf_status status = replan(self);
    if (!status)
        status = bf_team_check_memory(&self->resources->team,
                                      footprint->workspace_bytes +
                                          footprint->planning_arrays * footprint->array_bytes);
    return status ? status : set_up(self);
}

/* Opening devices again would take long, so a plan that may use them keeps its variant. */
static bf_status tune(pipeline *self)
{
    const bf_resources *resources = self->resources;
    bf_tuner *tuner = &self->plans.engines.cpu.tuner;
    const bf_tunable subject = {self->problem, resources, self->footprint, tuner,
                                self,          execute,   take_variant};
    self->footprint->has_tilings = tuner->trial_elements > 0;
    if (!tuner->trial_elements)
        return BF_OK;
    const bf_plan *plan = bf_plan_set_choose(&self->plans, self->kind, false)->plan;
    bool compares = resources->tuning && !self->variant_is_tuned &&
                    !bf_has_selected_devices(&self->selection) &&
                    bf_has_rival_variants(self->problem, &self->variant);
    if (bf_tuning_load(plan, resources, tuner) || !resources->tuning)
        return BF_OK;
    bool decided = false;
    bf_status status = compares ? bf_autotune_variants(&subject, self->variant, &decided)
                                : bf_autotune(&subject, resources->plan_seconds, NULL);
    if (status || (self->footprint->cut_short && !decided))
        return status;
    bf_tuning_save(bf_plan_set_choose(&self->plans, self->kind, false)->plan, resources, tuner);
    if (compares)
        bf_variant_save(self->problem, resources, &self->variant);
    return BF_OK;
}

static bf_status prepare(void *state, bf_footprint *footprint)
{
    (void)footprint;
    pipeline *self = state;
    bf_status status = set_up(self);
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
        bf_plan_print(bf_plan_set_choose(&self->plans, self->kind, true), stream);
        fputs("On other arrays:\n", stream);
    }
    bf_plan_print(bf_plan_set_choose(&self->plans, self->kind, false), stream);
}

const bf_algorithm bf_pipeline = {"pipeline", sizeof(pipeline), outline, prepare, execute,
                                  print,      release,          predict};
