#include "sixstep/run/engine_pool.h"

#include "core/pages.h"
#include "sixstep/plan/decompositions.h"
#include "sixstep/run/calibration.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <time.h>

enum { LEAST_TILED_BLOCKS = 8 };

/* Returns the number of elements in each block of a pass of cache-sized DFTs. */
static int64_t tiled_elements(const bf_engine_pool *pool, const bf_pass *pass)
{
    return bf_clamp(bf_pass_elements(pass) / LEAST_TILED_BLOCKS,
                    BF_LANE_GRAIN * pass->axis[BF_POINTS].count,
                    (int64_t)pool->resources->threads * BF_BLOCK_ELEMENTS_PER_THREAD);
}

static bf_block first_block(const bf_engine_pool *pool, const bf_local_step *local, bool offered)
{
    bf_range dfts = {0, bf_dfts_in_block(&local->portion, pool->resources->threads, offered)};
    return (bf_block){.pass = bf_pass_slice(local->portion, BF_BATCH, dfts),
                      .decomposition = local->decomposition,
                      .decompositions = local->decompositions};
}

/* Returns the block on which the engines are checked and timed. Matrix engines get DFTs of the
 * first of their lengths, without twiddles; the decomposition for those is stored in `plain`. */
static bf_block trial_block(const bf_engine_pool *pool, const bf_local_step *offer,
                            bf_decomposition *plain)
{
    int64_t length = pool->lengths.size[0];
    if (!length)
        return first_block(pool, offer, true);
    bf_pass pass = {.axis = {{length, {1, 1}, 0},
                             {1, {1, 1}, 0},
                             {pool->block_elements / length, {length, length}, 0}},
                    .scale = 1};
    *plain = bf_decompose_for_any_length(&pass);
    return (bf_block){.pass = pass, .decomposition = plain, .decompositions = 1};
}

/* Returns the number of candidate devices. The caller's own are numbered first, and then the OpenCL
 * devices. */
static int candidates(const bf_engine_pool *pool)
{
    return pool->resources->accel.supplied + pool->selection->granted.count;
}

/* Returns a candidate device's DFT length, or 0 if that is too long for the plan. */
static int64_t length_of(const bf_engine_pool *pool, int candidate)
{
    const bf_accel_request *request = &pool->resources->accel;
    if (pool->selection->every_pass)
        return bf_largest_size(&pool->lengths);
    int64_t length =
        candidate < request->supplied ? request->supply[candidate].length : pool->selection->length;
    return length <= pool->selection->longest ? length : 0;
}

bf_sizes bf_fixed_device_lengths(const bf_resources *resources,
                                 const bf_device_selection *selection)
{
    const bf_engine_pool pool = {.resources = resources, .selection = selection};
    bf_sizes lengths = {0};
    for (int c = 0; c < candidates(&pool); c++)
        if (length_of(&pool, c))
            bf_add_size(&lengths, length_of(&pool, c));
    return lengths;
}

/* ---- Sizes of tables and buffers ---- */

bf_engine_pool bf_empty_pool(const bf_problem *problem, const bf_resources *resources,
                             const bf_device_selection *selection)
{
    const bf_distribution *input = &problem->layout[BF_SOURCE].distribution;
    bf_engine_pool pool = {.resources = resources,
                           .selection = selection,
                           .config = {.processor = bf_processor_of(resources, problem->precision),
                                      .elements = input->total}};
    pool.config.processor.data_in_cache =
        input->total / input->owners * bf_side_element_bytes(problem, BF_SOURCE) <=
        resources->threads * resources->cache_bytes;
    return pool;
}

/* This function and the next make room for one pass. They return the order of the matrix products
 * by which a matrix engine would compute it. */
static int64_t expect_tiles(bf_engine_pool *pool, const bf_pass *pass)
{
    int64_t length = pass->axis[BF_POINTS].count;
    int64_t order = bf_product_order(pool->resources->accel.recipe.kernel, length);
    pool->block_elements = bf_max(pool->block_elements, tiled_elements(pool, pass));
    if (order && length > 1)
        bf_add_size(&pool->lengths, length);
    return order;
}

