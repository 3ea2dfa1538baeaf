/* The engines that compute one rank's passes: its threads, and its devices behind their adapters.
 */
#ifndef BF_ENGINE_POOL_H
#define BF_ENGINE_POOL_H

#include "accel/adapter.h"
#include "cpu/engine.h"
#include "cpu/sliced_engine.h"
#include "sixstep/algorithm.h"
#include "sixstep/plan/local_plan.h"

typedef struct {
    bf_adapter adapter;
    bool owned;    /* the pool opened it, and must close it */
    bool reported; /* its failure has been reported */
} bf_pool_device;

typedef struct {
    const bf_resources *resources;
    const bf_device_selection *selection;
    bf_device_use use;

    /* bf_pool_expect sizes these. */
    bf_cpu_config config;
    int64_t block_elements;   /* the most in a block that is offered to devices */
    int64_t staging_elements; /* what the CPU needs for long DFTs */
    bf_sizes lengths;         /* the DFT lengths that matrix engines get, if they take every pass */
    int64_t depth; /* the most terms that matrix products add up, summed over a plan's passes */

    bf_cpu cpu;
    bf_sliced_engine cpu_engine;
    int devices;
    bf_pool_device device[BF_MAX_DEVICES]; /* device i is worker 1 + i of the scheduler */
    bf_scheduler scheduler;

    int64_t tile_blocks; /* the blocks that matrix engines were offered in this execution */
    bf_poll poll;        /* this and the next are of the pass under way */
    const void *target;
} bf_engine_pool;

/* The lengths of the selected devices that have a fixed one. */
bf_sizes bf_fixed_device_lengths(const bf_resources *resources,
                                 const bf_device_selection *selection);

/* A pool for the plans of one problem, with nothing allocated yet. */
bf_engine_pool bf_empty_pool(const bf_problem *problem, const bf_resources *resources,
                             const bf_device_selection *selection);

/* Makes room for the passes of a local plan. No others may run. */
void bf_pool_expect(bf_engine_pool *pool, const bf_local_plan *local);
int64_t bf_pool_bytes(const bf_engine_pool *pool);

/* Allocates the CPU's tables and buffers. Release the pool after a failure too. */
bf_status bf_pool_init(bf_engine_pool *pool);
void bf_pool_release(bf_engine_pool *pool);

/* Opens the devices, and checks and times them on blocks like those of `offer`. That is null if no
 * pass is offered. Devices that fail are reported and left out. */
bf_status bf_pool_open_devices(bf_engine_pool *pool, const bf_local_step *offer);
void bf_pool_dismiss_devices(bf_engine_pool *pool);

/* Whether this rank has a sound device; and whether a plan with it should beat one without. */
bool bf_pool_has_devices(const bf_engine_pool *pool);
bool bf_pool_helps(const bf_engine_pool *pool, const bf_local_step *offer);

/* Computes a part of a step's pass on the step's engines. `first` is the number of its first DFT
 * among those of all ranks. */
void bf_pool_run(bf_engine_pool *pool, const bf_step *step, const bf_block *block, int64_t first,
                 bf_poll poll);

/* Call these around each execution. The second reports the devices that have failed. */
void bf_pool_begin(bf_engine_pool *pool);
void bf_pool_end(bf_engine_pool *pool);

#endif
