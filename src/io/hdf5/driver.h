/* Opens HDF5 files with a file driver of bigfft's own, which is how libhdf5 reaches the storage. It
 * differs from the default driver in three ways.
 * - A failed write is kept (library.h) and hidden from libhdf5, which after a full disk cannot
 *   close the file, and crashes when the process exits.
 * - A file system without locks is no obstacle, whatever the release of libhdf5.
 * - Only the file that is opened here can be written, and no other that it links to. */
#ifndef BF_HDF5_DRIVER_H
#define BF_HDF5_DRIVER_H

#include "src/io/hdf5/library.h"

typedef struct {
    hid_t id, driver;
} bf_hdf5_file;

bf_hdf5_file bf_hdf5_open_to_read(const char *path);

/* An empty file becomes an HDF5 file with the `creation` properties. Messages call it `name`. */
bf_hdf5_file bf_hdf5_open_to_write(const char *path, const char *name, bool empty, hid_t creation);

void bf_hdf5_close_file(bf_hdf5_file file);

/* Whether an object lies in the file that is open at `descriptor`. A link may lead to another. */
bool bf_hdf5_lies_in(hid_t object, int descriptor);

#endif
