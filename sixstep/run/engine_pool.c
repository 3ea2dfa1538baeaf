#include "sixstep/run/engine_pool.h"

#include "core/pages.h"
#include "sixstep/run/calibration.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <time.h>

/* A block fills the threads' caches, unless that leaves too few blocks to divide evenly. */
enum { BLOCK_ELEMENTS_PER_THREAD = 128 * 1024, LEAST_BLOCKS = 32, LEAST_TILED_BLOCKS = 8 };

static int64_t block_slabs(const bf_engine_pool *pool, const bf_pass *portion)
{
    int64_t wanted = (int64_t)pool->problem->threads * BLOCK_ELEMENTS_PER_THREAD;
    int64_t slabs = bf_min(wanted / portion->axis[BF_POINTS].count,
                           portion->axis[BF_BATCH].count / LEAST_BLOCKS);
    return bf_pow2(bf_log2(bf_max(slabs, 1)));
}

/* In a block of a pass of cache-sized DFTs. */
static int64_t tiled_elements(const bf_engine_pool *pool, const bf_pass *pass)
{
    return bf_clamp(bf_pass_elements(pass) / LEAST_TILED_BLOCKS,
                    BF_LANE_GRAIN * pass->axis[BF_POINTS].count,
                    (int64_t)pool->problem->threads * BLOCK_ELEMENTS_PER_THREAD);
}

static bf_pass first_block(const bf_engine_pool *pool, const bf_pass *portion)
{
    return bf_pass_slice(*portion, BF_BATCH, (bf_range){0, block_slabs(pool, portion)});
}

/* What the engines are checked and timed on. */
static bf_pass trial_block(const bf_engine_pool *pool, const bf_pass *portion)
{
    int64_t length = pool->lengths.size[0];
    if (!length)
        return first_block(pool, portion);
    return (bf_pass){.axis = {{length, {1, 1}, 0},
                              {1, {1, 1}, 0},
                              {pool->block_elements / length, {length, length}, 0}}};
}

/* The caller's devices come first, then OpenCL's. */
static int candidates(const bf_engine_pool *pool)
{
    return pool->problem->accel.supplied + pool->selection->granted.count;
}

/* 0 for a device that is too long for the plan. */
static int64_t length_of(const bf_engine_pool *pool, int candidate)
{
    const bf_accel_request *request = &pool->problem->accel;
    if (pool->selection->every_pass)
        return bf_largest_size(&pool->lengths);
    int64_t length =
        candidate < request->supplied ? request->supply[candidate].length : pool->selection->length;
    return length <= pool->selection->longest ? length : 0;
}

/* These return the order of a matrix engine's products in the pass. */

static int64_t expect_tiles(bf_engine_pool *pool, const bf_pass *pass)
{
    int64_t length = pass->axis[BF_POINTS].count;
    int64_t order = bf_product_order(pool->problem->accel.recipe.kernel, length);
    pool->block_elements = bf_max(pool->block_elements, tiled_elements(pool, pass));
    if (order && length > 1)
        bf_add_size(&pool->lengths, length);
    return order;
}

static int64_t expect_long(bf_engine_pool *pool, bf_cpu_config *config, const bf_pass *portion,
                           bool offered)
{
    bf_pass block = first_block(pool, portion), halves[2];
    int64_t length = block.axis[BF_POINTS].count;
    pool->buffer_elements = bf_max(pool->buffer_elements, bf_nested_buffer(&block));
    bf_nested_outline(&block, halves);
    bf_cpu_expect(config, &halves[0]);
    bf_cpu_expect(config, &halves[1]);
    if (!offered)
        return 0;
    if (pool->selection->every_pass)
        return expect_tiles(pool, &halves[0]) + expect_tiles(pool, &halves[1]);
    pool->block_elements = bf_max(pool->block_elements, bf_pass_elements(&block));
    for (int c = 0; c < candidates(pool); c++)
        if (length_of(pool, c))
            bf_cpu_expect(config, &(bf_pass){.axis = {{.count = length / length_of(pool, c)}}});
    return bf_product_order(pool->problem->accel.recipe.kernel, pool->selection->length);
}

