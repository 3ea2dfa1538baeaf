/* What the programs share: a check that ends the job, and a comparison with FFTW in long double.
 * Like them, it knows only the public header. */
#ifndef COMMON_H
#define COMMON_H

#include <bigfft.h>
#include <complex.h>
#include <fftw3.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __FILE__, __LINE__))

static int rank, ranks;
static char current_case[128];

static inline _Noreturn void fail(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: rank %d, %s: %s is false; the latest error is '%s'\n", file, line, rank,
            current_case, condition, bigfft_error_message());
    exit(1);
}

static inline void start_mpi(void)
{
    int level;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
}

/* Every bit of the result depends on every bit of x. The recorded digests depend on this. */
static inline uint64_t mix(uint64_t x)
{
    for (int round = 0; round < 3; round++)
        x = (x ^ x >> 32) * 0xd6e8feb86659fd93U + 1;
    return x;
}

/* ---- Problems ---- */

/* One row is a 1-D transform. More rows are a 2-D transform if `planar`, and else a batch. */
typedef struct {
    int64_t rows, points;
    bool planar, real;
} problem;

enum domain { TIME, SPECTRUM };

static inline int side_of(enum domain domain, int direction)
{
    return (domain == TIME) == (direction == BIGFFT_FORWARD) ? BIGFFT_INPUT : BIGFFT_OUTPUT;
}

static inline int64_t row_length(problem p, enum domain domain)
{
    return p.real && domain == SPECTRUM ? p.points / 2 + 1 : p.points;
}

/* Plans on all ranks, or predicts the plan if there is a machine. Destroys the options. */
static inline bigfft_plan *plan_for(problem p, bigfft_options *options,
                                    const bigfft_machine *machine)
{
    int dimensions = p.planar ? 2 : 1;
    const int64_t shape[] = {p.planar ? p.rows : p.points, p.points};
    bigfft_plan *plan;
    bigfft_set_real(options, p.real);
    bigfft_set_batch(options, p.planar ? 1 : p.rows);
    if (machine)
        CHECK(bigfft_plan_predict(machine, dimensions, shape, options, &plan) == BIGFFT_OK);
    else
        CHECK(bigfft_plan_create(MPI_COMM_WORLD, dimensions, shape, options, &plan) == BIGFFT_OK);
    bigfft_options_destroy(options);
    return plan;
}

/* ---- The oracle ---- */

/* Noise and its spectrum, whole on every rank. The rows of a real spectrum are whole too. */
typedef struct {
    problem problem;
    fftwl_complex *values[2];
} oracle;

static inline long double noise(uint64_t counter)
{
    return (long double)(mix(counter) >> 44) * 0x1p-19L - 1; /* exact in single precision */
}

static inline oracle oracle_of(problem p)
{
    size_t count = (size_t)(p.rows * p.points);
    oracle made = {p, {fftwl_alloc_complex(count), fftwl_alloc_complex(count)}};
    const int shape[] = {(int)p.rows, (int)p.points};
    fftwl_plan plan = fftwl_plan_many_dft(
        1 + p.planar, shape + !p.planar, p.planar ? 1 : shape[0], made.values[TIME], NULL, 1,
        shape[1], made.values[SPECTRUM], NULL, 1, shape[1], FFTW_FORWARD, FFTW_ESTIMATE);
    for (size_t i = 0; i < count; i++)
        made.values[TIME][i] = noise(2 * i) + (p.real ? 0 : noise(2 * i + 1)) * I;
    fftwl_execute(plan);
    fftwl_destroy_plan(plan);
    return made;
}

static inline void oracle_release(oracle *exact)
{
    fftwl_free(exact->values[TIME]);
    fftwl_free(exact->values[SPECTRUM]);
}

/* The real part (0) or the imaginary part (1) of the element with this index. */
static inline double exact_part(const oracle *exact, enum domain domain, int64_t index, int part)
{
    int64_t length = row_length(exact->problem, domain);
    fftwl_complex value =
        exact->values[domain][index / length * exact->problem.points + index % length];
    return (double)(part ? cimagl(value) : creall(value));
}

/* What the options of a plan say about its data. */
typedef struct {
    int direction;
    bool single, in_place;
    double scale;
} transform;

static inline bigfft_options *options_for(transform t)
{
    bigfft_options *options = bigfft_options_create();
    bigfft_set_direction(options, t.direction);
    bigfft_set_precision(options, t.single ? BIGFFT_SINGLE : BIGFFT_DOUBLE);
    bigfft_set_in_place(options, t.in_place);
    bigfft_set_scale(options, t.scale);
    return options;
}

static inline void store(void *array, int64_t at, bool single, double value)
{
    if (single)
        ((float *)array)[at] = (float)value;
    else
        ((double *)array)[at] = value;
}

static inline double load(const void *array, int64_t at, bool single)
{
    return single ? ((const float *)array)[at] : ((const double *)array)[at];
}

/* Executes the plan, and compares every element with the one that the plan says lies there. */
static inline void check_transform(bigfft_plan *plan, transform t, const oracle *exact)
{
    problem p = exact->problem;
    enum domain from = t.direction == BIGFFT_FORWARD ? TIME : SPECTRUM;
    enum domain to = from == TIME ? SPECTRUM : TIME;
    void *input, *output;
    CHECK(bigfft_alloc(plan, &input) == BIGFFT_OK);
    output = input;
    CHECK(t.in_place || bigfft_alloc(plan, &output) == BIGFFT_OK);

    int parts = p.real && from == TIME ? 1 : 2;
    for (int64_t at = 0; at < parts * bigfft_local_count(plan, BIGFFT_INPUT); at++) {
        int64_t index = bigfft_global_index(plan, BIGFFT_INPUT, at / parts);
        store(input, at, t.single, exact_part(exact, from, index, (int)(at % parts)));
    }
    parts = p.real && to == TIME ? 1 : 2;
    int64_t count = parts * bigfft_local_count(plan, BIGFFT_OUTPUT);
    for (int64_t at = 0; at < count && !t.in_place; at++)
        store(output, at, t.single, NAN);

    CHECK(bigfft_execute(plan, input, output) == BIGFFT_OK);

    /* The inverse of a spectrum is N times the samples, and a bin is about sqrt(N) in size. */
    double n = (double)(p.planar ? p.rows * p.points : p.points);
    double factor = t.scale * (to == TIME ? n : 1);
    double limit = (t.single ? 3e-6 : 1e-14) * factor * (to == TIME ? 1 : sqrt(n));
    for (int64_t at = 0; at < count; at++) {
        int64_t index = bigfft_global_index(plan, BIGFFT_OUTPUT, at / parts);
        double expected = factor * exact_part(exact, to, index, (int)(at % parts));
        CHECK(fabs(load(output, at, t.single) - expected) <= limit);
    }
    if (!t.in_place)
        bigfft_free(plan, output);
    bigfft_free(plan, input);
}

/* A machine of 16 ranks a node, for predictions. */
static inline bigfft_machine machine_of(int machine_ranks)
{
    return (bigfft_machine){.size = sizeof(bigfft_machine),
                            .ranks = machine_ranks,
                            .ranks_per_node = 16,
                            .threads = 3,
                            .cache_bytes = 1 << 20,
                            .driver_bytes = 1 << 26,
                            .pass_rate = 1e11,
                            .copy_rate = 2e11,
                            .message_rate = 1e12,
                            .link_rate = 1e9,
                            .latency = 2e-6};
}

#endif
