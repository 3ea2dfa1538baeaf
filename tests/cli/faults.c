/* Preloaded into the command, this damages or delays transforms and writes as the variable FAULT
 * says. */
#include <bigfft.h>

#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int fault_is(const char *name)
{
    const char *fault = getenv("FAULT");
    return fault && strcmp(fault, name) == 0;
}

/* Both directions flip, so the round trip alone would pass. */
void bigfft_set_direction(bigfft_options *options, int direction)
{
    __typeof__(bigfft_set_direction) *real = dlsym(RTLD_NEXT, "bigfft_set_direction");
    real(options, fault_is("sign") ? -direction : direction);
}

static int is_rank_1(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank == 1;
}

/* Half of rank 1's data is written. */
int MPI_File_write_at(MPI_File file, MPI_Offset offset, const void *data, int count,
                      MPI_Datatype type, MPI_Status *status)
{
    int cut = is_rank_1() && (fault_is("full") || fault_is("terminate-writing"));
    int result = PMPI_File_write_at(file, offset, data, cut ? count / 2 : count, type, status);
    if (cut && fault_is("terminate-writing"))
        raise(SIGTERM);
    if (is_rank_1() && fault_is("kill-writing"))
        raise(SIGKILL);
    return result;
}

/* A network file system reports a full quota only when the data is flushed. */
int fsync(int descriptor)
{
    __typeof__(fsync) *real = dlsym(RTLD_NEXT, "fsync");
    if (!fault_is("quota") || !is_rank_1())
        return real(descriptor);
    errno = EDQUOT;
    return -1;
}

int MPI_File_open(MPI_Comm comm, const char *name, int mode, MPI_Info hints, MPI_File *file)
{
    int result = PMPI_File_open(comm, name, mode, hints, file), found = 0;
    char stripes[16];
    if (fault_is("show-hints") && result == MPI_SUCCESS && mode & MPI_MODE_CREATE)
        MPI_Info_get(hints, "striping_factor", sizeof stripes - 1, stripes, &found);
    if (found)
        fprintf(stderr, "created with striping_factor %s\n", stripes);
    return result;
}

/* Rank 1 straggles. */
int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    if (fault_is("slow") && is_rank_1())
        usleep(100000);
    return PMPI_Isend(data, count, type, to, tag, comm, request);
}

/* The link "now" moves on to the folder with the next readings of the energy counters. */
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
    static const bigfft_plan *timed; /* the first to run; the way back stays sound */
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
    return status;
}
