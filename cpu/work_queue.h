/* Deals the pieces of a pass to threads. Each starts on a run of its own, and then helps with the
 * others'. Threads on neighbouring pieces would prefetch each other's cache lines, which costs up
 * to three times where cores share no cache. */
#ifndef BF_WORK_QUEUE_H
#define BF_WORK_QUEUE_H

#include "core/arith.h"

#include <stdatomic.h>

enum { BF_MOST_RUNS = 64 };

typedef struct {
    int runs;
    struct {
        _Alignas(64) _Atomic int64_t next;
        int64_t end;
    } run[BF_MOST_RUNS];
} bf_work_queue;

static inline void bf_work_queue_init(bf_work_queue *dealer, int64_t pieces, int threads)
{
    dealer->runs = (int)bf_min(threads, BF_MOST_RUNS);
    for (int r = 0; r < dealer->runs; r++) {
        atomic_init(&dealer->run[r].next, pieces * r / dealer->runs);
        dealer->run[r].end = pieces * (r + 1) / dealer->runs;
    }
}

/* The next piece, or -1. A thread's `spent` counts the runs that it has found empty. */
static inline int64_t bf_next_task(bf_work_queue *dealer, int thread, int *spent)
{
    for (; *spent < dealer->runs; ++*spent) {
        int r = (thread + *spent) % dealer->runs;
        int64_t piece = atomic_fetch_add(&dealer->run[r].next, 1);
        if (piece < dealer->run[r].end)
            return piece;
    }
    return -1;
}

#endif
