/* The attributes by which netCDF says what a variable's stored numbers mean. `scale_factor`,
 * `add_offset` and `_Unsigned` turn them into values, and others mark some of them as missing. They
 * are taken as the netCDF4 package for Python takes them. */
#ifndef BF_HDF5_PACKING_H
#define BF_HDF5_PACKING_H

#include "src/io/hdf5/library.h"

enum { BF_MAX_MISSING_VALUES = 16 };

typedef struct {
    bf_type stored, unpacked;
    bool scales, masks;
    double scale, offset;
    double lowest, highest; /* of the valid stored numbers */
    int missing_count;
    double missing[BF_MAX_MISSING_VALUES + 1]; /* missing_value and _FillValue */
} bf_packing;

/* In a netCDF file, a variable without a _FillValue has that of its type. */
bf_status bf_packing_describe(bf_packing *packing, hid_t dataset, bf_type stored, bool in_netcdf,
                              const char *name);

/* Turns stored elements into unpacked ones in place, and fails at a missing one. `data` has room
 * for the unpacked elements, which are never smaller. This makes no call of libhdf5. */
bf_status bf_unpack(const bf_packing *packing, bf_range elements, char *data, const char *name);

#endif
