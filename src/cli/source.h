/* The data to transform. Any part of it can be had again, so no second copy is kept. */
#ifndef BF_SOURCE_H
#define BF_SOURCE_H

#include "core/hash.h"
#include "src/cli/walk.h"
#include "src/io/input.h"

typedef struct {
    bf_input *file; /* null: uniform on (0, 1), a function of the index alone */
    int threads;
} bf_source;

/* The walk that takes an array's pieces as the source has them: in its order for a file, and by
 * local position for generated data. */
bf_walker bf_source_walker(const bf_source *source);

/* The visit of that walk, whose context is the source. */
bf_status bf_source_read(const void *context, const bf_array_view *array, bf_range piece,
                         void *data);

#endif
