#include "src/job/verify.h"

#include "core/element.h"
#include "core/factors.h"
#include "core/median.h"
#include "core/sweep.h"
#include "mpi/agree.h"
#include "src/job/basis.h"
#include "src/job/source.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { BLOCK = 4096, BLOCKS_PER_THREAD = 8 };

/* The least and the largest normal number of a precision. */
typedef struct {
    double least, most;
} limits;

static limits limits_of(const bf_problem *problem)
{
    return problem->precision == BF_DOUBLE ? (limits){DBL_MIN, DBL_MAX}
                                           : (limits){FLT_MIN, FLT_MAX};
}

/* The lowest error limit that a correct transform meets on any data. It is at least 3.5 times the
 * measured root mean square (RMS) of the rounding errors. The median of five Gaussian errors
 * exceeds that about once in 10^9 runs. */
static double least_limit(const bf_problem *problem, bf_rounding rounding)
{
    int64_t points = bf_transform_points(&problem->shape);
    bool plain = rounding == BF_BUTTERFLIES_ONLY && bf_is_smooth(points) &&
                 !bf_has_cosine_or_sine(&problem->shape);
    return (plain ? 1 : 2) * bf_epsilon(problem->precision) * (7 + log2((double)points) / 12);
}

/* Estimates the fraction of an array's RMS that would remain without its few largest elements, such
 * as the bins of a mean or a tone. The estimate is twice the median magnitude, which those elements
 * do not move, and which exceeds the RMS of plain noise. */
static double ordinary_part(const bf_problem *problem, const bf_probes *probes)
{
    long double elements = bf_shape_elements(&problem->shape, false);
    return probes->norm > 0
               ? (double)fminl(1, 2.0L * probes->median * sqrtl(elements) / probes->norm)
               : 1;
}

/* A large mean or tone raises the data's norm, beside which a lost bin would look like rounding
 * error. So the error limit is lowered in proportion. It cannot go below least_limit, because the
 * large values do cause rounding error. */
double bf_default_error_limit(const bf_problem *problem, bf_rounding rounding,
                              const bf_probes *input, const bf_probes *output)
{
    double tolerance = bf_rounding_error(problem->precision, bf_transform_points(&problem->shape));
    if (rounding == BF_UP_TO_TOLERANCE)
        return tolerance;
    double ordinary = fmin(ordinary_part(problem, input), ordinary_part(problem, output));
    return fmin(tolerance, fmax(ordinary * tolerance, least_limit(problem, rounding)));
}

/* No partial sum of a DFT of N points exceeds sqrt(N) times the input's norm. Each cosine or sine
 * axis doubles that, as it does the round trip's factor. */
bool bf_may_overflow(const bf_problem *problem, const bf_probes *input)
{
    long double growth =
        bf_round_trip_factor(&problem->shape) / sqrtl(bf_transform_points(&problem->shape));
    return input->norm * growth > limits_of(problem).most / 4;
}

double bf_worst_error(const bf_errors *errors)
{
    return fmax(errors->round_trip, fmax(errors->bins, errors->samples));
}

static double or_infinite(long double error)
{
    return error <= DBL_MAX ? (double)error : INFINITY;
}

/* The root mean square (RMS) of an array with this norm, once its transforms are added up into one.
 * Numbers below the least normal one have a fixed absolute error, so they count as that large. */
static long double root_mean_square(const bf_problem *problem, long double norm)
{
    return fmaxl(norm / sqrtl(bf_transform_points(&problem->shape)),
                 limits_of(problem).least * sqrtl(bf_transform_count(&problem->shape)));
}

/* The relative error of the probes' `values` against their `sums` times `scale`. Data with a large
 * mean or a strong tone gathers its rounding error in a few bins. So the median error is divided by
 * the RMS, and the worst error by the L2 norm. */
static double probe_error(const bf_problem *problem, const long double complex *sums,
                          long double scale, const long double complex *values, long double norm)
{
    double errors[BF_PROBES];
    for (int probe = 0; probe < BF_PROBES; probe++)
        errors[probe] = or_infinite(cabsl(scale * sums[probe] - values[probe]) /
                                    root_mean_square(problem, norm));
    double median = bf_median(errors, BF_PROBES);
    return fmax(median, errors[BF_PROBES - 1] / sqrt((double)bf_transform_points(&problem->shape)));
}

