#include "src/io/contents.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

const char *bf_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *extension_of(const char *path)
{
    const char *dot = strrchr(bf_base_name(path), '.');
    return dot ? dot : path + strlen(path);
}

bf_format bf_format_of(const char *path)
{
    static const struct {
        const char *extension;
        bf_format format;
    } known[] = {{".npy", BF_NPY},          {".dat", BF_PRESTO_DAT},   {".fft", BF_PRESTO_FFT},
                 {".sigmf-data", BF_SIGMF}, {".sigmf-meta", BF_SIGMF}, {".raw", BF_RAW},
                 {".bin", BF_RAW},          {".pgm", BF_PGM}};
    for (int i = 0; i < BF_COUNT(known); i++)
        if (strcasecmp(extension_of(path), known[i].extension) == 0)
            return known[i].format;
    return BF_UNKNOWN_FORMAT;
}

bf_status bf_sibling(const char *path, const char *extension, char sibling[PATH_MAX])
{
    int stem = (int)(extension_of(path) - path);
    if (snprintf(sibling, PATH_MAX, "%.*s%s", stem, path, extension) >= PATH_MAX)
        return bf_fail(BF_INVALID, "the path '%.64s...' is too long; use a shorter one", path);
    char upper[PATH_MAX];
    memcpy(upper, sibling, PATH_MAX);
    for (char *c = upper + stem; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    if (access(sibling, F_OK) && access(upper, F_OK) == 0)
        memcpy(sibling, upper, PATH_MAX);
    return BF_OK;
}

bf_status bf_count_elements(bf_contents *contents, const char *path, int64_t bytes)
{
    int64_t frame = bf_type_bytes(contents->type) * contents->channels;
    contents->dimensions = 1;
    contents->rows = 1;
    contents->columns = bytes / frame;
    if (bytes <= 0)
        return bf_fail(BF_INVALID, "'%s' is empty; save the data again", path);
    if (bytes % frame)
        return bf_fail(BF_INVALID,
                       "'%s' has %" PRId64
                       " bytes of data, not a whole number of samples of %" PRId64
                       " bytes; it is truncated, or has another type%s",
                       path, bytes, frame, contents->channels > 1 ? " or channel count" : "");
    return BF_OK;
}
