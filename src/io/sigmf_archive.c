#include "src/io/sigmf_archive.h"

#ifdef BF_HAVE_LIBARCHIVE
#include "src/io/sigmf.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    int descriptor;
    const char *path;
    int64_t bytes;
} tar_file;

/* A regular file in the archive. Its name is empty if none was found. */
typedef struct {
    char name[PATH_MAX];
    int64_t offset, bytes;
} member;

/* macOS stores a file's attributes in a member whose name is the file's after "._". */
static bool is_wanted(struct archive_entry *entry, const char *wanted)
{
    const char *name = archive_entry_pathname(entry);
    if (!name || archive_entry_filetype(entry) != AE_IFREG)
        return false;
    if (wanted)
        return strcmp(name, wanted) == 0;
    return bf_has_extension(name, ".sigmf-meta") && strncmp(bf_base_name(name), "._", 2) != 0;
}

/* A later member of the same name replaces an earlier one, as it does in unpacking. */
static bf_status take_member(const tar_file *tar, struct archive *reader,
                             struct archive_entry *entry, member *found)
{
    const char *name = archive_entry_pathname(entry);
    if (found->name[0] && strcmp(found->name, name) != 0)
        return bf_fail(BF_INVALID,
                       "'%s' holds several recordings, such as '%s' and '%s'; unpack it with tar "
                       "-xf, and name one",
                       tar->path, found->name, name);
    if (archive_entry_sparse_count(entry))
        return bf_fail(BF_INVALID, "'%s' stores '%s' as a sparse file; unpack it with tar -xf",
                       tar->path, name);
    snprintf(found->name, sizeof found->name, "%s", name);
    found->offset = archive_filter_bytes(reader, 0); /* the header has just been consumed */
    found->bytes = archive_entry_size(entry);
    if (found->bytes < 0 || found->bytes > tar->bytes - found->offset)
        return bf_fail(BF_INVALID, "'%s' is truncated within '%s'; copy it again", tar->path, name);
    return BF_OK;
}

/* Finds the archive's member named `wanted`, or its .sigmf-meta file if `wanted` is null. */
static bf_status find_member(const tar_file *tar, const char *wanted, member *found)
{
    struct archive *reader = archive_read_new();
    struct archive_entry *entry;
    *found = (member){0};
    if (!reader)
        return bf_fail(BF_NO_MEMORY, "cannot allocate the archive's reader");
    archive_read_support_format_tar(reader);
    lseek(tar->descriptor, 0, SEEK_SET);
    bf_status status = BF_OK;
    int result = archive_read_open_fd(reader, tar->descriptor, 16384);
    /* A warning is about a name that the locale cannot show; its bytes are still given. */
    while (!status && (result == ARCHIVE_OK || result == ARCHIVE_WARN)) {
        result = archive_read_next_header(reader, &entry);
        if ((result == ARCHIVE_OK || result == ARCHIVE_WARN) && is_wanted(entry, wanted))
            status = take_member(tar, reader, entry, found);
    }
    const char *cause = archive_error_string(reader);
    if (!status && result != ARCHIVE_EOF)
        status = bf_fail(BF_INVALID, "'%s' is truncated or damaged (%s); copy it again", tar->path,
                         cause ? cause : "it ends early");
    archive_read_free(reader);
    return status;
}

static bf_status read_metadata(const tar_file *tar, const member *meta, bf_contents *contents,
                               bf_sigmf_dataset *dataset)
{
    size_t bytes = (size_t)meta->bytes;
    char *text = malloc(bytes + 1);
    FILE *file = text && pread(tar->descriptor, text, bytes, meta->offset) == meta->bytes
                     ? fmemopen(text, bytes, "r")
                     : NULL;
    bf_status status = file ? bf_sigmf_parse(file, meta->name, contents, dataset)
                            : bf_fail(BF_FAILED, "cannot read '%s'; unpack it", meta->name);
    if (file)
        fclose(file);
    free(text);
    return status ? bf_fail(status, "in '%s', %s", tar->path, bf_message()) : BF_OK;
}

/* The dataset usually has the metadata's name with "data" for "meta", in the same letter case. */
static void name_dataset(const char *meta, char name[PATH_MAX])
{
    int stem = (int)(strlen(meta) - strlen("meta"));
    snprintf(name, PATH_MAX, "%.*s%s", stem, meta, meta[stem] == 'M' ? "DATA" : "data");
}

bf_status bf_sigmf_archive_describe(int descriptor, const char *path, int64_t bytes,
                                    bf_contents *contents)
{
    const tar_file tar = {descriptor, path, bytes};
    member meta, data;
    bf_sigmf_dataset dataset;
    char usual[PATH_MAX];
    bf_status status = find_member(&tar, NULL, &meta);
    if (!status && !meta.name[0])
        status = bf_fail(BF_INVALID, "'%s' holds no .sigmf-meta file; name a SigMF archive", path);
    if (status || (status = read_metadata(&tar, &meta, contents, &dataset)))
        return status;
    name_dataset(meta.name, usual);
    const char *name = dataset.named ? dataset.path : usual;
    if ((status = find_member(&tar, name, &data)) ||
        (status = bf_sigmf_check_has_samples(path, &dataset, data.name[0])))
        return status;
    if (!data.name[0])
        return bf_fail(BF_INVALID, "'%s' lacks '%s'; a recording needs both of its files", path,
                       name);
    int64_t sample_bytes = data.bytes - contents->offset - dataset.trailing_bytes;
    contents->offset += data.offset;
    return bf_count_elements(contents, path, sample_bytes);
}
#else
bf_status bf_sigmf_archive_describe(int descriptor, const char *path, int64_t bytes,
                                    bf_contents *contents)
{
    (void)descriptor, (void)bytes, (void)contents;
    return bf_fail(BF_UNSUPPORTED,
                   "reading '%s' needs libarchive, which this build lacks; unpack it with tar -xf",
                   path);
}
#endif
