#include "sixstep/run/executor.h"

#include "core/pages.h"
#include "mpi/agree.h"
#include "mpi/shared.h"

#include <stdlib.h>

static int64_t buffer_bytes(const bf_problem *problem, int64_t elements)
{
    return bf_round_up(elements * bf_element_bytes(problem->precision), 64);
}

static int64_t slot_bytes(const bf_problem *problem, bf_plan_buffers buffers)
{
    return buffer_bytes(problem, buffers.panel) + buffer_bytes(problem, buffers.second_panel) +
           buffer_bytes(problem, buffers.bounce);
}

static int64_t workspace_bytes(const bf_problem *problem, bf_plan_buffers buffers)
{
    return buffer_bytes(problem, buffers.overhang) + buffers.slots * slot_bytes(problem, buffers);
}

int64_t bf_executor_outline(bf_executor *executor, const bf_problem *problem,
                            const bf_device_selection *selection, const bf_plan *plans, int count)
{
    *executor = (bf_executor){.problem = problem,
                              .buffers = bf_plan_buffers_of(plans, count, problem->team.rank),
                              .pool = {.problem = problem, .selection = selection}};
    bf_cpu_config *config = &executor->config;
    *config = (bf_cpu_config){.kernels = problem->kernels,
                              .precision = problem->precision,
                              .threads = problem->threads,
                              .cache_bytes = problem->cache_bytes,
                              .elements = problem->layout[BF_SOURCE].shares.total,
                              .segments = plans->request.segments};
    for (const bf_plan *plan = plans; plan < plans + count; plan++)
        bf_pool_expect(&executor->pool, config, plan);
    int64_t bytes = bf_cpu_bytes(config) + bf_pool_bytes(&executor->pool) +
                    bf_pages_bytes(workspace_bytes(problem, executor->buffers));
    for (int a = 0; a < BF_ARRAYS; a++)
        bytes += bf_pages_bytes(buffer_bytes(problem, executor->buffers.array[a]));
    return bytes;
}

static bf_status make_ring(bf_executor *executor)
{
    const bf_problem *problem = executor->problem;
    bf_plan_buffers buffers = executor->buffers;
    int64_t ranks = problem->team.ranks;
    bf_status status;
    if ((status = bf_cpu_init(&executor->cpu, &executor->config)) ||
        (status = bf_queue_init(&executor->traffic, problem->team.comm, BF_MAX_SLOTS * ranks)) ||
        (status = bf_pages_allocate(workspace_bytes(problem, buffers), problem->threads,
                                    &executor->workspace)))
        return status;
    if (problem->limits.fragment_bytes)
        executor->traffic.fragment_bytes = problem->limits.fragment_bytes;
    executor->dealings = calloc((size_t)(BF_MAX_SLOTS * ranks), sizeof(bf_dealings));
    if (!executor->dealings)
        return bf_fail(BF_NO_MEMORY, "cannot allocate the exchanges' tables");
    char *start = (char *)executor->workspace + buffer_bytes(problem, buffers.overhang);
    for (int s = 0; s < buffers.slots; s++, start += slot_bytes(problem, buffers)) {
        char *second = start + buffer_bytes(problem, buffers.panel);
        executor->ring[s] =
            (bf_slot){.panel = {start, second},
                      .exchange = {.team = &problem->team,
                                   .traffic = &executor->traffic,
                                   .threads = problem->threads,
                                   .element_bytes = bf_element_bytes(problem->precision),
                                   .bounce = second + buffer_bytes(problem, buffers.second_panel),
                                   .with = executor->dealings + s * ranks}};
    }
    return BF_OK;
}

/* Collective. Each rank's part is as long as the longest, so equal blocks follow one another. */
static bool share(const bf_problem *problem, int64_t elements, int parts, bf_own_array *array)
{
    const bf_team *team = &problem->team;
    int64_t bytes = elements * bf_element_bytes(problem->precision);
    MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_INT64_T, MPI_MAX, team->comm);
    bf_shared_part seat = {parts * bytes, bf_part((bf_range){0, parts * bytes}, bytes,
                                                  team->rank % team->group_ranks)};
    if (bytes && (array->part = bf_shared_allocate(team, seat, problem->threads)))
        array->whole = (char *)array->part - seat.share.begin;
    return !bytes || array->part;
}

bf_status bf_executor_init(bf_executor *executor, bool *sharing)
{
    const bf_problem *problem = executor->problem;
    const int64_t *elements = executor->buffers.array;
    bf_status status = bf_agree(problem->team.comm, make_ring(executor));
    if (status)
        return status;
    *sharing = *sharing && (problem->team.group_ranks == problem->team.ranks ||
                            share(problem, executor->buffers.overhang, 1, &executor->shared_spare));
    for (int a = BF_OUTPUT + 1; a < BF_ARRAYS; a++) {
        bf_own_array *array = &executor->array[a];
        if (a != BF_CHUNK)
            *sharing = *sharing && share(problem, elements[a], problem->team.group_ranks, array);
        if (!status && elements[a] && !array->part)
            status = bf_pages_allocate(buffer_bytes(problem, elements[a]), problem->threads,
                                       &array->part);
    }
    return bf_agree(problem->team.comm, status);
}

