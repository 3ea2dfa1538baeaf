#include "src/io/partial.h"

#include "core/save.h"
#include "src/io/contents.h"
#include "src/io/fatal.h"
#include "src/io/file.h"
#include "src/io/striping.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    char path[BF_PARTIAL_PATH_BYTES];
    char target[PATH_MAX]; /* the output's path, with symbolic links followed */
    bool made_writable;    /* the owner's write permission was added, for the other ranks */
    atomic_bool exists;
} files[BF_PARTIAL_FILES];

static char fixed_tag[BF_PARTIAL_TAG_BYTES]; /* empty while the names are random */
static atomic_bool keeps_data;

static void unlink_files(void)
{
    for (int which = 0; which < BF_PARTIAL_FILES; which++) {
        if (files[which].exists && !(which == BF_DATA_FILE && keeps_data))
            unlink(files[which].path);
        files[which].exists = false;
    }
}

/* Every rank removes the files on a fatal signal, because a launcher may kill the other ranks
 * outright once the first has died. */
static void guard(bf_partial which)
{
    files[which].exists = true;
    bf_fatal_watch(unlink_files);
}

void bf_partial_remove(void)
{
    unlink_files();
    bf_fatal_unwatch();
    bf_partial_use_tag("");
}

void bf_partial_use_tag(const char *tag)
{
    snprintf(fixed_tag, sizeof fixed_tag, "%s", tag);
    keeps_data = *tag;
}

void bf_partial_name(bf_partial which, const char *target, const char *tag,
                     char hidden[BF_PARTIAL_PATH_BYTES])
{
    int length = snprintf(hidden, BF_PARTIAL_PATH_BYTES, "%.*s.bigfft-partial-%s",
                          (int)(bf_base_name(target) - target), target, *tag ? tag : "XXXXXX");
    if (*tag)
        snprintf(hidden + length, (size_t)(BF_PARTIAL_PATH_BYTES - length), "%d", (int)which);
}

/* A file that already has a fixed name is left from a run that was killed. */
static int create_hidden(char *hidden, mode_t mode)
{
    if (!*fixed_tag)
        return bf_create_unique(hidden, mode);
    unlink(hidden);
    return open(hidden, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

static bf_status unwritable(const char *path, int error)
{
    return bf_fail(BF_INVALID, "cannot write '%s': %s; choose another output", path,
                   strerror(error));
}

static bf_status check_target(bf_partial which, const char *path, bool *replaces)
{
    struct stat about;
    *replaces = stat(path, &about) == 0;
    if (*replaces && !S_ISREG(about.st_mode))
        return bf_fail(BF_INVALID, "'%s' is not a regular file; choose another output", path);
    if (*replaces && access(path, W_OK))
        return unwritable(path, errno);
    for (bf_partial other = 0; other < BF_PARTIAL_FILES; other++)
        if (files[other].exists && bf_same_target(path, files[other].target))
            return bf_fail(BF_INVALID, "'%s' is named for two outputs; give each its own", path);
    int error = bf_follow_links(path, files[which].target);
    return error ? unwritable(path, error) : BF_OK;
}

static bf_status keep_access(bf_partial which, const char *path, int descriptor)
{
    struct stat about;
    int error = bf_copy_access(path, descriptor);
    if (error)
        return bf_fail(BF_INVALID,
                       "cannot give a new '%s' the group and permissions of the present one: %s; "
                       "remove it, or choose another output",
                       path, strerror(error));
    if (fstat(descriptor, &about) == 0 && !(about.st_mode & S_IWUSR))
        files[which].made_writable = fchmod(descriptor, about.st_mode | S_IWUSR) == 0;
    return BF_OK;
}

bf_status bf_partial_create(bf_partial which, const char *path, int64_t bytes, int *descriptor)
{
    char *hidden = files[which].path;
    const char *target = files[which].target;
    bool replaces;
    bf_status status = check_target(which, path, &replaces);
    if (status)
        return status;
    bf_partial_name(which, target, fixed_tag, hidden);
    files[which].made_writable = false;
    bf_fatal_watch(unlink_files);
    bf_fatal_hold(); /* no signal may come between creating the file and noting that it exists */
    *descriptor = create_hidden(hidden, replaces ? 0600 : 0666);
    files[which].exists = *descriptor >= 0;
    if (files[which].exists)
        *descriptor = bf_stripe(hidden, *descriptor, bytes);
    int error = errno;
    bf_fatal_release();
    if (*descriptor < 0)
        return unwritable(path, error);
    if (replaces && (status = keep_access(which, path, *descriptor)))
        close(*descriptor);
    return status;
}

bf_status bf_partial_reopen(const char *path, int *descriptor)
{
    bool replaces;
    bf_status status = check_target(BF_DATA_FILE, path, &replaces);
    if (status)
        return status;
    bf_partial_name(BF_DATA_FILE, files[BF_DATA_FILE].target, fixed_tag, files[BF_DATA_FILE].path);
    files[BF_DATA_FILE].made_writable = false;
    if ((*descriptor = open(files[BF_DATA_FILE].path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW)) < 0)
        return unwritable(path, errno);
    guard(BF_DATA_FILE);
    if (replaces && (status = keep_access(BF_DATA_FILE, path, *descriptor)))
        close(*descriptor);
    return status;
}

const char *bf_partial_path(bf_partial which)
{
    return files[which].path;
}

/* A file that takes its place must not pass for it in a later run, so the names become random.
 * Saved work stays until the job has succeeded, since that file may yet fail. */
void bf_partial_discard(bf_partial which)
{
    if (!keeps_data)
        unlink(files[which].path);
    bf_partial_use_tag("");
    files[which].exists = false;
}

bf_status bf_partial_join(MPI_Comm comm, bf_partial joined, const char *path, int *descriptor)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    for (bf_partial which = 0; which < BF_PARTIAL_FILES; which++) {
        int exists = files[which].exists;
        MPI_Bcast(files[which].path, sizeof files->path, MPI_CHAR, 0, comm);
        MPI_Bcast(&exists, 1, MPI_INT, 0, comm);
        if (exists)
            guard(which);
    }
    if (rank == 0)
        return BF_OK;
    if ((*descriptor = open(files[joined].path, O_WRONLY | O_CLOEXEC)) < 0)
        return bf_file_unshared(path, strerror(errno));
    return BF_OK;
}

/* The data file is renamed before its header, so that nothing has changed if the first rename
 * fails. */
static int rename_files(void)
{
    for (int which = 0; which < BF_PARTIAL_FILES; which++) {
        struct stat about;
        if (!files[which].exists)
            continue;
        if (files[which].made_writable && stat(files[which].path, &about) == 0)
            chmod(files[which].path, about.st_mode & ~(mode_t)S_IWUSR);
        if (rename(files[which].path, files[which].target))
            return errno;
        files[which].exists = false;
    }
    return 0;
}

/* A signal between two renames would leave new data with an old header, so every rank holds signals
 * back until both are done. All ranks do so, because the launcher would kill rank 0 if another
 * died. */
int bf_partial_rename(MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    bf_fatal_hold();
    MPI_Barrier(comm);
    int error = rank == 0 ? rename_files() : 0;
    MPI_Barrier(comm);
    bf_fatal_release();
    return error;
}
