/* SigMF recordings: raw samples in .sigmf-data, described by JSON in .sigmf-meta. */
#ifndef BF_SIGMF_H
#define BF_SIGMF_H

#include "src/io/contents.h"

enum { BF_MAX_CHANNELS = 65536 };

/* From the name of either file. Sets the type, the channels and the offset, names the file with
 * the samples, and gives the bytes that follow them there. */
bf_status bf_sigmf_describe(const char *path, bf_contents *contents, char data[PATH_MAX],
                            int64_t *trailing_bytes);

/* The metadata of an output, for free(); null when memory runs out. */
char *bf_sigmf_format(bf_type type);

#endif
