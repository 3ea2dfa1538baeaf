/* A machine as bigfft_plan_predict sees it. `bigfft calibrate` measures one. This header needs no
 * MPI.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BIGFFT_MACHINE_H
#define BIGFFT_MACHINE_H

#include <stddef.h>
#include <stdint.h>

enum { BIGFFT_MAX_PREDICTED_RANKS = 1 << 20 };

/* The ranks fill one node after another. Rates are in bytes a second, for a whole node. */
typedef struct bigfft_machine {
    size_t size; /* sizeof(bigfft_machine); later releases append fields */
    int ranks, ranks_per_node, threads;
    int64_t cache_bytes;  /* a thread's part of the level-2 cache */
    int64_t driver_bytes; /* the memory that a rank takes to look for OpenCL devices */

    double pass_rate; /* how fast an array goes through one pass of 256-point DFTs */
    double copy_rate; /* how fast data is copied between an array and a message buffer */
    /* How fast messages are sent, with as many received, if only the processors' time counts and
     * not the network's. */
    double message_rate;
    double link_rate; /* the network's bandwidth in each direction */
    double latency;   /* seconds for an empty message */

    int64_t memory_bytes; /* of a node; 0 is ample */
    int gpus_per_node;    /* the fields below count only if there are any */
    int64_t gpu_memory_bytes;
    double gpu_rate; /* how fast one GPU's kernels read and write its memory, added up */
    double bus_rate; /* how fast one GPU uploads, and at the same time downloads */
} bigfft_machine;

#endif
