/* The data that a job transforms: its input file, or random numbers. Any part of the data can be
 * had again, so verification keeps no second copy. The random numbers are uniform on (0, 1), and
 * depend on the element's global index alone. */
#ifndef BF_SOURCE_H
#define BF_SOURCE_H

#include "src/io/output.h"
#include "src/job/view.h"

/* Called with a chunk of this rank's array, without gaps. `elements` are numbered in the file's
 * order if the data is a file, and by local position if it is random numbers. */
typedef bf_status bf_chunk_function(const bf_array_view *array, bf_range elements, void *data,
                                    void *context);

/* Collective. Calls `function` on chunks that together cover the array, and reports the progress.
 * The function fills each chunk if `fills_array`, and otherwise reads it. */
bf_status bf_for_source_chunks(const bf_array_view *array, bool fills_array,
                               bf_chunk_function *function, void *context);

/* Fills a chunk, or a part of one, with the source's data. It takes no context. */
bf_chunk_function bf_read_source;

/* Collective. Writes the whole array to an output file. */
bf_status bf_write_array(const bf_array_view *array, const bf_output *output);

#endif
