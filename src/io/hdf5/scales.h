/* A dimension scale is a dataset that labels an axis of others, and netCDF's dimensions are scales.
 * The attribute DIMENSION_LIST of a dataset refers to the scales of each axis, and REFERENCE_LIST
 * of a scale refers back to its users. libhdf5's own calls for them are in a second library, which
 * many installations lack. */
#ifndef BF_HDF5_SCALES_H
#define BF_HDF5_SCALES_H

#include "src/io/hdf5/library.h"

bool bf_is_scale(hid_t dataset);

/* Gives a dataset without scales one for each axis. */
void bf_attach_scales(hid_t dataset, int axes, const hid_t *scales);

/* Makes the scales of a dataset forget it, before it is deleted. */
void bf_detach_scales(hid_t dataset);

/* The greatest length of all that share a scale with this axis, the scale itself included. */
hsize_t bf_shared_length(hid_t dataset, int axis);

#endif
