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

static bf_format format_of_extension(const char *path)
{
    static const struct {
        const char *extension;
        bf_format format;
    } known[] = {{".npy", BF_NPY},          {".dat", BF_PRESTO_DAT},   {".fft", BF_PRESTO_FFT},
                 {".sigmf-data", BF_SIGMF}, {".sigmf-meta", BF_SIGMF}, {".raw", BF_RAW},
                 {".bin", BF_RAW},          {".pgm", BF_PGM},          {".h5", BF_HDF5},
                 {".hdf5", BF_HDF5},        {".nc", BF_HDF5},          {".nc4", BF_HDF5}};
    for (int i = 0; i < BF_COUNT(known); i++)
        if (bf_has_extension(path, known[i].extension))
            return known[i].format;
    return BF_UNKNOWN_FORMAT;
}

/* A colon may also be part of a file's or a folder's own name, and it is taken so if that exists.
 * Names such as "s3://b/x" and "host:/x.npy" are mistakes, and must not create a file "host". */
static bool starts_dataset(const char *name, const char *colon, const char *file)
{
    char whole[PATH_MAX];
    snprintf(whole, sizeof whole, "%.*s", (int)(strchrnul(colon, '/') - name), name);
    if (!*bf_base_name(file) || access(whole, F_OK) == 0)
        return false;
    bf_format format = format_of_extension(name);
    bool names_other_format = format != BF_UNKNOWN_FORMAT && format != BF_HDF5;
    if (format_of_extension(file) == BF_HDF5)
        return colon[1] == '/' || !names_other_format;
    return colon[1] == '/' && (access(file, F_OK) == 0 || (colon[2] != '/' && !names_other_format));
}

const char *bf_split_dataset(const char *name, char path[PATH_MAX])
{
    if (snprintf(path, PATH_MAX, "%s", name) >= PATH_MAX)
        *path = '\0';
    for (char *colon = strchr(path, ':'); colon; colon = strchr(colon + 1, ':')) {
        *colon = '\0';
        if (starts_dataset(name, name + (colon - path), path))
            return name + (colon - path) + 1;
        *colon = ':';
    }
    return NULL;
}

bf_format bf_format_of(const char *path)
{
    char file[PATH_MAX];
    return bf_split_dataset(path, file) ? BF_HDF5 : format_of_extension(path);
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

bool bf_same_inode(const char *path, const char *other)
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
        (strcasecmp(names[0], names[1]) != 0 || !bf_same_inode(targets[0], targets[1])))
        return false;
    for (int i = 0; i < 2; i++)
        snprintf(folders[i], sizeof folders[i], "%.*s.", (int)(names[i] - targets[i]), targets[i]);
    return bf_same_inode(folders[0], folders[1]);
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
