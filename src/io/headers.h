/* A .inf or .sigmf-meta file is the header of a data file: it says what the data means. Writing an
 * output must not separate another file from its header, under whatever name either is reached. */
#ifndef BF_HEADERS_H
#define BF_HEADERS_H

#include "src/io/contents.h"

/* The paths of one output's files, before any symbolic link is followed. */
typedef struct {
    const char *data;
    const char *header;      /* null for a format without one */
    const char *header_text; /* null if the header is not to be written */
    bool header_is_named;    /* the user gave the output by its header's name */
} bf_output_files;

/* Refuses an output that would replace another file's header, give another file a header, or
 * replace data that another header describes. The other files are sought in the folders that the
 * output's names and links lead to. `input`, which may be null, is considered wherever it is. */
bf_status bf_check_headers(const bf_output_files *output, const char *input);

#endif
