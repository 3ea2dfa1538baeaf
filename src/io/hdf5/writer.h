/* Makes room for an output in an HDF5 or netCDF-4 file. */
#ifndef BF_HDF5_WRITER_H
#define BF_HDF5_WRITER_H

#include "src/io/contents.h"

/* Fails if this build has no libhdf5. */
bf_status bf_hdf5_require(const char *path);

/* Adds a contiguous dataset to the file at `hidden`, or replaces one, and sets contents->offset to
 * where its elements are to be written. The file is a copy of the one at `path`, or is empty, and
 * then becomes a netCDF file if `path` has that extension. libhdf5 has closed it on return. */
bf_status bf_hdf5_add_dataset(const char *hidden, bool empty, const char *path, const char *dataset,
                              bf_contents *contents);

#endif
