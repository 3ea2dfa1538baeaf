/* Reads ranges of a dataset's elements, in row-major order, through libhdf5.
 *
 * A chunked dataset is stored as boxes of one shape, and a compressed chunk can only be unpacked
 * whole. Reading in row-major order goes back and forth among the chunks of a *layer*: those that
 * lie side by side along the later axes. If a layer fits in libhdf5's chunk cache, each chunk is
 * unpacked once. Otherwise that cache would lose each chunk before its next use, so the same memory
 * holds two *windows*, which are long ranges of elements, and a chunk is unpacked once a window. */
#ifndef BF_HDF5_RANGES_H
#define BF_HDF5_RANGES_H

#include "src/io/hdf5/library.h"

typedef struct {
    bf_range elements;
    char *data;
} bf_hdf5_window;

typedef struct {
    hid_t dataset, type;
    int64_t element_bytes;
    int axes;
    int64_t length[BF_MAX_AXES], chunk[BF_MAX_AXES], stride[BF_MAX_AXES];
    bool uses_windows;
    bf_hdf5_window window[2]; /* the one that was used last is first */
} bf_hdf5_ranges;

/* Opens the dataset `name`, which has these contents, to be read as `type`. It must not be open
 * already, or it would keep the cache that it has. */
void bf_hdf5_ranges_open(bf_hdf5_ranges *ranges, hid_t place, const char *name, hid_t type,
                         const bf_contents *contents);
void bf_hdf5_ranges_close(bf_hdf5_ranges *ranges);

bf_status bf_hdf5_ranges_read(bf_hdf5_ranges *ranges, bf_range elements, char *data);

#endif
