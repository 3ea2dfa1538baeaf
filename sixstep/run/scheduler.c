#include "sixstep/run/scheduler.h"

#include "sixstep/run/forecast.h"

#include <math.h>
#include <string.h>

const char *const bf_schedule_names[BF_SCHEDULES] = {"faia", "static", "dynamic"};

enum { LEAST_BLOCKS_FOR_A_TRIAL = 8 };

/* The scheduler's state while it runs one pass. */
typedef struct {
    bf_scheduler *scheduler;
    const bf_block *whole;
    bf_blocking blocking;
    int64_t border;       /* the end of the devices' fixed share of the axis, or else of the axis */
    int64_t front_ranges; /* into which the blocks cut the axis up to the border */
    int64_t across;       /* the blocks in each range of the axis */
    int64_t blocks, block_elements, committed;
    bf_range unassigned; /* the devices take blocks from its start, and the CPU from its end */
    int64_t redo[BF_MAX_DEVICES * BF_ENGINE_DEPTH];
    int redos;
    int64_t owed; /* the blocks that the devices must still get under a fixed share */
    int64_t portion[BF_MAX_DEVICES]; /* each device's part of the blocks not yet assigned */
} pass_state;

static double now(const bf_scheduler *scheduler)
{
    return scheduler->clock.now(scheduler->clock.context);
}

static int64_t unassigned(const pass_state *pass)
{
    return bf_length(pass->unassigned) + pass->redos;
}

static bf_axis_name other_axis(bf_axis_name axis)
{
    return axis == BF_LANES ? BF_BATCH : BF_LANES;
}

static bf_pass slice_of(const pass_state *pass, int64_t number)
{
    const bf_pass *whole = &pass->whole->pass;
    const int64_t *length = pass->blocking.size.length;
    bf_axis_name axis = pass->blocking.axis, other = other_axis(axis);
    int64_t range = number / pass->across, beyond = range - pass->front_ranges;
    bf_range along = beyond < 0 ? bf_part((bf_range){0, pass->border}, length[axis], range)
                                : bf_part((bf_range){pass->border, whole->axis[axis].count},
                                          length[axis], beyond);
    return bf_pass_slice(
        bf_pass_slice(*whole, axis, along), other,
        bf_part((bf_range){0, whole->axis[other].count}, length[other], number % pass->across));
}

/* Updates a cost as a moving average. An observation counts as at most four times the estimate, so
 * that one preempted block cannot ruin it. Nothing makes a block that much faster by chance, so a
 * far shorter time shows that the estimate was wrong, and replaces it. */
static void observe(double *estimate, double seconds, int64_t elements)
{
    double seen = seconds / (double)elements;
    bool holds = *estimate > 0 && 3 * seen > *estimate;
    *estimate = holds ? *estimate + 0.3 * (fmin(seen, 4 * *estimate) - *estimate) : seen;
}

/* ---- Predicting when the engines finish ---- */

static double pace_of(const bf_block_cost *cost)
{
    return fmax(cost->pace > 0 ? cost->pace : cost->alone, 1e-15);
}

/* Predicts the seconds until the block at `position` in a device's queue is committed, and sets
 * `pace` to the seconds between blocks. An overdue block is expected to take as long again as it is
 * late, and each block behind it as long as the overdue one has run. */
static double finish_of(const bf_worker *device, int position, double elements, double time,
                        double *pace)
{
    *pace = pace_of(&device->cost) * elements;
    double alone = fmax(device->cost.alone * elements, *pace), host = device->cost.host * elements;
    double first = host / 2 + alone;
    if (device->queued > device->ready) {
        const bf_assignment *running = &device->queue[device->ready];
        double elapsed = time - fmax(running->submitted, device->last_finish);
        double expected = running->alone ? alone : *pace;
        first = fabs(expected - elapsed);
        *pace += fmax(elapsed - expected, 0);
    }
    return first + (position - device->ready) * *pace + host / 2;
}

