#include "sixstep/run/engine_pool.h"

#include "core/factors.h"
#include "core/pages.h"
#include "sixstep/plan/decompositions.h"

#include <omp.h>
#include <stdlib.h>
#include <time.h>

/* ---- What the devices take ---- */

/* Returns the sum of the orders of the products by which a matrix engine would compute a block, or
 * 0 if a matrix would be too large. It adds the lengths of their DFTs to a set. */
static int64_t depth_of_products(const bf_engine_pool *pool, const bf_block *block,
                                 bf_sizes *lengths)
{
    bf_device_passes list;
    int64_t depth = 0;
    bf_list_device_passes(&block->pass, &block->shape, bf_longest_products, &list);
    for (int p = 0; p < list.count; p++) {
        int64_t length = list.pass[p].axis[BF_POINTS].count;
        int64_t order = bf_product_order(pool->resources->accel.recipe.kernel, length);
        if (!order)
            return 0;
        depth += order;
        bf_add_size(lengths, length);
    }
    return depth;
}

/* Whether the devices take the DFTs of an offered block as they are. */
static bool takes(const bf_engine_pool *pool, const bf_block *block)
{
    int64_t length = block->pass.axis[BF_POINTS].count;
    if (!bf_pool_has_whole_passes(pool))
        return true;
    if (length < 2 || length > pool->selection->offload.block_elements)
        return false;
    if (pool->resources->accel.recipe.kernel != BF_STOCKHAM)
        return depth_of_products(pool, block, &(bf_sizes){0}) > 0;
    return bf_is_smooth(block->shape.axes ? bf_transform_points(&block->shape) : length);
}

/* No block of any chunk is larger than this one. */
static bf_block largest_block(const bf_local_plan *local, int s)
{
    const bf_step *step = &local->plan->step[s];
    return bf_block_of(
        step, &local->step[s],
        bf_first_block(bf_typical_pass(step, &local->step[s]), local->step[s].block));
}

/* Lists the blocks that the devices get of an offered step, and returns their number. If they
 * cannot take its long DFTs, they are offered the CPU's subpasses. */
static int list_offered_blocks(const bf_engine_pool *pool, const bf_local_plan *local, int s,
                               bf_block blocks[BF_MAX_SUBPASSES])
{
    const bf_step *step = &local->plan->step[s];
    const bf_block whole = blocks[0] = largest_block(local, s);
    if (!step->offered || step->resident || takes(pool, &whole))
        return step->offered;
    int count = 0;
    for (int p = 0; step->is_long && p < whole.decomposition->subpasses; p++) {
        bf_block *part = &blocks[count];
        *part = bf_subpass_block(whole.decomposition, p, &whole, NULL, 0);
        part->pass = bf_first_block(&part->pass, bf_block_size_of(local->plan, &part->pass, true));
        count += takes(pool, part);
    }
    return count;
}

