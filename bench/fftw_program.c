/* An ordinary FFTW-MPI program, which drop_in.py times with and without the drop-in.
 *
 *     fftw_program N WISDOM [in-place] [transposed]
 *
 * It measures plans for N^3 complex doubles from fftw_malloc, keeps their wisdom in a file, and
 * prints the median time of a transform in a series of forward and backward ones. */
#include "core/median.h"

#include <fftw3-mpi.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_TRIPS = 3, MOST_TRIPS = 2000 };

static bool has_word(char **words, const char *word)
{
    while (*words && strcmp(*words, word) != 0)
        words++;
    return *words;
}

static double largest(double value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return value;
}

static double sample(ptrdiff_t index)
{
    return (double)(index * 7919 % 1009) / 1009 - 0.5;
}

/* Times round trips for about a second. Each is scaled back, outside the timing. */
static double time_transform(fftw_plan forward, fftw_plan backward, double *data, ptrdiff_t reals,
                             double points)
{
    double seconds[MOST_TRIPS], total = 0;
    int trips = 0;
    for (; trips < LEAST_TRIPS || (trips < MOST_TRIPS && total < 1); total += seconds[trips++]) {
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();
        fftw_execute(forward);
        fftw_execute(backward);
        seconds[trips] = largest(MPI_Wtime() - start);
        for (ptrdiff_t i = 0; i < reals; i++)
            data[i] *= 1 / points;
    }
    return bf_median(seconds, trips) / 2;
}

int main(int argc, char **argv)
{
    ptrdiff_t n = argc > 2 ? atol(argv[1]) : 0, planes, first_plane;
    if (n < 2) {
        fputs("Usage: fftw_program N WISDOM [in-place] [transposed]\n", stderr);
        return 2;
    }
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    fftw_mpi_init();
    if (rank == 0)
        fftw_import_wisdom_from_filename(argv[2]);
    fftw_mpi_broadcast_wisdom(MPI_COMM_WORLD);

    bool transposed = has_word(argv, "transposed");
    ptrdiff_t room = fftw_mpi_local_size_3d(n, n, n, MPI_COMM_WORLD, &planes, &first_plane);
    fftw_complex *data = fftw_malloc((size_t)room * sizeof *data);
    fftw_complex *spectrum =
        has_word(argv, "in-place") ? data : fftw_malloc((size_t)room * sizeof *data);
    fftw_plan forward =
        fftw_mpi_plan_dft_3d(n, n, n, data, spectrum, MPI_COMM_WORLD, FFTW_FORWARD,
                             FFTW_MEASURE | (transposed ? FFTW_MPI_TRANSPOSED_OUT : 0));
    fftw_plan backward =
        fftw_mpi_plan_dft_3d(n, n, n, spectrum, data, MPI_COMM_WORLD, FFTW_BACKWARD,
                             FFTW_MEASURE | (transposed ? FFTW_MPI_TRANSPOSED_IN : 0));
    fftw_mpi_gather_wisdom(MPI_COMM_WORLD);
    if (rank == 0)
        fftw_export_wisdom_to_filename(argv[2]);

    double *reals = data[0], error = 0;
    ptrdiff_t count = 2 * planes * n * n, first = 2 * first_plane * n * n;
    for (ptrdiff_t i = 0; i < count; i++)
        reals[i] = sample(first + i);
    double seconds = time_transform(forward, backward, reals, count, pow((double)n, 3));
    for (ptrdiff_t i = 0; i < count; i++)
        error += fabs(reals[i] - sample(first + i)) / (double)count;
    bool verified = !largest(!(error < 1e-11));
    if (rank == 0)
        printf("{\"seconds\": %g, \"verified\": %s}\n", seconds, verified ? "true" : "false");
    fftw_destroy_plan(forward);
    fftw_destroy_plan(backward);
    if (spectrum != data)
        fftw_free(spectrum);
    fftw_free(data);
    return MPI_Finalize();
}
