/* Runs a plan on one rank: computes one chunk while its neighbours travel. */
#ifndef BF_EXECUTOR_H
#define BF_EXECUTOR_H

#include "mpi/exchange.h"
#include "sixstep/plan/plan.h"
#include "sixstep/run/engine_pool.h"

enum { BF_MAX_SLOTS = 3 };

typedef struct {
    char *panel[2];
    bf_exchange exchange;
} bf_slot;

/* This rank's part, and the whole if its group maps it. */
typedef struct {
    void *part, *whole;
} bf_own_array;

typedef struct {
    const bf_problem *problem;
    bf_cpu_config config;
    bf_plan_buffers buffers;
    bool planned; /* until then, its runs are not the caller's and report no progress */

    bf_cpu cpu;
    bf_engine_pool pool;
    void *workspace; /* the overhang, then the ring */
    bf_own_array array[BF_ARRAYS];
    bf_own_array shared_spare; /* the overhang of a group */
    bf_dealings *dealings;
    bf_message_queue traffic;
    bf_slot ring[BF_MAX_SLOTS];
} bf_executor;

/* Sizes an executor that can run any of `count` plans, and returns its bytes. */
int64_t bf_executor_outline(bf_executor *executor, const bf_problem *problem,
                            const bf_device_selection *selection, const bf_plan *plans, int count);

/* Collective. Allocates all but the pool. With `*sharing` it prepares for plans of groups too, or
 * clears that where shared memory is denied. Release the executor after a failure too. */
bf_status bf_executor_init(bf_executor *executor, bool *sharing);
void bf_executor_release(bf_executor *executor);

/* Collective. Takes the arrays of this rank's holder. */
bf_status bf_executor_run(bf_executor *executor, const bf_plan *plan, void *input, void *output,
                          bf_phases *phases);

#endif
