/* Transforms noise through the public API and measures the error against FFTW in long double. */
#ifndef TESTS_ORACLE_H
#define TESTS_ORACLE_H

#include "tests/check_mpi.h"

#include <bigfft.h>
#include <fftw3.h>
#include <math.h>

typedef struct {
    int bits, direction, in_place;
    double scale;
    int own_arrays; /* from malloc, and off the cache lines */
} trial;

/* Rank 0 computes the whole spectrum; the ranks may be sharing few cores. */
static inline fftwl_complex *exact_spectrum(MPI_Comm comm, int n, int direction)
{
    int own_rank;
    MPI_Comm_rank(comm, &own_rank);
    fftwl_complex *exact = fftwl_alloc_complex((size_t)n);
    if (own_rank == 0) {
        fftwl_plan plan = fftwl_plan_dft_1d(n, exact, exact, direction, FFTW_ESTIMATE);
        for (int i = 0; i < 2 * n; i++)
            exact[i / 2][i % 2] = noise((uint64_t)i);
        fftwl_execute(plan);
        fftwl_destroy_plan(plan);
    }
    MPI_Bcast(exact, 2 * n, MPI_LONG_DOUBLE, 0, comm);
    return exact;
}

static inline bigfft_plan *plan_trial(MPI_Comm comm, bigfft_options *options, trial t)
{
    int64_t n = INT64_C(1) << t.bits;
    bigfft_plan *plan;
    bigfft_set_direction(options, t.direction);
    bigfft_set_in_place(options, t.in_place);
    bigfft_set_scale(options, t.scale);
    if (bigfft_plan_create(comm, 1, &n, options, &plan))
        fail_msg("%s", bigfft_error_message());
    return plan;
}

static inline double *take_array(bigfft_plan *plan, trial t)
{
    void *array = NULL;
    if (t.own_arrays)
        array = malloc(16 * (size_t)(bigfft_array_length(plan) + 1));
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

/* The value of a rank's real number i, which is half of an element. */
static inline double input_at(const bigfft_plan *plan, int64_t i)
{
    return noise((uint64_t)(2 * bigfft_global_index(plan, BIGFFT_INPUT, i / 2) + i % 2));
}

/* The relative L2 error of the second of two executions. The input must survive them. */
static inline double error_of(MPI_Comm comm, bigfft_plan *plan, trial t, fftwl_complex *exact)
{
    double *x = take_array(plan, t), *y = t.in_place ? x : take_array(plan, t);
    int64_t reals = 2 * bigfft_local_count(plan, BIGFFT_INPUT), changed = 0;
    for (int run = 0; run < 2; run++) {
        for (int64_t i = 0; i < reals; i++)
            x[i] = run ? input_at(plan, i) : 1;
        assert_int_equal(bigfft_execute(plan, x, y), BIGFFT_OK);
    }
    for (int64_t i = 0; !t.in_place && i < reals; i++)
        changed += x[i] != input_at(plan, i);
    assert_int_equal(changed, 0);

    int64_t count = bigfft_local_count(plan, BIGFFT_OUTPUT);
    double sums[3] = {0, 0, (double)count};
    for (int64_t i = 0; i < 2 * count; i++) {
        long double expected =
            t.scale * exact[bigfft_global_index(plan, BIGFFT_OUTPUT, i / 2)][i % 2];
        sums[0] += (double)((y[i] - expected) * (y[i] - expected));
        sums[1] += (double)(expected * expected);
    }
    MPI_Allreduce(MPI_IN_PLACE, sums, 3, MPI_DOUBLE, MPI_SUM, comm);
    assert_true(sums[2] == ldexp(1, t.bits));
    if (!t.in_place)
        return_array(plan, t, y);
    return_array(plan, t, x);
    return sqrt(sums[0] / sums[1]);
}

#endif
