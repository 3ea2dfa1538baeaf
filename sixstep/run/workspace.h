/* The memory that a rank provides for its plans beside the caller's arrays, and its message queue.
 */
#ifndef BF_WORKSPACE_H
#define BF_WORKSPACE_H

#include "mpi/redistribution.h"
#include "sixstep/plan/local_plan.h"
#include "sixstep/resources.h"

enum { BF_MAX_SLOTS = 5 };

/* An array of the plan's own. Where the ranks of a node share it, `whole` is the node's. */
typedef struct {
    void *part, *whole;
} bf_work_array;

typedef struct {
    const bf_resources *resources;
    bf_memory_needs needs;
    void *ring;         /* the overhang, and then the slots of the ring */
    int64_t ring_bytes; /* if the node's ranks share their rings, the distance between them */
    bf_work_array array[BF_MEMORIES];
    bf_message_queue queue;
    bf_collective collective;
    bf_chunk_transfer under_way[BF_MAX_SLOTS]; /* the chunk of each slot */
} bf_workspace;

int64_t bf_workspace_bytes(const bf_memory_needs *needs);

/* Collective. With `shares_arrays` it prepares for plans whose owners are nodes too. It returns
 * BF_UNSUPPORTED if the system denies the shared memory for those, or for a shared ring. Release
 * the workspace after a failure too. */
bf_status bf_workspace_init(bf_workspace *workspace, const bf_resources *resources,
                            const bf_memory_needs *needs, bool shares_arrays);
void bf_workspace_release(bf_workspace *workspace);

/* Collective, before a plan uses the ring. A shared ring takes its memory only then, since the plan
 * for shared arrays on one node may never need it. */
void bf_workspace_ready_ring(const bf_workspace *workspace);

/* Where one of its memories starts: the node's if `shared`, and for the ring, that of a slot. */
char *bf_workspace_memory(const bf_workspace *workspace, bf_memory memory, bool shared, int slot);

#endif
