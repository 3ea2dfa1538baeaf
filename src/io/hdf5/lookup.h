/* Finds the dataset that the user has named, or says which there are. */
#ifndef BF_HDF5_LOOKUP_H
#define BF_HDF5_LOOKUP_H

#include "src/io/hdf5/library.h"

/* Gives the path in the file at which `wanted`, which may be null, is stored. */
bf_status bf_hdf5_look_up(hid_t file, const char *file_path, const char *wanted,
                          char found[PATH_MAX]);

#endif
