/* Limits that tests set so that a small transform takes the code paths of a large one. The public
 * interface leaves them 0, which keeps the usual values. */
#ifndef BF_LIMITS_H
#define BF_LIMITS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t chunk_bytes;
    int ring_slots;
    int64_t fragment_bytes; /* the longest MPI message */
    /* A longer DFT along an axis of a multidimensional array takes two passes. */
    int64_t longest_tile;
    bool bluestein; /* use Bluestein's convolution even for a length that can be split */
} bf_limits;

#endif
