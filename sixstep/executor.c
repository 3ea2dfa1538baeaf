#include "sixstep/executor.h"

#include "core/pages.h"

#include <stdatomic.h>
#include <stdlib.h>

static int64_t buffer_bytes(const bf_problem *problem, int64_t elements)
{
    return bf_round_up(elements * bf_element_bytes(problem->precision), 64);
}

static int64_t workspace_bytes(const bf_problem *problem, bf_plan_buffers buffers)
{
    return buffer_bytes(problem, buffers.overhang) +
           buffers.slots *
               (buffer_bytes(problem, buffers.panel) + buffer_bytes(problem, buffers.bounce));
}

int64_t bf_executor_outline(bf_executor *executor, const bf_problem *problem,
                            const bf_recruits *recruits, const bf_plan *plans, int count)
{
    *executor = (bf_executor){.problem = problem,
                              .buffers = bf_plan_buffers_of(plans, count, problem->team.rank),
                              .crew = {.problem = problem, .recruits = recruits}};
    for (const bf_plan *plan = plans; plan < plans + count; plan++) {
        if (bf_plan_offer(plan)) {
            bf_pass portion = bf_plan_chunk(plan, bf_plan_offer(plan), problem->team.rank, 0);
            bf_crew_expect(&executor->crew, &portion);
        }
    }
    executor->config = (bf_cpu_config){
        .kernels = problem->kernels,
        .precision = problem->precision,
        .threads = problem->threads,
        .cache_bytes = problem->cache_bytes,
        .order = problem->points,
        .max_length = bf_max(bf_plan_max_length(plans, count), executor->crew.max_length)};
    return bf_cpu_bytes(&executor->config) + bf_crew_bytes(&executor->crew) +
           workspace_bytes(problem, executor->buffers);
}

bf_status bf_executor_init(bf_executor *executor)
{
    const bf_problem *problem = executor->problem;
    bf_plan_buffers buffers = executor->buffers;
    executor->slots = buffers.slots;
    bf_status status = bf_cpu_init(&executor->cpu, &executor->config);
    if (!status)
        status = bf_pages_allocate(workspace_bytes(problem, buffers), problem->threads,
                                   &executor->workspace);
    int64_t offset = buffer_bytes(problem, buffers.overhang);
    for (int slot = 0; slot < buffers.slots && !status; slot++) {
        char *panel = (char *)executor->workspace + offset;
        status = bf_exchange_init(&executor->ring[slot], problem->team.ranks, problem->threads,
                                  bf_element_bytes(problem->precision), panel,
                                  panel + buffer_bytes(problem, buffers.panel));
        offset += buffer_bytes(problem, buffers.panel) + buffer_bytes(problem, buffers.bounce);
    }
    return status;
}

void bf_executor_release(bf_executor *executor)
{
    for (int slot = 0; slot < executor->slots; slot++)
        bf_exchange_release(&executor->ring[slot]);
    bf_crew_release(&executor->crew);
    bf_cpu_release(&executor->cpu);
    free(executor->workspace);
    *executor = (bf_executor){0};
}

/* A plan under way. */
typedef struct {
    bf_executor *executor;
    const bf_plan *plan;
    bf_team holders; /* the ranks, or just this one where it maps the whole arrays */
    bf_phases *phases;
    int64_t elements_done;
    const bf_stage *stage;
    bf_holding holding[BF_SIDES];
} execution;

static void between_tiles(void *context, int64_t elements)
{
    execution *run = context;
    const bf_problem *problem = run->executor->problem;
    for (int slot = 0; slot < run->executor->slots; slot++)
        bf_exchange_poll(&run->executor->ring[slot]);
    run->elements_done += elements;
    int64_t total = run->plan->stages * bf_ceil_div(problem->points, problem->team.ranks);
    if (problem->progress)
        problem->progress(problem->context,
                          (double)bf_min(run->elements_done, total) / (double)total);
}

static bf_exchange *slot_of(const execution *run, int64_t chunk)
{
    return &run->executor->ring[chunk % bf_plan_slots(run->plan, run->stage)];
}

static bool travels(const execution *run, bf_side side, int64_t chunk)
{
    return run->stage->place[side].exchanged && chunk >= 0 && chunk < run->stage->chunks;
}

static void start_exchange(const execution *run, bf_side side, int64_t chunk)
{
    if (!travels(run, side, chunk))
        return;
    bf_exchange *slot = slot_of(run, chunk);
    for (int holder = 0; holder < run->holders.ranks; holder++) {
        int rank = holder == run->holders.rank ? run->executor->problem->team.rank : holder;
        bf_pass pass = bf_plan_chunk(run->plan, run->stage, rank, chunk);
        slot->regions[holder] = bf_region_of(&pass, side);
    }
    bf_exchange_start(slot, &run->holders, side == BF_SOURCE ? BF_FETCH : BF_DELIVER,
                      &run->holding[side], run->phases);
}