static int64_t expect_long(bf_engine_pool *pool, const bf_local_step *local, bool offered)
{
    const bf_block block = first_block(pool, local, offered);
    const bf_decomposition *on_cpu = local->decomposition;
    bool as_tiles = offered && pool->selection->every_pass;
    int64_t order = 0;
    pool->staging_elements =
        bf_max(pool->staging_elements, on_cpu->staging * block.pass.axis[BF_BATCH].count);
    for (const bf_decomposition *each = on_cpu;
         each < on_cpu + (as_tiles ? 1 : local->decompositions); each++) {
        for (int p = 0; p < each->subpasses; p++) {
            bf_pass subpass = bf_subpass_block(each, p, &block, NULL, 0).pass;
            if (!each->device_length || p != BF_DEVICE_DFT)
                bf_cpu_expect(&pool->config, &subpass);
            order += as_tiles ? expect_tiles(pool, &subpass) : 0;
        }
    }
    if (!offered || as_tiles)
        return order;
    pool->block_elements = bf_max(pool->block_elements, bf_pass_elements(&block.pass));
    return bf_product_order(pool->resources->accel.recipe.kernel, pool->selection->length);
}

void bf_pool_expect(bf_engine_pool *pool, const bf_local_plan *local)
{
    int64_t depth = 0;
    pool->config.processor.segments = local->plan->strategy.segments;
    for (int s = 0; s < local->plan->steps; s++) {
        const bf_step *step = &local->plan->step[s];
        if (step->is_long) {
            depth += expect_long(pool, &local->step[s], step->offered);
        } else if (step->kind == BF_PASS) {
            bf_cpu_expect(&pool->config, &local->step[s].portion);
            depth += step->offered ? expect_tiles(pool, &local->step[s].portion) : 0;
        }
    }
    pool->depth = bf_max(pool->depth, depth);
}

/* Estimates the pool's memory. Beside its staging buffers, a device that works in the host's memory
 * takes about one block, and two copies of its matrices. */
int64_t bf_pool_bytes(const bf_engine_pool *pool)
{
    int64_t size = bf_element_bytes(pool->config.processor.precision),
            block = pool->block_elements * size;
    int64_t order = bf_min(pool->depth, BF_LARGEST_ORDER);
    return bf_cpu_bytes(&pool->config) + bf_pages_bytes(pool->staging_elements * size) +
           candidates(pool) *
               ((BF_ENGINE_DEPTH + 1) * bf_pages_bytes(block) + 2 * order * order * size) +
           bf_pages_bytes(BF_CALIBRATION_BLOCKS * block);
}

/* ---- The host's part of the work, and the scheduler's clock ---- */

typedef struct {
    bf_engine_pool *pool;
    bool final; /* the work writes the pass's target, and so counts as progress */
} host_work;

/* Keeps the devices busy while the host computes, since a device's block may take many calls. It
 * also makes the pool's own callback. */
static bool between_tiles(void *context, int64_t elements)
{
    const host_work *work = context;
    bf_engine_pool *pool = work->pool;
    for (int m = 0; m < pool->devices; m++)
        bf_adapter_feed(&pool->device[m].adapter);
    return pool->poll.call && pool->poll.call(pool->poll.context, work->final ? elements : 0);
}

static void run_on_host(void *context, const bf_block *block)
{
    bf_engine_pool *pool = context;
    host_work work = {pool, block->target == pool->target};
    bf_cpu_run(&pool->cpu, &block->pass, block->source, block->target,
               (bf_poll){between_tiles, &work});
}

static double wall_time(void *context)
{
    (void)context;
    return omp_get_wtime();
}

/* Sleeps briefly instead of spinning, which frees the core for a device driver's threads. */
static void doze(void *context)
{
    (void)context;
    nanosleep(&(struct timespec){.tv_nsec = 10000}, NULL);
}

/* ---- Devices ---- */

static void report_failure(bf_engine_pool *pool, const char *name, const char *reason)
{
    const bf_resources *resources = pool->resources;
    char text[2 * BF_REASON_BYTES];
    snprintf(text, sizeof text, "%.160s failed on rank %d: %s; the CPU does its work", name,
             resources->team.rank, reason);
    bf_set_message("%s", text);
    pool->use.failures++;
    if (resources->device_failed)
        resources->device_failed(resources->context, bf_message());
}

