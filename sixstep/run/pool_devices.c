#include "sixstep/run/pool_devices.h"

#include "core/pages.h"
#include "sixstep/plan/model.h"
#include "sixstep/run/calibration.h"

/* A driver may finish compiling a kernel at its first launch, which must not count as a stall. */
enum { COMPILING_SECONDS = 120 };

/* The caller's own devices are numbered first, and then the OpenCL devices. */
static int own_devices(const bf_engine_pool *pool)
{
    const bf_accel_request *request = &pool->resources->accel;
    return bf_pool_has_whole_passes(pool) ? request->programmable != NULL : request->supplied;
}

static int candidates(const bf_engine_pool *pool)
{
    return own_devices(pool) + pool->selection->granted.count;
}

/* Returns a candidate's fixed length, or 0 if it has none, or one that is too long for the plan. */
static int64_t length_of(const bf_engine_pool *pool, int candidate)
{
    if (bf_pool_has_whole_passes(pool))
        return 0;
    int64_t length = candidate < own_devices(pool) ? pool->resources->accel.supply[candidate].length
                                                   : pool->selection->length;
    return length <= pool->selection->offload.length ? length : 0;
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

/* A device whose memory is the host's takes its own buffers from there, and two copies of its
 * matrices. */
int64_t bf_pool_bytes(const bf_engine_pool *pool)
{
    int64_t size = bf_element_bytes(pool->config.processor.precision);
    int64_t block = pool->block_elements * size, order = bf_min(pool->depth, BF_LARGEST_ORDER);
    int64_t device = BF_ENGINE_DEPTH * bf_pages_bytes(pool->ring_elements * size);
    if (pool->selection->takes_host_memory) {
        int64_t buffers = pool->resources->accel.memory_bytes ? 2 * BF_ENGINE_DEPTH : 1;
        device += bf_max(buffers * bf_pages_bytes(block), 2 * pool->resident_elements * size) +
                  2 * order * order * size;
    }
    return bf_cpu_bytes(&pool->config) + bf_pages_bytes(pool->staging_elements * size) +
           candidates(pool) * device + bf_pages_bytes(BF_CALIBRATION_BLOCKS * block);
}

/* ---- Failures ---- */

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

void bf_pool_report_failures(bf_engine_pool *pool)
{
    for (int m = 0; m < pool->devices; m++) {
        bf_pool_device *member = &pool->device[m];
        if (member->calls.failure[0] && !member->reported) {
            member->reported = pool->scheduler.worker[1 + m].failed = true;
            report_failure(pool, member->calls.device.name, member->calls.failure);
        }
    }
}

/* ---- Opening ---- */

static bf_status open_opencl(const bf_engine_pool *pool, const bf_found_device *found,
                             bf_pool_device *member)
{
    const bf_device_selection *selection = pool->selection;
    bf_precision precision = pool->config.processor.precision;
    if (bf_pool_has_whole_passes(pool))
        return bf_opencl_open_for_passes(found, precision, pool->use.recipe, &pool->lengths,
                                         pool->block_elements, &member->passes.device);
    member->calls.in_host_memory = found->unified;
    int64_t batch = bf_min(selection->max_batch, pool->block_elements / selection->length);
    return bf_opencl_open(found, precision, pool->use.recipe, selection->length, batch,
                          &member->calls.device);
}

static void add_device(bf_engine_pool *pool, int candidate)
{
    const bf_accel_request *request = &pool->resources->accel;
    bf_pool_device *member = &pool->device[pool->devices];
    bf_call_queue *calls = &member->calls;
    *member =
        (bf_pool_device){.calls = {.host = pool->cpu_engine.host, .timeout = request->timeout},
                         .adapter.calls = calls,
                         .passes = {.calls = calls, .staging_elements = pool->ring_elements},
                         .owned = candidate >= own_devices(pool)};
    if (member->owned) {
        const bf_found_device *found =
            &pool->selection->granted.device[candidate - own_devices(pool)];
        if (open_opencl(pool, found, member)) {
            report_failure(pool, found->name, bf_message());
            return;
        }
    } else if (bf_pool_has_whole_passes(pool)) {
        member->passes.device = *request->programmable;
    } else {
        calls->device = request->supply[candidate];
    }
    bf_worker *worker = &pool->scheduler.worker[pool->scheduler.workers++];
    *worker = (bf_worker){.engine = bf_adapter_engine(&member->adapter)};
    if (bf_pool_has_whole_passes(pool)) {
        calls->device = member->passes.device.common;
        calls->in_host_memory = member->passes.device.in_host_memory;
        calls->timeout = fmax(calls->timeout, member->owned ? COMPILING_SECONDS : 0);
        worker->engine = bf_pass_engine_interface(&member->passes);
    }
    worker->failed = !bf_calls_init(calls, pool->ring_elements, pool->resources->threads) ||
                     (bf_pool_has_whole_passes(pool) && !bf_pass_engine_reserve(&member->passes));
    pool->devices++;
}

/* ---- Checking and timing ---- */

static bf_status calibrate(bf_engine_pool *pool, const bf_block *block)
{
    bool wrong[1 + BF_MAX_DEVICES] = {0};
    int slots = 0;
    for (int m = 0; m < pool->devices; m++) {
        bf_pool_device *member = &pool->device[m];
        slots = (int)bf_max(member->calls.device.slots, slots);
        if (bf_pool_has_whole_passes(pool) && !bf_pass_engine_prepare(&member->passes, block))
            pool->scheduler.worker[1 + m].failed = true;
    }
    bf_status status = bf_calibrate(&pool->scheduler, block, pool->config.processor.precision,
                                    pool->resources->threads, slots, pool->use.recipe.error, wrong);
    for (int m = 0; m < pool->devices; m++)
        if (wrong[1 + m])
            snprintf(pool->device[m].calls.failure, BF_REASON_BYTES, "its results are wrong");
    return status;
}

/* Measures the first working device's rates for the cost model, after its calibration on this
 * block. A device of a fixed length does not show its transfers, so they count as its own time. */
static bool measure_rates(bf_engine_pool *pool, const bf_block *block)
{
    int m = 0;
    while (m < pool->devices && pool->device[m].calls.failure[0])
        m++;
    if (m == pool->devices)
        return false;
    const bf_block_cost *cost = &pool->scheduler.worker[1 + m].cost;
    double elements = (double)bf_pass_elements(&block->pass), upload = 0;
    double kernels = (cost->pace > 0 ? cost->pace : cost->alone) * elements;
    double bytes = elements * (double)bf_element_bytes(pool->config.processor.precision);
    if (bf_pool_has_whole_passes(pool) &&
        !bf_pass_engine_time(&pool->device[m].passes, block, &upload, &kernels))
        return false;
    pool->use.bus_rate = upload > 0 ? bytes / upload : INFINITY;
    pool->use.memory_rate = bytes * bf_device_traffic(&block->pass) / fmax(kernels, 1e-9);
    pool->use.host_seconds = cost->host;
    pool->use.cpu_seconds = pool->scheduler.worker[BF_CPU_WORKER].cost.host;
    return true;
}

static void note_unused_devices(bf_engine_pool *pool)
{
    const bf_device_selection *selection = pool->selection;
    pool->use.has_opencl = selection->granted.count > 0;
    pool->use.some_left_out = selection->some_left_out;
    pool->use.unused = selection->unused[0]
                           ? selection->unused
                           : "no step of this transform has DFTs that suit the device";
}

bf_status bf_pool_open_devices(bf_engine_pool *pool, const bf_local_plan *local)
{
    note_unused_devices(pool);
    if (pool->selection->absence[0])
        report_failure(pool, "OpenCL", pool->selection->absence);
    for (int c = 0; c < candidates(pool) && pool->block_elements; c++)
        if (bf_pool_has_whole_passes(pool) || length_of(pool, c))
            add_device(pool, c);

    bf_status status = BF_OK;
    for (int s = 0; s < local->plan->steps && pool->devices && !status; s++) {
        bf_block block;
        if (!bf_offered_block(pool, local, s, &block))
            continue;
        status = calibrate(pool, &block);
        bf_store_costs(pool, bf_costs_of_step(pool, local->plan, s));
        if (!status && !pool->use.measured_plan && measure_rates(pool, &block)) {
            pool->use.measured_plan = local;
            pool->use.measured_step = s;
        }
    }
    for (int m = 0; m < pool->devices; m++) {
        bf_call_queue *calls = &pool->device[m].calls;
        calls->timeout = pool->resources->accel.timeout;
        if (!calls->failure[0])
            pool->use.name[pool->use.devices++] = calls->device.name;
    }
    bf_pool_report_failures(pool);
    return status;
}

bool bf_pool_make_resident(bf_engine_pool *pool, const bf_local_plan *local)
{
    int s = 0;
    while (!local->plan->step[s].resident)
        s++;
    const bf_block block =
        bf_block_of(&local->plan->step[s], &local->step[s], local->step[s].portion);
    bf_call_queue *calls = &pool->device->calls;
    calls->timeout = fmax(calls->timeout, pool->device->owned ? COMPILING_SECONDS : 0);
    bool ready = bf_pass_engine_make_resident(&pool->device->passes, &block);
    calls->timeout = pool->resources->accel.timeout;
    bf_pool_report_failures(pool);
    return ready;
}

bool bf_pool_close_devices(bf_engine_pool *pool)
{
    bool idle = true;
    bf_scheduler_settle(&pool->scheduler, true);
    for (bf_pool_device *member = pool->device; member < pool->device + pool->devices; member++) {
        if (!bf_calls_release(&member->calls))
            idle = false;
        else if (member->owned)
            bf_opencl_close(&member->calls.device);
    }
    pool->devices = pool->use.devices = 0;
    pool->scheduler.workers = 1;
    return idle;
}