bool bf_offered_block(const bf_engine_pool *pool, const bf_local_plan *local, int s,
                      bf_block *block)
{
    bf_block blocks[BF_MAX_SUBPASSES];
    int count = list_offered_blocks(pool, local, s, blocks);
    *block = blocks[0];
    return count > 0;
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

/* The host runs every subpass of every decomposition, except a device's own. */
static void expect_subpasses(bf_engine_pool *pool, const bf_block *block)
{
    for (int d = 0; d < block->decompositions; d++) {
        const bf_decomposition *each = &block->decomposition[d];
        int64_t dfts = bf_pass_elements(&block->pass) / block->pass.axis[BF_POINTS].count;
        if (!each->device_length)
            pool->staging_elements = bf_max(pool->staging_elements, each->staging * dfts);
        for (int p = 0; p < each->subpasses; p++) {
            bf_pass subpass = bf_subpass_block(each, p, block, NULL, 0).pass;
            if (!each->device_length || p != BF_DEVICE_DFT)
                bf_cpu_expect(&pool->config, &subpass);
        }
    }
}

/* Returns the order of the matrix products by which a matrix engine would compute the block. */
static int64_t expect_offer(bf_engine_pool *pool, const bf_block *block)
{
    int64_t elements = bf_pass_elements(&block->pass);
    bf_accel_kernel kernel = pool->resources->accel.recipe.kernel;
    pool->block_elements = bf_max(pool->block_elements, elements);
    if (!block->staged)
        pool->ring_elements = bf_max(pool->ring_elements, elements);
    if (kernel == BF_STOCKHAM || !bf_pool_has_whole_passes(pool))
        return bf_product_order(kernel, pool->selection->length);
    return depth_of_products(pool, block, &pool->lengths);
}

void bf_pool_expect(bf_engine_pool *pool, const bf_local_plan *local)
{
    int64_t depth = 0;
    pool->config.processor.segments = local->plan->strategy.segments;
    for (int s = 0; s < local->plan->steps; s++) {
        const bf_step *step = &local->plan->step[s];
        if (step->resident)
            pool->resident_elements = bf_pass_elements(&step->pass);
        if (step->kind != BF_PASS || step->resident)
            continue;
        bf_block blocks[BF_MAX_SUBPASSES] = {largest_block(local, s)};
        if (!step->is_long)
            bf_cpu_expect(&pool->config, &local->step[s].portion);
        expect_subpasses(pool, blocks);
        for (int b = list_offered_blocks(pool, local, s, blocks) - 1; b >= 0; b--)
            depth += expect_offer(pool, &blocks[b]);
    }
    pool->depth = bf_max(pool->depth, depth);
}

/* ---- The host's part of the work, and the scheduler's clock ---- */

typedef struct {
    bf_engine_pool *pool;
    bool final; /* the work writes the pass's target, and so counts as progress */
} host_work;

/* Keeps the devices busy while the host computes, since a block for a device of a fixed length may
 * take many calls. It also makes the pool's own callback. */
static bool between_tiles(void *context, int64_t elements)
{
    const host_work *work = context;
    bf_engine_pool *pool = work->pool;
    for (int m = 0; m < pool->devices && !bf_pool_has_whole_passes(pool); m++)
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

/* Keeps the messages moving, and sleeps briefly instead of spinning, which frees the core for a
 * device driver's threads. */
static void doze(void *context)
{
    const bf_engine_pool *pool = context;
    if (pool->poll.call)
        pool->poll.call(pool->poll.context, 0);
    nanosleep(&(struct timespec){.tv_nsec = 10000}, NULL);
}

bf_status bf_pool_init(bf_engine_pool *pool)
{
    const bf_resources *resources = pool->resources;
    pool->cpu_engine = (bf_sliced_engine){.host = {run_on_host, doze, pool}};
    pool->scheduler =
        (bf_scheduler){.schedule = resources->accel.schedule,
                       .share = resources->accel.share,
                       .clock = {wall_time, doze, pool},
                       .workers = 1,
                       .worker = {{.engine = bf_sliced_engine_interface(&pool->cpu_engine)}}};
    bf_status status = bf_cpu_init(&pool->cpu, &pool->config);
    if (status)
        return status;
    return bf_pages_allocate(pool->staging_elements *
                                 bf_element_bytes(pool->config.processor.precision),
                             resources->threads, &pool->cpu_engine.staging);
}

void bf_pool_release(bf_engine_pool *pool)
{
    bf_cpu_release(&pool->cpu);
    free(pool->cpu_engine.staging);
    pool->cpu_engine.staging = NULL;
}

/* ---- The engines' costs ---- */

bf_offer_cost *bf_costs_of_step(bf_engine_pool *pool, const bf_plan *plan, int step)
{
    int64_t before = 0;
    for (int s = 0; s < step; s++)
        before += plan->step[s].offered;
    return pool->cost[bf_min(before, BF_MAX_OFFERS - 1)];
}

void bf_load_costs(bf_engine_pool *pool, const bf_offer_cost *costs)
{
    for (int w = 0; w < pool->scheduler.workers; w++) {
        pool->scheduler.worker[w].cost = costs[w].observed;
        pool->scheduler.worker[w].calibrated = costs[w].calibrated;
    }
}

void bf_store_costs(const bf_engine_pool *pool, bf_offer_cost *costs)
{
    for (int w = 0; w < pool->scheduler.workers; w++)
        costs[w] =
            (bf_offer_cost){pool->scheduler.worker[w].cost, pool->scheduler.worker[w].calibrated};
}

/* ---- Executions ---- */

void bf_pool_begin(bf_engine_pool *pool)
{
    for (int w = 0; w < pool->scheduler.workers; w++)
        pool->scheduler.worker[w].done = (bf_dft_count){0};
    for (int m = 0; m < pool->devices; m++)
        pool->device[m].calls.transferred_bytes = 0;
    pool->subpass_indices = 0;
    pool->must_restart = false;
}

/* A fixed share divides the axis that has more indices. */
static bf_axis_name shared_axis(const bf_pass *pass)
{
    return pass->axis[BF_LANES].count > pass->axis[BF_BATCH].count ? BF_LANES : BF_BATCH;
}

/* Offers DFTs to the devices. The CPU does them alone if those do not take them. */
static void offer(bf_engine_pool *pool, const bf_block *block, bf_blocking blocking)
{
    if (takes(pool, block)) {
        bf_scheduler_run(&pool->scheduler, block, blocking);
        return;
    }
    run_on_host(pool, block);
    if (block->pass.axis[BF_POINTS].count > 1)
        bf_add_dfts(&pool->scheduler.worker[BF_CPU_WORKER].done, bf_dfts_of(&block->pass));
}

/* Computes a block of long DFTs by the CPU's decomposition. The devices share each subpass if the
 * step is `offered`. */
static void run_subpasses(bf_engine_pool *pool, const bf_plan *plan, const bf_block *block,
                          bool offered)
{
    const bf_decomposition *on_cpu = block->decomposition;
    for (int p = 0; p < on_cpu->subpasses; p++) {
        for (int64_t run = 0; run < bf_subpass_runs(&on_cpu->subpass[p], block); run++) {
            bf_block part = bf_subpass_block(on_cpu, p, block, pool->cpu_engine.staging, run);
            bf_axis_name axis = shared_axis(&part.pass);
            if (!offered) {
                run_on_host(pool, &part);
                continue;
            }
            offer(pool, &part,
                  (bf_blocking){bf_block_size_of(plan, &part.pass, true), axis,
                                pool->subpass_indices});
            pool->subpass_indices += part.pass.axis[axis].count;
        }
    }
}

static void run_in_blocks(bf_engine_pool *pool, const bf_plan *plan, const bf_block *whole,
                          bf_block_size size, bool offered)
{
    const bf_range lanes = {0, whole->pass.axis[BF_LANES].count};
    const bf_range batch = {0, whole->pass.axis[BF_BATCH].count};
    bf_block block = *whole;
    for (int64_t b = 0; b * size.length[BF_BATCH] < batch.end; b++) {
        const bf_pass rows =
            bf_pass_slice(whole->pass, BF_BATCH, bf_part(batch, size.length[BF_BATCH], b));
        for (int64_t l = 0; l * size.length[BF_LANES] < lanes.end; l++) {
            block.pass = bf_pass_slice(rows, BF_LANES, bf_part(lanes, size.length[BF_LANES], l));
            run_subpasses(pool, plan, &block, offered);
        }
    }
}

static int failed_devices(const bf_engine_pool *pool)
{
    int failed = 0;
    for (int m = 0; m < pool->devices; m++)
        failed += pool->device[m].calls.failure[0] != 0;
    return failed;
}

static void run_offered(bf_engine_pool *pool, const bf_local_plan *local, int s,
                        const bf_block *part, const int64_t first[BF_AXES])
{
    const bf_step *step = &local->plan->step[s];
    bf_offer_cost *costs = bf_costs_of_step(pool, local->plan, s);
    bf_axis_name axis = shared_axis(bf_typical_pass(step, &local->step[s]));
    int failed_before = failed_devices(pool);
    bf_load_costs(pool, costs);
    if (step->resident) {
        pool->must_restart |= !bf_pass_engine_run_resident(&pool->device->passes, part);
        bf_add_dfts(&pool->scheduler.worker[1].done, bf_dfts_of(&part->pass));
    } else if (step->is_long && !takes(pool, part)) {
        run_in_blocks(pool, local->plan, part, local->step[s].block, true);
    } else {
        offer(pool, part, (bf_blocking){local->step[s].block, axis, first[axis]});
    }
    bf_store_costs(pool, costs);
    pool->must_restart |= step->staged && failed_devices(pool) > failed_before;
}

void bf_pool_run(bf_engine_pool *pool, const bf_local_plan *local, int s, const bf_block *part,
                 const int64_t first[BF_AXES], bf_poll poll)
{
    const bf_step *step = &local->plan->step[s];
    if (!step->is_long && !step->offered) {
        bf_cpu_run(&pool->cpu, &part->pass, part->source, part->target, poll);
        return;
    }
    pool->poll = poll;
    pool->target = part->target;
    if (step->offered)
        run_offered(pool, local, s, part, first);
    else
        run_in_blocks(pool, local->plan, part, local->step[s].block, false);
    pool->poll = (bf_poll){0};
}

void bf_pool_end(bf_engine_pool *pool)
{
    bf_device_use *use = &pool->use;
    bf_scheduler_settle(&pool->scheduler, false);
    use->taken = (bf_dft_count){0};
    use->transferred_bytes = 0;
    for (int w = 1; w < pool->scheduler.workers; w++)
        bf_add_dfts(&use->taken, pool->scheduler.worker[w].done);
    use->offered = use->taken;
    bf_add_dfts(&use->offered, pool->scheduler.worker[BF_CPU_WORKER].done);
    for (int m = 0; m < pool->devices; m++)
        use->transferred_bytes += pool->device[m].calls.transferred_bytes;
}