static void report_failures(bf_engine_pool *pool)
{
    for (int m = 0; m < pool->devices; m++) {
        bf_pool_device *member = &pool->device[m];
        if (member->adapter.failure[0] && !member->reported) {
            member->reported = pool->scheduler.worker[1 + m].failed = true;
            report_failure(pool, member->adapter.device.name, member->adapter.failure);
        }
    }
}

static void add_device(bf_engine_pool *pool, int candidate)
{
    const bf_resources *resources = pool->resources;
    const bf_device_selection *selection = pool->selection;
    bf_pool_device *member = &pool->device[pool->devices];
    *member = (bf_pool_device){.adapter = {.host = pool->cpu_engine.host,
                                           .timeout = resources->accel.timeout,
                                           .any_length = selection->every_pass},
                               .owned = candidate >= resources->accel.supplied};
    if (member->owned) {
        const bf_found_device *found =
            &selection->granted.device[candidate - resources->accel.supplied];
        int64_t length = length_of(pool, candidate);
        int64_t batch = bf_min(selection->max_batch, pool->block_elements / length);
        const bf_sizes fixed = {1, {length}};
        if (bf_opencl_open(found, pool->config.processor.precision, pool->use.recipe,
                           selection->every_pass ? &pool->lengths : &fixed, batch,
                           &member->adapter.device)) {
            report_failure(pool, found->name, bf_message());
            return;
        }
    } else {
        member->adapter.device = resources->accel.supply[candidate];
    }
    pool->scheduler.worker[pool->scheduler.workers++] = (bf_worker){
        .engine = bf_adapter_engine(&member->adapter),
        .failed = !bf_adapter_init(&member->adapter, pool->block_elements, resources->threads)};
    pool->devices++;
}

static void note_unused_devices(bf_engine_pool *pool)
{
    const bf_device_selection *selection = pool->selection;
    pool->use.has_opencl = selection->granted.count > 0;
    pool->use.some_left_out = selection->some_left_out;
    pool->use.unused = selection->unused[0] ? selection->unused
                                            : "no pass of this plan has DFTs that suit the device";
}

bf_status bf_pool_init(bf_engine_pool *pool)
{
    const bf_resources *resources = pool->resources;
    pool->cpu_engine = (bf_sliced_engine){.host = {run_on_host, pool}};
    pool->scheduler =
        (bf_scheduler){.schedule = resources->accel.schedule,
                       .share = resources->accel.share,
                       .clock = {wall_time, doze, NULL},
                       .workers = 1,
                       .worker = {{.engine = bf_sliced_engine_interface(&pool->cpu_engine)}}};
    bf_status status = bf_cpu_init(&pool->cpu, &pool->config);
    if (status)
        return status;
    return bf_pages_allocate(pool->staging_elements *
                                 bf_element_bytes(pool->config.processor.precision),
                             resources->threads, &pool->cpu_engine.staging);
}

