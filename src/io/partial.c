#include "src/io/partial.h"

#include "core/save.h"
#include "src/io/contents.h"
#include "src/io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40, BYTES_PER_STRIPE = 128 << 20, MAX_STRIPES = 32 };

static struct {
    char path[PATH_MAX + 32];
    char target[PATH_MAX]; /* with symbolic links followed */
    volatile sig_atomic_t exists;
} files[BF_PARTIAL_FILES];

static const int fatal[] = {SIGHUP, SIGINT, SIGTERM, SIGPIPE, SIGXCPU};

/* Puts one handler in the place of another, and leaves those of a host program alone. */
static void replace_handler(void (*old_handler)(int), void (*new_handler)(int))
{
    for (int i = 0; i < BF_COUNT(fatal); i++) {
        struct sigaction old, action = {.sa_handler = new_handler, .sa_flags = (int)SA_RESETHAND};
        if (sigaction(fatal[i], NULL, &old) == 0 && old.sa_handler == old_handler)
            sigaction(fatal[i], &action, NULL);
    }
}

static void unlink_files(void)
{
    for (int which = 0; which < BF_PARTIAL_FILES; which++) {
        if (files[which].exists)
            unlink(files[which].path);
        files[which].exists = false;
    }
}

static void remove_and_die(int signal_number)
{
    unlink_files();
    raise(signal_number);
}

/* Every rank does this: a launcher may kill the rest outright once the first has died. */
static void guard(bf_partial which)
{
    files[which].exists = true;
    replace_handler(SIG_DFL, remove_and_die);
}

void bf_partial_remove(void)
{
    unlink_files();
    replace_handler(remove_and_die, SIG_DFL);
}

static bf_status unwritable(const char *path, int error)
{
    return bf_fail(BF_INVALID, "cannot write '%s': %s; choose another output", path,
                   strerror(error));
}

static int folder_length(const char *path)
{
    return (int)(bf_base_name(path) - path);
}

/* The file that writing to `path` would reach, which need not exist. Returns an errno. */
static int follow_links(const char *path, char target[PATH_MAX])
{
    int folder = 0;
    char link[PATH_MAX];
    for (int hops = 0; hops < MAX_LINKS; hops++) {
        if (snprintf(target + folder, (size_t)(PATH_MAX - folder), "%s", path) >= PATH_MAX - folder)
            return ENAMETOOLONG;
        ssize_t length = readlink(target, link, sizeof link - 1);
        if (length < 0)
            return errno == EINVAL || errno == ENOENT ? 0 : errno;
        link[length] = '\0';
        path = link;
        folder = link[0] == '/' ? 0 : folder_length(target);
    }
    return ELOOP;
}

/* A file that is replaced keeps its permissions. A new one leaves `mode` as it is. */
static bf_status find_mode(const char *path, mode_t *mode)
{
    struct stat about;
    if (stat(path, &about))
        return BF_OK;
    *mode = about.st_mode & 0777;
    if (!S_ISREG(about.st_mode))
        return bf_fail(BF_INVALID, "'%s' is not a regular file; choose another output", path);
    return access(path, W_OK) ? unwritable(path, errno) : BF_OK;
}

/* A parallel file system heeds the hints only when MPI creates the file, so the empty one is made
 * again. MPI gets the folder by its descriptor, as in bf_file_adopt. Returns the new descriptor. */
static int stripe(const char *path, int64_t stripes, int descriptor)
{
    char folder[PATH_MAX + 32], alias[128], count[24];
    snprintf(folder, sizeof folder, "%.*s.", folder_length(path), path);
    int parent = open(folder, O_PATH | O_CLOEXEC);
    snprintf(alias, sizeof alias, "/proc/self/fd/%d/%.32s", parent, bf_base_name(path));
    snprintf(count, sizeof count, "%" PRId64, stripes);
    MPI_Info hints;
    MPI_File file;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "striping_factor", count);
    MPI_Info_set(hints, "striping_unit", "4194304");
    close(descriptor);
    unlink(path);
    bool made =
        MPI_File_open(MPI_COMM_SELF, alias, MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_WRONLY,
                      hints, &file) == MPI_SUCCESS;
    if (made)
        MPI_File_close(&file);
    MPI_Info_free(&hints);
    close(parent);
    return open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | (made ? 0 : O_CREAT | O_EXCL), 0666);
}

/* The folders are the same if one's hidden file is in the other's. */
static bool have_one_target(bf_partial one, bf_partial other)
{
    char probe[2 * PATH_MAX];
    const char *target = files[one].target;
    snprintf(probe, sizeof probe, "%.*s%s", folder_length(target), target,
             bf_base_name(files[other].path));
    return strcmp(bf_base_name(target), bf_base_name(files[other].target)) == 0 &&
           access(probe, F_OK) == 0;
}

bf_status bf_partial_create(bf_partial which, const char *path, int64_t bytes, int *descriptor)
{
    char *hidden = files[which].path, *target = files[which].target;
    mode_t mode = 0;
    bf_status status = find_mode(path, &mode);
    if (status)
        return status;
    int error = follow_links(path, target);
    if (error)
        return unwritable(path, error);
    memcpy(hidden, target, PATH_MAX);
    snprintf(hidden + folder_length(target), 32, ".bigfft-partial-XXXXXX");
    if ((*descriptor = bf_create_unique(hidden, mode ? 0600 : 0666)) < 0)
        return unwritable(path, errno);
    guard(which);
    for (bf_partial other = 0; other < BF_PARTIAL_FILES; other++) {
        if (other != which && files[other].exists && have_one_target(which, other)) {
            close(*descriptor);
            return bf_fail(BF_INVALID, "'%s' is named for two outputs; give each its own", path);
        }
    }
    int64_t stripes = bf_min(bytes / BYTES_PER_STRIPE, MAX_STRIPES);
    if (stripes > 1 && (*descriptor = stripe(hidden, stripes, *descriptor)) < 0)
        return unwritable(path, errno);
    if (mode)
        fchmod(*descriptor, mode | S_IWUSR); /* some file systems have no modes */
    return BF_OK;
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

/* The data comes first: if that fails, nothing has changed. */
int bf_partial_rename(void)
{
    for (int which = 0; which < BF_PARTIAL_FILES; which++) {
        if (files[which].exists && rename(files[which].path, files[which].target))
            return errno;
        files[which].exists = false;
    }
    return 0;
}
