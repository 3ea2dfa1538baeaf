#include "src/io/file.h"

#include "core/arith.h"
#include "src/io/fatal.h"
#include "src/io/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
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

/* The alignment is cut from a plain block, because glibc 2.36 seldom reuses the blocks of
 * aligned_alloc: a buffer for each transfer would make the process grow by hundreds of MiB. */
bf_aligned_buffer bf_aligned_buffer_allocate(int64_t bytes)
{
    size_t page = (size_t)getpagesize();
    char *block = malloc((size_t)bytes + page);
    return (bf_aligned_buffer){block, block ? block + (page - (uintptr_t)block % page) : NULL};
}

/* Pages that the cache has are dropped, since a large one might span both kinds of transfer. Some
 * file systems open a file for direct I/O and then refuse every transfer, so one is tried. */
void bf_file_bypass_cache(bf_file *file)
{
    int64_t size = lseek(file->descriptor, 0, SEEK_END);
    if (file->on_nfs || size < BF_LEAST_DIRECT_FILE_BYTES)
        return;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file->descriptor);
    bool writes = (fcntl(file->descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
    size_t page = (size_t)getpagesize();
    void *trial = aligned_alloc(page, page);
    file->direct = open(path, (writes ? O_RDWR : O_RDONLY) | O_DIRECT | O_CLOEXEC);
    if (file->direct >= 0 && trial && pread(file->direct, trial, page, (off_t)page) > 0)
        file->direct_bytes = size - size % (int64_t)page;
    free(trial);
    if (!file->direct_bytes && file->direct >= 0)
        close(file->direct);
    if (file->direct_bytes && writes)
        posix_fadvise(file->descriptor, 0, 0, POSIX_FADV_DONTNEED);
}

static bf_status unwritten(const bf_file *file, int error)
{
    return bf_fail(BF_FAILED, "cannot write '%s': %s; check the free space and your quota",
                   file->name, strerror(error));
}

/* Linux moves less than 2 GiB in one call, and may move less than it is asked to. The cache takes
 * over a direct transfer that is refused, as for blocks larger than a page or a device's memory. */
static bf_status move_bytes(const bf_file *file, int descriptor, int64_t offset, char *data,
                            int64_t bytes, bool writing)
{
    bf_status status = BF_OK;
    sigset_t mask = bf_fatal_divert();
    for (int64_t done = 0; done < bytes && !status && !(status = bf_interrupt_check());) {
        size_t count = (size_t)bf_min(256 * BF_MIB, bytes - done);
        ssize_t moved = writing ? pwrite(descriptor, data + done, count, offset + done)
                                : pread(descriptor, data + done, count, offset + done);
        if (moved > 0)
            done += moved;
        else if (moved < 0 && errno == EINTR)
            continue;
        else if (moved < 0 && (errno == EINVAL || errno == EFAULT) &&
                 descriptor != file->descriptor)
            descriptor = file->descriptor;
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

static bf_range pages_within(bf_range bytes)
{
    int64_t page = getpagesize();
    return (bf_range){bf_round_up(bytes.begin, page), bytes.end / page * page};
}

static bf_range pages_around(bf_range bytes)
{
    int64_t page = getpagesize();
    return (bf_range){bytes.begin / page * page, bf_round_up(bytes.end, page)};
}

/* Direct I/O moves whole pages of the file to and from whole pages of memory. Any other data goes
 * through a buffer, into which the pages around it are read. */
static bf_status move_directly(const bf_file *file, bf_range bytes, char *data, bool writing)
{
    const bf_range pages = pages_around(bytes);
    size_t page = (size_t)getpagesize();
    if ((uintptr_t)data % page == 0 && bf_length(pages) == bf_length(bytes))
        return move_bytes(file, file->direct, bytes.begin, data, bf_length(bytes), writing);
    int64_t room = bf_min(bf_length(pages), BF_MIB);
    const bf_aligned_buffer buffer = bf_aligned_buffer_allocate(room);
    bf_status status =
        buffer.data ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate the file's buffer");
    for (int64_t done = 0; done < bf_length(pages) && !status; done += room) {
        const bf_range part = bf_part(pages, room, done / room), wanted = bf_intersect(part, bytes);
        char *own = data + (wanted.begin - bytes.begin),
             *moved = buffer.data + (wanted.begin - part.begin);
        if (writing)
            memcpy(moved, own, (size_t)bf_length(wanted));
        status = move_bytes(file, file->direct, part.begin, buffer.data, bf_length(part), writing);
        if (!writing)
            memcpy(own, moved, (size_t)bf_length(wanted));
    }
    free(buffer.block);
    return status;
}

/* A part of a page is written through the cache, where it meets the rest of that page. That takes
 * two more requests, which only a long write repays. A partial page at the end of the file is read
 * through the cache too. */
static bf_status transfer(const bf_file *file, int64_t offset, char *data, int64_t count,
                          bool writing)
{
    const bf_range bytes = {offset, offset + count};
    const bf_range direct =
        writing ? pages_within(bytes) : bf_intersect(bytes, (bf_range){0, file->direct_bytes});
    int64_t least = (bf_length(direct) < count ? 8 : 1) * (int64_t)BF_LEAST_DIRECT_BYTES;
    if (!file->direct_bytes || bf_length(direct) < least)
        return move_bytes(file, file->descriptor, offset, data, count, writing);
    bf_status status;
    if ((status =
             move_bytes(file, file->descriptor, offset, data, direct.begin - offset, writing)) ||
        (status = move_directly(file, direct, data + (direct.begin - offset), writing)))
        return status;
    return move_bytes(file, file->descriptor, direct.end, data + (direct.end - offset),
                      bytes.end - direct.end, writing);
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

bf_status bf_file_check_room(const bf_file *file, int64_t bytes)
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

bf_status bf_file_resize(const bf_file *file, int64_t bytes)
{
    return ftruncate(file->descriptor, bytes) ? unwritten(file, errno) : BF_OK;
}

bf_status bf_file_exclude_writers(const bf_file *file)
{
    if (flock(file->descriptor, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return BF_OK;
    return bf_fail(BF_INVALID, "'%s' is open for writing in some program; close it there first",
                   file->name);
}

bf_status bf_file_reserve(const bf_file *file, int64_t bytes)
{
    int error = EINTR;
    while (error == EINTR)
        error = fallocate(file->descriptor, 0, 0, bytes) ? errno : 0;
    if (error != EOPNOTSUPP)
        return error ? unwritten(file, error) : BF_OK;
    return lseek(file->descriptor, 0, SEEK_END) < bytes ? bf_file_resize(file, bytes) : BF_OK;
}

void bf_file_expect_jumps(const bf_file *file)
{
    posix_fadvise(file->descriptor, 0, 0, POSIX_FADV_RANDOM);
}

/* Linux follows one such hint only up to the size of the device's largest request. */
void bf_file_read_ahead(const bf_file *file, int64_t offset, int64_t bytes)
{
    const int64_t most = 512 * BF_KIB;
    for (int64_t done = 0; done < bytes && !file->direct_bytes; done += most)
        posix_fadvise(file->descriptor, offset + done, bf_min(most, bytes - done),
                      POSIX_FADV_WILLNEED);
}

/* Short ranges are left to the flush, which can join them with their neighbours. */
void bf_file_start_flushing(const bf_file *file, int64_t offset, int64_t bytes)
{
    if (file->direct_bytes || bytes < 128 * BF_KIB)
        return;
    sigset_t mask = bf_fatal_divert();
    sync_file_range(file->descriptor, offset, bytes, SYNC_FILE_RANGE_WRITE);
    bf_fatal_restore(&mask);
}

bf_status bf_file_flush(const bf_file *file)
{
    sigset_t mask = bf_fatal_divert();
    int error = fdatasync(file->descriptor) ? errno : 0;
    bf_fatal_restore(&mask);
    return error ? unwritten(file, error) : BF_OK;
}

bf_status bf_file_close(bf_file *file, bool durable)
{
    if (!file->open)
        return BF_OK;
    file->open = false;
    if (file->direct_bytes)
        close(file->direct);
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