bf_status bf_pool_open_devices(bf_engine_pool *pool, const bf_local_step *offer)
{
    const bf_resources *resources = pool->resources;
    note_unused_devices(pool);
    if (pool->selection->absence[0])
        report_failure(pool, "OpenCL", pool->selection->absence);
    if (!offer)
        return BF_OK;
    for (int c = 0; c < candidates(pool); c++)
        if (length_of(pool, c))
            add_device(pool, c);

    bf_decomposition plain;
    bf_block block = trial_block(pool, offer, &plain);
    bf_status status = BF_OK;
    bool wrong[1 + BF_MAX_DEVICES] = {0};
    int slots = 0;
    for (int m = 0; m < pool->devices; m++)
        slots = (int)bf_clamp(pool->device[m].adapter.device.slots, slots, BF_MAX_CALLS);
    if (pool->devices)
        status = bf_calibrate(&pool->scheduler, &block, pool->config.processor.precision,
                              resources->threads, slots, pool->use.recipe.error, wrong);
    for (int m = 0; m < pool->devices; m++) {
        bf_adapter *adapter = &pool->device[m].adapter;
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
    for (bf_pool_device *member = pool->device; member < pool->device + pool->devices; member++)
        if (bf_adapter_release(&member->adapter) && member->owned)
            bf_opencl_close(&member->adapter.device);
    pool->devices = pool->use.devices = 0;
    pool->scheduler.workers = 1;
}

void bf_pool_release(bf_engine_pool *pool)
{
    bf_pool_dismiss_devices(pool);
    bf_cpu_release(&pool->cpu);
    free(pool->cpu_engine.staging);
    pool->cpu_engine.staging = NULL;
}

bool bf_pool_has_devices(const bf_engine_pool *pool)
{
    return pool->use.devices > 0;
}

/* The pass that is offered to devices does the work of two of the CPU's three passes. But the plan
 * with devices adds a transposition, which costs about half as much as gathering and committing the
 * blocks. A gain of under a tenth is within the model's error, and does not count. */
bool bf_pool_helps(const bf_engine_pool *pool, const bf_local_step *offer)
{
    const bf_scheduler *scheduler = &pool->scheduler;
    const bf_pass *portion = &offer->portion;
    bf_decomposition plain;
    bf_pass block = trial_block(pool, offer, &plain).pass;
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
    pool->tile_blocks = 0;
}

/* Shares cache-sized DFTs between the CPU and the matrix engines; the CPU does them alone if those
 * do not take their length. They are cut along the batch, or along the lanes if the batch has one
 * index, or if one index has too many DFTs. */
static void offer_tiles(bf_engine_pool *pool, const bf_block *block)
{
    const bf_axis *axis = block->pass.axis;
    int64_t length = axis[BF_POINTS].count, lanes = axis[BF_LANES].count;
    int64_t batch = axis[BF_BATCH].count, dfts = tiled_elements(pool, &block->pass) / length;
    if (bf_place_of(&pool->lengths, length) == pool->lengths.count) {
        run_on_host(pool, block);
        pool->scheduler.worker[BF_CPU_WORKER].transforms += length > 1 ? lanes * batch : 0;
        return;
    }
    bool by_lanes = batch == 1 || lanes > dfts;
    int64_t each = by_lanes ? dfts / BF_LANE_GRAIN * BF_LANE_GRAIN : dfts / lanes;
    for (int64_t index = 0; index < (by_lanes ? batch : 1); index++) {
        bf_block part = *block;
        if (by_lanes)
            part.pass = bf_pass_slice(part.pass, BF_BATCH, (bf_range){index, index + 1});
        bf_scheduler_run(&pool->scheduler, &part, each, pool->tile_blocks);
        pool->tile_blocks += bf_ceil_div(by_lanes ? lanes : batch, each);
    }
}

/* Computes a block of long DFTs by the CPU's decomposition. If `offered` is set, matrix engines
 * share the work of each subpass, and the block carries one more decomposition for each. */
static void run_subpasses(bf_engine_pool *pool, const bf_block *block, bool offered)
{
    const bf_decomposition *on_cpu = block->decomposition;
    for (int p = 0; p < on_cpu->subpasses; p++) {
        bf_block subpass = bf_subpass_block(on_cpu, p, block, pool->cpu_engine.staging, 0);
        if (!offered) {
            run_on_host(pool, &subpass);
            continue;
        }
        subpass.decomposition = &block->decomposition[1 + p];
        subpass.decompositions = 1;
        offer_tiles(pool, &subpass);
    }
}

void bf_pool_run(bf_engine_pool *pool, const bf_step *step, const bf_block *block, int64_t first,
                 bf_poll poll)
{
    if (!step->is_long && !step->offered) {
        bf_cpu_run(&pool->cpu, &block->pass, block->source, block->target, poll);
        return;
    }
    int64_t dfts = bf_dfts_in_block(&block->pass, pool->resources->threads, step->offered);
    bf_range all = {0, block->pass.axis[BF_BATCH].count};
    pool->poll = poll;
    pool->target = block->target;
    if (!step->is_long) {
        offer_tiles(pool, block);
    } else if (step->offered && !pool->selection->every_pass) {
        bf_scheduler_run(&pool->scheduler, block, dfts, first / dfts);
    } else {
        bf_block part = *block;
        for (int64_t i = 0; i * dfts < all.end; i++) {
            part.pass = bf_pass_slice(block->pass, BF_BATCH, bf_part(all, dfts, i));
            run_subpasses(pool, &part, step->offered);
        }
    }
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
