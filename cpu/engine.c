#include "cpu/engine.h"

#include "core/pages.h"
#include "cpu/move.h"
#include "cpu/task.h"

#include <omp.h>
#include <stdlib.h>

enum {
    TRIAL_ELEMENTS_PER_THREAD = 512 * 1024,
    /* From so many threads on, the calling thread gives up some speed to poll more often. */
    MANY_THREADS = 8,
};

static int64_t move_scratch_bytes(const bf_processor *processor)
{
    return BF_MOVE_SCRATCH_ELEMENTS * bf_element_bytes(processor->precision);
}

static int64_t scratch_of_thread(const bf_processor *processor, const bf_pass *pass, int widening)
{
    int64_t bytes = move_scratch_bytes(processor);
    if (pass->operation == BF_CONVOLVE)
        bytes = bf_strip_bytes(processor->segments.window);
    if (pass->operation == BF_DFT)
        bytes = bf_task_scratch_bytes(pass, bf_tile_lanes(processor, pass, widening),
                                      processor->precision);
    return bf_round_up(bytes, 4 * BF_KIB);
}

/* A few long DFTs keep only a few threads busy, and only those get scratch for them. Every thread
 * has room for a move, which an adapter may make without announcing it. */
void bf_cpu_expect(bf_cpu_config *config, const bf_pass *pass)
{
    const bf_processor *processor = &config->processor;
    if (pass->order && !pass->swaps)
        bf_add_size(&config->orders, pass->order);
    if (bf_pass_has_real_split(pass))
        bf_add_size(&config->orders, 2 * pass->order);
    if (pass->kind == BF_LINES)
        bf_add_size(&config->lines, bf_line_key(bf_line_of(pass)));
    else if (pass->operation == BF_DFT)
        bf_add_size(&config->lengths, pass->axis[BF_POINTS].count);
    int widening = bf_outgrows_caches(config->elements) ? BF_WIDENINGS - 1 : 0;
    int64_t bytes = scratch_of_thread(processor, pass, widening), threads = processor->threads;
    if (bytes > 2 * processor->cache_bytes << widening)
        threads = bf_task_grid_of(processor, pass, 0).threads;
    bytes = bf_max(threads * bytes, processor->threads * move_scratch_bytes(processor));
    config->scratch_bytes = bf_max(config->scratch_bytes, bytes);
}

int64_t bf_cpu_bytes(const bf_cpu_config *config)
{
    int64_t bytes = bf_pages_bytes(config->scratch_bytes) +
                    bf_window_bytes(&config->processor.segments, config->processor.precision);
    for (int i = 0; i < config->orders.count; i++)
        bytes += bf_roots_bytes(config->orders.size[i]);
    for (int i = 0; i < config->lengths.count; i++) {
        bf_radices radices = bf_radices_of(config->lengths.size[i]);
        bytes += bf_radices_bytes(&radices, config->processor.precision);
    }
    for (int i = 0; i < config->lines.count; i++)
        bytes += bf_line_tables_bytes(bf_line_of_key(config->lines.size[i]),
                                      config->processor.precision);
    return bytes;
}

bf_status bf_cpu_init(bf_cpu *cpu, const bf_cpu_config *config)
{
    *cpu = (bf_cpu){.config = *config,
                    .radices = calloc((size_t)config->lengths.count + 1, sizeof *cpu->radices),
                    .lines = calloc((size_t)config->lines.count + 1, sizeof *cpu->lines),
                    .roots = calloc((size_t)config->orders.count + 1, sizeof *cpu->roots)};
    if (bf_outgrows_caches(config->elements))
        cpu->tuner.trial_elements = (int64_t)config->processor.threads * TRIAL_ELEMENTS_PER_THREAD;
    bool room = cpu->radices && cpu->lines && cpu->roots;
    for (int i = 0; i < config->orders.count && room; i++)
        room = bf_roots_init(&cpu->roots[i], config->orders.size[i], config->processor.threads);
    for (int i = 0; i < config->lengths.count && room; i++) {
        cpu->radices[i] = bf_radices_of(config->lengths.size[i]);
        room = bf_radices_init(&cpu->radices[i], config->processor.precision,
                               config->processor.threads);
    }
    for (int i = 0; i < config->lines.count && room; i++)
        room = bf_line_tables_init(&cpu->lines[i], bf_line_of_key(config->lines.size[i]),
                                   config->processor.precision, config->processor.threads);
    if (room && config->processor.segments.count)
        room = bf_window_init(&cpu->window, &config->processor.segments,
                              config->processor.precision, config->processor.threads);
    if (!room)
        return bf_fail(BF_NO_MEMORY, "cannot allocate the tables of twiddle factors");
    return bf_pages_allocate(config->scratch_bytes, config->processor.threads, &cpu->scratch);
}

