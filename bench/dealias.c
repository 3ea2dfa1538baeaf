/* Times real 3-D transforms with M^3 modes on a grid of (3 M / 2)^3 points, as the 3/2 rule of
 * dealiasing needs them: with bigfft_set_modes, and with padding by hand.
 *
 * By hand, an inverse copies the modes into a full spectrum, writes its zeros in the same sweep,
 * and transforms it in place; a forward transform runs in place, and then copies the modes out. A
 * rank keeps the modes that lie in its share of the full spectrum, so the copies send no message.
 * They are timed with ordinary and with streaming stores, and the faster counts. All spectra are
 * transposed, and all grids have padded rows.
 *
 * Usage: mpirun -n P dealias [M [ROUNDS]] */
#include "core/copy.h"
#include "core/median.h"
#include "core/pages.h"

#include <bigfft.h>
#include <complex.h>
#include <math.h>
#include <stdio.h>

enum { INVERSE, FORWARD, DIRECTIONS };
enum { BY_MODES, BY_HAND, BY_HAND_STREAMING, METHODS };
enum { WARM_UPS = 2, MOST_ROUNDS = 1000 };

static int64_t modes, points;    /* along each axis */
static double complex *zero_row; /* as long as a row of the full spectrum */

typedef struct {
    bool by_hand, streaming;
    bigfft_plan *plan[DIRECTIONS];
    /* A spectrum is divided into planes along axis 1. This rank has these planes of the plans'
     * spectrum, and these of the modes. */
    bf_range planes, mode_planes;
    double complex *spectrum, *original; /* the modes, and their values before the round trip */
    void *grid;                          /* by hand, it holds the full spectrum too */
    double seconds[DIRECTIONS][WARM_UPS + MOST_ROUNDS];
} method;

