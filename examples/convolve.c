/* A circular convolution of 2^K points whose spectra are never put in natural order: three
 * transforms in six exchanges instead of nine. ACCEL names a device for the inverse.
 *
 *   mpicc convolve.c $(pkg-config --cflags --libs bigfft) -lm -o convolve
 *   mpirun -n 4 ./convolve K [ACCEL] */
#include <bigfft.h>

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void check(int status)
{
    if (status != BIGFFT_OK) {
        fprintf(stderr, "%s\n", bigfft_error_message());
        MPI_Abort(MPI_COMM_WORLD, 1);
        exit(1);
    }
}

static double complex chirp(int64_t i)
{
    return cexp(I * sqrt((double)i));
}

/* An element's place does not depend on the device, so the two plans' spectra line up. */
static bigfft_plan *plan_for(int64_t n, int direction, const char *accel)
{
    bigfft_plan *plan;
    bigfft_options *options = bigfft_options_create();
    int inverse = direction == BIGFFT_INVERSE;
    bigfft_set_direction(options, direction);
    bigfft_set_layout(options, inverse ? BIGFFT_INPUT : BIGFFT_OUTPUT, BIGFFT_TRANSPOSED);
    bigfft_set_scale(options, inverse ? 1 / (double)n : 1);
    bigfft_set_in_place(options, 1);
    bigfft_set_accel(options, accel);
    bigfft_set_accel_share(options, 0.5); /* without this call, the scheduler picks the share */
    check(bigfft_plan_create(MPI_COMM_WORLD, 1, &n, options, &plan));
    bigfft_options_destroy(options);
    return plan;
}

int main(int argc, char **argv)
{
    int level, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long log2n = argc > 1 ? strtol(argv[1], NULL, 10) : 20;
    int64_t n = log2n >= 0 && log2n <= BIGFFT_MAX_LOG2N ? INT64_C(1) << log2n : 0;
    bigfft_plan *forward = plan_for(n, BIGFFT_FORWARD, "none");
    bigfft_plan *inverse = plan_for(n, BIGFFT_INVERSE, argc > 2 ? argv[2] : "none");
    void *arrays[2];
    check(bigfft_alloc(forward, &arrays[0]));
    check(bigfft_alloc(forward, &arrays[1]));
    double complex *x = arrays[0], *filter = arrays[1];

    /* The filter adds an echo, at half strength. */
    int64_t delay = n / 3, count = bigfft_local_count(forward, BIGFFT_INPUT);
    int64_t first = bigfft_global_index(forward, BIGFFT_INPUT, 0);
    for (int64_t i = 0; i < count; i++) {
        x[i] = chirp(first + i);
        filter[i] = (first + i == 0) + 0.5 * (first + i == delay);
    }
    check(bigfft_execute(forward, x, x));
    check(bigfft_execute(forward, filter, filter));
    for (int64_t i = 0; i < bigfft_local_count(forward, BIGFFT_OUTPUT); i++)
        x[i] *= filter[i];
    check(bigfft_execute(inverse, x, x));

    double sums[] = {0, (double)bigfft_device_transforms(inverse)};
    for (int64_t i = first; i < first + count; i++) {
        double complex echo = 0.5 * chirp(i < delay ? i - delay + n : i - delay);
        sums[0] += pow(cabs(x[i - first] - chirp(i) - echo), 2);
    }
    MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("RMS error %.1e\nDFTs on devices %.0f\n", sqrt(sums[0] / (double)n), sums[1]);

    bigfft_free(forward, filter);
    bigfft_free(forward, x);
    bigfft_plan_destroy(inverse);
    bigfft_plan_destroy(forward);
    MPI_Finalize();
    return 0;
}
