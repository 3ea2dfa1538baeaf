#include "src/io/contents.h"

#include "core/save.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

const char *bf_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *bf_extension(const char *path)
{
    const char *dot = strrchr(bf_base_name(path), '.');
    return dot ? dot : path + strlen(path);
}

bool bf_has_extension(const char *path, const char *extension)
{
    return strcasecmp(bf_extension(path), extension) == 0;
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
        if (bf_has_extension(path, known[i].extension))
            return known[i].format;
    return BF_UNKNOWN_FORMAT;
}

bf_status bf_sibling(const char *path, const char *extension, char sibling[PATH_MAX])
{
    const char *own = bf_extension(path);
    int stem = (int)(own - path);
    if (snprintf(sibling, PATH_MAX, "%.*s%s", stem, path, extension) >= PATH_MAX)
        return bf_fail(BF_INVALID, "the path '%.64s...' is too long; use a shorter one", path);
    if (bf_has_extension(path, extension) && access(path, F_OK) == 0) {
        snprintf(sibling, PATH_MAX, "%s", path);
        return BF_OK;
    }
    char upper[PATH_MAX];
    memcpy(upper, sibling, PATH_MAX);
    for (char *c = upper + stem; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    bool prefers_upper = *own && isupper((unsigned char)own[1]);
    if ((prefers_upper || access(sibling, F_OK)) && access(upper, F_OK) == 0)
        memcpy(sibling, upper, PATH_MAX);
    return BF_OK;
}

static bool have_one_inode(const char *path, const char *other)
{
    struct stat first, second;
    return stat(path, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool bf_same_target(const char *path, const char *other)
{
    char targets[2][PATH_MAX], folders[2][PATH_MAX + 1];
    if (bf_follow_links(path, targets[0]) || bf_follow_links(other, targets[1]))
        return false;
    const char *names[] = {bf_base_name(targets[0]), bf_base_name(targets[1])};
    /* Some file systems ignore the case of names. */
    if (strcmp(names[0], names[1]) != 0 &&
        (strcasecmp(names[0], names[1]) != 0 || !have_one_inode(targets[0], targets[1])))
        return false;
    for (int i = 0; i < 2; i++)
        snprintf(folders[i], sizeof folders[i], "%.*s.", (int)(names[i] - targets[i]), targets[i]);
    return have_one_inode(folders[0], folders[1]);
}

bf_status bf_count_elements(bf_contents *contents, const char *path, int64_t bytes)
{
    int64_t frame = bf_type_bytes(contents->type) * contents->channels;
    contents->dimensions = 1;
    contents->length[0] = bytes / frame;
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
