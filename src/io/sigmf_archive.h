/* A SigMF archive is a tar file named *.sigmf. Its samples are contiguous, so they are read without
 * unpacking it. */
#ifndef BF_SIGMF_ARCHIVE_H
#define BF_SIGMF_ARCHIVE_H

#include "src/io/contents.h"

/* Describes an open archive of so many bytes, which must hold one recording. Sets the type, the
 * channels, the count of samples and their offset in the archive. */
bf_status bf_sigmf_archive_describe(int descriptor, const char *path, int64_t bytes,
                                    bf_contents *contents);

#endif
