#include "cpu/engine.h"

#include "core/pages.h"
#include "cpu/move.h"
#include "cpu/task.h"
#include "cpu/work_queue.h"

#include <omp.h>
#include <stdlib.h>

enum {
    ELEMENTS_PER_THREAD = 4096, /* a thread is woken only for at least so much work */
    MAP_ELEMENTS = 16 * 1024,
    TRIAL_ELEMENTS_PER_THREAD = 512 * 1024,
};

/* Returns how many DFTs a tile has. The narrowest tile takes half of the cache, and leaves the rest
 * to the rows that stream through. Each step of `widening` doubles it. */
static int64_t tile_lanes(const bf_cpu_config *config, const bf_pass *pass, int widening)
{
    int64_t bytes = config->cache_bytes / (pass->kind == BF_REAL_COLUMNS ? 4 : 2) << widening;
    int64_t fitting = bytes / (pass->axis[BF_POINTS].count * bf_element_bytes(config->precision));
    return bf_pow2(bf_log2(bf_clamp(fitting, BF_LANE_GRAIN, BF_TILE_MAX_LANES)));
}

void bf_cpu_expect(bf_cpu_config *config, const bf_pass *pass)
{
    int64_t bytes = BF_MOVE_SCRATCH_ELEMENTS * bf_element_bytes(config->precision);
    if (pass->order)
        bf_add_size(&config->orders, pass->order);
    if (pass->kind != BF_COMPLEX || pass->operation == BF_REAL_SPLIT)
        bf_add_size(&config->orders, 2 * pass->order);
    if (pass->operation == BF_CONVOLVE)
        bytes = bf_strip_bytes(config->segments.window);
    if (pass->operation == BF_DFT) {
        bf_radices radices = bf_radices_of(pass->axis[BF_POINTS].count);
        int64_t lanes =
            tile_lanes(config, pass, bf_outgrows_caches(config->elements) ? BF_WIDENINGS - 1 : 0);
        bf_add_size(&config->lengths, radices.length);
        bytes =
            bf_max(bytes, bf_task_scratch_bytes(&radices, pass->kind, lanes, config->precision));
    }
    config->scratch_bytes = bf_max(config->scratch_bytes, bf_round_up(bytes, 4 * BF_KIB));
}

int64_t bf_cpu_bytes(const bf_cpu_config *config)
{
    int64_t bytes = bf_pages_bytes(config->threads * config->scratch_bytes) +
                    bf_window_bytes(&config->segments, config->precision);
    for (int i = 0; i < config->orders.count; i++)
        bytes += bf_roots_bytes(config->orders.size[i]);
    for (int i = 0; i < config->lengths.count; i++) {
        bf_radices radices = bf_radices_of(config->lengths.size[i]);
        bytes += bf_radices_bytes(&radices, config->precision);
    }
    return bytes;
}

bf_status bf_cpu_init(bf_cpu *cpu, const bf_cpu_config *config)
{
    *cpu = (bf_cpu){.config = *config,
                    .radices = calloc((size_t)config->lengths.count + 1, sizeof *cpu->radices),
                    .roots = calloc((size_t)config->orders.count + 1, sizeof *cpu->roots)};
    if (bf_outgrows_caches(config->elements))
        cpu->tuner.trial_elements = (int64_t)config->threads * TRIAL_ELEMENTS_PER_THREAD;
    bool room = cpu->radices && cpu->roots;
    for (int i = 0; i < config->orders.count && room; i++)
        room = bf_roots_init(&cpu->roots[i], config->orders.size[i]);
    for (int i = 0; i < config->lengths.count && room; i++) {
        cpu->radices[i] = bf_radices_of(config->lengths.size[i]);
        room = bf_radices_init(&cpu->radices[i], config->precision);
    }
    if (room && config->segments.count)
        room = bf_window_init(&cpu->window, &config->segments, config->precision, config->threads);
    if (!room)
        return bf_fail(BF_NO_MEMORY, "cannot allocate the twiddle tables");
    return bf_pages_allocate(config->threads * config->scratch_bytes, config->threads,
                             &cpu->scratch);
}

void bf_cpu_release(bf_cpu *cpu)
{
    for (int i = 0; cpu->roots && i < cpu->config.orders.count; i++)
        bf_roots_release(&cpu->roots[i]);
    for (int i = 0; cpu->radices && i < cpu->config.lengths.count; i++)
        bf_radices_release(&cpu->radices[i]);
    bf_window_release(&cpu->window);
    free(cpu->roots);
    free(cpu->radices);
    free(cpu->scratch);
    *cpu = (bf_cpu){0};
}