static void finish_exchange(const execution *run, bf_side side, int64_t chunk)
{
    if (travels(run, side, chunk))
        bf_exchange_finish(slot_of(run, chunk), run->phases);
}

/* Computes a chunk where it lies: in the panel, or in the rank's rows. The last of those may be
 * the overhang, which is then a block of its own. */
static void compute(execution *run, int64_t chunk)
{
    bf_executor *executor = run->executor;
    const bf_stage *stage = run->stage;
    bf_pass pass = bf_plan_chunk(run->plan, stage, executor->problem->team.rank, chunk);
    int64_t count = pass.axis[stage->dealt].count;
    bool overhangs = false;
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        if (stage->place[side].exchanged)
            bf_pass_use_packed(&pass, side);
        else
            overhangs |= bf_length(run->holding[side].extent[1].range) > 0;
    }
    const bf_range parts[BF_EXTENTS] = {{0, count - overhangs}, {count - overhangs, count}};
    for (int e = 0; e < BF_EXTENTS; e++) {
        bf_pass block = bf_pass_slice(pass, stage->dealt, parts[e]);
        int64_t first_row = block.origin[BF_SOURCE] / stage->place[BF_SOURCE].unit;
        char *memory[BF_SIDES];
        for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
            bf_extent extent = run->holding[side].extent[e];
            if (stage->place[side].exchanged)
                extent = (bf_extent){.data = slot_of(run, chunk)->panel};
            memory[side] = extent.data;
            block.origin[side] -= extent.range.begin;
        }
        bf_poll poll = {between_tiles, run};
        if (stage->offered)
            bf_crew_run(&executor->crew, &(bf_block){block, memory[BF_SOURCE], memory[BF_TARGET]},
                        first_row, poll);
        else
            bf_cpu_run(&executor->cpu, &block, memory[BF_SOURCE], memory[BF_TARGET], poll);
    }
    bf_phases_charge(run->phases, stage->name);
}

static void run_stage(execution *run)
{
    int ahead = bf_plan_slots(run->plan, run->stage) > 1;
    start_exchange(run, BF_SOURCE, ahead - 1);
    for (int64_t chunk = 0; chunk < run->stage->chunks; chunk++) {
        start_exchange(run, BF_SOURCE, chunk + ahead);
        finish_exchange(run, BF_SOURCE, chunk);
        compute(run, chunk);
        start_exchange(run, BF_TARGET, chunk);
        finish_exchange(run, BF_TARGET, chunk - 1);
    }
    finish_exchange(run, BF_TARGET, run->stage->chunks - 1);
}

bf_status bf_executor_run(bf_executor *executor, const bf_plan *plan, void *input, void *output,
                          bf_phases *phases)
{
    const bf_problem *problem = executor->problem;
    execution run = {
        .executor = executor, .plan = plan, .holders = problem->team, .phases = phases};
    run.holders.rank = bf_plan_holder_of(plan, problem->team.rank);
    run.holders.ranks = bf_plan_holders(&plan->request);
    bf_crew_begin(&executor->crew);
    for (run.stage = plan->stage; run.stage < plan->stage + plan->stages; run.stage++) {
        for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
            const bf_place *place = &run.stage->place[side];
            run.holding[side] = bf_hold(bf_plan_shares(plan, place), run.holders.rank,
                                        place->array == BF_SOURCE ? input : output,
                                        executor->workspace, bf_element_bytes(problem->precision));
        }
        run_stage(&run);
        if (plan->request.shared) {
            atomic_thread_fence(memory_order_release);
            MPI_Barrier(problem->team.comm);
            atomic_thread_fence(memory_order_acquire);
            bf_phases_charge(phases, "wait");
        }
    }
    bf_crew_end(&executor->crew);
    if (problem->progress)
        problem->progress(problem->context, 1);
    phases->exchanges = bf_plan_exchanges(plan);
    for (int slot = 0; slot < executor->slots; slot++) {
        char reason[MPI_MAX_ERROR_STRING];
        int length, error = executor->ring[slot].mpi_error;
        if (error && MPI_Error_string(error, reason, &length) == MPI_SUCCESS)
            return bf_fail(BF_FAILED, "an exchange failed on rank %d: %s", problem->team.rank,
                           reason);
    }
    return BF_OK;
}
