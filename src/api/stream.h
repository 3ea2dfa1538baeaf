/* Moves a plan's array to or from a file, whatever the array's layout. */
#ifndef BF_STREAM_H
#define BF_STREAM_H

#include "bigfft.h"
#include "core/file_buffer.h"

/* Collective. `array` is this rank's share of the plan's input or output. All ranks get the same
 * status. */
bf_status bf_stream_array(const bigfft_plan *plan, int side, void *array,
                          const bf_file_buffer *file);

#endif
