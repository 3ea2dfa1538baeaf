/* How a stage can read one buffer in boxes and write another that lies in the same memory. A set of
 * axes has a bit for each. */
#ifndef BF_IN_PLACE_H
#define BF_IN_PLACE_H

#include "sixstep/plan/buffer.h"

/* Of the given axes, those on which an index overwrites only what that same index has read. Chunks
 * that are cut along them can run in any order. */
unsigned bf_confined_axes(const bf_buffer *source, const bf_buffer *target, unsigned axes);

/* Of the given axes, the outermost ones, if the parts that they count all grow or all shrink.
 * Chunks that are cut along them can run from the end or from the start; `backwards` says which. */
unsigned bf_ordered_axes(const bf_buffer *source, const bf_buffer *target, unsigned axes,
                         bool *backwards);

/* Whether a lone owner's target is its source with a square of rows transposed. A row has the
 * `inner` innermost axes, and the square the next two. */
bool bf_is_square_transposition(const bf_buffer *source, const bf_buffer *target, int inner);

/* Whether the buffer needs no more room than either of the two, on every owner. */
bool bf_fits_in(const bf_buffer *buffer, const bf_buffer *one, const bf_buffer *other);

#endif
