#include "src/io/striping.h"

#include "core/arith.h"
#include "src/io/contents.h"

#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BYTES_PER_STRIPE = 128 << 20, MAX_STRIPES = 32 };

/* This avoids three faults of MPI libraries. ROMIO takes what precedes a colon in a path for the
 * name of a file system, so MPI is given the folder through /proc/self/fd. On Lustre, Open MPI 4.1
 * cannot open a symbolic link, so the file keeps its own name. It also creates a striped file
 * before it opens it, so MPI_MODE_EXCL would fail. */
static void create_with_hints(const char *path, int stripes)
{
    char folder[PATH_MAX + 32], alias[128], count[16];
    snprintf(folder, sizeof folder, "%.*s.", (int)(bf_base_name(path) - path), path);
    int parent = open(folder, O_PATH | O_CLOEXEC);
    snprintf(alias, sizeof alias, "/proc/self/fd/%d/%.32s", parent, bf_base_name(path));
    snprintf(count, sizeof count, "%d", stripes);
    const char *const unit = "4194304";
    MPI_Info hints;
    MPI_File file;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "striping_factor", count);
    MPI_Info_set(hints, "striping_unit", unit);
    MPI_Info_set(hints, "stripe_width",
                 count); /* early Open MPI 4.1 knows the hints by these names */
    MPI_Info_set(hints, "stripe_size", unit);
    if (MPI_File_open(MPI_COMM_SELF, alias, MPI_MODE_CREATE | MPI_MODE_WRONLY, hints, &file) ==
        MPI_SUCCESS)
        MPI_File_close(&file);
    MPI_Info_free(&hints);
    close(parent);
}

int bf_stripe(const char *path, int descriptor, int64_t bytes)
{
    struct stat first, second;
    int stripes = (int)bf_min(bytes / BYTES_PER_STRIPE, MAX_STRIPES);
    if (stripes < 2 || fstat(descriptor, &first))
        return descriptor;
    close(descriptor);
    unlink(path);
    create_with_hints(path, stripes);
    /* Striping only saves time, so the output goes ahead whether or not MPI has made the file. */
    descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
    if (descriptor < 0)
        return -1;
    /* In a shared folder, another user may have taken the name while it was free. */
    if (fstat(descriptor, &second) || second.st_uid != first.st_uid || second.st_nlink > 1) {
        close(descriptor);
        errno = EEXIST;
        return -1;
    }
    fchmod(descriptor, first.st_mode & 0777); /* MPI created the file with other permissions */
    return descriptor;
}
