/* Settings that override the planner's own choices. Tests set them so that a small transform takes
 * the code paths of a large one, and autotuning sets the last three. 0 leaves the choice. */
#ifndef BF_LIMITS_H
#define BF_LIMITS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t chunk_bytes;
    int64_t fragment_bytes; /* the longest MPI message */
    /* A longer DFT along an axis of a multidimensional array takes two passes. */
    int64_t longest_tile;
    int ring_slots;
    bool bluestein; /* use Bluestein's convolution even for a length that can be split */

    bool collective; /* exchange by MPI's own all-to-all */
    int hops;        /* of an exchange: 1 or 2 */
    int sweeps;      /* through memory, of a long DFT on one owner: 2 or 3 */
} bf_limits;

#endif
