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
    int64_t trailing_bytes; /* the bytes in the dataset after the last sample */
} bf_sigmf_dataset;

/* Reads the open metadata file `meta`. Sets the type, the channels and the offset, and the
 * dataset's path only if that is named. */
bf_status bf_sigmf_parse(FILE *file, const char *meta, bf_contents *contents,
                         bf_sigmf_dataset *dataset);

/* Refuses a recording that has only metadata. A file that core:dataset names, if it `exists`,
 * overrides core:metadata_only. */
bf_status bf_sigmf_check_has_samples(const char *meta, const bf_sigmf_dataset *dataset,
                                     bool exists);

/* Describes a recording, given the name of either of its files. Sets the type, the channels and the
 * offset. `data` gets the dataset's path, and `trailing_bytes` the bytes after its samples. */
bf_status bf_sigmf_describe(const char *path, bf_contents *contents, char data[PATH_MAX],
                            int64_t *trailing_bytes);

/* Finds only which file the metadata describes, so it serves for recordings that bigfft cannot
 * read too. Fails for what is not SigMF metadata. */
bf_status bf_sigmf_find_dataset(const char *meta, bf_sigmf_dataset *dataset);

/* Returns the JSON metadata of an output recording, for free(), or null when memory runs out. */
char *bf_sigmf_format(bf_type type);

#endif
