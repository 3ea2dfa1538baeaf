#include "src/cli/verify.h"

#include "core/element.h"
#include "core/factors.h"
#include "core/median.h"
#include "mpi/agree.h"
#include "src/cli/sweep.h"
#include "src/cli/walk.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { BLOCK = 4096, BLOCKS_PER_THREAD = 8 };

typedef struct {
    double least, most;
} limits;

static limits limits_of(const bf_task *task)
{
    return task->precision == BF_DOUBLE ? (limits){DBL_MIN, DBL_MAX} : (limits){FLT_MIN, FLT_MAX};
}

/* The least limit that correct results meet whatever their data. It is at least 3.5 times their
 * measured RMS error, which the median of five Gaussian errors exceeds about once in 10^9. */
static double least_limit(const bf_task *task, bf_rounding rounding)
{
    int64_t points = bf_task_points(task);
    bool plain = rounding == BF_BUTTERFLIES_ONLY && bf_is_smooth(points);
    return (plain ? 1 : 2) * bf_epsilon(task->precision) * (7 + log2((double)points) / 12);
}

/* The RMS that an array would have without its mean, tones or spikes, as a part of its true RMS.
 * Twice the median magnitude stands for the former: a few large elements do not move it, and for
 * plain noise it exceeds the RMS. */
static double ordinary_part(const bf_task *task, const bf_probes *probes)
{
    long double elements = (long double)task->rows * task->length;
    return probes->norm > 0
               ? (double)fminl(1, 2.0L * probes->median * sqrtl(elements) / probes->norm)
               : 1;
}

/* A mean or a tone raises the norm, beside which a lost bin then looks small. So the tolerance is
 * applied to the norm without them. They do add rounding error, which sets the least limit. */
double bf_default_error_limit(const bf_task *task, bf_rounding rounding, const bf_probes *input,
                              const bf_probes *output)
{
    double tolerance = bf_rounding_error(task->precision, bf_task_points(task));
    if (rounding == BF_SPENDS_TOLERANCE)
        return tolerance;
    double ordinary = fmin(ordinary_part(task, input), ordinary_part(task, output));
    return fmin(tolerance, fmax(ordinary * tolerance, least_limit(task, rounding)));
}

double bf_scale_of(const bf_task *task, bool inverse)
{
    return inverse ? 1 / (double)bf_task_points(task) : 1;
}

/* No partial sum exceeds sqrt(N) times the norm. */
bool bf_may_overflow(const bf_task *task, const bf_probes *input)
{
    return input->norm * sqrtl(bf_task_points(task)) > limits_of(task).most / 4;
}

double bf_worst_error(const bf_errors *errors)
{
    return fmax(errors->round_trip, fmax(errors->bins, errors->samples));
}

static double or_infinite(long double error)
{
    return error <= DBL_MAX ? (double)error : INFINITY;
}

/* Of one transform's worth of elements, a batch's rows being added up. Below the least normal
 * number, precision is absolute. */
static long double root_mean_square(const bf_task *task, long double norm)
{
    return fmaxl(norm / sqrtl(bf_task_points(task)),
                 limits_of(task).least * sqrtl(bf_task_batch(task)));
}

/* Data with a large mean or a strong tone gathers its rounding error in a few bins. So the median
 * error is held against the RMS, and the worst against the L2 norm. */
static double probe_error(const bf_task *task, const long double complex *sums, long double scale,
                          const long double complex *values, long double norm)
{
    double errors[BF_PROBES];
    for (int probe = 0; probe < BF_PROBES; probe++)
        errors[probe] =
            or_infinite(cabsl(scale * sums[probe] - values[probe]) / root_mean_square(task, norm));
    double median = bf_median(errors, BF_PROBES);
    return fmax(median, errors[BF_PROBES - 1] / sqrt((double)bf_task_points(task)));
}

/* The output's norm, by Parseval's theorem. An input below the least normal number counts as that
 * large, since the sums of its elements are rounded to the same absolute precision. */
static long double expected_norm(const bf_task *task, const bf_probes *input)
{
    return root_mean_square(task, input->norm) * bf_task_points(task) *
           bf_scale_of(task, task->inverse);
}

/* The norm against which what comes back from the output is measured: the input's, unless the
 * output underflows. */
static long double recoverable_norm(const bf_task *task, const bf_probes *input)
{
    return fmaxl(input->norm, limits_of(task).least * sqrtl(bf_task_batch(task)) /
                                  bf_scale_of(task, task->inverse));
}

/* Real rows of one or two points have only edges, which an inverse does not keep whole. */
bf_errors bf_compare_probes(const bf_task *task, const bf_probes *input, const bf_probes *output)
{
    long double scale = bf_scale_of(task, task->inverse), points = bf_task_points(task);
    return (bf_errors){
        .bins = probe_error(task, input->sum, scale, output->value, expected_norm(task, input)),
        .samples = task->real && task->inverse && task->length <= 2
                       ? -1
                       : probe_error(task, output->sum, 1 / (scale * points), input->value,
                                     recoverable_norm(task, input)),
        .round_trip = -1,
        .hpcc_residual = -1};
}

