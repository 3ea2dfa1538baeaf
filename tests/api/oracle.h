/* Transforms noise through the public API and measures the error against FFTW in long double. */
#ifndef TESTS_ORACLE_H
#define TESTS_ORACLE_H

#include "core/element.h"
#include "tests/check_mpi.h"

#include <bigfft.h>
#include <fftw3.h>
#include <math.h>

typedef struct {
    int bits, direction, in_place;
    double scale;
    int own_arrays; /* from malloc, and off the cache lines */
    int length;     /* if set, in place of 2^bits */
    int rows;       /* if set, of a batch or a 2-D array */
    bool planar, real, single;
    enum { NOISE, TONE, IMPULSE } signal; /* the last two are complex */
    int position;
} trial;

static inline int length_of(trial t)
{
    return t.length ? t.length : 1 << t.bits;
}

static inline int reals_in_element(trial t, int side)
{
    return t.real && (side == BIGFFT_INPUT) == (t.direction == BIGFFT_FORWARD) ? 1 : 2;
}

static inline int row_length(trial t, int side)
{
    return t.real && reals_in_element(t, side) == 2 ? length_of(t) / 2 + 1 : length_of(t);
}

static inline int reals_on(trial t, int side)
{
    return (t.rows ? t.rows : 1) * row_length(t, side) * reals_in_element(t, side);
}

static inline double sample(trial t, int64_t real)
{
    double value = t.signal == IMPULSE ? real / 2 == t.position : noise((uint64_t)real);
    if (t.signal == TONE) {
        int64_t step = real / 2 * t.position % length_of(t);
        double angle = 2 * M_PI * (double)step / length_of(t);
        value = real % 2 ? -t.direction * sin(angle) : cos(angle);
    }
    return t.single ? (float)value : value;
}

static inline fftwl_plan plan_oracle(trial t, void *input, void *output)
{
    const int shape[] = {t.rows, length_of(t)}, *n = shape + !t.planar, dimensions = 1 + t.planar;
    int batch = t.rows && !t.planar ? t.rows : 1;
    int read = row_length(t, BIGFFT_INPUT), written = row_length(t, BIGFFT_OUTPUT);
    if (!t.real)
        return fftwl_plan_many_dft(dimensions, n, batch, input, NULL, 1, read, output, NULL, 1,
                                   written, t.direction, FFTW_ESTIMATE);
    if (t.direction == BIGFFT_FORWARD)
        return fftwl_plan_many_dft_r2c(dimensions, n, batch, input, NULL, 1, read, output, NULL, 1,
                                       written, FFTW_ESTIMATE);
    return fftwl_plan_many_dft_c2r(dimensions, n, batch, input, NULL, 1, read, output, NULL, 1,
                                   written, FFTW_ESTIMATE);
}

/* Rank 0 computes the whole output; the ranks may be sharing few cores. */
static inline void *exact_output(MPI_Comm comm, trial t)
{
    int own_rank;
    MPI_Comm_rank(comm, &own_rank);
    long double *exact = fftwl_alloc_real((size_t)reals_on(t, BIGFFT_OUTPUT));
    if (own_rank == 0) {
        long double *input = fftwl_alloc_real((size_t)reals_on(t, BIGFFT_INPUT));
        fftwl_plan plan = plan_oracle(t, input, exact);
        for (int i = 0; i < reals_on(t, BIGFFT_INPUT); i++)
            input[i] = sample(t, i);
        fftwl_execute(plan);
        fftwl_destroy_plan(plan);
        fftwl_free(input);
    }
    MPI_Bcast(exact, reals_on(t, BIGFFT_OUTPUT), MPI_LONG_DOUBLE, 0, comm);
    return exact;
}

static inline fftwl_complex *exact_spectrum(MPI_Comm comm, int n, int direction)
{
    return exact_output(comm, (trial){.direction = direction, .length = n});
}

static inline int try_trial(MPI_Comm comm, bigfft_options *options, trial t, bigfft_plan **plan)
{
    const int64_t shape[] = {t.rows, length_of(t)};
    bigfft_set_direction(options, t.direction);
    bigfft_set_in_place(options, t.in_place);
    bigfft_set_scale(options, t.scale);
    bigfft_set_real(options, t.real);
    bigfft_set_precision(options, t.single ? BIGFFT_SINGLE : BIGFFT_DOUBLE);
    bigfft_set_batch(options, t.rows && !t.planar ? t.rows : 1);
    return bigfft_plan_create(comm, 1 + t.planar, shape + !t.planar, options, plan);
}

static inline bigfft_plan *plan_trial(MPI_Comm comm, bigfft_options *options, trial t)
{
    bigfft_plan *plan;
    if (try_trial(comm, options, t, &plan))
        fail_msg("%s", bigfft_error_message());
    return plan;
}

static inline double *take_array(bigfft_plan *plan, trial t)
{
    void *array = NULL;
    if (t.own_arrays)
        array = malloc(16 + (size_t)bigfft_array_bytes(plan));
    else
        assert_int_equal(bigfft_alloc(plan, &array), BIGFFT_OK);
    return (double *)array + (t.own_arrays ? 2 : 0);
}

static inline void return_array(bigfft_plan *plan, trial t, double *array)
{
    if (t.own_arrays)
        free(array - 2);
    else
        bigfft_free(plan, array);
}

/* The place in the whole array of a rank's real number i. */
static inline int64_t global_real(const bigfft_plan *plan, trial t, int side, int64_t i)
{
    int parts = reals_in_element(t, side);
    return parts * bigfft_global_index(plan, side, i / parts) + i % parts;
}

static inline int64_t local_reals(const bigfft_plan *plan, trial t, int side)
{
    return reals_in_element(t, side) * bigfft_local_count(plan, side);
}

/* The relative L2 error of the second of two executions. The input must survive them. */
static inline double error_of(MPI_Comm comm, bigfft_plan *plan, trial t, const void *exact)
{
    bf_precision precision = t.single ? BF_SINGLE : BF_DOUBLE;
    double *x = take_array(plan, t), *y = t.in_place ? x : take_array(plan, t);
    int64_t reals = local_reals(plan, t, BIGFFT_INPUT), changed = 0;
    for (int run = 0; run < 2; run++) {
        for (int64_t i = 0; i < reals; i++)
            bf_set_real(x, i, precision,
                        run ? sample(t, global_real(plan, t, BIGFFT_INPUT, i)) : 1);
        assert_int_equal(bigfft_execute(plan, x, y), BIGFFT_OK);
    }
    for (int64_t i = 0; !t.in_place && i < reals; i++)
        changed += bf_real_at(x, i, precision) != sample(t, global_real(plan, t, BIGFFT_INPUT, i));
    assert_int_equal(changed, 0);

    reals = local_reals(plan, t, BIGFFT_OUTPUT);
    double sums[3] = {0, 0, (double)reals};
    for (int64_t i = 0; i < reals; i++) {
        long double expected =
            t.scale * ((const long double *)exact)[global_real(plan, t, BIGFFT_OUTPUT, i)];
        long double difference = bf_real_at(y, i, precision) - expected;
        sums[0] += (double)(difference * difference);
        sums[1] += (double)(expected * expected);
    }
    MPI_Allreduce(MPI_IN_PLACE, sums, 3, MPI_DOUBLE, MPI_SUM, comm);
    assert_true(sums[2] == reals_on(t, BIGFFT_OUTPUT));
    if (!t.in_place)
        return_array(plan, t, y);
    return_array(plan, t, x);
    return sqrt(sums[0] / sums[1]);
}

#endif
