/* The work queue from which threads take numbered tasks. Each thread starts on its own run of
 * consecutive tasks, and then helps with the others' runs, first with those of its own NUMA domain.
 * Threads on neighbouring tasks would prefetch each other's cache lines, which takes up to three
 * times as long where cores share no cache. */
#ifndef BF_WORK_QUEUE_H
#define BF_WORK_QUEUE_H

#include "core/arith.h"

#include <stdatomic.h>

enum { BF_MOST_RUNS = 256, BF_MOST_DOMAINS = 32 };

/* The threads at which a new NUMA domain starts, in ascending order. Thread 0 is not listed. */
typedef struct {
    int borders, border[BF_MOST_DOMAINS];
} bf_domains;

typedef struct {
    int threads, runs;
    struct {
        _Alignas(64) _Atomic int64_t next;
        int64_t end;
    } run[BF_MOST_RUNS];
} bf_work_queue;

/* One thread's way through the queue. */
typedef struct {
    int own;         /* its run */
    bf_range domain; /* the runs of its domain's threads */
    int spent;       /* the runs that it has found empty */
} bf_queue_cursor;

/* The size of the OpenMP team in which `working` of a rank's threads take tasks. GCC's runtime ends
 * the threads that a smaller team leaves out, and their successors would not be bound. */
static inline int bf_team_size(int working, int threads)
{
    return working > 1 ? threads : 1;
}

static inline void bf_work_queue_init(bf_work_queue *queue, int64_t tasks, int threads)
{
    queue->threads = threads;
    queue->runs = (int)bf_min(threads, BF_MOST_RUNS);
    for (int r = 0; r < queue->runs; r++) {
        atomic_init(&queue->run[r].next, tasks * r / queue->runs);
        queue->run[r].end = tasks * (r + 1) / queue->runs;
    }
}

static inline bf_queue_cursor bf_cursor_of(const bf_work_queue *queue, const bf_domains *domains,
                                           int thread)
{
    bf_range near = {0, queue->threads};
    for (const int *border = domains->border; border < domains->border + domains->borders; border++)
        near = bf_intersect(near, *border <= thread ? (bf_range){*border, near.end}
                                                    : (bf_range){0, *border});
    return (bf_queue_cursor){.own = thread * queue->runs / queue->threads,
                             .domain = {near.begin * queue->runs / queue->threads,
                                        bf_ceil_div(near.end * queue->runs, queue->threads)}};
}

/* Returns the number of a thread's next task, or -1 if none is left. An empty run is only read, so
 * that the threads which pass it share its cache line. */
static inline int64_t bf_next_task(bf_work_queue *queue, bf_queue_cursor *cursor)
{
    int64_t near = bf_length(cursor->domain);
    for (; cursor->spent < queue->runs; cursor->spent++) {
        int64_t turn = cursor->own - cursor->domain.begin + cursor->spent;
        int64_t r = cursor->spent < near
                        ? cursor->domain.begin + turn % near
                        : (cursor->domain.end + turn % (queue->runs - near)) % queue->runs;
        if (atomic_load_explicit(&queue->run[r].next, memory_order_relaxed) >= queue->run[r].end)
            continue;
        int64_t task = atomic_fetch_add(&queue->run[r].next, 1);
        if (task < queue->run[r].end)
            return task;
    }
    return -1;
}

#endif
