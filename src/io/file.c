#include "src/io/file.h"

#include "core/arith.h"
#include "src/io/fatal.h"
#include "src/io/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <mpi.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

bf_file bf_file_adopt(int descriptor, const char *name)
{
    struct statfs volume;
    return (bf_file){.open = true,
                     .on_nfs =
                         fstatfs(descriptor, &volume) == 0 && volume.f_type == NFS_SUPER_MAGIC,
                     .descriptor = descriptor,
                     .name = name};
}

static bf_status unwritten(const bf_file *file, int error)
{
    return bf_fail(BF_FAILED, "cannot write '%s': %s; check the free space and your quota",
                   file->name, strerror(error));
}

/* Linux moves less than 2 GiB in one call, and may move less than it is asked to. */
static bf_status transfer(const bf_file *file, int64_t offset, char *data, int64_t bytes,
                          bool writing)
{
    bf_status status = BF_OK;
    sigset_t mask = bf_fatal_divert();
    for (int64_t done = 0; done < bytes && !status && !(status = bf_interrupt_check());) {
        size_t count = (size_t)bf_min(256 * BF_MIB, bytes - done);
        ssize_t moved = writing ? pwrite(file->descriptor, data + done, count, offset + done)
                                : pread(file->descriptor, data + done, count, offset + done);
        if (moved > 0)
            done += moved;
        else if (moved < 0 && errno == EINTR)
            continue;
        else if (writing)
            status = unwritten(file, moved ? errno : ENOSPC);
        else
            status =
                bf_fail(BF_FAILED, "cannot read '%s': %s; check that nothing is changing the file",
                        file->name, moved ? strerror(errno) : "it ends early");
    }
    bf_fatal_restore(&mask);
    return status;
}

bf_status bf_file_read(const bf_file *file, int64_t offset, void *data, int64_t bytes)
{
    return transfer(file, offset, data, bytes, false);
}

/* `type` is F_WRLCK or F_UNLCK. Unlocking waits until the NFS server has the written bytes. */
static bf_status lock_range(const bf_file *file, short type, int64_t offset, int64_t bytes)
{
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = offset, .l_len = bytes};
    sigset_t mask = bf_fatal_divert();
    int error = EINTR;
    while (error == EINTR)
        error = fcntl(file->descriptor, F_SETLKW, &range) ? errno : 0;
    bf_fatal_restore(&mask);
    if (!error)
        return BF_OK;
    return bf_fail(BF_FAILED,
                   "cannot lock a part of '%s', as writing on NFS needs: %s; choose another file "
                   "system",
                   file->name, strerror(error));
}

/* An NFS client may send a whole page of which only a part was written, and so undo what another
 * node wrote to the rest. Under a byte-range lock it sends only the written bytes. The ranks'
 * ranges do not overlap, so none waits for another. */
bf_status bf_file_write(const bf_file *file, int64_t offset, const void *data, int64_t bytes)
{
    if (!file->on_nfs || bytes == 0) /* a lock of length 0 would reach to the end of the file */
        return transfer(file, offset, (char *)data, bytes, true);
    bf_status status = lock_range(file, F_WRLCK, offset, bytes);
    if (!status)
        status = transfer(file, offset, (char *)data, bytes, true);
    /* After a failure, closing the file unlocks it. */
    return status ? status : lock_range(file, F_UNLCK, offset, bytes);
}

bf_status bf_file_close(bf_file *file, bool durable)
{
    if (!file->open)
        return BF_OK;
    file->open = false;
    sigset_t mask = bf_fatal_divert();
    int error = durable && fsync(file->descriptor) ? errno : 0;
    if (close(file->descriptor) && !error)
        error = errno;
    bf_fatal_restore(&mask);
    return durable && error ? unwritten(file, error) : BF_OK;
}

bf_status bf_file_unshared(const char *path, const char *reason)
{
    char host[MPI_MAX_PROCESSOR_NAME];
    int length;
    MPI_Get_processor_name(host, &length);
    return bf_fail(BF_INVALID,
                   "node %s does not see '%s' as the first node does (%s); use a file system that "
                   "every node shares",
                   host, path, reason);
}
