/* Preloaded into the command, this damages or delays real transforms as the variable FAULT says. */
#include <bigfft.h>

#include <dlfcn.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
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

/* Rank 1 straggles. */
int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (fault_is("slow") && rank == 1)
        usleep(100000);
    return PMPI_Isend(data, count, type, to, tag, comm, request);
}

int bigfft_execute(bigfft_plan *plan, void *input, void *output)
{
    static const bigfft_plan *timed; /* the first to run; the way back stays sound */
    __typeof__(bigfft_execute) *real = dlsym(RTLD_NEXT, "bigfft_execute");
    int status = real(plan, input, output), rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    timed = timed ? timed : plan;
    if (plan != timed || rank != ranks - 1)
        return status;

    int64_t quarter = bigfft_local_count(plan, BIGFFT_OUTPUT) / 4 * 2;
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
    if (fault_is("terminate"))
        raise(SIGTERM);
    return status;
}
