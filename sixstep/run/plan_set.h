/* The plans that the pipeline may come to run for one problem. Which one runs depends on whether
 * the devices turn out to help, and on whether the caller's arrays are in shared memory. */
#ifndef BF_PLAN_SET_H
#define BF_PLAN_SET_H

#include "sixstep/run/engine_pool.h"

enum { BF_PRELUDE, BF_MOST_PLANS = 7 };

/* Where a plan's DFTs are computed: on the CPU alone; in blocks that devices share with it, and
 * that it can redo; or with a step that is faster, but which a device's failure ends. */
typedef enum { BF_ON_CPU, BF_IN_BLOCKS, BF_STAGED_OR_RESIDENT } bf_plan_kind;

typedef struct {
    int count;
    bool can_share;              /* there are plans for arrays in shared memory too */
    bf_plan plan[BF_MOST_PLANS]; /* the prelude, and then those of each kind */
    bf_local_plan local[BF_MOST_PLANS];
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

static inline bf_plan_kind bf_last_plan_kind(const bf_plan_set *set)
{
    return (bf_plan_kind)((set->count - 1) / (1 + set->can_share) - 1);
}

/* The workspace for the plans from one kind to another, and for the CPU's; and all the memory that
 * a rank then needs beside the caller's arrays. */
bf_memory_needs bf_plan_set_needs(const bf_plan_set *set, bf_plan_kind first, bf_plan_kind last);
int64_t bf_plan_set_bytes(const bf_plan_set *set, bf_plan_kind first, bf_plan_kind last);

/* Where the set has no plan for shared memory, this gives the one without. */
const bf_local_plan *bf_plan_set_choose(const bf_plan_set *set, bf_plan_kind kind, bool shared);

/* Runs the checks of the validator that one rank can make alone. */
bf_status bf_plan_set_validate(const bf_plan_set *set);

/* Collective. Checks that all ranks have the same plans, and that each send has its receive. */
bf_status bf_plan_set_agree(const bf_plan_set *set, MPI_Comm comm);

#endif