/* The output's norm, by Parseval's theorem, apart from the edges of cosine and sine axes. An input
 * below the least normal number counts as that large, since the sums of its elements are rounded to
 * the same absolute precision. */
static long double expected_norm(const bf_problem *problem, const bf_probes *input)
{
    long double points = bf_transform_points(&problem->shape);
    return root_mean_square(problem, input->norm) *
           sqrtl(points * bf_round_trip_factor(&problem->shape)) * problem->scale;
}

/* The norm by which the errors of samples recovered from the output are divided. It is the input's
 * norm, unless the input is so small that the output underflows. */
static long double recoverable_norm(const bf_problem *problem, const bf_probes *input)
{
    return fmaxl(input->norm, limits_of(problem).least *
                                  sqrtl(bf_transform_count(&problem->shape)) / problem->scale);
}

/* An inverse real transform ignores a part of the edge bins, so they cannot be summed back from its
 * output. A halved axis of one or two samples has no other bins, and its check of samples is left
 * out. */
bf_errors bf_compare_probes(const bf_problem *problem, const bf_probes *input,
                            const bf_probes *output)
{
    long double scale = problem->scale, factor = bf_round_trip_factor(&problem->shape);
    int halved = bf_real_axis(&problem->shape);
    bool only_edges = halved >= 0 && problem->inverse && problem->shape.length[halved] <= 2;
    return (bf_errors){.bins = probe_error(problem, input->sum, scale, output->value,
                                           expected_norm(problem, input)),
                       .samples = only_edges
                                      ? -1
                                      : probe_error(problem, output->sum, 1 / (scale * factor),
                                                    input->value, recoverable_norm(problem, input)),
                       .round_trip = -1,
                       .hpcc_residual = -1};
}

/* Data is left unscaled if its exponent is under half of the precision's largest, because it then
 * has room for the transform's factors of N and 1 / N. */
int bf_round_trip_exponent(const bf_problem *problem, const bf_probes *output)
{
    if (!isnormal(output->norm))
        return 0;
    int exponent = ilogbl(output->norm);
    return abs(exponent) > ilogb(limits_of(problem).most) / 2 ? -exponent : 0;
}

/* Any padding between the rows is scaled too, which does no harm. */
void bf_rescale(const bf_array_view *array, int exponent)
{
    if (exponent == 0 || array->count == 0)
        return;
    int64_t elements = bigfft_local_offset(array->plan, array->side, array->count - 1) + 1;
    bf_precision precision = array->kind.precision;
#pragma omp parallel for num_threads(array->run->threads) schedule(static)
    for (int64_t real = 0; real < elements * array->kind.parts; real++)
        bf_set_real(array->data, real, precision,
                    ldexp(bf_real_at(array->data, real, precision), exponent));
}

/* Adds |unit (a - b)|^2 of each element to a sum, and keeps the largest of those squares. */
static inline __attribute__((always_inline)) void
compare_elements(const void *a, const void *b, bf_element_kind kind, int64_t count, double unit,
                 double *sum_out, double *largest_out)
{
    double sum = 0, largest = 0;
#pragma omp simd reduction(+ : sum) reduction(max : largest)
    for (int64_t i = 0; i < kind.parts * count; i += kind.parts) {
        int64_t last = i + kind.parts - 1;
        double re = unit * (bf_real_at(a, i, kind.precision) - bf_real_at(b, i, kind.precision));
        double im =
            unit * (bf_real_at(a, last, kind.precision) - bf_real_at(b, last, kind.precision));
        double square = re * re + (kind.parts - 1) * im * im;
        sum += square;
        largest = square > largest ? square : largest;
    }
    *sum_out += sum;
    *largest_out = fmax(*largest_out, largest);
}

/* Complex doubles are the usual case, so they get their own vectorised copy of the loop. */
BF_SWEEP static void compare_block(const void *a, const void *b, bf_element_kind kind,
                                   int64_t count, double unit, double *sum, double *largest)
{
    if (kind.precision == BF_DOUBLE && kind.parts == 2)
        compare_elements(a, b, (bf_element_kind){BF_DOUBLE, 2}, count, unit, sum, largest);
    else
        compare_elements(a, b, kind, count, unit, sum, largest);
}

typedef struct {
    char *original; /* a buffer for `room` elements of the source */
    int64_t room;
    double unit;         /* the factor that makes a difference relative */
    double sum, largest; /* the sum and the largest of this rank's squared differences */
} comparison;

