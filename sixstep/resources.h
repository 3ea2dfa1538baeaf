/* What a rank has to solve a problem with, and what the caller allows it to do with that. */
#ifndef BF_RESOURCES_H
#define BF_RESOURCES_H

#include "cpu/task_grid.h"
#include "mpi/team.h"
#include "sixstep/run/device_selection.h"

/* Which of its plans the pipeline may take. */
typedef enum { BF_EITHER, BF_EXACT, BF_ONE_EXCHANGE } bf_method;

typedef struct {
    bf_team team;
    bf_topology topology; /* during planning only */
    int threads;
    int64_t cache_bytes;  /* each thread's part of the level-2 cache */
    int64_t level3_bytes; /* each thread's part of the level-3 cache */
    int level3_threads;   /* the threads that share one */
    bf_domains domains;
    const bf_kernels *kernels;
    bf_accel_request accel;
    bool shared_memory;
    bool predicted;     /* the machine is only described, and there is no MPI */
    int planned_arrays; /* that the caller has yet to allocate */

    bf_method method;
    double plan_seconds;
    bool tuning;
    const char *wisdom_file, *tuning_folder;
    bf_limits limits;

    atomic_bool stopped; /* the caller has given up the execution under way */
    void (*progress)(void *context, double fraction);
    void (*device_failed)(void *context, const char *warning);
    void *context;
} bf_resources;

static inline bf_processor bf_processor_of(const bf_resources *resources, bf_precision precision)
{
    return (bf_processor){.kernels = resources->kernels,
                          .precision = precision,
                          .threads = resources->threads,
                          .cache_bytes = resources->cache_bytes,
                          .level3_threads = resources->level3_threads,
                          .domains = resources->domains,
                          .stopped = &resources->stopped};
}

#endif
