#include "src/io/hdf5/update.h"

#include "core/hash.h"
#include "core/save.h"
#include "src/io/container.h"
#include "src/io/hdf5/writer.h"
#include "src/io/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COPY_BYTES = 4 << 20, METADATA_BYTES = 64 << 10 };

bf_status bf_hdf5_check_output(const char *name)
{
    char path[PATH_MAX];
    const char *dataset = bf_split_dataset(name, path);
    const char *last = dataset ? bf_base_name(dataset) : "";
    if (!*last || strcmp(last, ".") == 0)
        return bf_fail(BF_INVALID, "'%s' names no dataset; give one, as in '%s:/spectrum'", name,
                       path);
    return bf_hdf5_require(path);
}

static int64_t dataset_bytes(const bf_contents *contents)
{
    return bf_contents_elements(contents) * bf_type_bytes(contents->type);
}

static bf_status copy_bytes(const bf_file *from, int64_t source, const bf_file *to, int64_t target,
                            int64_t bytes)
{
    char *buffer = malloc(COPY_BYTES);
    bf_status status = buffer ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate the file's buffer");
    for (int64_t done = 0; done < bytes && !status; done += COPY_BYTES) {
        int64_t some = bf_min(COPY_BYTES, bytes - done);
        if (!(status = bf_file_read(from, source + done, buffer, some)))
            status = bf_file_write(to, target + done, buffer, some);
    }
    free(buffer);
    return status;
}

/* Gives the state of the file that is now at the path, or zeros. It is opened for that, because an
 * NFS client may answer stat from its cache. Returns the descriptor, or -1 with errno set. */
static int open_present(const char *path, struct stat *about)
{
    *about = (struct stat){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor >= 0)
        fstat(descriptor, about);
    return descriptor;
}

static bf_status open_older(bf_hdf5_update *self)
{
    bf_file_close(&self->older, false);
    int descriptor = open_present(self->path, &self->copied);
    if (descriptor < 0)
        return errno == ENOENT
                   ? BF_OK
                   : bf_fail(BF_INVALID, "cannot add to '%s': %s; choose another output",
                             self->path, strerror(errno));
    self->older = bf_file_adopt(descriptor, self->path);
    if (S_ISREG(self->copied.st_mode) && self->copied.st_size &&
        !bf_is_hdf5_file(descriptor, self->copied.st_size))
        return bf_fail(BF_INVALID,
                       "'%s' is not an HDF5 or netCDF-4 file, and would be lost; choose another "
                       "output, or remove it",
                       self->path);
    return bf_file_exclude_writers(&self->older);
}

bf_status bf_hdf5_update_begin(bf_hdf5_update *self, bf_contents *contents, bf_file *file)
{
    bf_status status = open_older(self);
    int64_t older_bytes = self->copied.st_size, bytes = older_bytes + dataset_bytes(contents);
    int descriptor;
    if (status || (status = bf_partial_create(self->which, self->path, bytes, &descriptor)))
        return status;
    *file = bf_file_adopt(descriptor, self->path);
    if ((status = bf_file_check_room(file, bytes + METADATA_BYTES)))
        return older_bytes ? bf_fail(status, "%s. Adding a dataset to a file takes a copy of it",
                                     bf_message())
                           : status;
    if ((status = copy_bytes(&self->older, 0, file, 0, older_bytes)))
        return status;
    return bf_hdf5_add_dataset(bf_partial_path(self->which), !older_bytes, self->path,
                               self->dataset, contents);
}

uint64_t bf_hdf5_older_version(const bf_hdf5_update *self)
{
    const struct stat *older = &self->copied;
    return BF_HASH_NUMBERS(older->st_ino, older->st_size, older->st_mtim.tv_sec,
                           older->st_mtim.tv_nsec);
}

bf_status bf_hdf5_update_resume(bf_hdf5_update *self, uint64_t older_version)
{
    bf_status status = open_older(self);
    if (bf_hdf5_older_version(self) != older_version)
        self->copied.st_size = -1; /* no file has this size, so it counts as changed */
    return status;
}

static bool is_same_file(const struct stat *first, const struct stat *second)
{
    return first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}

/* The lock is on a hidden file beside the output, since on NFS a lock on the output itself would
 * wait for all of its readers. Its holder removes that file, so whoever gets the lock next must see
 * whether it still has the name. Where there are no locks, the job goes on without one. */
static bf_status wait_for_other_jobs(bf_hdf5_update *self)
{
    char target[PATH_MAX];
    if (bf_follow_links(self->path, target))
        return BF_OK;
    const char *name = bf_base_name(target);
    snprintf(self->lock_path, sizeof self->lock_path, "%.*s.bigfft-lock-%016" PRIx64,
             (int)(name - target), target, bf_hash(name, strlen(name)));
    bf_status status = BF_OK;
    while (!self->lock.open && !(status = bf_interrupt_check())) {
        int descriptor = open(self->lock_path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
        if (descriptor < 0)
            return BF_OK;
        fchmod(descriptor, 0666); /* other users' jobs may write the same output */
        struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
        struct stat locked, named;
        if (fcntl(descriptor, F_SETLKW, &whole)
                ? errno != EINTR && errno != ESTALE
                : !fstat(descriptor, &locked) && !stat(self->lock_path, &named) &&
                      is_same_file(&locked, &named))
            self->lock = bf_file_adopt(descriptor, self->lock_path);
        else
            close(descriptor);
    }
    return status;
}

static bool has_changed(const bf_hdf5_update *self)
{
    struct stat now;
    int descriptor = open_present(self->path, &now);
    if (descriptor >= 0)
        close(descriptor);
    return !is_same_file(&now, &self->copied) || now.st_size != self->copied.st_size ||
           now.st_mtim.tv_sec != self->copied.st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != self->copied.st_mtim.tv_nsec;
}

static bf_status move_to_newer_file(bf_hdf5_update *self, bf_contents *contents)
{
    int descriptor = open(bf_partial_path(self->which), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return bf_fail(BF_FAILED, "cannot read back '%s': %s; check the file system", self->path,
                       strerror(errno));
    bf_file written = bf_file_adopt(descriptor, self->path), newer = {0};
    int64_t offset = contents->offset;
    bf_partial_discard(self->which);
    bf_status status = bf_hdf5_update_begin(self, contents, &newer);
    if (!status)
        status = copy_bytes(&written, offset, &newer, contents->offset, dataset_bytes(contents));
    bf_file_close(&written, false);
    bf_status closed = bf_file_close(&newer, !status);
    return status ? status : closed;
}

bf_status bf_hdf5_update_finish(bf_hdf5_update *self, bf_contents *contents)
{
    bf_status status = wait_for_other_jobs(self);
    return status || !has_changed(self) ? status : move_to_newer_file(self, contents);
}

void bf_hdf5_update_end(bf_hdf5_update *self)
{
    if (self->lock.open)
        unlink(self->lock_path);
    bf_file_close(&self->lock, false);
    bf_file_close(&self->older, false);
}