static double divide(const bf_scheduler *scheduler, int64_t blocks, int64_t block_elements,
                     bool with_cpu, int64_t *portion)
{
    const bf_worker *cpu = &scheduler->worker[BF_CPU_WORKER];
    double elements = (double)block_elements, time = now(scheduler);
    bf_device_outlook devices[BF_MAX_DEVICES];
    bf_outlook outlook = {.block = with_cpu ? cpu->cost.host * elements : INFINITY,
                          .devices = scheduler->workers - 1,
                          .device = devices};
    if (cpu->queued && with_cpu)
        outlook.backlog = fmax(outlook.block - cpu->queue[0].host_seconds, 0);
    for (int d = 0; d < outlook.devices; d++) {
        const bf_worker *device = &scheduler->worker[1 + d];
        double next = finish_of(device, device->queued, elements, time, &devices[d].pace);
        devices[d].start = device->failed ? INFINITY : next - devices[d].pace;
        devices[d].host = device->cost.host * elements;
        outlook.backlog += device->queued * devices[d].host / 2;
    }
    return bf_forecast(&outlook, blocks, portion);
}

/* ---- Assigning blocks ---- */

static void apportion(pass_state *pass)
{
    bool open = pass->scheduler->share < 0;
    divide(pass->scheduler, open ? unassigned(pass) : pass->owed, pass->block_elements, open,
           pass->portion);
}

/* Whether a device might run out of work before the host serves it again. Only then does FAIA give
 * it another block, because a block that waits in a queue is bound to its device early, for no
 * gain. */
static bool runs_dry_soon(const pass_state *pass, const bf_worker *device)
{
    if (device->queued == device->ready)
        return true;
    double elements = (double)pass->block_elements, pace;
    double dry = finish_of(device, device->queued - 1, elements, now(pass->scheduler), &pace);
    double notice = pass->scheduler->worker[BF_CPU_WORKER].cost.host + device->cost.host +
                    fmax(device->cost.alone - pace_of(&device->cost), 0);
    return dry < 2 * notice * elements;
}

static bool may_take(const pass_state *pass, int w)
{
    const bf_scheduler *scheduler = pass->scheduler;
    const bf_worker *worker = &scheduler->worker[w];
    bool dynamic = scheduler->schedule == BF_DYNAMIC;
    if (worker->failed || worker->queued == worker->engine.depth || !unassigned(pass))
        return false;
    if (w != BF_CPU_WORKER && scheduler->schedule == BF_FAIA && !runs_dry_soon(pass, worker))
        return false;
    if (w != BF_CPU_WORKER)
        return dynamic ? scheduler->share < 0 || pass->owed > 0 : pass->portion[w - 1] > 0;
    int64_t reserved = 0;
    for (int d = 1; d < scheduler->workers; d++)
        if (!scheduler->worker[d].failed)
            reserved = dynamic ? pass->owed : reserved + pass->portion[d - 1];
    return unassigned(pass) > reserved;
}

static void submit(pass_state *pass, int w)
{
    bf_worker *worker = &pass->scheduler->worker[w];
    int64_t number = pass->redos          ? pass->redo[--pass->redos]
                     : w == BF_CPU_WORKER ? --pass->unassigned.end
                                          : pass->unassigned.begin++;
    bf_block block = *pass->whole;
    block.pass = slice_of(pass, number);
    if (w != BF_CPU_WORKER) {
        pass->portion[w - 1]--;
        pass->owed -= pass->owed > 0;
    }
    double start = now(pass->scheduler);
    worker->engine.submit(worker->engine.self, &block);
    double end = now(pass->scheduler);
    worker->queue[worker->queued] = (bf_assignment){.block = number,
                                                    .elements = bf_pass_elements(&block.pass),
                                                    .dfts = bf_dfts_of(&block.pass),
                                                    .submitted = end,
                                                    .host_seconds = end - start,
                                                    .alone = worker->queued == worker->ready,
                                                    .wanted = true};
    worker->queued++;
}

/* Finds the block that would finish last on any device, and gives it to the CPU if the CPU would
 * finish it sooner. */
static void take_back(pass_state *pass)
{
    bf_scheduler *scheduler = pass->scheduler;
    double elements = (double)pass->block_elements, time = now(scheduler), pace;
    double latest = scheduler->worker[BF_CPU_WORKER].cost.host * elements;
    bf_assignment *chosen = NULL;
    for (int w = 1; w < scheduler->workers; w++) {
        bf_worker *device = &scheduler->worker[w];
        for (int i = device->ready; i < device->queued; i++) {
            double finish = finish_of(device, i, elements, time, &pace);
            if (device->queue[i].wanted && finish > latest) {
                latest = finish;
                chosen = &device->queue[i];
            }
        }
    }
    if (chosen) {
        chosen->wanted = false;
        pass->redo[pass->redos++] = chosen->block;
        submit(pass, BF_CPU_WORKER);
    }
}

