/* Runs a plan on one rank: computes one chunk while its neighbours travel. */
#ifndef BF_EXECUTOR_H
#define BF_EXECUTOR_H

#include "cpu/engine.h"
#include "mpi/exchange.h"
#include "sixstep/algorithm.h"
#include "sixstep/plan.h"

enum { BF_MAX_SLOTS = 3 };

typedef struct {
    const bf_problem *problem;

    bf_cpu cpu;
    void *workspace; /* the overhang, then the ring */
    int slots;
    bf_exchange ring[BF_MAX_SLOTS];

} bf_executor;

/* An executor can run any of the `count` plans that it was made for. */
int64_t bf_executor_bytes(const bf_problem *problem, const bf_plan *plans, int count);

/* Release the executor after a failure too. */
bf_status bf_executor_init(bf_executor *executor, const bf_problem *problem, const bf_plan *plans,
                           int count);
void bf_executor_release(bf_executor *executor);

/* Collective. A plan that shares takes the whole arrays, and any other this rank's blocks. */
bf_status bf_executor_run(bf_executor *executor, const bf_plan *plan, void *input, void *output,
                          bf_phases *phases);

#endif
