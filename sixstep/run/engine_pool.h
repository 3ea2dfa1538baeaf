/* The engine pool holds the engines that compute one rank's passes: its CPU threads, and its
 * devices. sixstep/run/pool_devices.h opens and closes those. */
#ifndef BF_ENGINE_POOL_H
#define BF_ENGINE_POOL_H

#include "accel/adapter.h"
#include "accel/pass_engine.h"
#include "cpu/engine.h"
#include "cpu/sliced_engine.h"
#include "sixstep/algorithm.h"
#include "sixstep/plan/local_plan.h"

/* A device has one of the two engines. */
typedef struct {
    bf_call_queue calls;
    bf_adapter adapter;
    bf_pass_engine passes;
    bool owned;    /* the pool opened the device, and must close it */
    bool reported; /* the device's failure has been reported to the caller */
} bf_pool_device;

/* The engines' costs are kept apart for so many offered steps of a plan. Later ones share the last.
 */
enum { BF_MAX_OFFERS = 8 };

typedef struct {
    bf_block_cost observed, calibrated;
} bf_offer_cost;

typedef struct {
    const bf_resources *resources;
    const bf_device_selection *selection;
    bf_device_use use;

    /* The next seven fields are set by bf_pool_expect. */
    bf_cpu_config config;
    int64_t block_elements;    /* the most elements in a block that is offered to devices */
    int64_t ring_elements;     /* the same, of the blocks that are not staged */
    int64_t resident_elements; /* those of a resident block */
    int64_t staging_elements;  /* the size of the CPU's buffer between the subpasses of long DFTs */
    bf_sizes lengths;          /* of the DFTs that matrix engines get in whole passes */
    int64_t depth; /* the most terms that matrix products add up, summed over a plan's passes */

    bf_cpu cpu;
    bf_sliced_engine cpu_engine;
    int devices;
    bf_pool_device device[BF_MAX_DEVICES]; /* device i is worker 1 + i of the scheduler */
    bf_scheduler scheduler;
    bf_offer_cost cost[BF_MAX_OFFERS][1 + BF_MAX_DEVICES];

    /* In this execution, a device has failed in a step that the CPU cannot redo. */
    bool must_restart;
    int64_t subpass_indices; /* that have been offered so far in this execution */
    bf_poll poll;            /* the callback and the target of the pass that is running */
    const void *target;
} bf_engine_pool;

static inline bool bf_pool_has_whole_passes(const bf_engine_pool *pool)
{
    return pool->selection->offload.block_elements > 0;
}

/* Returns a pool for the plans of one problem, with nothing allocated yet. */
bf_engine_pool bf_empty_pool(const bf_problem *problem, const bf_resources *resources,
                             const bf_device_selection *selection);

/* Adds the tables and buffers that a local plan's passes need to the pool's sizes. The pool may run
 * only plans that were announced in this way. */
void bf_pool_expect(bf_engine_pool *pool, const bf_local_plan *local);

/* Allocates the CPU's tables and buffers. Release the pool after a failure too, and close its
 * devices before. */
bf_status bf_pool_init(bf_engine_pool *pool);
void bf_pool_release(bf_engine_pool *pool);

/* Finds a typical block that the devices get of a step, without its memory. Returns false if they
 * get none. */
bool bf_offered_block(const bf_engine_pool *pool, const bf_local_plan *local, int step,
                      bf_block *block);

/* The costs of the engines for an offered step. The second function gives them to the scheduler,
 * and the third takes them back with what it has observed. */
bf_offer_cost *bf_costs_of_step(bf_engine_pool *pool, const bf_plan *plan, int step);
void bf_load_costs(bf_engine_pool *pool, const bf_offer_cost *costs);
void bf_store_costs(const bf_engine_pool *pool, bf_offer_cost *costs);

/* Computes a part of a step's pass, on the CPU and on the devices if the step is offered to them.
 * `first` has the part's first index on each axis, among those of all ranks. */
void bf_pool_run(bf_engine_pool *pool, const bf_local_plan *local, int step, const bf_block *part,
                 const int64_t first[BF_AXES], bf_poll poll);

/* Call these before and after each execution. */
void bf_pool_begin(bf_engine_pool *pool);
void bf_pool_end(bf_engine_pool *pool);

#endif
