/* The engine pool holds the engines that compute one rank's passes: its CPU threads, and its
 * devices behind their adapters. */
#ifndef BF_ENGINE_POOL_H
#define BF_ENGINE_POOL_H

#include "accel/adapter.h"
#include "cpu/engine.h"
#include "cpu/sliced_engine.h"
#include "sixstep/algorithm.h"
#include "sixstep/plan/local_plan.h"

typedef struct {
    bf_adapter adapter;
    bool owned;    /* the pool opened the device, and must close it */
    bool reported; /* the device's failure has been reported to the caller */
} bf_pool_device;

typedef struct {
    const bf_resources *resources;
    const bf_device_selection *selection;
    bf_device_use use;

    /* The next five fields are set by bf_pool_expect. */
    bf_cpu_config config;
    int64_t block_elements;   /* the most elements in a block that is offered to devices */
    int64_t staging_elements; /* the size of the CPU's buffer between the subpasses of long DFTs */
    bf_sizes lengths;         /* the DFT lengths that matrix engines get, if they take every pass */
    int64_t depth; /* the most terms that matrix products add up, summed over a plan's passes */

    bf_cpu cpu;
    bf_sliced_engine cpu_engine;
    int devices;
    bf_pool_device device[BF_MAX_DEVICES]; /* device i is worker 1 + i of the scheduler */
    bf_scheduler scheduler;

    int64_t tile_blocks; /* the blocks offered to matrix engines so far in this execution */
    bf_poll poll;        /* the callback and the target of the pass that is running */
    const void *target;
} bf_engine_pool;

/* Returns the set of DFT lengths of those selected devices that take only one length. */
bf_sizes bf_fixed_device_lengths(const bf_resources *resources,
                                 const bf_device_selection *selection);

/* Returns a pool for the plans of one problem, with nothing allocated yet. */
bf_engine_pool bf_empty_pool(const bf_problem *problem, const bf_resources *resources,
                             const bf_device_selection *selection);

/* Adds the tables and buffers that a local plan's passes need to the pool's sizes. The pool may run
 * only plans that were announced in this way. */
void bf_pool_expect(bf_engine_pool *pool, const bf_local_plan *local);
int64_t bf_pool_bytes(const bf_engine_pool *pool);

/* Allocates the CPU's tables and buffers. Release the pool after a failure too. */
bf_status bf_pool_init(bf_engine_pool *pool);
void bf_pool_release(bf_engine_pool *pool);

/* Opens the devices, and checks and times them on blocks like those of the step `offer`, which is
 * null if no pass is offered to devices. Devices that fail are reported and left out. */
bf_status bf_pool_open_devices(bf_engine_pool *pool, const bf_local_step *offer);
void bf_pool_dismiss_devices(bf_engine_pool *pool);

/* The first tells whether this rank has a working device. The second predicts whether the plan with
 * devices, which offers them this step, is faster than the plan without. */
bool bf_pool_has_devices(const bf_engine_pool *pool);
bool bf_pool_helps(const bf_engine_pool *pool, const bf_local_step *offer);

/* Computes a part of a step's pass, on the CPU and on the devices if the step is offered to them.
 * `first` is the number of the part's first DFT among those of all ranks. */
void bf_pool_run(bf_engine_pool *pool, const bf_step *step, const bf_block *block, int64_t first,
                 bf_poll poll);

/* Call these before and after each execution. bf_pool_end reports the devices that have failed. */
void bf_pool_begin(bf_engine_pool *pool);
void bf_pool_end(bf_engine_pool *pool);

#endif
