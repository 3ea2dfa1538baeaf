/* One thread's task in a pass: a tile of DFTs, with the real split if the data is real, or a part
 * of a map. */
#ifndef BF_CPU_TASK_H
#define BF_CPU_TASK_H

#include "cpu/kernels.h"

typedef struct {
    bf_tile tile; /* unlike the kernels' tiles, it may have several batch indices */
    const bf_kernels *kernels;
    bf_precision precision;
    const bf_roots *doubled_roots; /* roots of twice the pass's order, for the real split */
} bf_cpu_task;

/* Returns the scratch memory that a task needs for `lanes` DFTs of a pass. */
int64_t bf_task_scratch_bytes(const bf_pass *pass, int64_t lanes, bf_precision precision);

/* Computes the DFTs or the lines of one tile, by the task's kernels or by FFTW. */
void bf_compute_tile(const bf_cpu_task *task, const bf_tile *tile);

void bf_compute_task(const bf_cpu_task *task);

#endif
