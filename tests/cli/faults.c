/* Preloaded into the command, this damages or delays transforms and writes as the variable FAULT
 * says. */
#include <bigfft.h>

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

static int fault_is(const char *name)
{
    const char *fault = getenv("FAULT");
    return fault && strcmp(fault, name) == 0;
}

/* Under "sign", both directions are reversed, so a check of the round trip alone would pass. */
void bigfft_set_direction(bigfft_options *options, int direction)
{
    __typeof__(bigfft_set_direction) *real = dlsym(RTLD_NEXT, "bigfft_set_direction");
    real(options, fault_is("sign") ? -direction : direction);
}

/* Under "axis", every plan transforms the axes 1 and 2, whichever were asked for. */
int bigfft_plan_create(MPI_Comm comm, int dimensions, const int64_t *shape,
                       const bigfft_options *options, bigfft_plan **plan)
{
    __typeof__(bigfft_plan_create) *real = dlsym(RTLD_NEXT, "bigfft_plan_create");
    if (fault_is("axis"))
        bigfft_set_axes((bigfft_options *)options, 2, (int[]){1, 2});
    return real(comm, dimensions, shape, options, plan);
}

static int is_rank_1(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank == 1;
}

static int is_partial_output(int descriptor)
{
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/.bigfft-partial-");
}

/* An NFS stand-in: every file is on NFS, and each write shows the lock that it is under. */
int fstatfs(int descriptor, struct statfs *volume)
{
    __typeof__(fstatfs) *real = dlsym(RTLD_NEXT, "fstatfs64");
    int result = real(descriptor, volume);
    if (fault_is("nfs"))
        volume->f_type = NFS_SUPER_MAGIC;
    return result;
}

static void show_lock(int descriptor, off_t offset, size_t count)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = offset, .l_len = 1};
    if (fcntl(descriptor, F_OFD_GETLK, &lock) || lock.l_type == F_UNLCK)
        lock.l_len = -1;
    fprintf(stderr, "wrote %lld+%zu locked %lld+%lld\n", (long long)offset, count,
            (long long)lock.l_start, (long long)lock.l_len);
}

/* Under "full" and "terminate-writing", half of rank 1's data is written. */
ssize_t pwrite(int descriptor, const void *data, size_t count, off_t offset)
{
    static int calls;
    __typeof__(pwrite) *real = dlsym(RTLD_NEXT, "pwrite64");
    if (!is_partial_output(descriptor))
        return real(descriptor, data, count, offset);
    if (fault_is("nfs"))
        show_lock(descriptor, offset, count);
    int cut = is_rank_1() && (fault_is("full") || fault_is("terminate-writing"));
    if ((cut || fault_is("full-after-one-write")) && calls++) {
        errno = ENOSPC;
        return -1;
    }
    ssize_t result = real(descriptor, data, cut ? count / 2 : count, offset);
    if (cut && fault_is("terminate-writing"))
        raise(SIGTERM);
    if (is_rank_1() && fault_is("kill-writing"))
        raise(SIGKILL);
    return result;
}

/* Stands in for storage that does not answer. The parent of a vfork waits as a writer does, deaf to
 * all but SIGKILL. The child plays the launcher: it sends SIGINT, and SIGKILL if that has no
 * effect.
 */
static void stall_until_killed(void)
{
    pid_t rank = getpid();
    if (syscall(SYS_clone, CLONE_VFORK | SIGCHLD, 0, 0, 0, 0))
        return;
    kill(rank, SIGINT);
    for (int waited = 0; waited < 2000 && getppid() == rank; waited++)
        usleep(10000);
    if (getppid() == rank)
        kill(rank, SIGKILL);
    _exit(0);
}

/* A network file system reports a full quota only when the data is flushed. */
int fsync(int descriptor)
{
    __typeof__(fsync) *real = dlsym(RTLD_NEXT, "fsync");
    if (fault_is("stall") && is_partial_output(descriptor))
        stall_until_killed();
    if (fault_is("interrupt") && is_partial_output(descriptor))
        raise(SIGINT);
    if (!fault_is("quota") || !is_rank_1())
        return real(descriptor);
    errno = EDQUOT;
    return -1;
}