void bf_cpu_release(bf_cpu *cpu)
{
    for (int i = 0; cpu->roots && i < cpu->config.orders.count; i++)
        bf_roots_release(&cpu->roots[i]);
    for (int i = 0; cpu->radices && i < cpu->config.lengths.count; i++)
        bf_radices_release(&cpu->radices[i]);
    for (int i = 0; cpu->lines && i < cpu->config.lines.count; i++)
        bf_line_tables_release(&cpu->lines[i]);
    bf_window_release(&cpu->window);
    free(cpu->lines);
    free(cpu->roots);
    free(cpu->radices);
    free(cpu->scratch);
    *cpu = (bf_cpu){0};
}

/* A pass under way. */
typedef struct {
    bf_work_queue queue;
    const bf_cpu *cpu;
    bf_task_grid grid;
    bf_move move;
    bf_poll poll;
    _Atomic int64_t done; /* tasks; it comes last, away from what the threads only read */
} running_pass;

static bool is_stopped(const bf_cpu *cpu)
{
    const atomic_bool *stopped = cpu->config.processor.stopped;
    return stopped && atomic_load_explicit(stopped, memory_order_relaxed);
}

/* A stopped engine leaves its tasks undone. The plan's messages go on, so no other rank waits. */
static int64_t next_task(running_pass *run, bf_queue_cursor *cursor)
{
    return is_stopped(run->cpu) ? -1 : bf_next_task(&run->queue, cursor);
}

/* Only the calling thread polls. `reported` counts the tasks of which it has told the callback. */
static bool call_back(running_pass *run, int64_t *reported)
{
    int64_t before = *reported, each = bf_pass_elements(&run->grid.pass) / run->grid.tasks;
    *reported = run->done;
    return run->poll.call(run->poll.context, (*reported - before) * each);
}

static void run_task(const running_pass *run, bf_cpu_task *task, int64_t number)
{
    const bf_task_grid *grid = &run->grid;
    bf_tile *tile = &task->tile;
    if (grid->pass.operation == BF_MOVE) {
        bf_move_box(&run->move, number, tile->source, tile->target, tile->scratch);
    } else if (bf_pass_is_segmental(&grid->pass)) {
        int64_t index = number / grid->across;
        bf_segments_block slice = {
            bf_pass_slice(grid->pass, BF_BATCH, (bf_range){index, index + 1}), tile->source,
            tile->target, &run->cpu->window};
        task->kernels->segments[task->precision](&slice, number % grid->across, tile->scratch);
    } else {
        tile->pass = bf_task_slice(grid, number);
        bf_compute_task(task);
    }
}

/* While messages are under way, the links need the calling thread more than the pass does. So it
 * takes a tile a few lanes at a time, and goes on polling until the other threads have ended. */
