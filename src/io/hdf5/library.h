/* Calls of libhdf5. It may not be thread-safe, and by default it prints its errors, so every call
 * lies between bf_hdf5_enter and bf_hdf5_leave. The first failure between them is kept. A call on
 * an identifier that an earlier call failed to give does nothing but fail, so a sequence of calls
 * needs only one check, at its end. */
#ifndef BF_HDF5_LIBRARY_H
#define BF_HDF5_LIBRARY_H

#include "src/io/contents.h"

#include <hdf5.h>

void bf_hdf5_enter(void);

/* Returns the kept failure, as "cannot VERB 'PATH' as an HDF5 file: ...", or else `status`. */
bf_status bf_hdf5_leave(bf_status status, const char *verb, const char *path);

bool bf_hdf5_failed(void);

/* Keeps a failure of bigfft's own inside a callback, with the message that has just been set. */
void bf_hdf5_keep_failure(bf_status status);

/* Declares an identifier that is closed at the end of its block. */
#define BF_SCOPED __attribute__((cleanup(bf_hdf5_release))) hid_t
void bf_hdf5_release(const hid_t *id);

/* Opens a group, a dataset or a named type. It is no failure if `name` leads to none: the result is
 * then negative. */
hid_t bf_hdf5_find(hid_t place, const char *name);

/* The same for a reference, which dangles if its object has been deleted. */
hid_t bf_hdf5_follow(hid_t place, hobj_ref_t reference);

/* Whether libhdf5 has a filter, or can load it. */
bool bf_hdf5_has_filter(H5Z_filter_t filter);

bool bf_hdf5_is(hid_t object, H5I_type_t kind);
bool bf_hdf5_has_attribute(hid_t object, const char *name);

/* Whether the object has a text attribute that starts with `start`, in either letter case. */
bool bf_hdf5_has_text(hid_t object, const char *name, const char *start);

/* Creates an attribute that is a list, or with a count of 0 a single value. */
void bf_hdf5_write_attribute(hid_t object, const char *name, hid_t type, hsize_t count,
                             const void *values);

/* Gives a dataset's present lengths, and returns their number. */
int bf_hdf5_lengths(hid_t dataset, hsize_t length[H5S_MAX_RANK]);

#endif