/* Under "terminate-renaming", SIGTERM comes between the renames of the data and of its header. */
int rename(const char *from, const char *to)
{
    __typeof__(rename) *real = dlsym(RTLD_NEXT, "rename");
    int result = real(from, to);
    if (fault_is("terminate-renaming") && strstr(to, ".sigmf-data"))
        raise(SIGTERM);
    return result;
}

/* Under "foreign-group", this fails as it does for a user who is not in the group. */
int fchown(int descriptor, uid_t owner, gid_t group)
{
    __typeof__(fchown) *real = dlsym(RTLD_NEXT, "fchown");
    if (!fault_is("foreign-group"))
        return real(descriptor, owner, group);
    errno = EPERM;
    return -1;
}

/* A stand-in for Open MPI 4.1 on Lustre. It cannot open a symbolic link, and given striping hints
 * it creates the file before it opens it. */
int MPI_File_open(MPI_Comm comm, const char *name, int mode, MPI_Info hints, MPI_File *file)
{
    struct stat about;
    char stripes[16];
    int found = 0;
    if (!fault_is("show-hints"))
        return PMPI_File_open(comm, name, mode, hints, file);
    if (lstat(name, &about) == 0 && S_ISLNK(about.st_mode))
        return MPI_ERR_OTHER;
    if (hints != MPI_INFO_NULL && mode & MPI_MODE_CREATE)
        MPI_Info_get(hints, "striping_factor", sizeof stripes - 1, stripes, &found);
    if (found)
        close(open(name, O_WRONLY | O_CREAT, 0644));
    int result = PMPI_File_open(comm, name, mode, hints, file);
    if (found && result == MPI_SUCCESS)
        fprintf(stderr, "created with striping_factor %s\n", stripes);
    return result;
}

/* Under "slow", rank 1 delays each message. */
int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    if (fault_is("slow") && is_rank_1())
        usleep(100000);
    return PMPI_Isend(data, count, type, to, tag, comm, request);
}

/* Points the symbolic link "now" to the folder with the next readings of the energy counters. */
static void advance_counters(void)
{
    static int step;
    char folder[16];
    snprintf(folder, sizeof folder, "%d", ++step);
    if (symlink(folder, "next") || rename("next", "now"))
        abort();
}

int nanosleep(const struct timespec *wanted, struct timespec *left)
{
    __typeof__(nanosleep) *real = dlsym(RTLD_NEXT, "nanosleep");
    if (fault_is("energy") && wanted->tv_nsec == 500000000 && !is_rank_1())
        advance_counters();
    return real(wanted, left);
}

int bigfft_execute(bigfft_plan *plan, void *input, void *output)
{
    static const bigfft_plan *timed; /* the first plan to run, which alone is damaged */
    __typeof__(bigfft_execute) *real = dlsym(RTLD_NEXT, "bigfft_execute");
    int status = real(plan, input, output), rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (fault_is("energy") && rank == 0)
        advance_counters();
    timed = timed ? timed : plan;
    if (plan != timed || rank != ranks - 1)
        return status;

    int64_t quarter = bigfft_array_length(plan) / 4 * 2;
    double *first = (double *)output + quarter, *second = first + 2 * quarter;
    for (int i = 0; fault_is("swap") && i < 128; i++) {
        double kept = first[i];
        first[i] = second[i];
        second[i] = kept;
    }
    if (fault_is("element"))
        first[6] *= 1.001;
    if (fault_is("nan"))
        first[6] = NAN;
    if (fault_is("kill"))
        raise(SIGKILL);
    if (fault_is("terminate"))
        raise(SIGTERM);
    if (fault_is("warn"))
        raise(SIGUSR1);
    if (fault_is("abort"))
        abort();
    if (fault_is("exit")) /* as OpenMP's library does when it cannot create a thread */
        exit(EXIT_FAILURE);
    return status;
}

/* Under "memory", the node's free memory is read from the file meminfo in the working folder. */
FILE *fopen(const char *path, const char *mode)
{
    __typeof__(fopen) *real = dlsym(RTLD_NEXT, "fopen64");
    return real(fault_is("memory") && strcmp(path, "/proc/meminfo") == 0 ? "meminfo" : path, mode);
}
