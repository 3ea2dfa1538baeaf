/* Solves Poisson's equation, laplacian(u) = f, in a periodic cube of side 2 pi, and prints the
 * error. The ranks hold pencils. docs/solvers.md goes through it.
 *
 *   mpicc poisson.c $(pkg-config --cflags --libs bigfft) -lm -o poisson
 *   mpirun -n 4 ./poisson */
#include <bigfft.h>

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 64 };

/* Every rank gets the same status. */
static void check(int status)
{
    if (status != BIGFFT_OK) {
        fprintf(stderr, "%s\n", bigfft_error_message());
        MPI_Abort(MPI_COMM_WORLD, 1);
        exit(1);
    }
}

static bigfft_plan *plan_for(int direction)
{
    bigfft_plan *plan;
    bigfft_options *options = bigfft_options_create();
    bigfft_set_direction(options, direction);
    bigfft_set_real(options, 1);
    bigfft_set_layout(options, BIGFFT_INPUT, BIGFFT_PENCIL);
    bigfft_set_layout(options, BIGFFT_OUTPUT, BIGFFT_PENCIL);
    bigfft_set_scale(options, direction == BIGFFT_INVERSE ? 1.0 / (N * N * N) : 1);
    check(bigfft_plan_create(MPI_COMM_WORLD, 3, (const int64_t[]){N, N, N}, options, &plan));
    bigfft_options_destroy(options);
    return plan;
}

/* The exact solution at a point of the grid. Its Laplacian is -14 times itself. */
static double solution(int64_t i, int64_t j, int64_t l)
{
    double spacing = 2 * acos(-1) / N;
    return sin(spacing * (double)i) * cos(2 * spacing * (double)j) * sin(3 * spacing * (double)l);
}

static void set_right_hand_side(const bigfft_plan *forward, double *u)
{
    int64_t start[3], count[3], stride[3];
    bigfft_local_box(forward, BIGFFT_INPUT, start, count);
    bigfft_local_strides(forward, BIGFFT_INPUT, stride);
    for (int64_t i = 0; i < count[0]; i++)
        for (int64_t j = 0; j < count[1]; j++)
            for (int64_t l = 0; l < count[2]; l++)
                u[i * stride[0] + j * stride[1] + l * stride[2]] =
                    -14 * solution(start[0] + i, start[1] + j, start[2] + l);
}

static void invert_laplacian(const bigfft_plan *forward, double complex *spectrum)
{
    int64_t count[3], stride[3];
    double k[3][N];
    bigfft_local_strides(forward, BIGFFT_OUTPUT, stride);
    for (int axis = 0; axis < 3; axis++)
        count[axis] = bigfft_local_wavenumbers(forward, axis, k[axis]);
    for (int64_t j = 0; j < count[1]; j++)
        for (int64_t i = 0; i < count[0]; i++)
            for (int64_t l = 0; l < count[2]; l++) {
                double k_squared = k[0][i] * k[0][i] + k[1][j] * k[1][j] + k[2][l] * k[2][l];
                double factor = k_squared > 0 ? -1 / k_squared : 0;
                spectrum[i * stride[0] + j * stride[1] + l * stride[2]] *= factor;
            }
}

/* Over all ranks. This loop goes through the elements without the box and its strides. */
static double rms_error(const bigfft_plan *forward, const double *u)
{
    double sum = 0;
    for (int64_t i = 0; i < bigfft_local_count(forward, BIGFFT_INPUT); i++) {
        int64_t index = bigfft_global_index(forward, BIGFFT_INPUT, i);
        double exact = solution(index / N / N, index / N % N, index % N);
        sum += pow(u[bigfft_local_offset(forward, BIGFFT_INPUT, i)] - exact, 2);
    }
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sqrt(sum / (N * N * N));
}

int main(int argc, char **argv)
{
    int level, rank, rows, columns;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    bigfft_plan *forward = plan_for(BIGFFT_FORWARD), *inverse = plan_for(BIGFFT_INVERSE);
    void *u, *spectrum;
    check(bigfft_alloc_side(forward, BIGFFT_INPUT, &u));
    check(bigfft_alloc_side(forward, BIGFFT_OUTPUT, &spectrum));

    set_right_hand_side(forward, u);
    check(bigfft_execute(forward, u, spectrum));
    invert_laplacian(forward, spectrum);
    check(bigfft_execute(inverse, spectrum, u));

    double error = rms_error(forward, u);
    bigfft_plan_grid(forward, &rows, &columns);
    if (rank == 0)
        printf("on %d x %d ranks, the RMS error is %.1e\n", rows, columns, error);

    bigfft_free(forward, u);
    bigfft_free(forward, spectrum);
    bigfft_plan_destroy(inverse);
    bigfft_plan_destroy(forward);
    MPI_Finalize();
    return error < 1e-13 ? 0 : 1;
}