static void work_and_poll(running_pass *run, bf_cpu_task *task, bf_queue_cursor *cursor)
{
    const bf_task_grid *grid = &run->grid;
    bool narrows = grid->threads >= MANY_THREADS && grid->pass.operation == BF_DFT;
    int64_t reported = 0;
    bool urgent = narrows && call_back(run, &reported);
    for (int64_t t; (t = next_task(run, cursor)) >= 0;) {
        if (narrows && urgent) {
            const bf_pass whole = bf_task_slice(grid, t);
            bf_range lanes = {0, whole.axis[BF_LANES].count};
            for (int64_t part = 0; part * grid->grain < lanes.end; part++) {
                task->tile.pass = bf_pass_slice(whole, BF_LANES, bf_part(lanes, grid->grain, part));
                bf_compute_task(task);
                call_back(run, &reported);
            }
        } else {
            run_task(run, task, t);
        }
        run->done++;
        urgent = call_back(run, &reported);
    }
    while (reported < grid->tasks && !is_stopped(run->cpu) && call_back(run, &reported))
        continue;
}

/* A thread's scratch is at the same place in every pass if it can be, and so in its NUMA domain. */
void bf_cpu_run_tiled(const bf_cpu *cpu, const bf_block *block, bf_tiling tiling, bf_poll poll)
{
    const bf_cpu_config *config = &cpu->config;
    const bf_processor *processor = &config->processor;
    const bf_pass *pass = &block->pass;
    running_pass run;
    run.cpu = cpu;
    run.grid = bf_task_grid_of(processor, pass, tiling.widening);
    run.grid.pass.streaming = tiling.streaming;
    run.poll = poll;
    if (!run.grid.tasks)
        return;
    if (pass->operation == BF_MOVE)
        run.move = bf_move_of(&run.grid.pass, processor->precision);
    int64_t scratch = bf_max(scratch_of_thread(processor, pass, tiling.widening),
                             config->scratch_bytes / processor->threads / 64 * 64);
    int threads = (int)bf_min(run.grid.threads, config->scratch_bytes / scratch);
    atomic_init(&run.done, 0);
    bf_work_queue_init(&run.queue, run.grid.tasks, threads);
    bf_cpu_task task = {
        .tile = {.source = block->source,
                 .target = block->target,
                 .roots = &cpu->roots[bf_place_of(&config->orders, pass->order)],
                 .lines = &cpu->lines[bf_place_of(&config->lines, bf_line_key(bf_line_of(pass)))],
                 .radices =
                     &cpu->radices[bf_place_of(&config->lengths, pass->axis[BF_POINTS].count)]},
        .kernels = processor->kernels,
        .precision = processor->precision,
        .doubled_roots = &cpu->roots[bf_place_of(&config->orders, 2 * pass->order)]};

#pragma omp parallel num_threads(bf_team_size(threads, processor->threads)) firstprivate(task)
    if (omp_get_thread_num() < threads) {
        int thread = omp_get_thread_num();
        bf_queue_cursor cursor = bf_cursor_of(&run.queue, &processor->domains, thread);
        task.tile.scratch = (char *)cpu->scratch + thread * scratch;
        if (thread == 0 && poll.call)
            work_and_poll(&run, &task, &cursor);
        else
            for (int64_t t; (t = next_task(&run, &cursor)) >= 0; run.done++)
                run_task(&run, &task, t);
    }
}

void bf_cpu_run(bf_cpu *cpu, const bf_pass *pass, const void *source, void *target, bf_poll poll)
{
    bf_axis_name axis = bf_pass_outer_axis(pass);
    int64_t count = pass->axis[axis].count, elements = bf_pass_elements(pass), limit;
    for (bf_range slice = {0, 0}; elements && slice.end < count;) {
        bf_tiling tiling = bf_tuner_choose(&cpu->tuner, pass, &limit);
        int64_t length = bf_round_up(bf_ceil_div(limit, elements / count),
                                     axis == BF_LANES ? BF_TILE_MAX_LANES : 1);
        slice = (bf_range){slice.end, bf_min(slice.end + length, count)};
        bf_block block = {
            .pass = bf_pass_slice(*pass, axis, slice), .source = source, .target = target};
        double start = omp_get_wtime();
        bf_cpu_run_tiled(cpu, &block, tiling, poll);
        if (is_stopped(cpu))
            return;
        bf_tuner_record(&cpu->tuner, pass, bf_pass_elements(&block.pass), omp_get_wtime() - start);
    }
}
