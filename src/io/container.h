/* Recognises files of formats that bigfft cannot read, so that their headers are not taken for
 * samples. `head` has the first `count` bytes of the file. */
#ifndef BF_CONTAINER_H
#define BF_CONTAINER_H

#include "core/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool bf_is_tar(const char *head, size_t count);

/* Seeks the signature in the file's first `bytes`. */
bool bf_is_hdf5_file(int descriptor, int64_t bytes);

/* Fails for a known format, and says what to do with it. Samples may start with any bytes, so where
 * the file's name or --dtype says that it holds samples (`declared_raw`), a short signature counts
 * only together with that format's extension. */
bf_status bf_refuse_container(const char *path, const char *head, size_t count, bool declared_raw);

#endif
