#include "src/cli/verify.h"

#include "mpi/agree.h"
#include "src/cli/sweep.h"
#include "src/cli/walk.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { BLOCK = 4096, BLOCKS_PER_THREAD = 8 };

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double bf_median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, ascending);
    return values[count / 2] / 2 + values[(count - 1) / 2] / 2;
}

double bf_default_tolerance(int64_t points)
{
    return DBL_EPSILON * (8 + log2((double)points));
}

double bf_worst_error(const bf_errors *errors)
{
    return fmax(errors->round_trip, fmax(errors->bins, errors->samples));
}

static double or_infinite(long double error)
{
    return error <= DBL_MAX ? (double)error : INFINITY;
}

/* Below DBL_MIN, numbers have absolute precision only. */
static long double root_mean_square(long double norm, int64_t points)
{
    return fmaxl(norm / sqrtl(points), DBL_MIN);
}

/* Data with a large mean or a strong tone gathers its rounding error in a few bins. So the median
 * error is held against the RMS, and the worst against the L2 norm. */
static double probe_error(const long double complex *sums, long double scale,
                          const long double complex *values, long double norm, int64_t points)
{
    double errors[BF_PROBES];
    for (int probe = 0; probe < BF_PROBES; probe++)
        errors[probe] = or_infinite(cabsl(scale * sums[probe] - values[probe]) /
                                    root_mean_square(norm, points));
    double median = bf_median(errors, BF_PROBES);
    return fmax(median, errors[BF_PROBES - 1] / sqrt((double)points));
}

long double bf_recoverable_norm(const bf_probes *input, double scale)
{
    return fmaxl(input->norm, DBL_MIN / (long double)scale);
}

bf_errors bf_compare_probes(const bf_probes *input, const bf_probes *output, int64_t points,
                            double scale)
{
    long double gain = scale * sqrtl(points), input_norm = bf_recoverable_norm(input, scale);
    return (bf_errors){
        .bins = probe_error(input->sum, scale, output->value, input->norm * gain, points),
        .samples = probe_error(output->sum, 1 / (scale * (long double)points), input->value,
                               input_norm, points),
        .round_trip = -1,
        .hpcc_residual = -1};
}

/* The sum and the largest of |unit (a - b)|^2. */
BF_SWEEP static void compare_block(const double *a, const double *b, int64_t count, double unit,
                                   double *sum_out, double *largest_out)
{
    double sum = 0, largest = 0;
#pragma omp simd reduction(+ : sum) reduction(max : largest)
    for (int64_t i = 0; i < count; i++) {
        double re = unit * (a[2 * i] - b[2 * i]), im = unit * (a[2 * i + 1] - b[2 * i + 1]);
        double square = re * re + im * im;
        sum += square;
        largest = square > largest ? square : largest;
    }
    *sum_out += sum;
    *largest_out = fmax(*largest_out, largest);
}

typedef struct {
    const bf_source *source;
    double *original, unit;
    int64_t room;
    double *sum, *largest;
} comparison;

static bf_status compare_piece(const void *context, const bf_array_view *array, bf_range piece,
                               double *data)
{
    const comparison *self = context;
    double sum = *self->sum, largest = *self->largest;
    for (int64_t done = 0; done < bf_length(piece); done += self->room) {
        bf_range part = bf_piece(piece, self->room, done / self->room);
        bf_status status = bf_source_read(self->source, array, part, self->original);
        if (status)
            return status;
#pragma omp parallel for num_threads(array->threads) reduction(+ : sum) reduction(max : largest)
        for (int64_t i = 0; i < bf_length(part); i += BLOCK)
            compare_block(self->original + 2 * i, data + 2 * (done + i),
                          bf_min(BLOCK, bf_length(part) - i), self->unit, &sum, &largest);
    }
    *self->sum = sum;
    *self->largest = largest;
    return BF_OK;
}

bf_status bf_compare_round_trip(const bf_source *source, const bf_array_view *returned,
                                long double norm, bf_errors *errors)
{
    double unit = (double)(1 / root_mean_square(norm, source->points)), sum = 0, largest = 0;
    int64_t room = (int64_t)returned->threads * BLOCKS_PER_THREAD * BLOCK;
    comparison self = {source,  malloc(2 * sizeof(double) * (size_t)room), unit, room, &sum,
                       &largest};
    bf_status status =
        bf_agree(returned->comm,
                 self.original ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate a check's buffer"));
    if (!status)
        status = bf_walk(returned, &(bf_walker){source->file, false, compare_piece, &self});
    free(self.original);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, returned->comm);
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, returned->comm);

    double points = (double)source->points;
    errors->round_trip = or_infinite(sqrt(sum / points));
    if (!source->file)
        errors->hpcc_residual =
            isnan(sum) ? INFINITY : sqrt(largest) / unit / (0x1p-53 * log(fmax(points, 2)));
    return status;
}