/* Half of the exponent's range leaves room for the factors of N and 1 / N on the way. */
int bf_exponent_for_way_back(const bf_task *task, const bf_probes *output)
{
    if (!isnormal(output->norm))
        return 0;
    int exponent = ilogbl(output->norm);
    return abs(exponent) > ilogb(limits_of(task).most) / 2 ? -exponent : 0;
}

void bf_rescale(const bf_array_view *array, int exponent)
{
    if (exponent == 0)
        return;
    bf_precision precision = array->kind.precision;
#pragma omp parallel for num_threads(array->threads) schedule(static)
    for (int64_t real = 0; real < array->count * array->kind.parts; real++)
        bf_set_real(array->data, real, precision,
                    ldexp(bf_real_at(array->data, real, precision), exponent));
}

/* The sum and the largest of |unit (a - b)|^2 over the elements. */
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

/* The usual kind gets a loop of its own, which is vectorised. */
BF_SWEEP static void compare_block(const void *a, const void *b, bf_element_kind kind,
                                   int64_t count, double unit, double *sum, double *largest)
{
    if (kind.precision == BF_DOUBLE && kind.parts == 2)
        compare_elements(a, b, (bf_element_kind){BF_DOUBLE, 2}, count, unit, sum, largest);
    else
        compare_elements(a, b, kind, count, unit, sum, largest);
}

typedef struct {
    bf_walker source;
    char *original;
    double unit;
    int64_t room;
    double *sum, *largest;
} comparison;

/* An inverse real transform ignores the part of the edges that is not Hermitian, so that part does
 * not come back. In 2-D it is spread over the rows, and the edges are left to the probes. */
static void excuse_edges(const comparison *self, const bf_array_view *array, bf_range piece,
                         const void *data)
{
    bf_precision precision = array->kind.precision;
    for (int64_t i = 0; i < bf_length(piece); i++) {
        int64_t at = piece.begin + i;
        int64_t index =
            self->source.natural ? at : bigfft_global_index(array->plan, array->side, at);
        int64_t column = self->source.by_columns ? at / array->task->rows : index % array->columns;
        for (int64_t real = 2 * i + !array->task->planar;
             bf_is_edge(array, column) && real < 2 * i + 2; real++)
            bf_set_real(self->original, real, precision, bf_real_at(data, real, precision));
    }
}

static bf_status compare_piece(const void *context, const bf_array_view *array, bf_range piece,
                               void *data)
{
    const comparison *self = context;
    double sum = *self->sum, largest = *self->largest;
    int64_t size = bf_kind_bytes(array->kind);
    for (int64_t done = 0; done < bf_length(piece); done += self->room) {
        bf_range part = bf_part(piece, self->room, done / self->room);
        const char *returned = (char *)data + done * size;
        bf_status status = self->source.visit(self->source.context, array, part, self->original);
        if (status)
            return status;
        if (bf_is_half_spectrum(array))
            excuse_edges(self, array, part, returned);
#pragma omp parallel for num_threads(array->threads) reduction(+ : sum) reduction(max : largest)
        for (int64_t i = 0; i < bf_length(part); i += BLOCK)
            compare_block(self->original + i * size, returned + i * size, array->kind,
                          bf_min(BLOCK, bf_length(part) - i), self->unit, &sum, &largest);
    }
    *self->sum = sum;
    *self->largest = largest;
    return BF_OK;
}

bf_status bf_compare_round_trip(const bf_source *source, const bf_array_view *returned,
                                const bf_probes *input, bf_errors *errors)
{
    const bf_task *task = returned->task;
    double unit = (double)(1 / root_mean_square(task, recoverable_norm(task, input)));
    double sum = 0, largest = 0, points = (double)bf_task_points(task);
    int64_t room = (int64_t)returned->threads * BLOCKS_PER_THREAD * BLOCK;
    bf_walker walker = bf_source_walker(source);
    comparison self = {
        walker, malloc((size_t)(room * bf_kind_bytes(returned->kind))), unit, room, &sum, &largest};
    bf_status status =
        bf_agree(returned->comm,
                 self.original ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate a check's buffer"));
    if (!status)
        status = bf_walk(
            returned, &(bf_walker){walker.natural, walker.by_columns, false, compare_piece, &self});
    free(self.original);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, returned->comm);
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, returned->comm);

    errors->round_trip = or_infinite(sqrt((bf_is_half_spectrum(returned) ? 2 : 1) * sum / points));
    if (!source->file)
        errors->hpcc_residual =
            isnan(sum)
                ? INFINITY
                : sqrt(largest) / unit / (bf_epsilon(task->precision) / 2 * log(fmax(points, 2)));
    return status;
}
