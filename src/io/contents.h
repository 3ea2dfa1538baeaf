/* What a file holds and where, whatever its format. */
#ifndef BF_CONTENTS_H
#define BF_CONTENTS_H

#include "core/pass.h"
#include "core/status.h"
#include "src/io/types.h"

#include <limits.h>

typedef enum {
    BF_NPY,
    BF_PRESTO_DAT,
    BF_PRESTO_FFT,
    BF_SIGMF,
    BF_RAW,
    BF_PGM,
    BF_UNKNOWN_FORMAT
} bf_format;

/* An array of `rows` rows, which is 1 in 1-D. A .fft file stores one fewer than `columns`: its
 * element 0 has the real parts of the first bin and the last. */
typedef struct {
    bf_format format;
    bf_type type;
    int dimensions;
    int64_t rows, columns;
    bool by_columns;
    int64_t offset;   /* of the data */
    int64_t channels; /* interleaved */
    int white;        /* the largest grey level of a PGM image */
} bf_contents;

/* Elements as an array in memory has them. */
typedef struct {
    bf_precision precision;
    int parts; /* 1 real, 2 complex */
} bf_element_kind;

static inline int64_t bf_kind_bytes(bf_element_kind kind)
{
    return bf_element_bytes(kind.precision) / 2 * kind.parts;
}

/* The last dot of a file's name and what follows it; empty where there is no dot. */
const char *bf_extension(const char *path);

/* These two ignore the case of the extension. */
bool bf_has_extension(const char *path, const char *extension);
bf_format bf_format_of(const char *path);

/* The same path with another extension, in the case in which such a file exists. Where both cases
 * exist, it is the case of the path's own extension; where neither does, it is as given. */
bf_status bf_sibling(const char *path, const char *extension, char sibling[PATH_MAX]);

/* Whether replacing the file at one path replaces that at the other, which need not exist. That is
 * so through symbolic links, but not for two hard links, which a replacement separates. */
bool bf_same_target(const char *path, const char *other);

const char *bf_base_name(const char *path);

/* For data without a header, whose type and channels are set: counts the elements of `bytes`. */
bf_status bf_count_elements(bf_contents *contents, const char *path, int64_t bytes);

#endif
