/* Limits that tests set so that a small transform takes the paths of a large one. The public
 * interface leaves them 0, which keeps the usual value. */
#ifndef BF_LIMITS_H
#define BF_LIMITS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t chunk_bytes;
    int ring_slots;
    int64_t fragment_bytes; /* the longest MPI message */
    int64_t longest_tile;   /* a longer DFT along a row or a column takes two passes */
    bool bluestein;         /* take the convolution although the length has a split */
} bf_limits;

#endif
