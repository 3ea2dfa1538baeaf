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
    bf_plan plan;
    bf_cpu cpu;
    void *workspace; /* the overhang, then the ring */
    int slots;
    bf_exchange ring[BF_MAX_SLOTS];
    int64_t elements_done;
} bf_executor;

int64_t bf_executor_bytes(const bf_problem *problem, const bf_plan *plan);

/* Release the executor after a failure too. */
bf_status bf_executor_init(bf_executor *executor, const bf_problem *problem, const bf_plan *plan);
void bf_executor_release(bf_executor *executor);

/* Collective. */
bf_status bf_executor_run(bf_executor *executor, void *input, void *output, bf_phases *phases);

#endif
