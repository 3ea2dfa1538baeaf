/* A dataset of an HDF5 or netCDF-4 file, as an input. */
#ifndef BF_HDF5_READER_H
#define BF_HDF5_READER_H

#include "src/io/contents.h"
#include "src/io/file.h"

/* The memory in which a reader may keep chunks. */
enum { BF_HDF5_CACHE_BYTES = 32 << 20 };

typedef struct bf_hdf5_reader bf_hdf5_reader;

/* Describes `dataset`, which may be null, in the file at `path`, which is open at `descriptor`. If
 * the elements lie at contents->offset as they do in other formats, `*reader` is null. Otherwise
 * the caller closes it, after a failure too. */
bf_status bf_hdf5_describe(const char *path, const char *dataset, int descriptor,
                           bf_contents *contents, bf_hdf5_reader **reader);

/* Fills `data` with a range of elements, in the type that the contents state. Several threads may
 * call this at once. */
bf_status bf_hdf5_read(bf_hdf5_reader *reader, const bf_file *file, bf_range elements, char *data);

/* A number for the state, at the opening, of the other files in which the elements lie. Accepts
 * null. */
uint64_t bf_hdf5_sources_version(const bf_hdf5_reader *reader);

/* Accepts null. */
void bf_hdf5_reader_close(bf_hdf5_reader *reader);

#endif
