/* One thread's piece of a pass: a tile with what real data adds to it, or a part of a map. */
#ifndef BF_CPU_TASK_H
#define BF_CPU_TASK_H

#include "cpu/kernels.h"

typedef struct {
    bf_tile tile; /* real columns and maps keep their slabs */
    const bf_kernels *kernels;
    bf_precision precision;
    const bf_roots *doubled_roots; /* of twice the pass's order, for untangling */
} bf_cpu_task;

/* For DFTs of such a pass, so many at a time. */
int64_t bf_task_scratch_bytes(const bf_radices *radices, bf_dft_kind kind, int64_t lanes,
                              bf_precision precision);

void bf_compute_task(const bf_cpu_task *piece);

#endif
