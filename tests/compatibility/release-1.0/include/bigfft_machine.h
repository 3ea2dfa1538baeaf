/* A machine as bigfft_plan_predict sees it. `bigfft calibrate` measures one. This header needs no
 * MPI.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BIGFFT_MACHINE_H
#define BIGFFT_MACHINE_H

#include <stddef.h>
#include <stdint.h>

enum { BIGFFT_MAX_PREDICTED_RANKS = 1 << 20 };

/* The ranks fill one node after another. Rates are bytes a second, for a whole node. */
typedef struct bigfft_machine {
    size_t size; /* sizeof(bigfft_machine); later releases append fields */
    int ranks, ranks_per_node, threads;
    int64_t cache_bytes;  /* a thread's part of the level-2 cache */
    int64_t driver_bytes; /* what a rank's search for OpenCL devices takes */

    double pass_rate;    /* of an array through one pass of DFTs of 256 points */
    double copy_rate;    /* between an array and a panel */
    double message_rate; /* sent, with as many received, if only the processors' time counted */
    double link_rate;    /* in each direction */
    double latency;      /* seconds for an empty message */
} bigfft_machine;

#endif
