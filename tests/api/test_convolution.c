/* Convolutions of random shapes on several ranks, against direct sums; and their errors. */
#include "core/element.h"
#include "src/api/options.h"
#include "tests/check_mpi.h"

#include <complex.h>
#include <math.h>

enum { CASES = 120, AXES = 3, SIDES = 3 };

/* The shapes have lengths of 1 after their dimensions. */
typedef struct {
    int dimensions, mode, correlate, real, precision;
    int64_t shape[SIDES][AXES];
} example;

static int64_t draw(int64_t choices)
{
    static uint64_t draws;
    return (int64_t)((noise(draws++) + 1) / 2 * (double)choices);
}

/* A third of the kernels are short enough for overlap-save, and a third may exceed the input. */
static example draw_example(void)
{
    example e = {.dimensions = 1 + (int)draw(AXES)};
    e.mode = (int)draw(4);
    e.correlate = (int)draw(2);
    e.real = (int)draw(2);
    e.precision = draw(4) == 0;
    int64_t kind = draw(3), *input = e.shape[BIGFFT_INPUT], *kernel = e.shape[BIGFFT_KERNEL];
    for (int a = 0; a < AXES; a++) {
        int64_t most = a >= e.dimensions ? 1 : (int64_t[]){500, 20, 7}[e.dimensions - 1];
        input[a] = 1 + draw(kind == 0 && a == 0 ? 30 * most : most);
        kernel[a] = 1 + draw(kind == 0 ? bf_min(input[a], 4) : input[a]);
        if (kind == 2 && e.mode != BIGFFT_CIRCULAR && a < e.dimensions)
            kernel[a] += e.mode == BIGFFT_VALID ? input[a] : draw(2 * input[a]);
    }
    return e;
}

static double complex element(const example *e, int side, int64_t index)
{
    uint64_t seed = (uint64_t)(8 * index) + 2 * (uint64_t)side;
    return (float)noise(seed) + (e->real ? 0 : I * (float)noise(seed + 1));
}

/* The input's index that meets index j of the kernel at index i of the output, or -1. */
static int64_t partner(const example *e, int axis, int64_t i, int64_t j)
{
    int64_t n = e->shape[BIGFFT_INPUT][axis], k = e->shape[BIGFFT_KERNEL][axis];
    if (e->mode == BIGFFT_CIRCULAR)
        return (e->correlate ? i + j : i - j + n) % n;
    int64_t start = (int64_t[]){0, (k - 1) / 2, bf_min(n, k) - 1}[e->mode];
    int64_t index = start + i - (e->correlate ? k - 1 - j : j);
    return index >= 0 && index < n ? index : -1;
}

static double complex direct_sum(const example *e, int64_t index)
{
    const int64_t *x = e->shape[BIGFFT_INPUT], *k = e->shape[BIGFFT_KERNEL],
                  *y = e->shape[BIGFFT_OUTPUT];
    long double complex sum = 0;
    for (int64_t j = 0; j < k[0] * k[1] * k[2]; j++) {
        int64_t plane = partner(e, 0, index / y[2] / y[1], j / k[2] / k[1]);
        int64_t row = partner(e, 1, index / y[2] % y[1], j / k[2] % k[1]);
        int64_t column = partner(e, 2, index % y[2], j % k[2]);
        if (plane < 0 || row < 0 || column < 0)
            continue;
        double complex tap = element(e, BIGFFT_KERNEL, j);
        sum += (e->correlate ? conj(tap) : tap) *
               element(e, BIGFFT_INPUT, (plane * x[1] + row) * x[2] + column);
    }
    return (double complex)sum;
}

/* Allocates this rank's part of an array, without room to spare, and fills it. */
static void *make_array(const example *e, const bigfft_convolution *convolution, int side,
                        bf_range *own)
{
    int64_t start[AXES], count[AXES], plane = e->shape[side][1] * e->shape[side][2];
    assert_int_equal(bigfft_convolution_box(convolution, side, start, count), e->dimensions);
    *own = (bf_range){start[0] * plane, (start[0] + count[0]) * plane};
    int parts = e->real ? 1 : 2;
    int64_t reals = parts * bf_length(*own);
    void *array = reals ? malloc((size_t)reals * (e->precision ? 4 : 8)) : NULL;
    for (int64_t i = 0; i < reals; i++) {
        double complex value = element(e, side, own->begin + i / parts);
        bf_set_real(array, i, (bf_precision)e->precision, i % parts ? cimag(value) : creal(value));
    }
    return array;
}

static void check_output(const example *e, const void *output, bf_range own)
{
    bf_precision precision = (bf_precision)e->precision;
    double sums[2] = {0};
    for (int64_t i = 0; i < bf_length(own); i++) {
        bf_complex got = e->real ? (bf_complex){bf_real_at(output, i, precision), 0}
                                 : bf_element_at(output, i, precision);
        double complex expected = direct_sum(e, own.begin + i);
        sums[0] += pow(cabs(got.re + I * got.im - expected), 2);
        sums[1] += pow(cabs(expected), 2);
    }
    MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    assert_at_most(sqrt(sums[0] / sums[1]), e->precision ? 5e-6 : 1e-14);
}

