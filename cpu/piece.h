/* One thread's piece of a pass: a tile with what real data adds to it, or a part of a map. */
#ifndef BF_PIECE_H
#define BF_PIECE_H

#include "cpu/kernels.h"

typedef struct {
    bf_tile tile; /* real columns and maps keep their slabs */
    const bf_kernels *kernels;
    bf_precision precision;
    const bf_roots *doubled_roots; /* of twice the pass's order, for untangling */
} bf_piece_of_pass;

/* For DFTs of such a pass, so many at a time. */
int64_t bf_piece_scratch_bytes(const bf_radices *radices, bf_reality reality, int64_t lanes,
                               bf_precision precision);

void bf_piece_compute(const bf_piece_of_pass *piece);

#endif
