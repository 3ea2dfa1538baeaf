#include "sixstep/crew.h"

#include "core/pages.h"
#include "sixstep/calibration.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <time.h>

/* A block fills the threads' caches, unless that leaves too few blocks to divide evenly. */
enum { BLOCK_ELEMENTS_PER_THREAD = 128 * 1024, LEAST_BLOCKS = 32, LEAST_TILED_BLOCKS = 8 };

static int64_t block_slabs(const bf_crew *crew, const bf_pass *portion)
{
    int64_t wanted = (int64_t)crew->problem->threads * BLOCK_ELEMENTS_PER_THREAD;
    int64_t slabs = bf_min(wanted / portion->axis[BF_POINTS].count,
                           portion->axis[BF_SLABS].count / LEAST_BLOCKS);
    return bf_pow2(bf_log2(bf_max(slabs, 1)));
}

/* In a block of a pass of cache-sized DFTs. */
static int64_t tiled_elements(const bf_crew *crew, const bf_pass *pass)
{
    return bf_clamp(bf_pass_elements(pass) / LEAST_TILED_BLOCKS,
                    BF_LANE_GRAIN * pass->axis[BF_POINTS].count,
                    (int64_t)crew->problem->threads * BLOCK_ELEMENTS_PER_THREAD);
}

static bf_pass first_block(const bf_crew *crew, const bf_pass *portion)
{
    return bf_pass_slice(*portion, BF_SLABS, (bf_range){0, block_slabs(crew, portion)});
}

/* What the engines are checked and timed on. */
static bf_pass trial_block(const bf_crew *crew, const bf_pass *portion)
{
    int64_t length = crew->lengths.size[0];
    if (!length)
        return first_block(crew, portion);
    return (bf_pass){.axis = {{length, {1, 1}, 0},
                              {1, {1, 1}, 0},
                              {crew->block_elements / length, {length, length}, 0}}};
}

/* The caller's devices come first, then OpenCL's. */
static int candidates(const bf_crew *crew)
{
    return crew->problem->accel.supplied + crew->recruits->granted.count;
}

/* 0 for a device that is too long for the plan. */
static int64_t length_of(const bf_crew *crew, int candidate)
{
    const bf_accel_request *request = &crew->problem->accel;
    if (crew->recruits->every_pass)
        return bf_largest_size(&crew->lengths);
    int64_t length =
        candidate < request->supplied ? request->supply[candidate].length : crew->recruits->length;
    return length <= crew->recruits->longest ? length : 0;
}

/* These return the order of a matrix engine's products in the pass. */

static int64_t expect_tiles(bf_crew *crew, const bf_pass *pass)
{
    int64_t length = pass->axis[BF_POINTS].count;
    int64_t order = bf_product_order(crew->problem->accel.recipe.kernel, length);
    crew->block_elements = bf_max(crew->block_elements, tiled_elements(crew, pass));
    if (order && length > 1)
        bf_add_size(&crew->lengths, length);
    return order;
}

static int64_t expect_long(bf_crew *crew, bf_cpu_config *config, const bf_pass *portion,
                           bool offered)
{
    bf_pass block = first_block(crew, portion), halves[2];
    int64_t length = block.axis[BF_POINTS].count;
    crew->buffer_elements = bf_max(crew->buffer_elements, bf_nested_buffer(&block));
    bf_nested_outline(&block, halves);
    bf_cpu_expect(config, &halves[0]);
    bf_cpu_expect(config, &halves[1]);
    if (!offered)
        return 0;
    if (crew->recruits->every_pass)
        return expect_tiles(crew, &halves[0]) + expect_tiles(crew, &halves[1]);
    crew->block_elements = bf_max(crew->block_elements, bf_pass_elements(&block));
    for (int c = 0; c < candidates(crew); c++)
        if (length_of(crew, c))
            bf_cpu_expect(config, &(bf_pass){.axis = {{.count = length / length_of(crew, c)}}});
    return bf_product_order(crew->problem->accel.recipe.kernel, crew->recruits->length);
}

void bf_crew_expect(bf_crew *crew, bf_cpu_config *config, const bf_plan *plan)
{
    int64_t depth = 0;
    for (const bf_stage *stage = plan->stage; stage < plan->stage + plan->stages; stage++) {
        bf_pass portion = bf_plan_portion(plan, stage, crew->problem->team.rank);
        if (stage->is_long) {
            depth += expect_long(crew, config, &portion, stage->offered);
        } else {
            bf_cpu_expect(config, &portion);
            depth += stage->offered ? expect_tiles(crew, &portion) : 0;
        }
    }
    crew->depth = bf_max(crew->depth, depth);
}

/* A device in the host's memory takes about a block of it, and its matrices twice. */
int64_t bf_crew_bytes(const bf_crew *crew)
{
    int64_t size = bf_element_bytes(crew->problem->precision), block = crew->block_elements * size;
    int64_t order = bf_min(crew->depth, BF_LARGEST_ORDER);
    return bf_pages_bytes(crew->buffer_elements * size) +
           candidates(crew) *
               ((BF_ENGINE_DEPTH + 1) * bf_pages_bytes(block) + 2 * order * order * size) +
           bf_pages_bytes(BF_CALIBRATION_BLOCKS * block);
}

