#include "src/io/output.h"

#include "mpi/agree.h"
#include "src/io/npy.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { ELEMENT_BYTES = 2 * sizeof(double), MAX_LINKS = 40 };

static char partial_path[PATH_MAX + 32];
static volatile sig_atomic_t partial_exists;

static void remove_partial(void)
{
    if (partial_exists)
        unlink(partial_path);
    partial_exists = false;
}

static void remove_partial_and_die(int signal_number)
{
    remove_partial();
    raise(signal_number);
}

/* Every rank does this: a launcher may kill the rest outright once the first has died. */
static void guard_partial(void)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGTERM, SIGPIPE, SIGXCPU};
    partial_exists = true;
    for (int i = 0; i < BF_COUNT(fatal); i++) {
        struct sigaction old,
            action = {.sa_handler = remove_partial_and_die, .sa_flags = (int)SA_RESETHAND};
        if (sigaction(fatal[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(fatal[i], &action, NULL);
    }
}

static bf_status unwritable(const char *path, int error)
{
    return bf_fail(BF_INVALID, "cannot write '%s': %s; choose another output", path,
                   strerror(error));
}

static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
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

/* A file that is replaced keeps its permissions. */
static bf_status find_mode(const char *path, mode_t *mode)
{
    struct stat about;
    if (stat(path, &about)) {
        mode_t mask = umask(0);
        umask(mask);
        *mode = 0666 & ~mask;
        return BF_OK;
    }
    *mode = about.st_mode & 0777;
    if (!S_ISREG(about.st_mode))
        return bf_fail(BF_INVALID, "'%s' is not a regular file; choose another output", path);
    return access(path, W_OK) ? unwritable(path, errno) : BF_OK;
}

static bf_status check_room(const bf_file *file, int64_t bytes)
{
    struct statvfs volume;
    struct rlimit limit;
    const char *cause = NULL;
    if (fstatvfs(file->descriptor, &volume) == 0 && volume.f_blocks &&
        (double)volume.f_bavail * (double)volume.f_frsize < (double)bytes)
        cause = "its file system has free; make room or choose another output";
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < (rlim_t)bytes)
        cause = "ulimit -f allows; raise that limit";
    if (!cause)
        return BF_OK;
    return bf_fail(BF_FAILED, "'%s' needs %s, more than %s", file->name,
                   bf_format_bytes((double)bytes).text, cause);
}

static bf_status create_partial(bf_output *output, const char *path, int64_t points)
{
    mode_t mode;
    bf_status status;
    if ((status = bf_file_check_extension(path)) || (status = find_mode(path, &mode)))
        return status;
    int error = follow_links(path, output->target);
    if (error)
        return unwritable(path, error);
    snprintf(partial_path, sizeof partial_path, "%.*s.bigfft-partial-XXXXXX",
             folder_length(output->target), output->target);
    int descriptor = mkostemp(partial_path, O_CLOEXEC);
    if (descriptor < 0)
        return unwritable(path, errno);
    guard_partial();
    fchmod(descriptor, mode | S_IWUSR); /* some file systems have no modes */

    char header[BF_NPY_WRITTEN_HEADER];
    bf_npy_format(header, points);
    if ((status = bf_file_adopt(&output->file, descriptor, path, true)) ||
        (status = check_room(&output->file, BF_NPY_WRITTEN_HEADER + points * ELEMENT_BYTES)))
        return status;
    return bf_file_write(&output->file, 0, header, sizeof header);
}

static bf_status join_partial(bf_output *output, const char *path)
{
    int descriptor = open(partial_path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        return bf_file_unshared(path, strerror(errno));
    guard_partial();
    return bf_file_adopt(&output->file, descriptor, path, true);
}

bf_status bf_output_create(bf_output *output, MPI_Comm comm, const char *path, int64_t points)
{
    *output = (bf_output){.comm = comm};
    MPI_Comm_rank(comm, &output->rank);
    bf_status status = bf_agree(comm, output->rank ? BF_OK : create_partial(output, path, points));
    if (status)
        return status;
    MPI_Bcast(partial_path, sizeof partial_path, MPI_CHAR, 0, comm);
    return bf_agree(comm, output->rank ? join_partial(output, path) : BF_OK);
}

bf_status bf_output_write(const bf_output *output, bf_range range, const double *data)
{
    return bf_file_write(&output->file, BF_NPY_WRITTEN_HEADER + range.begin * ELEMENT_BYTES, data,
                         bf_length(range) * ELEMENT_BYTES);
}

bf_status bf_output_publish(bf_output *output)
{
    bf_status status = bf_agree(output->comm, bf_file_close(&output->file, true));
    if (!status && output->rank == 0 && rename(partial_path, output->target))
        status = bf_fail(BF_FAILED, "cannot write '%s': %s; choose another output",
                         output->file.name, strerror(errno));
    if (!(status = bf_agree(output->comm, status)))
        partial_exists = false;
    return status;
}

void bf_output_close(bf_output *output)
{
    bf_file_close(&output->file, false);
    remove_partial();
}
