/* Transforms noise through the public API and measures the error against FFTW in long double. */
#ifndef TESTS_ORACLE_H
#define TESTS_ORACLE_H

#include "core/element.h"
#include "src/api/plan.h"
#include "tests/check_mpi.h"

#include <fftw3.h>
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct { /* NOLINT(clang-analyzer-optin.performance.Padding): tests rely on this order */
    int bits, direction, in_place;
    double scale;
    /* If set, the test allocates the arrays itself, and they end own_arrays - 1 reals before a
     * guard page. */
    int own_arrays;
    int length; /* if set, the length, in place of 2^bits */
    int rows;   /* if set, the number of rows of a batch or a 2-D array */
    bool planar, real, single, overwrites_input;
    enum { NOISE, TONE, IMPULSE } signal; /* TONE and IMPULSE are only for complex data */
    int position;
    double
        amplitude; /* if set, the plan gets the data times this, and its result is divided by it */
    /* If outer_axes is set, `outer` has the lengths of the axes before the last, `rows` is their
     * product, and `planar` is ignored. */
    int outer_axes;
    const int64_t *outer;
    unsigned untransformed; /* bit a is set if axis a is not transformed */
    /* If set, the reals of the whole input and output, for a test that has an oracle of its own;
     * and the reals in an element of each. */
    int reals[2], parts[2];
    bool side_arrays; /* each array comes from bigfft_alloc_side */
} trial;

static inline int length_of(trial t)
{
    return t.length ? t.length : 1 << t.bits;
}

static inline int reals_in_element(trial t, int side)
{
    if (t.parts[side])
        return t.parts[side];
    return t.real && (side == BIGFFT_INPUT) == (t.direction == BIGFFT_FORWARD) ? 1 : 2;
}

static inline int row_length(trial t, int side)
{
    return t.real && reals_in_element(t, side) == 2 ? length_of(t) / 2 + 1 : length_of(t);
}

static inline int reals_on(trial t, int side)
{
    if (t.reals[side])
        return t.reals[side];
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
    const int64_t rows = t.rows, *outer = t.outer_axes ? t.outer : &rows;
    int last = t.outer_axes ? t.outer_axes : t.rows > 0, counts[2] = {0};
    unsigned untransformed = t.outer_axes ? t.untransformed : t.rows && !t.planar;
    fftwl_iodim axes[2][BIGFFT_MAX_DIMENSIONS]; /* the transformed axes, and the batch axes */
    for (int a = 0; a <= last; a++) {
        fftwl_iodim axis = {a < last ? (int)outer[a] : length_of(t), 1, 1};
        for (int inner = a + 1; inner <= last; inner++) {
            axis.is *= inner < last ? (int)outer[inner] : row_length(t, BIGFFT_INPUT);
            axis.os *= inner < last ? (int)outer[inner] : row_length(t, BIGFFT_OUTPUT);
        }
        unsigned kind = untransformed >> a & 1;
        axes[kind][counts[kind]++] = axis;
    }
    if (!t.real)
        return fftwl_plan_guru_dft(counts[0], axes[0], counts[1], axes[1], input, output,
                                   t.direction, FFTW_ESTIMATE);
    if (t.direction == BIGFFT_FORWARD)
        return fftwl_plan_guru_dft_r2c(counts[0], axes[0], counts[1], axes[1], input, output,
                                       FFTW_ESTIMATE);
    return fftwl_plan_guru_dft_c2r(counts[0], axes[0], counts[1], axes[1], input, output,
                                   FFTW_ESTIMATE);
}

/* Returns the whole exact output. Only rank 0 computes it and then broadcasts it, because the ranks
 * may be sharing few cores. */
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

/* Returns the index in the whole array, counted in reals, of this rank's real number i. */
static inline int64_t global_real(const bigfft_plan *plan, trial t, int side, int64_t i)
{
    int parts = reals_in_element(t, side);
    return parts * bigfft_global_index(plan, side, i / parts) + i % parts;
}

/* Returns where this rank's real number i lies in its array. */
static inline int64_t place_of_real(const bigfft_plan *plan, trial t, int side, int64_t i)
{
    int parts = reals_in_element(t, side);
    return parts * bigfft_local_offset(plan, side, i / parts) + i % parts;
}

static inline int64_t local_reals(const bigfft_plan *plan, trial t, int side)
{
    return reals_in_element(t, side) * bigfft_local_count(plan, side);
}

/* A test's array is either from bigfft_alloc, or has exactly the needed size and lies in its own
 * pages, before an inaccessible guard page. The rest of those pages holds a pattern that the
 * transform must not change. */
typedef struct {
    char *data, *pages;
    size_t bytes, page_bytes;
} test_array;

enum { GUARD_PATTERN = 0xa5 };

static inline test_array take_array(bigfft_plan *plan, trial t, int side)
{
    test_array array = {.bytes = (size_t)bigfft_array_bytes(plan)};
    if (t.side_arrays) {
        array.bytes = (size_t)bigfft_side_bytes(plan, side);
        assert_int_equal(bigfft_alloc_side(plan, side, (void **)&array.data), BIGFFT_OK);
        return array;
    }
    if (!t.own_arrays) {
        assert_int_equal(bigfft_alloc(plan, (void **)&array.data), BIGFFT_OK);
        return array;
    }
    const char *algorithm = bigfft_plan_algorithm(plan);
    bool baseline = strcmp(algorithm, "fftw") == 0 || strcmp(algorithm, "sixstep") == 0;
    size_t real = t.single ? 4 : 8, page = (size_t)getpagesize();
    /* The baselines need their whole array on both sides, aligned to 16 bytes. */
    size_t gap = (size_t)(t.own_arrays - 1) * (baseline ? 16 : real);
    if (!t.in_place && !baseline)
        array.bytes = (size_t)plan->footprint.used_bytes[side];
    array.page_bytes = (array.bytes + gap) / page * page + page;
    array.pages =
        mmap(NULL, array.page_bytes + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(array.pages, array.page_bytes, PROT_READ | PROT_WRITE), 0);
    memset(array.pages, GUARD_PATTERN, array.page_bytes);
    array.data = array.pages + array.page_bytes - gap - array.bytes;
    return array;
}

