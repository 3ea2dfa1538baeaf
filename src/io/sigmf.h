/* SigMF recordings: raw samples in a .sigmf-data file, described by JSON in a .sigmf-meta file. */
#ifndef BF_SIGMF_H
#define BF_SIGMF_H

#include "src/io/contents.h"

#include <stdio.h>

enum { BF_MAX_CHANNELS = 65536 };

/* What the metadata says of its dataset, the file with the samples. */
typedef struct {
    char path[PATH_MAX];
    bool named;             /* core:dataset gives the path; otherwise it has the metadata's stem */
    bool metadata_only;     /* the recording is meant to have no dataset */
    bool by_bigfft;         /* core:recorder names this program; set by bf_sigmf_find_dataset */
    int64_t trailing_bytes; /* the bytes in the dataset after the last sample */
} bf_sigmf_dataset;

/* Parses an open .sigmf-meta file, whose name is `meta`. It sets the contents' type, channels,
 * offset, sample rate and frequency. It sets the dataset's path only if the metadata has the key
 * core:dataset. */
bf_status bf_sigmf_parse(FILE *file, const char *meta, bf_contents *contents,
                         bf_sigmf_dataset *dataset);

/* Refuses a recording that is marked core:metadata_only, unless core:dataset names a file and that
 * file `exists`. */
bf_status bf_sigmf_check_has_samples(const char *meta, const bf_sigmf_dataset *dataset,
                                     bool exists);

/* Describes a recording, given the name of either of its files. Sets the type, the channels and the
 * offset. `data` gets the dataset's path, and `trailing_bytes` the bytes after its samples. */
bf_status bf_sigmf_describe(const char *path, bf_contents *contents, char data[PATH_MAX],
                            int64_t *trailing_bytes);

/* Finds which data file a .sigmf-meta file describes. It checks nothing else, so it also works for
 * recordings that bigfft cannot read. It fails if the file is not SigMF metadata. */
bf_status bf_sigmf_find_dataset(const char *meta, bf_sigmf_dataset *dataset);

/* Returns the JSON metadata of an output recording, for free(), or null when memory runs out. */
char *bf_sigmf_format(const bf_contents *contents);

#endif
