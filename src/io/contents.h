/* Describes the array that a file holds, in the same terms for every format. Also has the functions
 * on file names that all formats need. */
#ifndef BF_CONTENTS_H
#define BF_CONTENTS_H

#include "core/box.h"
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
    BF_HDF5,
    BF_UNKNOWN_FORMAT
} bf_format;

/* The lengths are those of the array in memory, outermost first. A PRESTO .fft file stores one
 * element fewer, because its element 0 holds the real parts of both the first bin and the last. */
typedef struct {
    bf_format format;
    bf_type type;
    int dimensions;
    int64_t length[BF_MAX_AXES];
    bool column_major; /* the first axis varies fastest, as in Fortran */
    int64_t offset;    /* the bytes in the file before the first element */
    int64_t channels;  /* the number of arrays whose elements are interleaved in the file */
    int white;         /* the largest grey level of a PGM image */
    /* Of the time domain, in hertz, and 0 if unknown: the rate of the samples, and the frequency to
     * which a radio was tuned. */
    double sample_rate, frequency;
    /* These two describe an output. With `squared_parts`, it has the squared magnitudes of elements
     * of so many parts. */
    bool spectrum;
    int squared_parts;
    bool starts_on_page; /* whether an output's header is padded, so that short runs can be written
                            directly */
} bf_contents;

static inline int64_t bf_contents_elements(const bf_contents *contents)
{
    int64_t elements = 1;
    for (int a = 0; a < contents->dimensions; a++)
        elements *= contents->length[a];
    return elements;
}

/* The type of the elements of an array in memory. */
typedef struct {
    bf_precision precision;
    int parts; /* 1 for a real element, 2 for a complex one */
} bf_element_kind;

static inline int64_t bf_kind_bytes(bf_element_kind kind)
{
    return bf_element_bytes(kind.precision) / 2 * kind.parts;
}

/* The last dot of a file's name and what follows it; empty where there is no dot. */
const char *bf_extension(const char *path);

/* Both functions ignore whether the extension is in upper or lower case. A name that gives a
 * dataset is that of an HDF5 file, whatever its extension. */
bool bf_has_extension(const char *path, const char *extension);
bf_format bf_format_of(const char *path);

/* Splits a name such as "f.h5:/group/x" into the file's path, and the dataset's, which it returns.
 * For the name of a plain file it returns null. A path that is too long becomes empty. */
const char *bf_split_dataset(const char *name, char path[PATH_MAX]);

/* Gives the path another extension, in lower or upper case according to which file exists. If both
 * exist, it takes the letter case of the path's own extension, and if neither does, that given. */
bf_status bf_sibling(const char *path, const char *extension, char sibling[PATH_MAX]);

/* Whether both paths lead to one existing file. */
bool bf_same_inode(const char *path, const char *other);

/* Whether replacing the file at one path replaces that at the other, which need not exist. That is
 * so through symbolic links, but not for two hard links, which a replacement separates. */
bool bf_same_target(const char *path, const char *other);

const char *bf_base_name(const char *path);

/* Makes the contents a 1-D array of as many elements as fill `bytes`. The type and the channels
 * must be set. */
bf_status bf_count_elements(bf_contents *contents, const char *path, int64_t bytes);

#endif