static inline void return_array(bigfft_plan *plan, test_array array)
{
    if (!array.pages) {
        bigfft_free(plan, array.data);
        return;
    }
    memset(array.data, GUARD_PATTERN, array.bytes);
    size_t changed = 0;
    for (size_t i = 0; i < array.page_bytes; i++)
        changed += (unsigned char)array.pages[i] != GUARD_PATTERN;
    assert_int_equal(changed, 0);
    munmap(array.pages, array.page_bytes + (size_t)getpagesize());
}

/* The RMS and the largest error, relative to the RMS of the exact output. A NaN in the result makes
 * both infinite. */
typedef struct {
    double rms, worst;
} deviation;

/* Overwrites the elements of one side with the bytes of a NaN. */
static inline void erase_elements(const bigfft_plan *plan, trial t, int side, char *data)
{
    size_t real = t.single ? 4 : 8;
    for (int64_t i = 0; i < local_reals(plan, t, side); i++)
        memset(data + (size_t)place_of_real(plan, t, side, i) * real, 0xff, real);
}

/* An array with ghost cells starts as NaNs, and must have nothing else outside its elements. */
static inline void check_ghost_cells(const bigfft_plan *plan, trial t, int side, char *data)
{
    if (!plan->footprint.layout[side].distribution.ghosts)
        return;
    erase_elements(plan, t, side, data);
    if (t.in_place)
        erase_elements(plan, t, !side, data);
    int64_t changed = 0;
    for (int64_t i = 0; i < plan->footprint.used_bytes[side]; i++)
        changed += (unsigned char)data[i] != 0xff;
    if (changed)
        fail_msg("ghost cells have changed, by this plan:\n%s", bigfft_plan_text(plan));
}

/* Executes the plan twice, and returns the error of the second execution. The first transforms
 * NaNs, so that the plan's buffers hold nothing that could pass for a result, and the output starts
 * as NaNs too. Out of place, it also checks that the input is unchanged, unless
 * it may be overwritten. */
static inline deviation deviation_of(MPI_Comm comm, bigfft_plan *plan, trial t, const void *exact)
{
    bf_precision precision = t.single ? BF_SINGLE : BF_DOUBLE;
    test_array input = take_array(plan, t, BIGFFT_INPUT);
    test_array output = t.in_place ? input : take_array(plan, t, BIGFFT_OUTPUT);
    char *x = input.data, *y = output.data;
    double amplitude = t.amplitude ? t.amplitude : 1;
    int64_t reals = local_reals(plan, t, BIGFFT_INPUT), changed = 0;
    for (int run = 0; run < 2; run++) {
        memset(x, 0xff, input.bytes);
        memset(y, 0xff, output.bytes);
        for (int64_t i = 0; i < reals; i++)
            bf_set_real(x, place_of_real(plan, t, BIGFFT_INPUT, i), precision,
                        run ? amplitude * sample(t, global_real(plan, t, BIGFFT_INPUT, i)) : NAN);
        if (bigfft_execute(plan, x, y))
            fail_msg("%s", bigfft_error_message());
    }
    for (int64_t i = 0; !t.in_place && !t.overwrites_input && i < reals; i++)
        changed += bf_real_at(x, place_of_real(plan, t, BIGFFT_INPUT, i), precision) !=
                   amplitude * sample(t, global_real(plan, t, BIGFFT_INPUT, i));
    if (changed)
        fail_msg("the input of %d x %d has changed, by this plan:\n%s", t.rows, length_of(t),
                 bigfft_plan_text(plan));

    reals = local_reals(plan, t, BIGFFT_OUTPUT);
    double sums[3] = {0, 0, (double)reals}, worst = 0;
    for (int64_t i = 0; i < reals; i++) {
        long double expected =
            t.scale * ((const long double *)exact)[global_real(plan, t, BIGFFT_OUTPUT, i)];
        double difference = fabs((
            double)(bf_real_at(y, place_of_real(plan, t, BIGFFT_OUTPUT, i), precision) / amplitude -
                    expected));
        difference = isnan(difference) ? INFINITY : difference;
        worst = fmax(worst, difference);
        sums[0] += difference * difference;
        sums[1] += (double)(expected * expected);
    }
    MPI_Allreduce(MPI_IN_PLACE, sums, 3, MPI_DOUBLE, MPI_SUM, comm);
    MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_DOUBLE, MPI_MAX, comm);
    assert_true(sums[2] == reals_on(t, BIGFFT_OUTPUT));
    check_ghost_cells(plan, t, BIGFFT_INPUT, x);
    check_ghost_cells(plan, t, BIGFFT_OUTPUT, y);
    if (!t.in_place)
        return_array(plan, output);
    return_array(plan, input);
    return (deviation){sqrt(sums[0] / sums[1]), worst / sqrt(sums[1] / sums[2])};
}

/* Executes the plan, and returns the relative L2 error of its output. */
static inline double error_of(MPI_Comm comm, bigfft_plan *plan, trial t, const void *exact)
{
    return deviation_of(comm, plan, t, exact).rms;
}

#endif