/* What a step along an axis adds to the number that a bf_chunk_function gets for an element of a
 * file, or to the global index of a random number. */
static int64_t source_stride(const bf_array_view *array, int axis)
{
    bool column_major = array->run->input && array->run->input->contents.column_major;
    int64_t stride = 1;
    for (int a = 0; a < array->run->problem.shape.axes; a++)
        stride *= (column_major ? a < axis : a > axis) ? bf_view_length(array, a) : 1;
    return stride;
}

/* An inverse real transform ignores the part of the edge bins that is not Hermitian, so a round
 * trip cannot return that part. This copies it from the returned data into the original. With one
 * DFT axis it is the imaginary part. With more it cannot be told from one element, so the edges are
 * left out altogether, and only the probes check them. */
static void ignore_edges(const bf_array_view *array, bf_range elements, const void *returned,
                         void *original)
{
    const bf_shape *shape = &array->run->problem.shape;
    bf_precision precision = array->kind.precision;
    int halved = bf_real_axis(shape), first_part = bf_axes_of_kind(shape, BF_COMPLEX_DFT) == 0;
    bf_edges edges = bf_edges_of_axis(shape, halved, true);
    int64_t stride = source_stride(array, halved), bins = bf_view_length(array, halved);
    for (int64_t i = 0; i < bf_length(elements); i++) {
        int64_t index = elements.begin + i;
        if (!array->run->input)
            index = bigfft_global_index(array->plan, array->side, index);
        if (!bf_is_edge(edges, (stride > 1 ? index / stride : index) % bins))
            continue;
        for (int64_t real = 2 * i + first_part; real < 2 * i + 2; real++)
            bf_set_real(original, real, precision, bf_real_at(returned, real, precision));
    }
}

static bf_status compare_chunk(const bf_array_view *array, bf_range elements, void *data,
                               void *context)
{
    comparison *self = context;
    double sum = self->sum, largest = self->largest;
    int64_t size = bf_kind_bytes(array->kind);
    for (int64_t done = 0; done < bf_length(elements); done += self->room) {
        bf_range part = bf_part(elements, self->room, done / self->room);
        const char *returned = (char *)data + done * size;
        bf_status status = bf_read_source(array, part, self->original, NULL);
        if (status)
            return status;
        if (bf_is_half_spectrum(array))
            ignore_edges(array, part, returned, self->original);
#pragma omp parallel for num_threads(array->run->threads) reduction(+ : sum) reduction(max : largest)
        for (int64_t i = 0; i < bf_length(part); i += BLOCK)
            compare_block(self->original + i * size, returned + i * size, array->kind,
                          bf_min(BLOCK, bf_length(part) - i), self->unit, &sum, &largest);
    }
    self->sum = sum;
    self->largest = largest;
    return BF_OK;
}

bf_status bf_compare_round_trip(const bf_array_view *returned, const bf_probes *input,
                                bf_errors *errors)
{
    const bf_run *run = returned->run;
    const bf_problem *problem = &run->problem;
    comparison self = {
        .room = (int64_t)run->threads * BLOCKS_PER_THREAD * BLOCK,
        .unit = (double)(1 / root_mean_square(problem, recoverable_norm(problem, input)))};
    self.original = malloc((size_t)(self.room * bf_kind_bytes(returned->kind)));
    bf_status status =
        bf_agree(run->comm,
                 self.original ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate a check's buffer"));
    if (!status)
        status = bf_for_source_chunks(returned, false, compare_chunk, &self);
    free(self.original);
    MPI_Allreduce(MPI_IN_PLACE, &self.sum, 1, MPI_DOUBLE, MPI_SUM, run->comm);
    MPI_Allreduce(MPI_IN_PLACE, &self.largest, 1, MPI_DOUBLE, MPI_MAX, run->comm);

    double points = (double)bf_transform_points(&problem->shape);
    double hpcc_unit =
        bf_epsilon(problem->precision) / 2 * log(fmax(bf_round_trip_factor(&problem->shape), 2));
    errors->round_trip =
        or_infinite(sqrt((bf_is_half_spectrum(returned) ? 2 : 1) * self.sum / points));
    if (!run->input)
        errors->hpcc_residual =
            isnan(self.sum) ? INFINITY : sqrt(self.largest) / self.unit / hpcc_unit;
    return status;
}
