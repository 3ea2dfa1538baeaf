/* The Taylor-Green vortex in a periodic cube of side 2 pi, by a pseudo-spectral method.
 *
 * The velocity's spectrum u follows du/dt = P (u x curl u) - viscosity k^2 u, where P removes the
 * part along the wave vector k. The product is taken on a grid of 3/2 as many points, which
 * dealiases it. A vector's three components are the fields of one transform.
 *
 *   mpicc taylor_green.c $(pkg-config --cflags --libs bigfft) -lm -o taylor_green
 *   mpirun -n 6 ./taylor_green [ROWS COLUMNS]
 *
 * The arguments give the grid of ranks: 6 1 makes slabs, and 2 3 pencils. */
#include <bigfft.h>

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MODES = 32, POINTS = 48, STEPS = 10 };
static const double viscosity = 0.000625, time_step = 0.01;

static bigfft_plan *forward, *inverse;
static int64_t bins, samples; /* the distance between fields, in the spectrum and on the grid */
static double (*wave_vector)[3];
static double *velocity, *vorticity;

static void check(int status)
{
    if (status != BIGFFT_OK) {
        fprintf(stderr, "%s\n", bigfft_error_message());
        MPI_Abort(MPI_COMM_WORLD, 1);
        exit(1);
    }
}

/* With this scale, the spectrum holds the amplitudes of the waves. */
static bigfft_plan *plan_for(int direction, int rows, int columns)
{
    bigfft_plan *plan;
    bigfft_options *options = bigfft_options_create();
    bigfft_set_direction(options, direction);
    bigfft_set_scale(options, direction == BIGFFT_FORWARD ? pow(POINTS, -3) : 1);
    bigfft_set_real(options, 1);
    bigfft_set_padded_rows(options, 1);
    bigfft_set_fields(options, 3, 0);
    bigfft_set_modes(options, 3, (const int64_t[]){MODES, MODES, MODES});
    bigfft_set_layout(options, BIGFFT_INPUT, BIGFFT_PENCIL);
    bigfft_set_layout(options, BIGFFT_OUTPUT, BIGFFT_PENCIL);
    bigfft_set_grid(options, rows, columns);
    const int64_t shape[] = {POINTS, POINTS, POINTS};
    check(bigfft_plan_create(MPI_COMM_WORLD, 3, shape, options, &plan));
    bigfft_options_destroy(options);
    return plan;
}

/* An array has room for three fields, on the grid or in the spectrum, which are the forward plan's
 * input and output. It starts as zeros. */
static void *new_array(int side)
{
    void *array;
    check(bigfft_alloc_side(forward, side, &array));
    return array;
}

static void find_wave_vectors(void)
{
    int64_t count[3], stride[3];
    double k[3][MODES];
    bins = bigfft_local_strides(forward, BIGFFT_OUTPUT, stride);
    for (int d = 0; d < 3; d++)
        count[d] = bigfft_local_wavenumbers(forward, d, k[d]);
    for (int64_t i = 0; i < count[0] * count[1] * count[2]; i++)
        for (int d = 0; d < 3; d++)
            wave_vector[i][d] = k[d][i / stride[d] % count[d]];
}

static void set_initial_velocity(void)
{
    int64_t start[3], count[3], stride[3];
    bigfft_local_box(forward, BIGFFT_INPUT, start, count);
    samples = bigfft_local_strides(forward, BIGFFT_INPUT, stride);
    double spacing = 2 * acos(-1) / POINTS;
    for (int64_t i = 0; i < count[0]; i++) {
        for (int64_t j = 0; j < count[1]; j++) {
            double x = spacing * (double)(start[0] + i), y = spacing * (double)(start[1] + j);
            double *row = velocity + i * stride[0] + j * stride[1];
            for (int l = 0; l < POINTS; l++) {
                row[l] = sin(x) * cos(y) * cos(spacing * l);
                row[samples + l] = -cos(x) * sin(y) * cos(spacing * l);
            }
        }
    }
}