/* Small chunks give a small convolution the several chunks and rounds of a large one. Some cases
 * have the whole input on the last rank. */
static bigfft_convolution *plan_example(example *e)
{
    const int64_t *shape = e->shape[BIGFFT_INPUT];
    bigfft_options *options = bigfft_options_create();
    bigfft_set_convolution_mode(options, e->mode);
    bigfft_set_correlate(options, e->correlate);
    bigfft_set_real(options, e->real);
    bigfft_set_precision(options, e->precision);
    bigfft_set_threads(options, 1 + (int)draw(2));
    bigfft_set_shared_memory(options, (int)draw(2));
    options->limits.chunk_bytes = draw(2) * 1024;
    if (draw(4) == 0)
        bigfft_set_share(options, BIGFFT_INPUT,
                         rank == ranks - 1 ? shape[0] * shape[1] * shape[2] : 0);
    bigfft_convolution *convolution;
    if (bigfft_convolution_create(MPI_COMM_WORLD, e->dimensions, shape, e->shape[BIGFFT_KERNEL],
                                  options, &convolution))
        fail_msg("%s", bigfft_error_message());
    bigfft_options_destroy(options);
    e->shape[BIGFFT_OUTPUT][1] = e->shape[BIGFFT_OUTPUT][2] = 1;
    bigfft_convolution_shape(convolution, BIGFFT_OUTPUT, e->shape[BIGFFT_OUTPUT]);
    return convolution;
}

static void random_convolutions_match_direct_sums(void **state)
{
    int by_blocks = 0;
    for (int number = 0; number < CASES; number++) {
        example e = draw_example();
        bigfft_convolution *convolution = plan_example(&e);
        by_blocks += strstr(bigfft_convolution_text(convolution), "Overlap-save") != NULL;
        void *array[SIDES];
        bf_range own[SIDES];
        for (int side = 0; side < SIDES; side++)
            array[side] = make_array(&e, convolution, side, &own[side]);
        assert_int_equal(bigfft_convolution_set_kernel(convolution, array[BIGFFT_KERNEL]), 0);
        free(array[BIGFFT_KERNEL]);
        for (int run = 0; run < 2; run++)
            assert_int_equal(
                bigfft_convolution_execute(convolution, array[BIGFFT_INPUT], array[BIGFFT_OUTPUT]),
                BIGFFT_OK);
        check_output(&e, array[BIGFFT_OUTPUT], own[BIGFFT_OUTPUT]);
        free(array[BIGFFT_INPUT]);
        free(array[BIGFFT_OUTPUT]);
        bigfft_convolution_destroy(convolution);
    }
    assert_in_range(by_blocks, CASES / 8, CASES * 3 / 4);
}

static void assert_refused(int status, int expected, const char *cause)
{
    assert_int_equal(status, expected);
    assert_contains(bigfft_error_message(), cause);
}

static void one_ranks_mistake_is_an_error_on_all(void **state)
{
    const int64_t n = 20 * (int64_t)ranks, k = 3;
    bool last = rank == ranks - 1;
    double complex x[64] = {0}, y[64];
    bigfft_convolution *c;
    bigfft_options *options = bigfft_options_create();
    bigfft_set_in_place(options, last);
    assert_refused(bigfft_convolution_create(MPI_COMM_WORLD, 1, &n, &k, options, &c),
                   BIGFFT_UNSUPPORTED, "out of place");
    assert_null(c);
    bigfft_set_in_place(options, 0);
    bigfft_set_share(options, BIGFFT_OUTPUT, 20);
    assert_refused(bigfft_convolution_create(MPI_COMM_WORLD, 1, &n, &k, options, &c),
                   BIGFFT_INVALID, "shares of the output");
    bigfft_set_share(options, BIGFFT_OUTPUT, -1);
    bigfft_set_correlate(options, last);
    if (ranks > 1)
        assert_refused(bigfft_convolution_create(MPI_COMM_WORLD, 1, &n, &k, options, &c),
                       BIGFFT_INVALID, "different convolutions");
    bigfft_set_correlate(options, 0);
    assert_int_equal(bigfft_convolution_create(MPI_COMM_WORLD, 1, &n, &k, options, &c), BIGFFT_OK);
    assert_refused(bigfft_convolution_execute(c, x, y), BIGFFT_INVALID, "no kernel");
    assert_int_equal(bigfft_convolution_set_kernel(c, x), BIGFFT_OK);
    assert_refused(bigfft_convolution_execute(c, x, last ? NULL : y), BIGFFT_INVALID, "null");
    assert_refused(bigfft_convolution_execute(c, x, last ? x + 1 : y), BIGFFT_INVALID, "overlap");
    bigfft_convolution_destroy(c);
    bigfft_options_destroy(options);
}

int main(int argc, char **argv)
{
    start_mpi(&argc, &argv);
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_convolutions_match_direct_sums),
                                       cmocka_unit_test(one_ranks_mistake_is_an_error_on_all)};
    return finish_mpi(cmocka_run_group_tests(tests, NULL, NULL));
}