void bf_pool_expect(bf_engine_pool *pool, bf_cpu_config *config, const bf_plan *plan)
{
    int64_t depth = 0;
    for (const bf_stage *stage = plan->stage; stage < plan->stage + plan->stages; stage++) {
        bf_pass portion = bf_plan_portion(plan, stage, pool->problem->team.rank);
        if (stage->is_long) {
            depth += expect_long(pool, config, &portion, stage->offered);
        } else {
            bf_cpu_expect(config, &portion);
            depth += stage->offered ? expect_tiles(pool, &portion) : 0;
        }
    }
    pool->depth = bf_max(pool->depth, depth);
}

/* A device in the host's memory takes about a block of it, and its matrices twice. */
int64_t bf_pool_bytes(const bf_engine_pool *pool)
{
    int64_t size = bf_element_bytes(pool->problem->precision), block = pool->block_elements * size;
    int64_t order = bf_min(pool->depth, BF_LARGEST_ORDER);
    return bf_pages_bytes(pool->buffer_elements * size) +
           candidates(pool) *
               ((BF_ENGINE_DEPTH + 1) * bf_pages_bytes(block) + 2 * order * order * size) +
           bf_pages_bytes(BF_CALIBRATION_BLOCKS * block);
}

/* ---- The host, and its clock ---- */

typedef struct {
    bf_engine_pool *pool;
    bool final; /* only what writes the target counts as progress */
} host_work;

/* A block may be many calls, which must keep flowing while the host is busy. */
static void between_tiles(void *context, int64_t elements)
{
    const host_work *work = context;
    bf_engine_pool *pool = work->pool;
    for (int m = 0; m < pool->members; m++)
        bf_adapter_feed(&pool->member[m].adapter);
    if (pool->poll.call)
        pool->poll.call(pool->poll.context, work->final ? elements : 0);
}

static void run_on_host(void *context, const bf_block *block)
{
    bf_engine_pool *pool = context;
    host_work work = {pool, block->target == pool->target};
    bf_cpu_run(pool->cpu, &block->pass, block->source, block->target,
               (bf_poll){between_tiles, &work});
}

static double wall_time(void *context)
{
    (void)context;
    return omp_get_wtime();
}

/* Sleeping frees the core for a driver's threads. */
static void doze(void *context)
{
    (void)context;
    nanosleep(&(struct timespec){.tv_nsec = 10000}, NULL);
}

/* ---- Members ---- */

static void report_failure(bf_engine_pool *pool, const char *name, const char *reason)
{
    const bf_problem *problem = pool->problem;
    char text[2 * BF_REASON_BYTES];
    snprintf(text, sizeof text, "%.160s failed on rank %d: %s; the CPU does its work", name,
             problem->team.rank, reason);
    bf_set_message("%s", text);
    pool->use.failures++;
    if (problem->device_failed)
        problem->device_failed(problem->context, bf_message());
}

static void report_failures(bf_engine_pool *pool)
{
    for (int m = 0; m < pool->members; m++) {
        bf_pool_device *member = &pool->member[m];
        if (member->adapter.failure[0] && !member->reported) {
            member->reported = pool->scheduler.worker[1 + m].failed = true;
            report_failure(pool, member->adapter.device.name, member->adapter.failure);
        }
    }
}

