/* A file as a buffer of a plan. Whoever knows the file's format provides the transfers. */
#ifndef BF_FILE_BUFFER_H
#define BF_FILE_BUFFER_H

#include "core/arith.h"
#include "core/status.h"

typedef struct {
    bool column_major; /* the file's order of elements; otherwise it is row-major */
    bool fills_array;  /* the data goes from the file to the array; otherwise the other way */
    /* Fills `data` with a range of the file's elements, or takes them from there. `data` has the
     * array's element type. Each element is transferred on exactly one rank, of whose transfers
     * about `fraction` are done. */
    bf_status (*transfer)(void *context, bf_range elements, void *data, double fraction);
    void *context;
} bf_file_buffer;

#endif
