/* Where each element of an input or output lives. */
#ifndef BF_LAYOUT_H
#define BF_LAYOUT_H

#include "core/shares.h"

/* The shares divide positions. An element's position is its index, except in the transposed
 * layout: with both seen as three digits of A, N / A^2 and A values, the outer two are swapped. */
typedef struct {
    bf_shares shares;
    int64_t outer; /* A, or 0 for natural order */
} bf_layout;

int64_t bf_layout_index(const bf_layout *layout, int rank, int64_t local);

/* How many of a rank's elements, from `local` on, have indices `step` apart. */
int64_t bf_layout_run(const bf_layout *layout, int rank, int64_t local, int64_t *step);

/* The rank that holds an element. */
int bf_layout_locate(const bf_layout *layout, int64_t index, int64_t *local);

#endif