static void add_device(bf_engine_pool *pool, int candidate)
{
    const bf_problem *problem = pool->problem;
    const bf_device_selection *selection = pool->selection;
    bf_pool_device *member = &pool->member[pool->members];
    *member = (bf_pool_device){.adapter = {.host = pool->direct.host,
                                           .timeout = problem->accel.timeout,
                                           .any_length = selection->every_pass},
                               .owned = candidate >= problem->accel.supplied};
    if (member->owned) {
        const bf_found_device *found =
            &selection->granted.device[candidate - problem->accel.supplied];
        int64_t length = length_of(pool, candidate);
        int64_t batch = bf_min(selection->max_batch, pool->block_elements / length);
        const bf_sizes fixed = {1, {length}};
        if (bf_opencl_open(found, problem->precision, pool->use.recipe,
                           selection->every_pass ? &pool->lengths : &fixed, batch,
                           &member->adapter.device)) {
            report_failure(pool, found->name, bf_message());
            return;
        }
    } else {
        member->adapter.device = problem->accel.supply[candidate];
    }
    pool->scheduler.worker[pool->scheduler.workers++] = (bf_worker){
        .engine = bf_adapter_engine(&member->adapter),
        .failed = !bf_adapter_init(&member->adapter, pool->block_elements, problem->threads)};
    pool->members++;
}

static void note_unused_devices(bf_engine_pool *pool)
{
    const bf_device_selection *selection = pool->selection;
    pool->use.has_opencl = selection->granted.count > 0;
    pool->use.some_left_out = selection->some_left_out;
    pool->use.unused = selection->unused[0] ? selection->unused
                                            : "no pass of this plan has DFTs that suit the device";
}

bf_status bf_pool_init(bf_engine_pool *pool, bf_cpu *cpu, const bf_pass *portion)
{
    const bf_problem *problem = pool->problem;
    pool->cpu = cpu;
    pool->nested = (bf_nested){.host = {run_on_host, pool}};
    pool->direct = (bf_nested){.host = {run_on_host, pool}, .direct = true};
    bf_nested *on_cpu = pool->selection->every_pass ? &pool->direct : &pool->nested;
    pool->scheduler = (bf_scheduler){.schedule = problem->accel.schedule,
                                     .share = problem->accel.share,
                                     .clock = {wall_time, doze, NULL},
                                     .workers = 1,
                                     .worker = {{.engine = bf_nested_engine(on_cpu)}}};
    note_unused_devices(pool);
    if (pool->selection->absence[0])
        report_failure(pool, "OpenCL", pool->selection->absence);
    bf_status status =
        bf_pages_allocate(pool->buffer_elements * bf_element_bytes(problem->precision),
                          problem->threads, &pool->nested.buffer);
    if (status || !portion)
        return status;
    for (int c = 0; c < candidates(pool); c++)
        if (length_of(pool, c))
            add_device(pool, c);

    bf_pass block = trial_block(pool, portion);
    bool wrong[1 + BF_MAX_DEVICES] = {0};
    int slots = 0;
    for (int m = 0; m < pool->members; m++)
        slots = (int)bf_clamp(pool->member[m].adapter.device.slots, slots, BF_MAX_CALLS);
    if (pool->members)
        status = bf_calibrate(&pool->scheduler, &block, problem->precision, problem->threads, slots,
                              pool->use.recipe.error, wrong);
    for (int m = 0; m < pool->members; m++) {
        bf_adapter *adapter = &pool->member[m].adapter;
        if (wrong[1 + m])
            snprintf(adapter->failure, sizeof adapter->failure, "its results are wrong");
        if (!adapter->failure[0])
            pool->use.name[pool->use.devices++] = adapter->device.name;
    }
    report_failures(pool);
    return status;
}

void bf_pool_dismiss_devices(bf_engine_pool *pool)
{
    if (pool->use.devices)
        pool->use.unused = "auto expects no gain from devices on some rank; choose gpu or opencl";
    bf_scheduler_settle(&pool->scheduler, true);
    for (bf_pool_device *member = pool->member; member < pool->member + pool->members; member++)
        if (bf_adapter_release(&member->adapter) && member->owned)
            bf_opencl_close(&member->adapter.device);
    pool->members = pool->use.devices = 0;
    pool->scheduler.workers = 1;
}

void bf_pool_release(bf_engine_pool *pool)
{
    bf_pool_dismiss_devices(pool);
    free(pool->nested.buffer);
    pool->nested.buffer = NULL;
}

bool bf_pool_has_devices(const bf_engine_pool *pool)
{
    return pool->use.devices > 0;
}