static void require(bool condition, const char *problem)
{
    if (!condition) {
        fprintf(stderr, "dealias: %s\n", problem);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static void require_success(int status)
{
    require(status == BIGFFT_OK, bigfft_error_message());
}

/* How many of the modes lie before this index of a whole axis of the full spectrum. */
static int64_t modes_before(int64_t index)
{
    return bf_min(index, modes / 2) + bf_max(index - (points - modes / 2), 0);
}

static int64_t mode_count(const method *self)
{
    return bf_length(self->mode_planes) * modes * (modes / 2 + 1);
}

/* A phase that is odd in the wavenumbers makes this the spectrum of real data. In the plane k2 = 0,
 * the wavenumber -M / 2 has no mirror image among the modes, so it must be zero there. */
static double complex mode_value(int64_t index)
{
    int64_t row = index / (modes / 2 + 1), k2 = index % (modes / 2 + 1);
    int64_t k0 = (row + modes / 2) % modes - modes / 2;
    int64_t k1 = (row / modes + modes / 2) % modes - modes / 2;
    if (k2 == 0 && (k0 == -modes / 2 || k1 == -modes / 2))
        return 0;
    return cexp(I * (double)(k0 * k0 * k0 + 2 * k1 * k1 * k1 + 3 * k2 * k2 * k2 + k0 * k1 * k2));
}

static bigfft_plan *make_plan(bool by_hand, int direction)
{
    bigfft_options *options = bigfft_options_create();
    bigfft_set_real(options, 1);
    bigfft_set_padded_rows(options, 1);
    bigfft_set_direction(options, direction == FORWARD ? BIGFFT_FORWARD : BIGFFT_INVERSE);
    bigfft_set_layout(options, direction == FORWARD ? BIGFFT_OUTPUT : BIGFFT_INPUT,
                      BIGFFT_TRANSPOSED);
    bigfft_set_scale(options, direction == FORWARD ? 1 / pow((double)points, 3) : 1);
    bigfft_set_in_place(options, by_hand);
    bigfft_set_overwrite_input(options, 1);
    if (!by_hand)
        bigfft_set_modes(options, 3, (int64_t[]){modes, modes, modes});
    bigfft_plan *plan;
    require_success(
        bigfft_plan_create(MPI_COMM_WORLD, 3, (int64_t[]){points, points, points}, options, &plan));
    bigfft_options_destroy(options);
    return plan;
}

static void set_up(method *self)
{
    for (int direction = 0; direction < DIRECTIONS; direction++)
        self->plan[direction] = make_plan(self->by_hand, direction);
    bigfft_plan *plan = self->plan[INVERSE];
    int64_t start[3], count[3];
    require(bigfft_local_box(plan, BIGFFT_INPUT, start, count) == 3, "the spectrum has no box");
    self->planes = self->mode_planes = (bf_range){start[1], start[1] + count[1]};
    if (self->by_hand)
        self->mode_planes =
            (bf_range){modes_before(self->planes.begin), modes_before(self->planes.end)};
    int64_t bytes = (mode_count(self) + 1) * (int64_t)sizeof(double complex);
    require_success(bigfft_alloc_side(plan, BIGFFT_OUTPUT, &self->grid));
    require_success(
        self->by_hand
            ? (int)bf_pages_allocate(bytes, bigfft_plan_threads(plan), (void **)&self->spectrum)
            : bigfft_alloc_side(plan, BIGFFT_INPUT, (void **)&self->spectrum));
    require_success((int)bf_pages_allocate(bytes, 1, (void **)&self->original));
    int64_t first = self->mode_planes.begin * modes * (modes / 2 + 1);
    for (int64_t i = 0; i < mode_count(self); i++)
        self->original[i] = mode_value(first + i);
}

static void copy_run(const method *self, double complex *to, const double complex *from,
                     int64_t count)
{
    int64_t bytes = count * (int64_t)sizeof *to;
    if (self->streaming)
        bf_stream_run((char *)to, (const char *)from, bytes);
    else if (from == zero_row)
        memset(to, 0, (size_t)bytes);
    else
        memcpy(to, from, (size_t)bytes);
}

/* Pads the modes into the full spectrum for an inverse, or truncates it after a forward transform.
 */
static void copy_modes(const method *self, int direction)
{
    int64_t bins = points / 2 + 1, kept_bins = modes / 2 + 1;
#pragma omp parallel for num_threads(bigfft_plan_threads(self->plan[direction])) schedule(static, 1)
    for (int64_t j = self->planes.begin; j < self->planes.end; j++) {
        for (int64_t i = 0; i < points; i++) {
            double complex *row = self->grid;
            row += ((j - self->planes.begin) * points + i) * bins;
            bool has_modes =
                modes_before(j + 1) > modes_before(j) && modes_before(i + 1) > modes_before(i);
            int64_t kept = has_modes ? kept_bins : 0;
            int64_t mode_row =
                (modes_before(j) - self->mode_planes.begin) * modes + modes_before(i);
            double complex *own = self->spectrum + mode_row * kept;
            if (direction == FORWARD) {
                copy_run(self, own, row, kept);
            } else {
                copy_run(self, row, own, kept);
                copy_run(self, row + kept, zero_row, bins - kept);
            }
        }
        bf_finish_streaming();
    }
}

static double time_transform(const method *self, int direction)
{
    void *spectrum = self->by_hand ? self->grid : self->spectrum;
    if (direction == INVERSE)
        memcpy(self->spectrum, self->original, (size_t)mode_count(self) * sizeof(double complex));
    else
        memset(self->spectrum, 0, (size_t)mode_count(self) * sizeof(double complex));
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    if (direction == INVERSE) {
        if (self->by_hand)
            copy_modes(self, INVERSE);
        require_success(bigfft_execute(self->plan[INVERSE], spectrum, self->grid));
    } else {
        require_success(bigfft_execute(self->plan[FORWARD], self->grid, spectrum));
        if (self->by_hand)
            copy_modes(self, FORWARD);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime() - start;
}

/* The relative L2 difference of two arrays of rows, which are `pitch` reals apart. */
static double difference(const double *one, const double *other, int64_t rows, int64_t length,
                         int64_t pitch)
{
    double sums[] = {0, 0};
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t i = row * pitch; i < row * pitch + length; i++) {
            sums[0] += (one[i] - other[i]) * (one[i] - other[i]);
            sums[1] += other[i] * other[i];
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sqrt(sums[0] / sums[1]);
}

/* All methods must make the same grid, and from it the modes that they started with. */
static double worst_difference(const method methods[METHODS], int direction)
{
    int64_t rows = bigfft_local_count(methods->plan[INVERSE], BIGFFT_OUTPUT) / points;
    double worst = 0;
    for (const method *each = methods; each < methods + METHODS; each++) {
        double found =
            direction == INVERSE
                ? difference(each->grid, methods[BY_HAND].grid, rows, points, 2 * (points / 2 + 1))
                : difference((double *)each->spectrum, (double *)each->original, 1,
                             2 * mode_count(each), 0);
        require(found < 2e-15, "the methods disagree");
        worst = fmax(worst, found);
    }
    return worst;
}

static void print_table(method methods[METHODS], int rounds, const double worst[DIRECTIONS])
{
    puts("| Median seconds | With modes | By hand | By hand, streaming stores | Over the faster by "
         "hand | Difference |\n|---|---|---|---|---|---|");
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        double median[METHODS];
        printf("| %s |", direction == INVERSE ? "inverse" : "forward");
        for (int m = 0; m < METHODS; m++) {
            median[m] = bf_median(methods[m].seconds[direction] + WARM_UPS, rounds);
            printf(" %.4g |", median[m]);
        }
        printf(" %.3f | %.1e |\n",
               median[BY_MODES] / fmin(median[BY_HAND], median[BY_HAND_STREAMING]),
               worst[direction]);
    }
}

int main(int argc, char **argv)
{
    int level, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    modes = argc > 1 ? strtol(argv[1], NULL, 10) : 256;
    long rounds = argc > 2 ? strtol(argv[2], NULL, 10) : 9;
    require(modes >= 2 && modes <= 32768 && modes % 2 == 0 && rounds >= 1 && rounds <= MOST_ROUNDS,
            "give an even number of modes up to 32768, and 1 to 1000 rounds");
    points = 3 * modes / 2;
    require_success(
        (int)bf_pages_allocate(points * (int64_t)sizeof *zero_row, 1, (void **)&zero_row));
    static method methods[METHODS] = {
        [BY_HAND] = {.by_hand = true}, [BY_HAND_STREAMING] = {.by_hand = true, .streaming = true}};
    for (int m = 0; m < METHODS; m++)
        set_up(&methods[m]);

    double worst[DIRECTIONS];
    for (int round = 0; round < WARM_UPS + rounds; round++) {
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            for (int m = 0; m < METHODS; m++)
                methods[m].seconds[direction][round] = time_transform(&methods[m], direction);
            if (round == WARM_UPS + rounds - 1)
                worst[direction] = worst_difference(methods, direction);
        }
    }
    if (rank == 0)
        print_table(methods, (int)rounds, worst);
    for (int m = 0; m < METHODS; m++)
        for (int direction = 0; direction < DIRECTIONS; direction++)
            bigfft_plan_destroy(methods[m].plan[direction]);
    return MPI_Finalize();
}