/* Gives each engine at most one block. Returns whether any device got one. */
static bool assign_blocks(pass_state *pass)
{
    bf_scheduler *scheduler = pass->scheduler;
    bool faia = scheduler->schedule == BF_FAIA, assigned = false;
    if (faia && unassigned(pass))
        apportion(pass);
    for (int w = 1; w < scheduler->workers; w++) {
        if (may_take(pass, w)) {
            submit(pass, w);
            assigned = true;
        }
    }
    if (may_take(pass, BF_CPU_WORKER))
        submit(pass, BF_CPU_WORKER);
    else if (faia && scheduler->share < 0 && !unassigned(pass) && !pass->whole->staged &&
             !scheduler->worker[BF_CPU_WORKER].queued)
        take_back(pass);
    return assigned;
}

/* ---- Collecting finished blocks ---- */

static void commit(pass_state *pass, bf_worker *worker)
{
    bf_assignment oldest = worker->queue[0];
    double start = now(pass->scheduler);
    worker->engine.commit(worker->engine.self, oldest.wanted);
    worker->ready--;
    memmove(worker->queue, worker->queue + 1, (size_t)--worker->queued * sizeof oldest);
    if (!oldest.wanted)
        return;
    double seconds = oldest.host_seconds + now(pass->scheduler) - start + worker->hindrance;
    double delay = seconds - worker->cost.host * (double)oldest.elements;
    worker->hindrance = 0;
    /* A device that shares the host's cores or memory slows the CPU down. The delay is charged to
     * the device: charged to the CPU, it would send the device yet more work. */
    if (oldest.beside && delay > 0)
        pass->scheduler->worker[oldest.beside].hindrance += delay;
    else
        observe(&worker->cost.host, seconds, oldest.elements);
    bf_add_dfts(&worker->done, oldest.dfts);
    pass->committed++;
}

static void retire(pass_state *pass, bf_worker *device)
{
    for (int i = 0; i < device->queued; i++)
        if (device->queue[i].wanted)
            pass->redo[pass->redos++] = device->queue[i].block;
    device->queued = device->ready = 0;
    device->failed = true;
}

/* Polls a device, and commits at most one block. Returns whether anything happened. */
static bool collect(pass_state *pass, bf_worker *device)
{
    if (!device->queued)
        return false;
    int ready = device->engine.poll(device->engine.self);
    if (ready == BF_ENGINE_FAILED) {
        retire(pass, device);
        return true;
    }
    if (ready > device->ready) {
        const bf_assignment *first = &device->queue[device->ready];
        double time = now(pass->scheduler);
        double each =
            (time - fmax(first->submitted, device->last_finish)) / (ready - device->ready);
        /* Blocks that the CPU took back are not timed, since they may have finished long before
         * this poll. */
        for (const bf_assignment *done = first; done < device->queue + ready; done++) {
            if (done->wanted && done->alone)
                observe(&device->cost.alone, each, done->elements);
            if (done->wanted && (!done->alone || each < device->cost.pace * (double)done->elements))
                observe(&device->cost.pace, each, done->elements);
        }
        device->ready = ready;
        device->last_finish = time;
    }
    if (ready)
        commit(pass, device);
    return ready;
}

static void advance_cpu(pass_state *pass)
{
    bf_worker *cpu = &pass->scheduler->worker[BF_CPU_WORKER];
    for (int w = 1; w < pass->scheduler->workers; w++)
        if (pass->scheduler->worker[w].queued > pass->scheduler->worker[w].ready)
            cpu->queue[0].beside = w;
    double start = now(pass->scheduler);
    cpu->ready = cpu->engine.poll(cpu->engine.self);
    cpu->queue[0].host_seconds += now(pass->scheduler) - start;
    if (cpu->ready)
        commit(pass, cpu);
}

