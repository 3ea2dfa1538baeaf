/* Preloaded into a job out of core, this counts its panels, and stands in for disks and for a batch
 * system. It also aborts if the journal is replaced while any written data is not yet flushed.
 *
 *   PANEL_LOG      a file to which rank 0 adds a byte for each panel that it transforms
 *   PANEL_SECONDS  the time by which each panel is delayed
 *   FREE_BYTES     what every file system has free
 *   FAULT_PANEL    the panel of this run, from 1, after whose transform the last rank has the fault
 *   FAULT          a signal's number, "full" for writes that fail, "quota" for flushes that fail,
 *                  "direct" for direct writes that are refused, or "element" for a wrong result
 *   EARLY_SIGNAL   a signal that comes while the disk space is checked, before any panel */
#include <bigfft.h>

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

static atomic_bool failing, unflushed;

static double number_of(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtod(text, NULL) : 0;
}

static bool fails_by(const char *name)
{
    const char *fault = getenv("FAULT");
    return failing && fault && strcmp(fault, name) == 0;
}

static bool holds_data(int descriptor)
{
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, "bigfft-") &&
           !strstr(path, "journal");
}

int bigfft_execute(bigfft_plan *plan, void *input, void *output)
{
    static int panels;
    __typeof__(bigfft_execute) *real = dlsym(RTLD_NEXT, "bigfft_execute");
    int status = real(plan, input, output), rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const char *path = getenv("PANEL_LOG");
    FILE *log = path && rank == 0 ? fopen(path, "ae") : NULL;
    if (log) {
        fputc('.', log);
        fclose(log);
    }
    usleep((useconds_t)(1e6 * number_of("PANEL_SECONDS")));
    if (++panels != (int)number_of("FAULT_PANEL") || rank != ranks - 1)
        return status;
    failing = true;
    if (fails_by("element"))
        ((double *)output)[2] += 1e-3;
    if (number_of("FAULT") > 0)
        raise((int)number_of("FAULT"));
    return status;
}

ssize_t pwrite(int descriptor, const void *data, size_t count, off_t offset)
{
    __typeof__(pwrite) *real = dlsym(RTLD_NEXT, "pwrite64");
    if (!holds_data(descriptor))
        return real(descriptor, data, count, offset);
    unflushed = true;
    if (fails_by("direct") && fcntl(descriptor, F_GETFL) & O_DIRECT) {
        errno = EINVAL;
        return -1;
    }
    if (!fails_by("full"))
        return real(descriptor, data, count, offset);
    errno = ENOSPC;
    return -1;
}

/* A flush that fails has lost data, as it has on a network file system. */
int fdatasync(int descriptor)
{
    __typeof__(fdatasync) *real = dlsym(RTLD_NEXT, "fdatasync");
    if (fails_by("quota")) {
        errno = EDQUOT;
        return -1;
    }
    usleep(1000); /* so that a journal that did not wait would come first */
    int result = real(descriptor);
    unflushed = false;
    return result;
}

int rename(const char *from, const char *to)
{
    __typeof__(rename) *real = dlsym(RTLD_NEXT, "rename");
    if (unflushed && strstr(to, "journal.json"))
        abort();
    return real(from, to);
}

int fstatvfs(int descriptor, struct statvfs *volume)
{
    __typeof__(fstatvfs) *real = dlsym(RTLD_NEXT, "fstatvfs64");
    int result = real(descriptor, volume);
    if (number_of("EARLY_SIGNAL") > 0)
        raise((int)number_of("EARLY_SIGNAL"));
    if (number_of("FREE_BYTES") > 0)
        volume->f_bavail = (fsblkcnt_t)number_of("FREE_BYTES") / volume->f_frsize;
    return result;
}