void bf_executor_release(bf_executor *executor)
{
    bf_pool_release(&executor->pool);
    bf_cpu_release(&executor->cpu);
    bf_queue_release(&executor->traffic);
    bf_shared_free(executor->shared_spare.part);
    for (int a = 0; a < BF_ARRAYS; a++)
        bf_array_free(executor->array[a].part);
    free(executor->dealings);
    free(executor->workspace);
    *executor = (bf_executor){0};
}

/* A plan under way. */
typedef struct {
    bf_executor *executor;
    const bf_plan *plan;
    int rank;
    char *array[BF_ARRAYS], *spare;
    bf_phases *phases;
    int64_t elements_done, elements; /* of this rank, about */
} execution;

static void report(const bf_executor *executor, double fraction)
{
    if (executor->planned && executor->problem->progress)
        executor->problem->progress(executor->problem->context, fraction);
}

static void between_tiles(void *context, int64_t elements)
{
    execution *run = context;
    bf_queue_poll(&run->executor->traffic);
    run->elements_done += elements;
    report(run->executor,
           (double)bf_min(run->elements_done, run->elements) / (double)run->elements);
}

static bf_holding holding_of(const execution *run, const bf_place *place)
{
    int holder = place->array == BF_CHUNK ? 0 : run->rank / run->plan->request.group;
    return bf_hold(place->shares, holder, run->array[place->array], run->spare,
                   bf_element_bytes(run->plan->request.precision));
}

static bf_slot *slot_of(const execution *run, const bf_stage *stage, int64_t chunk)
{
    return &run->executor->ring[chunk % bf_plan_slots(run->plan, stage)];
}

static int panel_number(const bf_stage *stage, bf_side side)
{
    return side == BF_TARGET && bf_plan_turns_panel(stage);
}

static bool travels(const bf_stage *stage, bf_side side, int64_t chunk)
{
    return stage->place[side].route != BF_DIRECT && chunk >= 0 && chunk < stage->chunks;
}

static void start_exchange(const execution *run, const bf_stage *stage, bf_side side, int64_t chunk)
{
    if (!travels(stage, side, chunk))
        return;
    bf_slot *slot = slot_of(run, stage, chunk);
    bf_exchange *exchange = &slot->exchange;
    exchange->panel = slot->panel[panel_number(stage, side)];
    exchange->sorted = slot->panel[!panel_number(stage, side)];
    bf_holding holding = holding_of(run, &stage->place[side]);
    int group = run->plan->request.group;
    for (int holder = 0; holder < holding.shares.holders; holder++) {
        bf_pass pass = bf_plan_chunk(run->plan, stage, holder * group + run->rank % group, chunk);
        exchange->with[holder].region = bf_region_of(&pass, side);
    }
    bool unread =
        stage->place[side].route == BF_AHEAD || bf_cpu_outgrows_caches(&run->executor->config);
    bf_exchange_kind delivery = unread ? BF_DELIVER_PAST_CACHES : BF_DELIVER;
    bf_exchange_start(exchange, side == BF_SOURCE ? BF_FETCH : delivery, &holding, run->phases);
}

static void finish_exchange(const execution *run, const bf_stage *stage, bf_side side,
                            int64_t chunk)
{
    if (travels(stage, side, chunk))
        bf_exchange_finish(&slot_of(run, stage, chunk)->exchange, run->phases);
}

/* How many indices at the end of the dealt axis lie in the overhang: one or none. */
static int64_t overhanging(const execution *run, const bf_stage *stage, const bf_pass *pass)
{
    const bf_axis *dealt = &pass->axis[stage->dealt];
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        bf_range spare = holding_of(run, &stage->place[side]).extent[1].range;
        if (stage->place[side].route == BF_DIRECT && bf_length(spare) && dealt->count)
            return pass->origin[side] + (dealt->count - 1) * dealt->stride[side] >= spare.begin;
    }
    return 0;
}

/* Computes a chunk where it lies: in the panel, or in the holder's array. A row in the overhang
 * is a block of its own. */