/* If a pass has too few lanes to fill a SIMD vector, this swaps its lanes with a longer batch
 * axis. */
static bf_pass with_wide_lanes(bf_pass pass)
{
    bf_axis lanes = pass.axis[BF_LANES], batch = pass.axis[BF_BATCH];
    if (pass.operation == BF_DFT && pass.kind == BF_COMPLEX && lanes.count < 4 &&
        batch.count > lanes.count) {
        pass.axis[BF_LANES] = batch;
        pass.axis[BF_BATCH] = lanes;
    }
    return pass;
}

/* The size of one task: `width` lanes of `height` batch indices. */
typedef struct {
    int64_t width, height;
} cut;

static cut cut_of(const bf_cpu_config *config, const bf_pass *pass, int widening, int threads)
{
    int64_t lanes = pass->axis[BF_LANES].count, batch = pass->axis[BF_BATCH].count;
    if (bf_pass_is_map(pass))
        return (cut){MAP_ELEMENTS, bf_ceil_div(MAP_ELEMENTS, lanes)};
    int64_t height = pass->kind == BF_REAL_COLUMNS ? batch : 1;
    int64_t even = bf_round_up(bf_ceil_div(lanes * batch / height, threads), BF_LANE_GRAIN);
    return (cut){bf_min(tile_lanes(config, pass, widening), even), height};
}

void bf_cpu_run_tiled(const bf_cpu *cpu, const bf_block *block, bf_tiling tiling, bf_poll poll)
{
    const bf_cpu_config *config = &cpu->config;
    bf_pass pass = with_wide_lanes(block->pass);
    pass.streaming = tiling.streaming;
    int64_t elements = bf_pass_elements(&pass), reported = 0;
    int threads = (int)bf_clamp(elements / ELEMENTS_PER_THREAD, 1, config->threads);
    bf_range lanes = {0, pass.axis[BF_LANES].count}, batch = {0, pass.axis[BF_BATCH].count};
    cut each = cut_of(config, &pass, tiling.widening, threads);
    bool moves = pass.operation == BF_MOVE;
    bf_move move = moves ? bf_move_of(&pass, config->precision) : (bf_move){0};
    int64_t across = bf_ceil_div(lanes.end, each.width);
    bool segmental = bf_pass_is_segmental(&pass);
    if (segmental)
        across = bf_segments_tasks(&pass, &config->segments, bf_element_bytes(config->precision));
    int64_t tasks = moves ? move.boxes : across * bf_ceil_div(batch.end, each.height);
    bf_cpu_task task = {
        .tile = {.source = block->source,
                 .target = block->target,
                 .roots = &cpu->roots[bf_place_of(&config->orders, pass.order)],
                 .radices =
                     &cpu->radices[bf_place_of(&config->lengths, pass.axis[BF_POINTS].count)]},
        .kernels = config->kernels,
        .precision = config->precision,
        .doubled_roots = &cpu->roots[bf_place_of(&config->orders, 2 * pass.order)]};
    _Atomic int64_t done = 0;
    bf_work_queue queue;
    bf_work_queue_init(&queue, tasks, threads);

#pragma omp parallel num_threads(threads) firstprivate(task)
    {
        int thread = omp_get_thread_num(), spent = 0;
        bf_tile *tile = &task.tile;
        tile->scratch = (char *)cpu->scratch + thread * config->scratch_bytes;
        for (int64_t t; (t = bf_next_task(&queue, thread, &spent)) >= 0;) {
            if (moves) {
                bf_move_box(&move, t, tile->source, tile->target, tile->scratch);
            } else if (segmental) {
                bf_segments_block slice = {
                    bf_pass_slice(pass, BF_BATCH, bf_part(batch, 1, t / across)), tile->source,
                    tile->target, &cpu->window};
                config->kernels->segments[config->precision](&slice, t % across, tile->scratch);
            } else {
                tile->pass = bf_pass_slice(pass, BF_BATCH, bf_part(batch, each.height, t / across));
                tile->pass =
                    bf_pass_slice(tile->pass, BF_LANES, bf_part(lanes, each.width, t % across));
                bf_compute_task(&task);
            }
            int64_t so_far = ++done;
            if (thread == 0 && poll.call) {
                poll.call(poll.context, (so_far - reported) * (elements / tasks));
                reported = so_far;
            }
        }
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
        bf_tuner_record(&cpu->tuner, pass, bf_pass_elements(&block.pass), omp_get_wtime() - start);
    }
}
