/* A pass that transposes a square matrix of contiguous rows in place while it transforms them. Row
 * (i, j) is lane j of batch index i. It changes places with row (j, i), and whichever task has one
 * of the two, by a fixed rule, computes both. */
#ifndef BF_SWAP_H
#define BF_SWAP_H

#include "cpu/task.h"

/* The scratch that a task needs beside that of its tiles. */
int64_t bf_swap_scratch_bytes(const bf_pass *pass, bf_precision precision);

/* Computes a task of one batch index. */
void bf_compute_and_swap(const bf_cpu_task *task);

#endif