static void compute(execution *run, const bf_stage *stage, int64_t chunk)
{
    bf_executor *executor = run->executor;
    bf_pass pass = bf_plan_chunk(run->plan, stage, run->rank, chunk);
    int64_t count = pass.axis[stage->dealt].count, inside = count - overhanging(run, stage, &pass);
    int64_t first = bf_plan_dealt(run->plan, stage, run->rank).begin + chunk * stage->chunk;
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        if (stage->place[side].route != BF_DIRECT)
            bf_pass_use_packed(&pass, side);
        if (stage->place[side].array == BF_CHUNK)
            pass.origin[side] = stage->pass.origin[side];
    }
    const bf_range parts[BF_EXTENTS] = {{0, inside}, {inside, count}};
    for (int e = 0; e < BF_EXTENTS; e++) {
        bf_pass block = bf_pass_slice(pass, stage->dealt, parts[e]);
        char *memory[BF_SIDES];
        for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
            bf_extent extent = holding_of(run, &stage->place[side]).extent[e];
            if (stage->place[side].route != BF_DIRECT)
                extent = (bf_extent){
                    .data = slot_of(run, stage, chunk)->panel[panel_number(stage, side)]};
            if (stage->place[side].array == BF_CHUNK)
                extent = (bf_extent){.data = run->array[BF_CHUNK]};
            memory[side] = extent.data;
            block.origin[side] -= extent.range.begin;
        }
        bf_poll poll = {between_tiles, run};
        if (stage->is_long || stage->offered)
            bf_pool_run(&executor->pool, stage,
                        &(bf_block){block, memory[BF_SOURCE], memory[BF_TARGET]},
                        first + parts[e].begin, poll);
        else
            bf_cpu_run(&executor->cpu, &block, memory[BF_SOURCE], memory[BF_TARGET], poll);
    }
    bf_phases_charge(run->phases, stage->name);
}

/* One beat of a stage and those chained to it. They have work for the chunks from -1 to one past
 * the last. */
static void advance(execution *run, const bf_stage *head, int64_t chunk)
{
    const bf_stage *tail = bf_plan_tail(run->plan, head);
    int slots = bf_plan_slots(run->plan, head);
    /* An exchange overlaps the pass only if its chunk has a slot of its own. */
    int ahead = slots > 1 && head->place[BF_SOURCE].route != BF_DIRECT;
    int behind = slots > 1 + ahead || slots == head->chunks;
    start_exchange(run, head, BF_SOURCE, chunk + ahead);
    finish_exchange(run, head, BF_SOURCE, chunk);
    for (const bf_stage *stage = head; stage <= tail && chunk >= 0 && chunk < head->chunks; stage++)
        compute(run, stage, chunk);
    start_exchange(run, tail, BF_TARGET, chunk);
    finish_exchange(run, tail, BF_TARGET, chunk - behind);
}

static void meet_group(const execution *run)
{
    bf_message_queue *traffic = &run->executor->traffic;
    if (run->plan->request.group == 1)
        return;
    bf_queue_await(traffic, bf_queue_arrive(traffic, run->executor->problem->team.group));
    bf_phases_charge(run->phases, "wait");
}

/* A wave is complete one beat after its last chunk, which is when the trailing stage, if there is
 * one, starts to fetch it. */
static void run_stages(execution *run, const bf_stage *leading, const bf_stage *trailing)
{
    int64_t per_wave = leading->chunks / leading->waves, lag = trailing ? per_wave + 1 : 0;
    for (int64_t chunk = -1; chunk <= leading->chunks + lag; chunk++) {
        advance(run, leading, chunk);
        if (trailing && chunk > 0 && chunk <= leading->chunks && chunk % per_wave == 0)
            meet_group(run);
        if (trailing)
            advance(run, trailing, chunk - lag);
    }
    meet_group(run);
}

bf_status bf_executor_run(bf_executor *executor, const bf_plan *plan, void *input, void *output,
                          bf_phases *phases)
{
    const bf_problem *problem = executor->problem;
    bool grouped = plan->request.group > 1;
    execution run = {.executor = executor,
                     .plan = plan,
                     .rank = problem->team.rank,
                     .array = {input, output},
                     .spare = grouped ? executor->shared_spare.whole : executor->workspace,
                     .phases = phases};
    for (int a = BF_OUTPUT + 1; a < BF_ARRAYS; a++)
        run.array[a] =
            grouped && a != BF_CHUNK ? executor->array[a].whole : executor->array[a].part;
    for (int s = 0; s < plan->stages; s++)
        run.elements += bf_ceil_div(bf_pass_elements(&plan->stage[s].pass), problem->team.ranks);
    bf_pool_begin(&executor->pool);
    for (const bf_stage *stage = plan->stage, *end = stage + plan->stages; stage < end; stage++)
        if (!stage->trails && !stage->chained)
            run_stages(&run, stage, stage + 1 < end && stage[1].trails ? stage + 1 : NULL);
    bf_pool_end(&executor->pool);
    report(executor, 1);
    phases->exchanges = bf_plan_exchanges(plan);
    char reason[MPI_MAX_ERROR_STRING];
    int length, error = executor->traffic.mpi_error;
    if (error && MPI_Error_string(error, reason, &length) == MPI_SUCCESS)
        return bf_fail(BF_FAILED, "an exchange failed on rank %d: %s", problem->team.rank, reason);
    return BF_OK;
}
