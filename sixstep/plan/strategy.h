/* The choices that shape a plan, beside its problem, and how they follow from the hardware. */
#ifndef BF_STRATEGY_H
#define BF_STRATEGY_H

#include "core/messages.h"
#include "core/problem.h"
#include "core/segments.h"
#include "sixstep/plan/limits.h"

/* What planning knows of the hardware. The ranks agree on every field. */
typedef struct {
    int threads;                       /* of the rank that has most */
    int64_t cache_bytes, level3_bytes; /* of all threads of a rank */
    int group;                         /* so many consecutive ranks can share memory */
    int node_ranks, nodes;
} bf_hardware;

/* What a plan offers to devices. All is 0 for the CPU alone. */
typedef struct {
    /* For devices of a fixed length: one pass gets DFTs whose length is a multiple of this. */
    int64_t length;
    bool may_stage; /* they can work in any host memory, and so in the staging array */
    /* For programmable devices: every pass of DFTs is offered, in blocks of at most this size. */
    int64_t block_elements;
    bool takes_primes;         /* beyond BF_LARGEST_RADIX, as matrix engines do */
    int64_t resident_elements; /* an array of at most this size stays in one device's memory */
    bool has_room;             /* the host has memory for one more array */
} bf_offload;

typedef struct {
    int group; /* so many consecutive ranks share their arrays, and are one owner */
    int threads;
    int64_t chunk_bytes; /* what a rank should compute between two exchanges of messages */
    int64_t level3_bytes;

    bf_transport transport; /* of the all-to-all exchanges */
    int ring_group;         /* for BF_SHARED_RING, so many consecutive ranks share their rings */
    bool may_encode;        /* messages may lose the digits that the tolerance does not need */

    bf_offload offload;
    bf_segments segments; /* if there are any, the plan is the one with a single exchange */
    bf_limits limits;
} bf_strategy;

/* Whether contiguous shares or slabs have as many bytes on both sides. */
bool bf_has_equal_shares(const bf_problem *problem);

/* Whether the ranks of a node could hold the problem's arrays in one mapping. */
bool bf_can_share_arrays(const bf_problem *problem);

/* The strategy for the CPU alone, on arrays that the ranks of a group share or do not. */
bf_strategy bf_cpu_strategy(const bf_problem *problem, const bf_hardware *hardware,
                            bool shares_arrays, bf_limits limits);

#endif