/* Fills the velocity and the vorticity. `curl` is room for the vorticity's spectrum. */
static void to_grid(double complex *u, double complex *curl)
{
    for (int c = 0; c < 3; c++) {
        int a = (c + 1) % 3, b = (c + 2) % 3;
        for (int64_t i = 0; i < bins; i++)
            curl[c * bins + i] =
                I * (wave_vector[i][a] * u[b * bins + i] - wave_vector[i][b] * u[a * bins + i]);
    }
    check(bigfft_execute(inverse, u, velocity));
    check(bigfft_execute(inverse, curl, vorticity));
}

static void find_slope(double complex *u, double complex *slope)
{
    to_grid(u, slope);
    /* This loop includes the padding of the rows, whose values do not matter. */
    for (int64_t i = 0; i < samples; i++) {
        const double v[] = {velocity[i], velocity[samples + i], velocity[2 * samples + i]};
        for (int c = 0; c < 3; c++) {
            int a = (c + 1) % 3, b = (c + 2) % 3;
            velocity[c * samples + i] =
                v[a] * vorticity[b * samples + i] - v[b] * vorticity[a * samples + i];
        }
    }
    check(bigfft_execute(forward, velocity, slope));

    for (int64_t i = 0; i < bins; i++) {
        const double *k = wave_vector[i];
        double k_squared = k[0] * k[0] + k[1] * k[1] + k[2] * k[2];
        double complex along_k =
            (k[0] * slope[i] + k[1] * slope[bins + i] + k[2] * slope[2 * bins + i]) /
            fmax(k_squared, 1);
        /* A wavenumber of MODES / 2 lacks its opposite, so those modes stay at zero. */
        int resolved = 2 * fmax(fmax(fabs(k[0]), fabs(k[1])), k[2]) < MODES;
        for (int64_t c = 0, at = i; c < 3; c++, at += bins)
            slope[at] = resolved ? slope[at] - k[c] * along_k - viscosity * k_squared * u[at] : 0;
    }
}

/* One step of the classical Runge-Kutta method. The other three arrays are its work space. */
static void advance(double complex *u, double complex *stage, double complex *slope,
                    double complex *change)
{
    static const double reach[] = {0.5, 0.5, 1, 0}, weight[] = {1, 2, 2, 1};
    for (int s = 0; s < 4; s++) {
        find_slope(s ? stage : u, slope);
        for (int64_t i = 0; i < 3 * bins; i++) {
            stage[i] = u[i] + reach[s] * time_step * slope[i];
            change[i] = (s ? change[i] : 0) + weight[s] * time_step / 6 * slope[i];
        }
    }
    for (int64_t i = 0; i < 3 * bins; i++)
        u[i] += change[i];
}

static double half_mean_square(const double *fields)
{
    double sum = 0;
    for (int64_t i = 0; i < bigfft_local_count(forward, BIGFFT_INPUT); i++)
        sum += pow(fields[bigfft_local_offset(forward, BIGFFT_INPUT, i)], 2);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum / (2 * pow(POINTS, 3));
}

int main(int argc, char **argv)
{
    int level, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int rows = argc > 2 ? (int)strtol(argv[1], NULL, 10) : 0;
    int columns = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    forward = plan_for(BIGFFT_FORWARD, rows, columns);
    inverse = plan_for(BIGFFT_INVERSE, rows, columns);
    wave_vector = new_array(BIGFFT_OUTPUT);
    velocity = new_array(BIGFFT_INPUT);
    vorticity = new_array(BIGFFT_INPUT);
    double complex *u = new_array(BIGFFT_OUTPUT), *stage = new_array(BIGFFT_OUTPUT);
    double complex *slope = new_array(BIGFFT_OUTPUT), *change = new_array(BIGFFT_OUTPUT);

    find_wave_vectors();
    set_initial_velocity();
    check(bigfft_execute(forward, velocity, u));
    for (int step = 0; step < STEPS; step++)
        advance(u, stage, slope, change);

    to_grid(u, slope);
    double energy = half_mean_square(velocity), enstrophy = half_mean_square(vorticity);
    bigfft_plan_grid(forward, &rows, &columns);
    if (rank == 0)
        printf("grid %d x %d\nenergy %.12f\nenstrophy %.12f\n", rows, columns, energy, enstrophy);

    void *arrays[] = {wave_vector, velocity, vorticity, u, stage, slope, change};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        bigfft_free(forward, arrays[i]);
    bigfft_plan_destroy(inverse);
    bigfft_plan_destroy(forward);
    MPI_Finalize();
    return 0;
}
