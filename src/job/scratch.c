#include "src/job/scratch.h"

#include "core/hash.h"
#include "src/io/output.h"
#include "src/io/striping.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A job that was killed keeps its lock until the storage has finished its last request. */
enum { LOCK_ATTEMPTS = 60, LOCK_PAUSE_MICROSECONDS = 50000 };

static const char lock_name[] = "lock";

static bf_status unusable(const char *folder, int error)
{
    return bf_fail(
        BF_INVALID,
        "cannot work out of core (with a scratch file) in '%s': %s; give another --scratch", folder,
        strerror(error));
}

/* The names leave out the output's folder if the work lies in it, so that folder can be moved. A
 * folder that does not exist has no work, and gives the names empty. */
static bf_status find_names(bf_scratch *self, const bf_run *run, bool creates)
{
    const bigfft_job *job = run->job;
    const char *name = job->output ? job->output : job->input;
    char target[PATH_MAX], home[PATH_MAX + 2], parent[PATH_MAX], real_home[PATH_MAX];
    const char *dataset = bf_split_dataset(name, target);
    bf_status status = job->output ? bf_output_target(name, bf_output_format(job), target) : BF_OK;
    if (status)
        return status;
    const char *base = bf_base_name(target);
    snprintf(home, sizeof home, "%.*s.", (int)(base - target), target);
    if (!realpath(home, real_home))
        return creates ? bf_fail(BF_INVALID, "cannot write '%s': %s; choose another output", name,
                                 strerror(errno))
                       : BF_OK;
    if (creates && job->scratch && mkdir(job->scratch, 0777) && errno != EEXIST)
        return unusable(job->scratch, errno);
    if (!realpath(job->scratch ? job->scratch : home, parent))
        return creates ? unusable(job->scratch ? job->scratch : home, errno) : BF_OK;
    uint64_t hash = bf_hash_text(bf_hash_text(!job->output, base), dataset ? dataset : "");
    if (strcmp(parent, real_home) != 0)
        hash = bf_hash_text(bf_hash_text(hash, real_home), parent);
    snprintf(self->tag, sizeof self->tag, "%014" PRIx64, bf_scramble(hash) >> 8);
    snprintf(self->folder, sizeof self->folder, "%s/bigfft-scratch-%s", parent, self->tag);
    snprintf(self->journal, sizeof self->journal, "%s/journal.json", self->folder);
    snprintf(self->data, sizeof self->data, "%s/data", self->folder);
    for (bf_partial which = 0; which < BF_PARTIAL_FILES && job->output; which++)
        bf_partial_name(which, target, self->tag, self->partial[which]);
    return BF_OK;
}

/* Returns an errno. The lock's holder removes its file, so whoever gets the lock next must see
 * whether the file still has its name. */
static int try_lock(bf_scratch *self)
{
    struct stat about;
    int folder = open(self->folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return errno;
    int error = fstat(folder, &about) ? errno : about.st_uid == geteuid() ? 0 : EACCES;
    int lock = error ? -1 : openat(folder, lock_name, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (!error && (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) || fstat(lock, &about)))
        error = errno;
    if (!error && !about.st_nlink)
        error = EWOULDBLOCK;
    if (!error)
        self->lock = bf_file_adopt(lock, self->folder);
    else if (lock >= 0)
        close(lock);
    close(folder);
    return error;
}

bf_status bf_scratch_open(bf_scratch *scratch, const bf_run *run, bool creates)
{
    *scratch = (bf_scratch){0};
    bf_status status = find_names(scratch, run, creates);
    if (status || !*scratch->folder)
        return status;
    int error = EWOULDBLOCK;
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        if (creates && mkdir(scratch->folder, 0700) && errno != EEXIST)
            return unusable(scratch->folder, errno);
        error = try_lock(scratch);
        if (error != EWOULDBLOCK && !(creates && error == ENOENT))
            break;
        usleep(LOCK_PAUSE_MICROSECONDS);
    }
    if (error == EWOULDBLOCK)
        return bf_fail(
            BF_FAILED,
            "another job is working on the same output in '%s'; let it finish, or end it",
            scratch->folder);
    if (error == ENOSYS || error == ENOLCK)
        return bf_fail(BF_INVALID,
                       "'%s' has no file locks, which keep two jobs from sharing it; give "
                       "--scratch on another file system, or have this one mounted with flock",
                       scratch->folder);
    return error && creates ? unusable(scratch->folder, error) : BF_OK;
}

/* What the unfinished output will still take of the scratch's file system. That is nothing where
 * space can be reserved. */
static int64_t unreserved_bytes(const bf_scratch *scratch)
{
    struct stat output, folder;
    if (stat(scratch->partial[BF_DATA_FILE], &output) || stat(scratch->folder, &folder) ||
        output.st_dev != folder.st_dev)
        return 0;
    return bf_max(output.st_size - 512 * output.st_blocks, 0);
}

bf_status bf_scratch_create_file(const bf_scratch *scratch, int64_t bytes)
{
    int descriptor = open(scratch->data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0 || (descriptor = bf_stripe(scratch->data, descriptor, bytes)) < 0)
        return unusable(scratch->folder, errno);
    bf_file file = bf_file_adopt(descriptor, scratch->data);
    bf_status status = bf_file_check_room(&file, bytes + unreserved_bytes(scratch));
    if (status)
        status = bf_fail(status,
                         "the file exceeds memory, so it needs a scratch file as well as the "
                         "output: %s, or another --scratch",
                         bf_message());
    else
        status = bf_file_reserve(&file, bytes);
    bf_status closed = bf_file_close(&file, !status);
    return status ? status : closed;
}

void bf_scratch_clear(const bf_scratch *scratch)
{
    DIR *folder = opendir(scratch->folder);
    if (!folder)
        return;
    if (unlink(scratch->journal) == 0)
        fsync(dirfd(folder));
    for (bf_partial which = 0; which < BF_PARTIAL_FILES; which++)
        unlink(scratch->partial[which]);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, lock_name) != 0)
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}

/* NFS keeps a removed file in its folder until it is closed. */
void bf_scratch_close(bf_scratch *scratch)
{
    if (!scratch->lock.open)
        return;
    char lock[BF_SCRATCH_PATH_BYTES];
    snprintf(lock, sizeof lock, "%s/%s", scratch->folder, lock_name);
    unlink(lock);
    bf_file_close(&scratch->lock, false);
    rmdir(scratch->folder);
}
