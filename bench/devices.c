/* A SIMULATION of plug-in devices of the China Accelerator's length, beside the real CPU. The
 * device only lets time pass, so what is timed is the host's work around it.
 *
 * Usage: [mpirun -n P] devices SPEED SHARE LOG2N...
 * The device is SPEED times as fast as all threads of its rank, or takes no time if that is inf.
 * SHARE fixes its share, or is -1 for FAIA. */
#include "core/median.h"

#include <bigfft.h>
#include <fftw3.h>
#include <math.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { LENGTH = 1 << 18, SLOTS = 4, WARM_UPS = 4, ROUNDS = 9, TIMED_DFTS = 64 };
enum { DEVICE, CPU, CLASSIC, RIVALS };

typedef struct {
    fftw_plan fft; /* set while bigfft plans, since planning checks the device's results */
    double seconds_each, busy_until, done_at[SLOTS];
} paced_device;

static void require(int status)
{
    if (status) {
        fprintf(stderr, "devices: %s\n", bigfft_error_message());
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
}

static int submit(void *context, int slot, void *data, int64_t length, int64_t batch, int sign)
{
    paced_device *self = context;
    (void)length, (void)batch, (void)sign;
    if (self->fft)
        fftw_execute_dft(self->fft, data, data);
    self->done_at[slot] = self->busy_until =
        fmax(self->busy_until, omp_get_wtime()) + self->seconds_each;
    return BIGFFT_CALL_RUNNING;
}

static int poll(void *context, int slot)
{
    const paced_device *self = context;
    return omp_get_wtime() >= self->done_at[slot] ? BIGFFT_CALL_DONE : BIGFFT_CALL_RUNNING;
}

typedef struct {
    bigfft_plan *plan;
    void *input, *output;
    double seconds[ROUNDS];
} rival;

/* Takes the options over. The arrays are zeros, so the device's wrong results stay finite. */
static rival rival_of(MPI_Comm comm, int64_t length, bigfft_options *options)
{
    rival made = {0};
    require(bigfft_plan_create(comm, 1, &length, options, &made.plan));
    require(bigfft_alloc(made.plan, &made.input));
    require(bigfft_alloc(made.plan, &made.output));
    bigfft_options_destroy(options);
    return made;
}

/* Times the rivals in turn. */
static void race(rival *rivals, int count)
{
    for (int round = -WARM_UPS; round < ROUNDS; round++) {
        for (rival *each = rivals; each < rivals + count; each++) {
            MPI_Barrier(MPI_COMM_WORLD);
            double start = omp_get_wtime();
            require(bigfft_execute(each->plan, each->input, each->output));
            MPI_Barrier(MPI_COMM_WORLD);
            each->seconds[round < 0 ? 0 : round] = omp_get_wtime() - start;
        }
    }
}

/* Frees a rival, and returns its median time. */
static double finish(rival *self)
{
    bigfft_free(self->plan, self->input);
    bigfft_free(self->plan, self->output);
    bigfft_plan_destroy(self->plan);
    return bf_median(self->seconds, ROUNDS);
}

static double cpu_seconds_for_a_dft(void)
{
    bigfft_options *options = bigfft_options_create();
    bigfft_set_batch(options, TIMED_DFTS);
    rival batch = rival_of(MPI_COMM_SELF, LENGTH, options);
    race(&batch, 1);
    return finish(&batch) / TIMED_DFTS;
}

static rival rival_with_device(paced_device *device, double share, int64_t points)
{
    bigfft_options *options = bigfft_options_create();
    fftw_complex *sample = fftw_alloc_complex(LENGTH);
    device->fft = fftw_plan_dft_1d(LENGTH, sample, sample, FFTW_FORWARD, FFTW_ESTIMATE);
    bigfft_set_accel_share(options, share);
    bigfft_add_device(options, &(bigfft_device){.size = sizeof(bigfft_device),
                                                .name = "paced",
                                                .context = device,
                                                .length = LENGTH,
                                                .max_batch = 1,
                                                .element_bytes = sizeof(fftw_complex),
                                                .slots = SLOTS,
                                                .submit = submit,
                                                .poll = poll});
    rival made = rival_of(MPI_COMM_WORLD, points, options);
    fftw_destroy_plan(device->fft);
    fftw_free(sample);
    device->fft = NULL;
    return made;
}

/* The rivals on the CPU share the first one's arrays, so that large sizes fit. */
static void compare(paced_device *device, double share, int bits, bool prints)
{
    int64_t points = (int64_t)1 << bits;
    rival rivals[RIVALS] = {rival_with_device(device, share, points)};
    for (int r = CPU; r < RIVALS; r++) {
        bigfft_options *options = bigfft_options_create();
        bigfft_set_algorithm(options, r == CPU ? "pipeline" : "sixstep");
        bigfft_set_plan_time(options, 10);
        rivals[r] = rivals[DEVICE];
        require(bigfft_plan_create(MPI_COMM_WORLD, 1, &points, options, &rivals[r].plan));
        bigfft_options_destroy(options);
    }
    race(rivals, RIVALS);
    const bigfft_plan *plan = rivals[DEVICE].plan;
    double taken = (double)bigfft_device_transforms(plan) / (double)bigfft_offered_transforms(plan);
    double seconds[RIVALS];
    for (int r = CPU; r < RIVALS; r++) {
        seconds[r] = bf_median(rivals[r].seconds, ROUNDS);
        bigfft_plan_destroy(rivals[r].plan);
    }
    seconds[DEVICE] = finish(&rivals[DEVICE]);
    if (prints)
        printf("| %d | %.3g | %.0f%% | %.2f | %.2f |\n", bits, seconds[DEVICE], 100 * taken,
               seconds[CPU] / seconds[DEVICE], seconds[CLASSIC] / seconds[DEVICE]);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc < 4) {
        fputs("Usage: devices SPEED SHARE LOG2N...\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    paced_device device = {.seconds_each = cpu_seconds_for_a_dft() / strtod(argv[1], NULL)};
    if (rank == 0)
        puts("| log2 N | Seconds | Device's share | Speed over the CPU alone | Over the classic |\n"
             "|---|---|---|---|---|");
    for (int a = 3; a < argc; a++)
        compare(&device, strtod(argv[2], NULL), (int)strtol(argv[a], NULL, 10), rank == 0);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
