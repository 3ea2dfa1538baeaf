#include "src/io/headers.h"

#include "core/save.h"
#include "src/io/presto.h"
#include "src/io/sigmf.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* The files that an output is about to write, and whether that alters what is there. */
typedef struct {
    const char *data, *header;
    bool replaces_data, changes_header;
} change;

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static bool has_text(const char *path, const char *text)
{
    struct stat about;
    size_t length = strlen(text), same = 0;
    if (stat(path, &about) || !S_ISREG(about.st_mode) || (size_t)about.st_size != length)
        return false;
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    while (same < length && getc(file) == (unsigned char)text[same])
        same++;
    fclose(file);
    return same == length;
}

/* Checks one data file and the header by which it is read. That header need not exist. */
static bf_status check_pair(const change *output, const char *data, const char *header)
{
    if (!exists(data))
        return BF_OK;
    bool own_data = bf_same_target(data, output->data);
    bool own_header = output->header && bf_same_target(header, output->header);
    if (own_data && !own_header && exists(header))
        return bf_fail(BF_INVALID,
                       "'%s' describes '%s', and would be wrong once '%s' is written; choose "
                       "another output, or remove that header",
                       header, data, output->data);
    if (own_data ||
        !((own_header && output->changes_header) || bf_same_target(header, output->data)))
        return BF_OK;
    if (!exists(header))
        return bf_fail(BF_INVALID,
                       "the output's '%s' would be taken to describe '%s'; choose another output",
                       header, data);
    return bf_fail(BF_INVALID, "'%s' describes '%s', and would be lost; choose another output",
                   header, data);
}

/* Checks each pair of data and header that the file at `path` belongs to. SigMF metadata that
 * cannot be read is taken to describe the data file with the same stem. */
static bf_status check_file(const change *output, const char *path)
{
    char other[PATH_MAX];
    bf_format format = bf_format_of(path);
    bf_status status = BF_OK;
    if (format == BF_PRESTO_DAT || format == BF_PRESTO_FFT)
        return bf_sibling(path, ".inf", other) ? BF_OK : check_pair(output, path, other);
    for (int i = 0; i < 2 && !status && bf_has_extension(path, ".inf"); i++)
        if (!bf_sibling(path, i ? ".fft" : ".dat", other))
            status = check_pair(output, other, path);
    if (format != BF_SIGMF || bf_sibling(path, ".sigmf-meta", other))
        return status;
    bf_sigmf_dataset dataset;
    if (bf_sigmf_find_dataset(other, &dataset) && bf_sibling(path, ".sigmf-data", dataset.path))
        return BF_OK;
    if (bf_has_extension(path, ".sigmf-data") && !dataset.named &&
        (status = check_pair(output, path, other)))
        return status;
    return check_pair(output, dataset.path, other);
}

/* A folder may hold thousands of files, and asking a parallel file system about each is slow. An
 * entry can concern the file at `path` only if it has the same stem, if it is a link, or if it is
 * metadata, whose core:dataset may name any file. */
static bool may_concern(const change *output, const char *path, const struct dirent *entry)
{
    const char *name = bf_base_name(path);
    size_t stem = (size_t)(bf_extension(name) - name);
    return strncasecmp(entry->d_name, name, stem + 1) == 0 || entry->d_type != DT_REG ||
           (output->replaces_data && bf_has_extension(entry->d_name, ".sigmf-meta"));
}

static bf_status check_folder_of(const change *output, const char *path)
{
    char other[PATH_MAX + NAME_MAX + 1];
    int length = (int)(bf_base_name(path) - path);
    snprintf(other, sizeof other, "%.*s.", length, path);
    DIR *folder = opendir(other);
    bf_status status = check_file(output, path); /* this needs no permission to list the folder */
    if (!folder)
        return status;
    for (const struct dirent *entry; !status && (entry = readdir(folder));) {
        snprintf(other, sizeof other, "%.*s%s", length, path, entry->d_name);
        if (may_concern(output, path, entry))
            status = check_file(output, other);
    }
    closedir(folder);
    return status;
}

/* Each link on the way to a file is a name of that file, which may have a header beside it. */
static bf_status check_along_links(const change *output, const char *path)
{
    char name[PATH_MAX];
    if (bf_follow_links(path, name))
        return BF_OK; /* creating the output reports the loop */
    snprintf(name, sizeof name, "%s", path);
    bf_status status = check_folder_of(output, name);
    while (!status && bf_follow_link(name) == 0)
        status = check_folder_of(output, name);
    return status;
}

/* Whether the file at `header` really describes `data`. A symbolic link is judged by the file that
 * it leads to, under that file's own name. SigMF metadata whose samples are elsewhere is still the
 * user's, unless it is left over from an earlier output. */
static bool is_header_of(const char *header, const char *data)
{
    char target[PATH_MAX], namesake[PATH_MAX];
    bf_sigmf_dataset dataset;
    if (bf_follow_links(header, target) || !bf_has_extension(target, bf_extension(header)))
        return false;
    if (bf_has_extension(target, ".inf"))
        return bf_presto_is_inf(target) &&
               (strcmp(target, header) == 0 || (!bf_sibling(target, bf_extension(data), namesake) &&
                                                bf_same_target(namesake, data)));
    return !bf_sigmf_find_dataset(target, &dataset) && bf_same_target(dataset.path, data) &&
           (exists(data) || dataset.by_bigfft);
}

bf_status bf_check_headers(const bf_output_files *files, const char *input)
{
    const change output = {files->data, files->header, exists(files->data),
                           files->header_text && !has_text(files->header, files->header_text)};
    if (!output.replaces_data && !output.changes_header)
        return BF_OK;
    bf_status status;
    if ((input && (status = check_file(&output, input))) ||
        (output.replaces_data && (status = check_along_links(&output, output.data))) ||
        !output.changes_header || (status = check_along_links(&output, output.header)))
        return status;
    if (files->header_is_named || !exists(output.header) ||
        is_header_of(output.header, output.data))
        return BF_OK;
    return bf_fail(BF_INVALID,
                   "'%s' is not the header of '%s', and would be lost; choose another output, or "
                   "remove it",
                   output.header, output.data);
}
