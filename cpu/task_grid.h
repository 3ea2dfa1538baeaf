/* How a pass is cut into tasks for the threads. It depends on sizes alone, so the cost model sees
 * the same tasks as the engine runs. */
#ifndef BF_TASK_GRID_H
#define BF_TASK_GRID_H

#include "core/segments.h"
#include "core/work_queue.h"
#include "cpu/kernels.h"

/* The threads that compute a rank's passes. */
typedef struct {
    const bf_kernels *kernels;
    bf_precision precision;
    int threads;
    int64_t cache_bytes; /* each thread's part of the level-2 cache */
    int level3_threads;  /* so many consecutive threads share a level-3 cache; 0 if all do */
    bool data_in_cache;  /* the rank's whole share fits its level-2 caches */
    bf_domains domains;
    bf_segments segments;
    const atomic_bool *stopped; /* once this is set, the threads take no more tasks; may be null */
} bf_processor;

/* A task has `width` lanes of `height` batch indices. A move and a pass of the one-exchange
 * algorithm cut their own tasks, and the grid only counts those. */
typedef struct {
    bf_pass pass; /* with its lanes and its batch swapped, if that fills the SIMD vectors */
    int threads;  /* those that are worth waking */
    int64_t width, height;
    int64_t grain;         /* the fewest lanes that a task can be cut to */
    int64_t across, tasks; /* the tasks side by side on the lanes, and in all */
} bf_task_grid;

/* Returns how many DFTs a tile has at most. The narrowest such tile takes half of the cache, and
 * leaves the rest to the rows that stream through. Each step of `widening` doubles it. */
int64_t bf_tile_lanes(const bf_processor *processor, const bf_pass *pass, int widening);

bf_task_grid bf_task_grid_of(const bf_processor *processor, const bf_pass *pass, int widening);

/* The slice of the grid's pass that one task computes. */
bf_pass bf_task_slice(const bf_task_grid *grid, int64_t task);

/* The busy fraction of all the processor's threads during a pass, if its tasks take equal times. */
double bf_busy_fraction(const bf_processor *processor, const bf_pass *pass);

#endif