/* The offered pass stands for two of the CPU's three, but its plan adds a transposition, which
 * costs about half of a gather and a commit. A gain under a tenth is within the model's error. */
bool bf_pool_helps(const bf_engine_pool *pool, const bf_pass *portion)
{
    const bf_scheduler *scheduler = &pool->scheduler;
    bf_pass block = trial_block(pool, portion);
    int64_t blocks = bf_ceil_div(bf_pass_elements(portion), bf_pass_elements(&block));
    double elements = (double)bf_pass_elements(portion), moving = INFINITY;
    for (int w = 1; w < scheduler->workers; w++)
        if (!scheduler->worker[w].failed)
            moving = fmin(moving, scheduler->worker[w].cost.host / 2 * elements);
    if (pool->selection->every_pass)
        moving = 0;
    return moving + bf_scheduler_predict(scheduler, blocks, bf_pass_elements(&block)) <
           0.9 * scheduler->worker[BF_CPU_WORKER].cost.host * elements;
}

/* ---- Executions ---- */

void bf_pool_begin(bf_engine_pool *pool)
{
    for (int w = 0; w < pool->scheduler.workers; w++)
        pool->scheduler.worker[w].transforms = 0;
    pool->dealt = 0;
}

/* Deals a pass of cache-sized DFTs: in blocks of slabs, or of the lanes of each large slab. */
static void deal_tiles(void *context, const bf_block *block)
{
    bf_engine_pool *pool = context;
    const bf_axis *axis = block->pass.axis;
    int64_t length = axis[BF_POINTS].count, lanes = axis[BF_LANES].count;
    int64_t slabs = axis[BF_BATCH].count, dfts = tiled_elements(pool, &block->pass) / length;
    if (!lanes || !slabs || bf_place_of(&pool->lengths, length) == pool->lengths.count) {
        run_on_host(pool, block);
        pool->scheduler.worker[BF_CPU_WORKER].transforms += length > 1 ? lanes * slabs : 0;
        return;
    }
    bool by_lanes = slabs == 1 || lanes > dfts;
    int64_t each = by_lanes ? dfts / BF_LANE_GRAIN * BF_LANE_GRAIN : dfts / lanes;
    for (int64_t slab = 0; slab < (by_lanes ? slabs : 1); slab++) {
        bf_block part = *block;
        if (by_lanes)
            part.pass = bf_pass_slice(part.pass, BF_BATCH, (bf_range){slab, slab + 1});
        bf_scheduler_run(&pool->scheduler, &part, each, pool->dealt);
        pool->dealt += bf_ceil_div(by_lanes ? lanes : slabs, each);
    }
}

void bf_pool_run(bf_engine_pool *pool, const bf_stage *stage, const bf_block *block, int64_t first,
                 bf_poll poll)
{
    int64_t slabs = block_slabs(pool, &block->pass);
    bool tiled = stage->offered && pool->selection->every_pass;
    bf_range all = {0, block->pass.axis[BF_BATCH].count};
    pool->poll = poll;
    pool->target = block->target;
    pool->nested.host.run = tiled ? deal_tiles : run_on_host;
    if (!stage->is_long)
        deal_tiles(pool, block);
    else if (stage->offered && !tiled)
        bf_scheduler_run(&pool->scheduler, block, slabs, first / slabs);
    else
        for (int64_t i = 0; i * slabs < all.end; i++)
            bf_nested_run(&pool->nested,
                          &(bf_block){bf_pass_slice(block->pass, BF_BATCH, bf_part(all, slabs, i)),
                                      block->source, block->target});
    pool->poll = (bf_poll){0};
}

void bf_pool_end(bf_engine_pool *pool)
{
    bf_scheduler_settle(&pool->scheduler, false);
    report_failures(pool);
    pool->use.offered = pool->use.taken = 0;
    for (int w = 0; w < pool->scheduler.workers; w++) {
        pool->use.offered += pool->scheduler.worker[w].transforms;
        pool->use.taken += w == BF_CPU_WORKER ? 0 : pool->scheduler.worker[w].transforms;
    }
}
