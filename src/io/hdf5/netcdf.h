/* A netCDF-4 file is an HDF5 file in which every axis has a named dimension, every type of record
 * has a name, and groups remember the order in which their members were created. */
#ifndef BF_HDF5_NETCDF_H
#define BF_HDF5_NETCDF_H

#include "src/io/hdf5/library.h"

/* netCDF stores a variable under this prefix if a dimension that it does not label has its name. */
#define BF_NETCDF_PREFIX "_nc4_non_coord_"

bool bf_is_netcdf(hid_t file);

/* Whether a dataset stands for a dimension that has no variable, and so has no values. */
bool bf_is_bare_dimension(hid_t dataset);

/* Fails if a variable has not been written to the end of an unlimited dimension. */
bf_status bf_netcdf_check_written(hid_t dataset, const char *name);

/* Fails if netCDF could not read a variable of this type at the path `dataset` of the file. */
bf_status bf_netcdf_check_new_variable(hid_t file, const char *dataset, bf_type type,
                                       const char *name);

/* Sets the creation properties of a file or a group, and marks a new file as netCDF's. */
void bf_netcdf_track_order(hid_t creation);
void bf_netcdf_mark(hid_t file);

/* Gives the type of complex numbers a name in the root group, unless it has one. */
void bf_netcdf_name_type(hid_t file, hid_t type, const char *variable);

/* Gives a new variable in `group` its dimensions, which are named as in "axis0_1024". */
void bf_netcdf_add_dimensions(hid_t file, hid_t group, hid_t dataset);

#endif
