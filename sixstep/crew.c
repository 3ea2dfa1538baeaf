#include "sixstep/crew.h"

#include "core/pages.h"
#include "sixstep/calibration.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <time.h>

/* A block fills the threads' caches, unless that leaves too few blocks to divide evenly. */
enum { BLOCK_ELEMENTS_PER_THREAD = 128 * 1024, LEAST_BLOCKS = 32 };

static int64_t block_slabs(const bf_crew *crew, const bf_pass *portion)
{
    int64_t wanted = (int64_t)crew->problem->threads * BLOCK_ELEMENTS_PER_THREAD;
    int64_t slabs = bf_min(wanted / portion->axis[BF_POINTS].count,
                           portion->axis[BF_SLABS].count / LEAST_BLOCKS);
    return bf_pow2(bf_log2(bf_max(slabs, 1)));
}

static bf_pass first_block(const bf_crew *crew, const bf_pass *portion)
{
    return bf_pass_slice(*portion, BF_SLABS, (bf_range){0, block_slabs(crew, portion)});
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
    int64_t length =
        candidate < request->supplied ? request->supply[candidate].length : crew->recruits->length;
    return length <= crew->recruits->longest ? length : 0;
}

void bf_crew_expect(bf_crew *crew, bf_cpu_config *config, const bf_pass *portion, bool offered)
{
    bf_pass block = first_block(crew, portion);
    int64_t length = block.axis[BF_POINTS].count;
    crew->buffer_elements = bf_max(crew->buffer_elements, bf_nested_buffer(&block));
    bf_nested_expect(config, &block);
    if (!offered)
        return;
    crew->block_elements = bf_max(crew->block_elements, bf_pass_elements(&block));
    for (int c = 0; c < candidates(crew); c++)
        if (length_of(crew, c))
            bf_cpu_expect(config, &(bf_pass){.axis = {{.count = length / length_of(crew, c)}}});
}

/* A device in the host's memory takes about a block of it. */
int64_t bf_crew_bytes(const bf_crew *crew)
{
    int64_t size = bf_element_bytes(crew->problem->precision), block = crew->block_elements * size;
    return bf_pages_bytes(crew->buffer_elements * size) +
           candidates(crew) * (BF_ENGINE_DEPTH + 1) * bf_pages_bytes(block) +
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
    *member = (bf_member){.adapter = {.host = crew->nested.host, .timeout = problem->accel.timeout},
                          .owned = candidate >= problem->accel.supplied};
    if (member->owned) {
        const bf_found_device *found =
            &recruits->granted.device[candidate - problem->accel.supplied];
        int64_t batch = bf_min(recruits->max_batch, crew->block_elements / recruits->length);
        if (bf_opencl_open(found, problem->precision, recruits->length, batch,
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

bf_status bf_crew_init(bf_crew *crew, bf_cpu *cpu, const bf_pass *portion)
{
    const bf_problem *problem = crew->problem;
    crew->cpu = cpu;
    crew->nested = (bf_nested){.host = {run_on_host, crew}};
    crew->scheduler = (bf_scheduler){.schedule = problem->accel.schedule,
                                     .share = problem->accel.share,
                                     .clock = {wall_time, doze, NULL},
                                     .workers = 1,
                                     .worker = {{.engine = bf_nested_engine(&crew->nested)}}};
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

    bf_pass block = first_block(crew, portion);
    bool wrong[1 + BF_MAX_DEVICES] = {0};
    if (crew->members)
        status =
            bf_calibrate(&crew->scheduler, &block, problem->precision, problem->threads, wrong);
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
    bf_pass block = first_block(crew, portion);
    int64_t blocks = bf_ceil_div(bf_pass_elements(portion), bf_pass_elements(&block));
    double elements = (double)bf_pass_elements(portion), moving = INFINITY;
    for (int w = 1; w < scheduler->workers; w++)
        if (!scheduler->worker[w].failed)
            moving = fmin(moving, scheduler->worker[w].cost.host / 2 * elements);
    return moving + bf_scheduler_predict(scheduler, blocks, bf_pass_elements(&block)) <
           0.9 * scheduler->worker[BF_CPU_WORKER].cost.host * elements;
}

/* ---- Executions ---- */

void bf_crew_begin(bf_crew *crew)
{
    for (int w = 0; w < crew->scheduler.workers; w++)
        crew->scheduler.worker[w].transforms = 0;
}

void bf_crew_run(bf_crew *crew, const bf_block *block, bool offered, int64_t first, bf_poll poll)
{
    int64_t slabs = block_slabs(crew, &block->pass);
    crew->poll = poll;
    crew->target = block->target;
    bf_range all = {0, block->pass.axis[BF_SLABS].count};
    if (offered)
        bf_scheduler_run(&crew->scheduler, block, slabs, first / slabs);
    for (int64_t i = 0; !offered && i * slabs < all.end; i++)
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
