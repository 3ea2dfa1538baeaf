/* The types of a dataset's elements, in HDF5's terms and in bigfft's. */
#ifndef BF_HDF5_ELEMENT_TYPE_H
#define BF_HDF5_ELEMENT_TYPE_H

#include "src/io/hdf5/library.h"

/* Chooses the type in which elements of the `stored` type are read, and returns it in both terms.
 * That is the stored type if bf_decode knows it, and otherwise doubles, to which libhdf5 converts.
 * The result is negative if the elements are not numbers. */
hid_t bf_hdf5_type_to_read(hid_t stored, bf_type *type);

/* Floats or doubles. A complex number is a record with the fields r and i, as h5py stores it. */
hid_t bf_hdf5_type_to_write(bf_type type);

#endif
