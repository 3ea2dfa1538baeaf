/* Divides a node's memory among the ranks of a job. */
#ifndef BF_JOB_MEMORY_H
#define BF_JOB_MEMORY_H

#include "core/problem.h"
#include "src/job/events.h"

/* A thread that moves panels has buffers for its block, for a conversion and for direct I/O. A rank
 * may start two such threads however little memory it has. */
enum { BF_MOVER_BYTES = 2 << 20, BF_LEAST_MOVERS = 2 };

/* The bytes of one rank. */
typedef struct {
    int64_t limit;   /* that it may occupy; 0 unless the job has a limit */
    int64_t panel;   /* of a panel out of core */
    int64_t plan;    /* of that panel together with its plan */
    int64_t buffers; /* of the threads that move panels to and from the files */
} bf_memory_share;

/* A rank's share, from its parts of the job's limit, which may be 0, and of the free memory, and
 * from what it occupies before it has any data. */
bf_memory_share bf_memory_share_of(int64_t limit, int64_t free, int64_t resident);

/* Collective. Warns if `node_limit` is too low to be kept. */
bf_memory_share bf_share_memory(MPI_Comm comm, int64_t node_limit, bf_events *events);

/* Collective. Whether the problem's data alone is too large for the ranks' memory. */
bool bf_exceeds_memory(MPI_Comm comm, const bf_memory_share *share, const bf_problem *problem);

#endif
