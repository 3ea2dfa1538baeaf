/* The engines that share one rank's part of a pass: its threads, and its devices behind their
 * adapters. */
#ifndef BF_ENGINE_POOL_H
#define BF_ENGINE_POOL_H

#include "accel/adapter.h"
#include "cpu/engine.h"
#include "cpu/nested.h"
#include "sixstep/algorithm.h"

typedef struct {
    bf_adapter adapter;
    bool owned, reported; /* opened by us; its failure has been reported */
} bf_pool_device;

typedef struct {
    const bf_problem *problem;
    const bf_device_selection *selection;
    bf_device_use use;

    int64_t block_elements;  /* the most in a block that is offered */
    int64_t buffer_elements; /* what the CPU needs */
    bf_sizes lengths;        /* that matrix engines get, where they have every pass */
    int64_t depth;           /* the most terms that their products sum, over all passes of a plan */
    int64_t dealt;           /* blocks of such passes, in this execution */

    bf_cpu *cpu;
    bf_nested nested, direct; /* for long DFTs, and for others */
    int members;
    bf_pool_device member[BF_MAX_DEVICES]; /* worker 1 + i of the scheduler */
    bf_scheduler scheduler;

    bf_poll poll; /* of the pass under way */
    const void *target;
} bf_engine_pool;

/* Makes room, in the CPU too, for this rank's part in a plan. Set `problem` and `selection` first.
 */
void bf_pool_expect(bf_engine_pool *pool, bf_cpu_config *config, const bf_plan *plan);
int64_t bf_pool_bytes(const bf_engine_pool *pool);

/* Opens, checks and times the devices, on blocks like those of `portion`, which is null if no
 * pass is offered. Those that fail are reported and left out. Release the pool after a failure too.
 */
bf_status bf_pool_init(bf_engine_pool *pool, bf_cpu *cpu, const bf_pass *portion);
void bf_pool_dismiss_devices(bf_engine_pool *pool);
void bf_pool_release(bf_engine_pool *pool);

/* Whether this rank has a sound device; and whether a plan with it should beat one without. */
bool bf_pool_has_devices(const bf_engine_pool *pool);
bool bf_pool_helps(const bf_engine_pool *pool, const bf_pass *portion);

/* For a stage that is long or offered. `first` is the number of the block's first DFT among those
 * of all ranks. */
void bf_pool_run(bf_engine_pool *pool, const bf_stage *stage, const bf_block *block, int64_t first,
                 bf_poll poll);

/* Around an execution. The second reports the devices that have failed. */
void bf_pool_begin(bf_engine_pool *pool);
void bf_pool_end(bf_engine_pool *pool);

#endif