/* ---- The host, and its clock ---- */

typedef struct {
    bf_crew *crew;
    bool final; /* only what writes the target counts as progress */
} host_work;

/* A block may be many calls, which must keep flowing while the host is busy. */
static void between_tiles(void *context, int64_t elements)
{
    const host_work *work = context;
    bf_crew *crew = work->crew;
    for (int m = 0; m < crew->members; m++)
        bf_adapter_feed(&crew->member[m].adapter);
    if (crew->poll.call)
        crew->poll.call(crew->poll.context, work->final ? elements : 0);
}

static void run_on_host(void *context, const bf_block *block)
{
    bf_crew *crew = context;
    host_work work = {crew, block->target == crew->target};
    bf_cpu_run(crew->cpu, &block->pass, block->source, block->target,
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

static void mourn(bf_crew *crew, const char *name, const char *reason)
{
    const bf_problem *problem = crew->problem;
    char text[2 * BF_REASON_BYTES];
    snprintf(text, sizeof text, "%.160s failed on rank %d: %s; the CPU does its work", name,
             problem->team.rank, reason);
    bf_set_message("%s", text);
    crew->use.failures++;
    if (problem->device_failed)
        problem->device_failed(problem->context, bf_message());
}

static void mourn_members(bf_crew *crew)
{
    for (int m = 0; m < crew->members; m++) {
        bf_member *member = &crew->member[m];
        if (member->adapter.failure[0] && !member->mourned) {
            member->mourned = crew->scheduler.worker[1 + m].failed = true;
            mourn(crew, member->adapter.device.name, member->adapter.failure);
        }
    }
}

static void enlist(bf_crew *crew, int candidate)
{
    const bf_problem *problem = crew->problem;
    const bf_recruits *recruits = crew->recruits;
    bf_member *member = &crew->member[crew->members];
    *member = (bf_member){.adapter = {.host = crew->direct.host,
                                      .timeout = problem->accel.timeout,
                                      .any_length = recruits->every_pass},
                          .owned = candidate >= problem->accel.supplied};
    if (member->owned) {
        const bf_found_device *found =
            &recruits->granted.device[candidate - problem->accel.supplied];
        int64_t length = length_of(crew, candidate);
        int64_t batch = bf_min(recruits->max_batch, crew->block_elements / length);
        const bf_sizes fixed = {1, {length}};
        if (bf_opencl_open(found, problem->precision, crew->use.recipe,
                           recruits->every_pass ? &crew->lengths : &fixed, batch,
                           &member->adapter.device)) {
            mourn(crew, found->name, bf_message());
            return;
        }
    } else {
        member->adapter.device = problem->accel.supply[candidate];
    }
    crew->scheduler.worker[crew->scheduler.workers++] = (bf_worker){
        .engine = bf_adapter_engine(&member->adapter),
        .failed = !bf_adapter_init(&member->adapter, crew->block_elements, problem->threads)};
    crew->members++;
}

static void note_unused_devices(bf_crew *crew)
{
    const bf_recruits *recruits = crew->recruits;
    crew->use.has_opencl = recruits->granted.count > 0;
    crew->use.some_left_out = recruits->some_left_out;
    crew->use.unused = recruits->unused[0] ? recruits->unused
                                           : "no pass of this plan has DFTs that suit the device";
}

bf_status bf_crew_init(bf_crew *crew, bf_cpu *cpu, const bf_pass *portion)
{
    const bf_problem *problem = crew->problem;
    crew->cpu = cpu;
    crew->nested = (bf_nested){.host = {run_on_host, crew}};
    crew->direct = (bf_nested){.host = {run_on_host, crew}, .direct = true};
    bf_nested *on_cpu = crew->recruits->every_pass ? &crew->direct : &crew->nested;
    crew->scheduler = (bf_scheduler){.schedule = problem->accel.schedule,
                                     .share = problem->accel.share,
                                     .clock = {wall_time, doze, NULL},
                                     .workers = 1,
                                     .worker = {{.engine = bf_nested_engine(on_cpu)}}};
    note_unused_devices(crew);
    if (crew->recruits->absence[0])
        mourn(crew, "OpenCL", crew->recruits->absence);
    bf_status status =
        bf_pages_allocate(crew->buffer_elements * bf_element_bytes(problem->precision),
                          problem->threads, &crew->nested.buffer);
    if (status || !portion)
        return status;
    for (int c = 0; c < candidates(crew); c++)
        if (length_of(crew, c))
            enlist(crew, c);

    bf_pass block = trial_block(crew, portion);
    bool wrong[1 + BF_MAX_DEVICES] = {0};
    int slots = 0;
    for (int m = 0; m < crew->members; m++)
        slots = (int)bf_clamp(crew->member[m].adapter.device.slots, slots, BF_MAX_CALLS);
    if (crew->members)
        status = bf_calibrate(&crew->scheduler, &block, problem->precision, problem->threads, slots,
                              crew->use.recipe.error, wrong);
    for (int m = 0; m < crew->members; m++) {
        bf_adapter *adapter = &crew->member[m].adapter;
        if (wrong[1 + m])
            snprintf(adapter->failure, sizeof adapter->failure, "its results are wrong");
        if (!adapter->failure[0])
            crew->use.name[crew->use.devices++] = adapter->device.name;
    }
    mourn_members(crew);
    return status;
}

void bf_crew_dismiss_devices(bf_crew *crew)
{
    if (crew->use.devices)
        crew->use.unused = "auto expects no gain from devices on some rank; choose gpu or opencl";
    bf_scheduler_settle(&crew->scheduler, true);
    for (bf_member *member = crew->member; member < crew->member + crew->members; member++)
        if (bf_adapter_release(&member->adapter) && member->owned)
            bf_opencl_close(&member->adapter.device);
    crew->members = crew->use.devices = 0;
    crew->scheduler.workers = 1;
}

void bf_crew_release(bf_crew *crew)
{
    bf_crew_dismiss_devices(crew);
    free(crew->nested.buffer);
    crew->nested.buffer = NULL;
}

bool bf_crew_has_devices(const bf_crew *crew)
{
    return crew->use.devices > 0;
}

/* The offered pass stands for two of the CPU's three, but its plan adds a transposition, which
 * costs about half of a gather and a commit. A gain under a tenth is within the model's error. */
bool bf_crew_helps(const bf_crew *crew, const bf_pass *portion)
{
    const bf_scheduler *scheduler = &crew->scheduler;
    bf_pass block = trial_block(crew, portion);
    int64_t blocks = bf_ceil_div(bf_pass_elements(portion), bf_pass_elements(&block));
    double elements = (double)bf_pass_elements(portion), moving = INFINITY;
    for (int w = 1; w < scheduler->workers; w++)
        if (!scheduler->worker[w].failed)
            moving = fmin(moving, scheduler->worker[w].cost.host / 2 * elements);
    if (crew->recruits->every_pass)
        moving = 0;
    return moving + bf_scheduler_predict(scheduler, blocks, bf_pass_elements(&block)) <
           0.9 * scheduler->worker[BF_CPU_WORKER].cost.host * elements;
}

/* ---- Executions ---- */

void bf_crew_begin(bf_crew *crew)
{
    for (int w = 0; w < crew->scheduler.workers; w++)
        crew->scheduler.worker[w].transforms = 0;
    crew->dealt = 0;
}

/* Deals a pass of cache-sized DFTs: in blocks of slabs, or of the lanes of each large slab. */
static void deal_tiles(void *context, const bf_block *block)
{
    bf_crew *crew = context;
    const bf_axis *axis = block->pass.axis;
    int64_t length = axis[BF_POINTS].count, lanes = axis[BF_LANES].count;
    int64_t slabs = axis[BF_SLABS].count, dfts = tiled_elements(crew, &block->pass) / length;
    if (!lanes || !slabs || bf_place_of(&crew->lengths, length) == crew->lengths.count) {
        run_on_host(crew, block);
        crew->scheduler.worker[BF_CPU_WORKER].transforms += length > 1 ? lanes * slabs : 0;
        return;
    }
    bool by_lanes = slabs == 1 || lanes > dfts;
    int64_t each = by_lanes ? dfts / BF_LANE_GRAIN * BF_LANE_GRAIN : dfts / lanes;
    for (int64_t slab = 0; slab < (by_lanes ? slabs : 1); slab++) {
        bf_block part = *block;
        if (by_lanes)
            part.pass = bf_pass_slice(part.pass, BF_SLABS, (bf_range){slab, slab + 1});
        bf_scheduler_run(&crew->scheduler, &part, each, crew->dealt);
        crew->dealt += bf_ceil_div(by_lanes ? lanes : slabs, each);
    }
}

void bf_crew_run(bf_crew *crew, const bf_stage *stage, const bf_block *block, int64_t first,
                 bf_poll poll)
{
    int64_t slabs = block_slabs(crew, &block->pass);
    bool tiled = stage->offered && crew->recruits->every_pass;
    bf_range all = {0, block->pass.axis[BF_SLABS].count};
    crew->poll = poll;
    crew->target = block->target;
    crew->nested.host.run = tiled ? deal_tiles : run_on_host;
    if (!stage->is_long)
        deal_tiles(crew, block);
    else if (stage->offered && !tiled)
        bf_scheduler_run(&crew->scheduler, block, slabs, first / slabs);
    else
        for (int64_t i = 0; i * slabs < all.end; i++)
            bf_nested_run(&crew->nested,
                          &(bf_block){bf_pass_slice(block->pass, BF_SLABS, bf_piece(all, slabs, i)),
                                      block->source, block->target});
    crew->poll = (bf_poll){0};
}

void bf_crew_end(bf_crew *crew)
{
    bf_scheduler_settle(&crew->scheduler, false);
    mourn_members(crew);
    crew->use.offered = crew->use.taken = 0;
    for (int w = 0; w < crew->scheduler.workers; w++) {
        crew->use.offered += crew->scheduler.worker[w].transforms;
        crew->use.taken += w == BF_CPU_WORKER ? 0 : crew->scheduler.worker[w].transforms;
    }
}
