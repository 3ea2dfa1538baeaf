#include "cpu/engine.h"

#include "core/pages.h"
#include "cpu/move.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Less work than this does not repay waking a thread. */
enum { ELEMENTS_PER_THREAD = 4096 };

/* A tile takes half of the cache; the rest is for the rows that stream through. */
static int64_t tile_lanes(const bf_cpu_config *config, int64_t length)
{
    int64_t fitting = config->cache_bytes / 2 / (length * bf_element_bytes(config->precision));
    return bf_pow2(bf_log2(bf_clamp(fitting, BF_LANE_GRAIN, BF_TILE_MAX_LANES)));
}

static int64_t scratch_bytes_per_thread(const bf_cpu_config *config)
{
    int64_t elements = BF_MOVE_SCRATCH_ELEMENTS;
    for (int64_t length = 1; length <= config->max_length; length *= 2)
        elements = bf_max(elements, bf_tile_scratch_elements(length, tile_lanes(config, length)));
    return bf_round_up(elements * bf_element_bytes(config->precision), 4 * BF_KIB);
}

static int64_t butterfly_bytes(const bf_cpu_config *config)
{
    return config->max_length * bf_element_bytes(config->precision);
}

int64_t bf_cpu_bytes(const bf_cpu_config *config)
{
    return bf_roots_bytes(config->order) + butterfly_bytes(config) +
           config->threads * scratch_bytes_per_thread(config);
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

void bf_cpu_run(const bf_cpu *cpu, const bf_pass *pass, const void *source, void *target,
                bf_poll poll)
{
    const bf_cpu_config *config = &cpu->config;
    int64_t elements = bf_pass_elements(pass);
    if (!elements)
        return;
    int threads = (int)bf_clamp(elements / ELEMENTS_PER_THREAD, 1, config->threads);
    bf_range lanes = {0, pass->axis[BF_LANES].count};
    int64_t slabs = pass->axis[BF_SLABS].count, scratch_bytes = scratch_bytes_per_thread(config);
    int64_t width = bf_min(tile_lanes(config, pass->axis[BF_POINTS].count),
                           bf_round_up(bf_ceil_div(lanes.end * slabs, threads), BF_LANE_GRAIN));
    bf_move move = pass->moves ? bf_move_of(pass, config->precision) : (bf_move){0};
    int64_t across = bf_ceil_div(lanes.end, width), reported = 0;
    int64_t tiles = pass->moves ? move.boxes : across * slabs;
    _Atomic int64_t next = 0;

#pragma omp parallel num_threads(threads)
    {
        int thread = omp_get_thread_num();
        bf_tile tile = {.source = source,
                        .target = target,
                        .roots = &cpu->roots,
                        .butterflies = cpu->butterflies,
                        .scratch = (char *)cpu->scratch + thread * scratch_bytes};
        for (int64_t t; (t = atomic_fetch_add(&next, 1)) < tiles;) {
            if (pass->moves) {
                bf_move_box(&move, t, source, target, tile.scratch);
            } else {
                tile.pass = bf_pass_slice(*pass, BF_SLABS, (bf_range){t / across, t / across + 1});
                tile.pass = bf_pass_slice(tile.pass, BF_LANES, bf_piece(lanes, width, t % across));
                config->kernels->tile[config->precision](&tile);
            }
            if (thread == 0 && poll.call) {
                poll.call(poll.context, (t + 1 - reported) * (elements / tiles));
                reported = t + 1;
            }
        }
    }
}
