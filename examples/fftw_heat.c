/* An ordinary FFTW-MPI program, which knows nothing of bigfft, to try the drop-in on. It lets a
 * wave decay by the heat equation in a periodic cube of side 2 pi, and prints the time of a step
 * and the error. docs/fftw-drop-in.md runs it.
 *
 *   mpicc fftw_heat.c -lfftw3_mpi -lfftw3 -lm -o heat
 *   mpirun -n 2 ./heat [POINTS_ON_AN_AXIS] */
#include <complex.h>
#include <fftw3-mpi.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 10 };
static const double time_step = 0.01;

/* This rank has the planes from `first` on, and in the transposed spectrum from `first_out` on. */
static ptrdiff_t n, bins, planes, first, planes_out, first_out;

/* Its wave vector is (1, 2, 3), so it decays as exp(-14 t). A row is numbered within the rank. */
static double wave(ptrdiff_t row, ptrdiff_t column)
{
    ptrdiff_t phase = first + row / n + 2 * (row % n) + 3 * column;
    return cos(2 * acos(-1) * (double)(phase % n) / (double)n);
}

/* The decay in one step along one axis, times that axis's part of the scaling by 1/n^3. */
static double damping(ptrdiff_t index)
{
    double k = (double)(index <= n / 2 ? index : index - n);
    return exp(-k * k * time_step) / (double)n;
}

static void damp(double complex *spectrum, const double *factors)
{
    for (ptrdiff_t row = 0; row < planes_out * n; row++) {
        double factor = factors[first_out + row / n] * factors[row % n];
        for (ptrdiff_t column = 0; column < bins; column++)
            spectrum[row * bins + column] *= factor * factors[column];
    }
}

static double largest_error(const double *u)
{
    double error = 0, decay = exp(-14 * STEPS * time_step);
    for (ptrdiff_t row = 0; row < planes * n; row++)
        for (ptrdiff_t column = 0; column < n; column++)
            error = fmax(error, fabs(u[row * 2 * bins + column] - decay * wave(row, column)));
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return error;
}

int main(int argc, char **argv)
{
    n = argc > 1 ? strtol(argv[1], NULL, 10) : 256;
    if (n < 8 || n > 65536) {
        fputs("usage: heat [POINTS_ON_AN_AXIS], from 8 to 65536\n", stderr);
        return 1;
    }
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Comm_rank(comm, &rank);
    fftw_mpi_init();

    bins = n / 2 + 1;
    ptrdiff_t length = fftw_mpi_local_size_3d_transposed(n, n, bins, comm, &planes, &first,
                                                         &planes_out, &first_out);
    double complex *spectrum = fftw_alloc_complex((size_t)length);
    double *u = (double *)spectrum, *factors = fftw_alloc_real((size_t)n);
    if (!spectrum || !factors) {
        fputs("heat: out of memory\n", stderr);
        MPI_Abort(comm, 1);
        return 1;
    }
    fftw_plan forward = fftw_mpi_plan_dft_r2c_3d(n, n, n, u, spectrum, comm,
                                                 FFTW_MEASURE | FFTW_MPI_TRANSPOSED_OUT);
    fftw_plan inverse =
        fftw_mpi_plan_dft_c2r_3d(n, n, n, spectrum, u, comm, FFTW_MEASURE | FFTW_MPI_TRANSPOSED_IN);

    for (ptrdiff_t index = 0; index < n; index++)
        factors[index] = damping(index);
    for (ptrdiff_t row = 0; row < planes * n; row++)
        for (ptrdiff_t column = 0; column < n; column++)
            u[row * 2 * bins + column] = wave(row, column);

    double start = MPI_Wtime();
    for (int step = 0; step < STEPS; step++) {
        fftw_execute(forward);
        damp(spectrum, factors);
        fftw_execute(inverse);
    }
    double seconds = (MPI_Wtime() - start) / STEPS, error = largest_error(u);
    if (rank == 0)
        printf("a step takes %.4f s; the largest error is %.1e\n", seconds, error);

    fftw_destroy_plan(inverse);
    fftw_destroy_plan(forward);
    fftw_free(factors);
    fftw_free(spectrum);
    MPI_Finalize();
    return error < 1e-13 ? 0 : 1;
}
