/* The CPU engine cuts a pass into tiles that fit the cache, and its threads take them from a work
 * queue. */
#ifndef BF_CPU_ENGINE_H
#define BF_CPU_ENGINE_H

#include "core/engine.h"
#include "core/sizes.h"
#include "cpu/lines.h"
#include "cpu/task_grid.h"
#include "cpu/tuner.h"

typedef struct {
    bf_processor processor;
    int64_t elements; /* the size of the whole distributed array */

    /* bf_cpu_expect sets the rest: the passes' DFT lengths, root orders and keys of lines, and the
     * scratch memory of all threads. */
    bf_sizes lengths, orders, lines;
    int64_t scratch_bytes;
} bf_cpu_config;

typedef struct {
    bf_cpu_config config;
    bf_radices *radices;   /* the butterflies and tables for each of config.lengths */
    bf_roots *roots;       /* the roots of unity for each of config.orders */
    bf_line_tables *lines; /* for each of config.lines */
    bf_window_tables window;
    bf_tuner tuner;
    void *scratch;
} bf_cpu;

/* A callback that the calling thread makes between its own tiles, for instance to keep messages
 * moving. It is told how many elements all threads have computed since the previous call, and
 * returns whether messages are still under way. */
typedef struct {
    bool (*call)(void *context, int64_t elements);
    void *context;
} bf_poll;

/* Adds to the configuration the tables and scratch that passes like this one need, whatever their
 * strides. The engine may run only passes that were announced in this way. */
void bf_cpu_expect(bf_cpu_config *config, const bf_pass *pass);

int64_t bf_cpu_bytes(const bf_cpu_config *config);

/* Allocates the engine's tables and scratch. Release the engine after a failure too. */
bf_status bf_cpu_init(bf_cpu *cpu, const bf_cpu_config *config);
void bf_cpu_release(bf_cpu *cpu);

/* These two compute a pass on the engine's threads. The first uses the given tiling. The second
 * goes slice by slice, and asks the tuner for each slice's tiling. */
void bf_cpu_run_tiled(const bf_cpu *cpu, const bf_block *block, bf_tiling tiling, bf_poll poll);
void bf_cpu_run(bf_cpu *cpu, const bf_pass *pass, const void *source, void *target, bf_poll poll);

#endif
