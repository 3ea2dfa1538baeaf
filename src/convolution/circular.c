#include "src/convolution/circular.h"

#include "core/element.h"
#include "core/sweep.h"
#include "mpi/calls.h"
#include "src/api/plan.h"

enum { TASK_BINS = 1 << 13 };

/* The transposed layout saves an exchange, and in 1-D also a reordering within a rank. Real series,
 * batches and the baselines do not have it. */
static bool gains_by_transposing(MPI_Comm comm, int axes, const bigfft_options *options)
{
    int ranks = 1;
    if (!bf_is_serial(comm))
        MPI_Comm_size(comm, &ranks);
    return bf_allows_pipeline(options) && options->batch == 1 &&
           (axes == 1 ? !options->real : ranks > 1);
}

bf_status bf_circular_plan(bf_circular *self, MPI_Comm comm, int axes, const int64_t *length,
                           bigfft_options options, int direction)
{
    bool inverse = direction == BIGFFT_INVERSE;
    bigfft_plan **plan = inverse ? &self->inverse : &self->forward;
    bigfft_set_direction(&options, direction);
    bigfft_set_overwrite_input(&options, 1);
    self->transposed = !self->natural_order && gains_by_transposing(comm, axes, &options);
    if (self->transposed)
        bigfft_set_layout(&options, inverse ? BIGFFT_INPUT : BIGFFT_OUTPUT, BIGFFT_TRANSPOSED);
    return (bf_status)(bf_is_serial(comm) ? bigfft_plan_create_serial(axes, length, &options, plan)
                                          : bigfft_plan_create(comm, axes, length, &options, plan));
}

bf_status bf_circular_allocate(bf_circular *self, bool with_kernel)
{
    int status = bigfft_alloc_side(self->forward, BIGFFT_INPUT, &self->samples);
    self->spectrum = self->samples;
    if (!status && !self->forward->problem.in_place)
        status = bigfft_alloc_side(self->forward, BIGFFT_OUTPUT, &self->spectrum);
    if (!status && with_kernel)
        status = bigfft_alloc_side(self->forward, BIGFFT_OUTPUT, &self->kernel);
    return (bf_status)status;
}

void bf_circular_release(bf_circular *self)
{
    bigfft_free(self->forward, self->kernel);
    if (self->spectrum != self->samples)
        bigfft_free(self->forward, self->spectrum);
    bigfft_free(self->forward, self->samples);
    bigfft_plan_destroy(self->inverse);
    bigfft_plan_destroy(self->forward);
    *self = (bf_circular){0};
}

/* The kernel's bin is scaled first, so that the product overflows only if the result does. */
static inline __attribute__((always_inline)) void
multiply_as(void *bins, const void *kernel, int64_t count, bf_complex scale, bf_precision precision)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        double re = scale.re * bf_real_at(kernel, 2 * i, precision);
        double im = scale.im * bf_real_at(kernel, 2 * i + 1, precision);
        double x = bf_real_at(bins, 2 * i, precision), y = bf_real_at(bins, 2 * i + 1, precision);
        bf_set_real(bins, 2 * i, precision, x * re - y * im);
        bf_set_real(bins, 2 * i + 1, precision, x * im + y * re);
    }
}

/* `scale` has a factor for each part of the kernel's bins. */
BF_SWEEP static void multiply(void *bins, const void *kernel, int64_t count, bf_complex scale,
                              bf_precision precision)
{
    if (precision == BF_DOUBLE)
        multiply_as(bins, kernel, count, scale, BF_DOUBLE);
    else
        multiply_as(bins, kernel, count, scale, BF_SINGLE);
}

void bf_circular_multiply(const bf_circular *self, int64_t transforms, bool conjugate, double scale)
{
    bf_precision precision = self->forward->problem.precision;
    int64_t all = bigfft_local_count(self->forward, BIGFFT_OUTPUT), bins = all / transforms;
    int64_t tasks = bf_ceil_div(bins, TASK_BINS), size = bf_element_bytes(precision);
#pragma omp parallel for num_threads(bigfft_plan_threads(self->forward))                           \
    schedule(static) if (all > TASK_BINS)
    for (int64_t task = 0; task < transforms * tasks; task++) {
        bf_range part = bf_part((bf_range){0, bins}, TASK_BINS, task % tasks);
        multiply((char *)self->spectrum + (task / tasks * bins + part.begin) * size,
                 (const char *)self->kernel + part.begin * size, bf_length(part),
                 (bf_complex){scale, conjugate ? -scale : scale}, precision);
    }
}

static int64_t wavenumber_of(int64_t index, int64_t length)
{
    return 2 * index < length ? index : index - length;
}

void bf_circular_apply_response(const bf_circular *self, bf_response *response, const void *context)
{
    const bf_problem *problem = &self->forward->problem;
    const int64_t *length = problem->shape.length;
    int64_t start[BF_MAX_AXES], count[BF_MAX_AXES], stride[BF_MAX_AXES];
    int64_t bins = bigfft_local_count(self->forward, BIGFFT_OUTPUT);
    if (!bins)
        return;
    int axes = bigfft_local_box(self->forward, BIGFFT_OUTPUT, start, count), inner = axes - 1;
    bigfft_local_strides(self->forward, BIGFFT_OUTPUT, stride);
    for (int a = 0; a < axes; a++)
        inner = stride[a] == 1 && (count[a] > 1 || stride[inner] > 1) ? a : inner;
#pragma omp parallel for num_threads(bigfft_plan_threads(self->forward)) schedule(static)
    for (int64_t first = 0; first < bins; first += count[inner]) {
        int64_t wavenumber[BF_MAX_AXES];
        for (int a = 0; a < axes; a++)
            wavenumber[a] = wavenumber_of(start[a] + first / stride[a] % count[a], length[a]);
        for (int64_t i = 0; i < count[inner]; i++) {
            wavenumber[inner] = wavenumber_of(start[inner] + i, length[inner]);
            double gain = response(wavenumber, context);
            bf_complex bin = bf_element_at(self->spectrum, first + i, problem->precision);
            bf_set_element(self->spectrum, first + i, problem->precision,
                           (bf_complex){gain * bin.re, gain * bin.im});
        }
    }
}
