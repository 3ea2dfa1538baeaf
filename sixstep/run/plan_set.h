/* The plans that the pipeline may come to run for one problem. Which one runs depends on whether
 * the devices turn out to help, and on whether the caller's arrays are in shared memory. */
#ifndef BF_PLAN_SET_H
#define BF_PLAN_SET_H

#include "sixstep/run/engine_pool.h"

enum { BF_PRELUDE, BF_MOST_PLANS = 5 };

typedef struct {
    int count;
    bool can_share;              /* there are plans for arrays in shared memory too */
    bf_plan plan[BF_MOST_PLANS]; /* the prelude; those for the CPU alone; those with devices */
    bf_local_plan local[BF_MOST_PLANS];
    bf_memory_needs needs;  /* enough for any of them */
    bf_engine_pool engines; /* sized for all of them */
} bf_plan_set;

/* Collective, unless the machine is only described. */
bf_hardware bf_hardware_of(const bf_resources *resources);

/* What tells the sets of one problem apart. */
typedef struct {
    bf_hardware hardware;
    bf_limits limits;
    bool one_exchange;
} bf_variant;

/* Calls no MPI, and allocates nothing large. The set must stay where it is. Release it after a
 * failure too. */
bf_status bf_plan_set_make(bf_plan_set *set, const bf_problem *problem,
                           const bf_resources *resources, const bf_device_selection *selection,
                           const bf_variant *variant);
void bf_plan_set_release(bf_plan_set *set);

/* The memory that a rank needs for the set, beside the caller's arrays. */
int64_t bf_plan_set_bytes(const bf_plan_set *set);

/* Where the set has no plan with devices or for shared memory, this gives the one without. */
const bf_local_plan *bf_plan_set_choose(const bf_plan_set *set, bool with_devices, bool shared);

/* Runs the checks of the validator that one rank can make alone. */
bf_status bf_plan_set_validate(const bf_plan_set *set);

/* Collective. Checks that all ranks have the same plans, and that each send has its receive. */
bf_status bf_plan_set_agree(const bf_plan_set *set, MPI_Comm comm);

#endif
