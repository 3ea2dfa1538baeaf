/* The work queue from which the threads take the tasks of a pass. Each thread starts on its own run
 * of consecutive tasks, and then helps with the others' runs. Threads on neighbouring tasks would
 * prefetch each other's cache lines, which takes up to three times as long where cores share no
 * cache. */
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

static inline void bf_work_queue_init(bf_work_queue *queue, int64_t tasks, int threads)
{
    queue->runs = (int)bf_min(threads, BF_MOST_RUNS);
    for (int r = 0; r < queue->runs; r++) {
        atomic_init(&queue->run[r].next, tasks * r / queue->runs);
        queue->run[r].end = tasks * (r + 1) / queue->runs;
    }
}

/* Returns the number of a thread's next task, or -1 if none is left. `spent` starts at 0, and
 * counts the runs that this thread has found empty. */
static inline int64_t bf_next_task(bf_work_queue *queue, int thread, int *spent)
{
    for (; *spent < queue->runs; ++*spent) {
        int r = (thread + *spent) % queue->runs;
        int64_t task = atomic_fetch_add(&queue->run[r].next, 1);
        if (task < queue->run[r].end)
            return task;
    }
    return -1;
}

#endif
