/* Filters are what a chunked dataset's bytes pass through, for compression or a checksum. */
#ifndef BF_HDF5_FILTERS_H
#define BF_HDF5_FILTERS_H

#include "src/io/hdf5/library.h"

/* Fails unless every filter in a dataset's creation properties can be undone. libhdf5 has some and
 * loads others as plug-ins. This gives it LZF, which h5py has built in. */
bf_status bf_hdf5_provide_filters(hid_t creation, const char *name);

#endif
