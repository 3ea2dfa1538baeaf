/* Finds a tone in 2^K points distributed over the ranks, on arrays from plain malloc.
 *
 *   mpicc tone.c $(pkg-config --cflags --libs bigfft) -lm -o tone && mpirun -n 4 ./tone 24 */
#include <bigfft.h>

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void require(int condition, const char *message)
{
    if (!condition) {
        fprintf(stderr, "%s\n", message);
        MPI_Abort(MPI_COMM_WORLD, 1);
        exit(1);
    }
}

int main(int argc, char **argv)
{
    int level, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long log2n = argc > 1 ? strtol(argv[1], NULL, 10) : 20;
    require(log2n >= 3 && log2n <= BIGFFT_MAX_LOG2N, "K must be from 3 to 48");
    int64_t n = INT64_C(1) << log2n;

    bigfft_plan *plan;
    bigfft_options *options = bigfft_options_create();
    bigfft_set_planned_arrays(options, 2); /* fail now if they would not fit */
    int status = bigfft_plan_create(MPI_COMM_WORLD, 1, &n, options, &plan);
    bigfft_options_destroy(options);
    require(status == BIGFFT_OK, bigfft_error_message());

    /* Arrays from bigfft_alloc would be faster: they are aligned, and on huge pages. */
    size_t bytes = (size_t)(bigfft_array_length(plan) + 1) * sizeof(double complex);
    double complex *x = malloc(bytes), *y = malloc(bytes);
    require(x && y, "out of memory");
    for (int64_t i = 0; i < bigfft_local_count(plan, BIGFFT_INPUT); i++) {
        double turns = (double)(5 * bigfft_global_index(plan, BIGFFT_INPUT, i) % n) / (double)n;
        x[i] = cexp(2 * acos(-1) * turns * I);
    }

    double seconds = 0;
    for (int run = 0; run < 2; run++) { /* the first run also pays for y's page faults */
        seconds = -MPI_Wtime();
        require(bigfft_execute(plan, x, y) == BIGFFT_OK, bigfft_error_message());
        seconds += MPI_Wtime();
    }

    for (int64_t i = 0; i < bigfft_local_count(plan, BIGFFT_OUTPUT); i++)
        if (cabs(y[i]) > 1e-9 * (double)n)
            printf("bin %lld has amplitude %.6f\n",
                   (long long)bigfft_global_index(plan, BIGFFT_OUTPUT, i), cabs(y[i]) / (double)n);
    if (rank == 0)
        printf("%.6f seconds\n", seconds);

    free(x);
    free(y);
    bigfft_plan_destroy(plan);
    MPI_Finalize();
    return 0;
}