static bool seems_stalled(const bf_scheduler *scheduler, const bf_worker *device)
{
    const bf_assignment *oldest = &device->queue[0];
    double expected = fmax(device->cost.alone, device->cost.pace) * (double)oldest->elements;
    return now(scheduler) - fmax(oldest->submitted, device->last_finish) > 8 * expected;
}

void bf_scheduler_settle(bf_scheduler *scheduler, bool fully)
{
    pass_state pass = {.scheduler = scheduler};
    for (bf_worker *device = scheduler->worker + 1; device < scheduler->worker + scheduler->workers;
         device++) {
        while (device->queued) {
            if (collect(&pass, device))
                continue;
            if (!fully && !seems_stalled(scheduler, device))
                break;
            scheduler->clock.pause(scheduler->clock.context);
        }
    }
}

/* Whether FAIA tries an idle device on one block. That costs little if the blocks are many, and the
 * CPU can take the block back. It cannot take back a staged block, so that trial comes only after
 * 2, 4, 8 and so on passes without work. */
static bool is_trial_due(const pass_state *pass, bf_worker *device)
{
    if (pass->scheduler->schedule != BF_FAIA || device->failed || device->queued)
        return false;
    if (!pass->whole->staged)
        return unassigned(pass) >= LEAST_BLOCKS_FOR_A_TRIAL;
    return ++device->idle_passes > 1 && bf_is_pow2(device->idle_passes) && unassigned(pass);
}

/* Gives an idle device another chance. A device that gets no work is never timed, so one slow
 * period could exclude it for good; therefore its costs drift back to the calibrated ones. The
 * calibration itself may have been slow, hence the trials. */
static void reconsider(pass_state *pass, int w)
{
    bf_worker *device = &pass->scheduler->worker[w];
    bf_block_cost *cost = &device->cost;
    cost->host += fmin(device->calibrated.host - cost->host, 0) / 2;
    cost->pace += fmin(device->calibrated.pace - cost->pace, 0) / 2;
    cost->alone += fmin(device->calibrated.alone - cost->alone, 0) / 2;
    if (is_trial_due(pass, device))
        submit(pass, w);
}

static pass_state cut_into_blocks(bf_scheduler *scheduler, const bf_block *whole,
                                  bf_blocking blocking)
{
    const int64_t *length = blocking.size.length;
    const bf_pass first_block = bf_first_block(&whole->pass, blocking.size);
    bf_axis_name axis = blocking.axis, other = other_axis(axis);
    int64_t count = whole->pass.axis[axis].count;
    pass_state pass = {.scheduler = scheduler,
                       .whole = whole,
                       .blocking = blocking,
                       .border = count,
                       .across = bf_ceil_div(whole->pass.axis[other].count, length[other]),
                       .block_elements = bf_pass_elements(&first_block)};
    if (scheduler->share >= 0)
        pass.border = llround(scheduler->share * (double)(blocking.first + count)) -
                      llround(scheduler->share * (double)blocking.first);
    pass.front_ranges = bf_ceil_div(pass.border, length[axis]);
    pass.owed = scheduler->share >= 0 ? pass.front_ranges * pass.across : 0;
    pass.blocks =
        (pass.front_ranges + bf_ceil_div(count - pass.border, length[axis])) * pass.across;
    pass.unassigned = (bf_range){0, pass.blocks};
    return pass;
}

void bf_scheduler_run(bf_scheduler *scheduler, const bf_block *whole, bf_blocking blocking)
{
    if (!bf_pass_elements(&whole->pass))
        return;
    pass_state pass = cut_into_blocks(scheduler, whole, blocking);
    apportion(&pass);
    for (int w = 1; w < scheduler->workers && scheduler->share < 0; w++)
        if (!pass.portion[w - 1])
            reconsider(&pass, w);

    /* Each turn serves the devices first, since they then work while the host computes. */
    while (pass.committed < pass.blocks) {
        bool served = false;
        for (int w = 1; w < scheduler->workers; w++)
            served |= collect(&pass, &scheduler->worker[w]);
        if (assign_blocks(&pass) || served)
            continue;
        if (scheduler->worker[BF_CPU_WORKER].queued)
            advance_cpu(&pass);
        else
            scheduler->clock.pause(scheduler->clock.context);
    }
}
