#include "cpu/engine.h"

#include "core/pages.h"
#include "cpu/move.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    ELEMENTS_PER_THREAD = 4096, /* less work than this does not repay waking a thread */
    TUNED_BITS = 23,            /* smaller arrays stay in the caches */
    TRIAL_ELEMENTS_PER_THREAD = 512 * 1024,
};

static bool is_tuned(const bf_cpu_config *config)
{
    return config->order >= bf_pow2(TUNED_BITS);
}

/* The narrowest tile takes half of the cache; the rest is for the rows that stream through. */
static int64_t tile_lanes(const bf_cpu_config *config, int64_t length, int widening)
{
    int64_t bytes = config->cache_bytes / 2 << widening;
    int64_t fitting = bytes / (length * bf_element_bytes(config->precision));
    return bf_pow2(bf_log2(bf_clamp(fitting, BF_LANE_GRAIN, BF_TILE_MAX_LANES)));
}

static int64_t scratch_bytes_per_thread(const bf_cpu_config *config)
{
    int64_t elements = BF_MOVE_SCRATCH_ELEMENTS;
    for (int64_t length = 1; length <= config->max_length; length *= 2) {
        int64_t lanes = tile_lanes(config, length, is_tuned(config) ? BF_WIDENINGS - 1 : 0);
        elements = bf_max(elements, bf_tile_scratch_elements(length, lanes));
    }
    return bf_round_up(elements * bf_element_bytes(config->precision), 4 * BF_KIB);
}

static int64_t butterfly_bytes(const bf_cpu_config *config)
{
    return config->max_length * bf_element_bytes(config->precision);
}

int64_t bf_cpu_bytes(const bf_cpu_config *config)
{
    return bf_roots_bytes(config->order) + bf_pages_bytes(butterfly_bytes(config)) +
           bf_pages_bytes(config->threads * scratch_bytes_per_thread(config));
}

static void fill_butterflies(const bf_cpu *cpu)
{
    for (int64_t half = 1; half < cpu->config.max_length; half *= 2) {
        for (int64_t j = 0; j < half; j++) {
            bf_complex root = bf_root(j, 2 * half);
            if (cpu->config.precision == BF_DOUBLE) {
                ((bf_complex *)cpu->butterflies)[half + j] = root;
            } else {
                ((float *)cpu->butterflies)[2 * (half + j)] = (float)root.re;
                ((float *)cpu->butterflies)[2 * (half + j) + 1] = (float)root.im;
            }
        }
    }
}

bf_status bf_cpu_init(bf_cpu *cpu, const bf_cpu_config *config)
{
    *cpu = (bf_cpu){.config = *config};
    if (is_tuned(config))
        cpu->tuner.trial_elements = (int64_t)config->threads * TRIAL_ELEMENTS_PER_THREAD;
    if (!bf_roots_init(&cpu->roots, config->order))
        return bf_fail(BF_NO_MEMORY, "cannot allocate the twiddle tables");
    bf_status status = bf_pages_allocate(butterfly_bytes(config), 1, &cpu->butterflies);
    if (status)
        return status;
    fill_butterflies(cpu);
    return bf_pages_allocate(config->threads * scratch_bytes_per_thread(config), config->threads,
                             &cpu->scratch);
}

void bf_cpu_release(bf_cpu *cpu)
{
    bf_roots_release(&cpu->roots);
    free(cpu->butterflies);
    free(cpu->scratch);
    *cpu = (bf_cpu){0};
}

void bf_cpu_run_tiled(const bf_cpu *cpu, const bf_block *block, bf_tiling tiling, bf_poll poll)
{
    const bf_cpu_config *config = &cpu->config;
    const bf_pass *pass = &block->pass;
    int64_t elements = bf_pass_elements(pass);
    int threads = (int)bf_clamp(elements / ELEMENTS_PER_THREAD, 1, config->threads);
    bf_range lanes = {0, pass->axis[BF_LANES].count};
    int64_t slabs = pass->axis[BF_SLABS].count, scratch_bytes = scratch_bytes_per_thread(config);
    int64_t width = bf_min(tile_lanes(config, pass->axis[BF_POINTS].count, tiling.widening),
                           bf_round_up(bf_ceil_div(lanes.end * slabs, threads), BF_LANE_GRAIN));
    bf_move move = pass->moves ? bf_move_of(pass, config->precision) : (bf_move){0};
    int64_t across = bf_ceil_div(lanes.end, width), reported = 0;
    int64_t tiles = pass->moves ? move.boxes : across * slabs;
    _Atomic int64_t next = 0;

#pragma omp parallel num_threads(threads)
    {
        int thread = omp_get_thread_num();
        bf_tile tile = {.source = block->source,
                        .target = block->target,
                        .roots = &cpu->roots,
                        .butterflies = cpu->butterflies,
                        .scratch = (char *)cpu->scratch + thread * scratch_bytes};
        for (int64_t t; (t = atomic_fetch_add(&next, 1)) < tiles;) {
            if (pass->moves) {
                bf_move_box(&move, t, tile.source, tile.target, tile.scratch);
            } else {
                tile.pass = bf_pass_slice(*pass, BF_SLABS, (bf_range){t / across, t / across + 1});
                tile.pass = bf_pass_slice(tile.pass, BF_LANES, bf_piece(lanes, width, t % across));
                tile.pass.streaming = tiling.streaming;
                config->kernels->tile[config->precision](&tile);
            }
            if (thread == 0 && poll.call) {
                poll.call(poll.context, (t + 1 - reported) * (elements / tiles));
                reported = t + 1;
            }
        }
    }
}

void bf_cpu_run(bf_cpu *cpu, const bf_pass *pass, const void *source, void *target, bf_poll poll)
{
    bf_axis_name cut = pass->axis[BF_SLABS].count > 1 ? BF_SLABS : BF_LANES;
    int64_t count = pass->axis[cut].count, elements = bf_pass_elements(pass), limit;
    for (bf_range slice = {0, 0}; elements && slice.end < count;) {
        bf_tiling tiling = bf_tuner_choose(&cpu->tuner, pass, &limit);
        int64_t length = bf_round_up(bf_ceil_div(limit, elements / count),
                                     cut == BF_LANES ? BF_TILE_MAX_LANES : 1);
        slice = (bf_range){slice.end, bf_min(slice.end + length, count)};
        bf_block block = {bf_pass_slice(*pass, cut, slice), source, target};
        double start = omp_get_wtime();
        bf_cpu_run_tiled(cpu, &block, tiling, poll);
        bf_tuner_record(&cpu->tuner, pass, bf_pass_elements(&block.pass), omp_get_wtime() - start);
    }
}
