/* The kinds of transform that the baseline "fftw" takes, against FFTW's serial transforms in long
 * double, and the problems that each baseline refuses. */
#include "core/element.h"
#include "tests/check_mpi.h"

#include <bigfft.h>
#include <fftw3.h>
#include <unistd.h>

enum { MOST_AXES = 4 };

typedef struct { /* NOLINT(clang-analyzer-optin.performance.Padding): in the order of the table */
    int dimensions;
    int64_t length[MOST_AXES];
    int transformed; /* the number of leading axes that are */
    bool real;
    int kind[MOST_AXES];
} test_shape;

/* They have odd and even rows, fewer planes than ranks, and every cosine and sine transform. */
static const test_shape shapes[] = {
    {1, {60}, 1},
    {2, {12, 2}, 1},
    {2, {12, 5}, 1},
    {2, {7, 10}, 2},
    {3, {2, 7, 5}, 3},
    {4, {5, 2, 4, 3}, 3},
    {2, {7, 10}, 2, true},
    {2, {4, 3}, 2, true},
    {2, {5, 2}, 2, true},
    {3, {2, 7, 9}, 3, true},
    {3, {5, 8, 3}, 2, true},
    {4, {4, 5, 6, 2}, 3, true},
    {2, {7, 5}, 2, true, {BIGFFT_DCT2, BIGFFT_DST1}},
    {3, {5, 2, 7}, 3, true, {BIGFFT_DST3, BIGFFT_DCT1, BIGFFT_DCT4}},
    {4, {4, 5, 3, 3}, 3, true, {BIGFFT_DST4, BIGFFT_DCT3, BIGFFT_DST2}},
    {2, {9, 7}, 1, true, {BIGFFT_DCT2}}};

typedef struct {
    bool inverse, in_place, overwrites_input, single;
    int transposed_side; /* or -1 */
} variant;

enum { TIME_DOMAIN, SPECTRUM };

static const double SCALE = 0.75;

static bool is_halved(const test_shape *shape, int axis)
{
    return shape->real && shape->kind[axis] == BIGFFT_DFT && axis == shape->transformed - 1;
}

static int reals_in_element(const test_shape *shape, int domain)
{
    return shape->real && (domain == TIME_DOMAIN || shape->kind[0] != BIGFFT_DFT) ? 1 : 2;
}

/* Noise and its spectrum, as whole arrays without padding. */
typedef struct {
    long double *values[2];
    int reals[2];
} exact_pair;

static exact_pair exact_pair_of(const test_shape *shape)
{
    static const fftwl_r2r_kind names[] = {
        [BIGFFT_DCT1] = FFTW_REDFT00, [BIGFFT_DCT2] = FFTW_REDFT10, [BIGFFT_DCT3] = FFTW_REDFT01,
        [BIGFFT_DCT4] = FFTW_REDFT11, [BIGFFT_DST1] = FFTW_RODFT00, [BIGFFT_DST2] = FFTW_RODFT10,
        [BIGFFT_DST3] = FFTW_RODFT01, [BIGFFT_DST4] = FFTW_RODFT11};
    fftwl_iodim axes[MOST_AXES];
    fftwl_r2r_kind kinds[MOST_AXES];
    int elements[] = {1, 1};
    for (int a = shape->dimensions - 1; a >= 0; a--) {
        int length = (int)shape->length[a];
        axes[a] = (fftwl_iodim){length, elements[TIME_DOMAIN], elements[SPECTRUM]};
        kinds[a] = names[shape->kind[a]];
        elements[TIME_DOMAIN] *= length;
        elements[SPECTRUM] *= is_halved(shape, a) ? length / 2 + 1 : length;
    }
    exact_pair exact;
    for (int domain = TIME_DOMAIN; domain <= SPECTRUM; domain++) {
        exact.reals[domain] = elements[domain] * reals_in_element(shape, domain);
        exact.values[domain] = fftwl_alloc_real((size_t)exact.reals[domain]);
    }
    void *x = exact.values[TIME_DOMAIN], *y = exact.values[SPECTRUM];
    int count = shape->transformed, loops = shape->dimensions - count;
    fftwl_plan plan;
    if (shape->kind[0] != BIGFFT_DFT)
        plan = fftwl_plan_guru_r2r(count, axes, loops, axes + count, x, y, kinds, FFTW_ESTIMATE);
    else if (shape->real)
        plan = fftwl_plan_guru_dft_r2c(count, axes, loops, axes + count, x, y, FFTW_ESTIMATE);
    else
        plan = fftwl_plan_guru_dft(count, axes, loops, axes + count, x, y, FFTW_FORWARD,
                                   FFTW_ESTIMATE);
    for (int i = 0; i < exact.reals[TIME_DOMAIN]; i++)
        exact.values[TIME_DOMAIN][i] = noise((uint64_t)i);
    fftwl_execute(plan);
    fftwl_destroy_plan(plan);
    return exact;
}

static bigfft_options *options_of(const char *algorithm, const test_shape *shape)
{
    bigfft_options *options = bigfft_options_create();
    bigfft_set_algorithm(options, algorithm);
    bigfft_set_plan_time(options, 0);
    bigfft_set_threads(options, 1);
    bigfft_set_axes(options, shape->transformed, (int[]){0, 1, 2, 3});
    bigfft_set_kinds(options, shape->transformed, shape->kind);
    bigfft_set_real(options, shape->real);
    bigfft_set_padded_rows(options, is_halved(shape, shape->transformed - 1));
    return options;
}

static bigfft_plan *plan_variant(const test_shape *shape, variant v, bigfft_options *options)
{
    bigfft_set_direction(options, v.inverse ? BIGFFT_INVERSE : BIGFFT_FORWARD);
    bigfft_set_precision(options, v.single ? BIGFFT_SINGLE : BIGFFT_DOUBLE);
    bigfft_set_in_place(options, v.in_place);
    bigfft_set_overwrite_input(options, v.overwrites_input);
    bigfft_set_scale(options, SCALE);
    if (v.transposed_side >= 0)
        bigfft_set_layout(options, v.transposed_side, BIGFFT_TRANSPOSED);
    bigfft_plan *plan;
    if (bigfft_plan_create(MPI_COMM_WORLD, shape->dimensions, shape->length, options, &plan))
        fail_msg("%s", bigfft_error_message());
    bigfft_options_destroy(options);
    return plan;
}

/* Where this rank's real number i of one side lies, in its array and in the whole one. */
typedef struct {
    int64_t local, global;
} place;

static place place_of(const bigfft_plan *plan, int side, int parts, int64_t i)
{
    return (place){parts * bigfft_local_offset(plan, side, i / parts) + i % parts,
                   parts * bigfft_global_index(plan, side, i / parts) + i % parts};
}

/* Checks the plan's result and its input, and destroys the plan. */
static void check_plan(bigfft_plan *plan, const test_shape *shape, variant v)
{
    exact_pair exact = exact_pair_of(shape);
    bf_precision precision = v.single ? BF_SINGLE : BF_DOUBLE;
    int from = v.inverse ? SPECTRUM : TIME_DOMAIN, to = v.inverse ? TIME_DOMAIN : SPECTRUM;
    size_t bytes = (size_t)bigfft_array_bytes(plan);
    void *input, *output, *copy;
    assert_int_equal(bigfft_alloc(plan, &input) | bigfft_alloc(plan, &copy), BIGFFT_OK);
    memset(input, 0xff, bytes);
    int parts = reals_in_element(shape, from);
    for (int64_t i = 0; i < parts * bigfft_local_count(plan, BIGFFT_INPUT); i++) {
        place at = place_of(plan, BIGFFT_INPUT, parts, i);
        bf_set_real(input, at.local, precision, (double)exact.values[from][at.global]);
    }
    memcpy(copy, input, bytes);
    assert_int_equal(bigfft_alloc(plan, &output), BIGFFT_OK);
    void *result = v.in_place ? input : output;
    assert_int_equal(bigfft_execute(plan, input, result), BIGFFT_OK);
    if (!v.in_place && !v.overwrites_input)
        assert_memory_equal(input, copy, bytes);

    parts = reals_in_element(shape, to);
    int64_t reals = parts * bigfft_local_count(plan, BIGFFT_OUTPUT);
    double factor = SCALE * (v.inverse ? bigfft_round_trip_factor(plan) : 1);
    double sums[] = {0, 0, (double)reals};
    for (int64_t i = 0; i < reals; i++) {
        place at = place_of(plan, BIGFFT_OUTPUT, parts, i);
        long double expected = factor * exact.values[to][at.global];
        long double difference = bf_real_at(result, at.local, precision) - expected;
        sums[0] += (double)(difference * difference);
        sums[1] += (double)(expected * expected);
    }
    MPI_Allreduce(MPI_IN_PLACE, sums, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    assert_int_equal((int)sums[2], exact.reals[to]);
    if (!(sqrt(sums[0] / sums[1]) <= (v.single ? 3e-7 : 6e-16)))
        fail_msg("shape %d has the error %g, by this plan:\n%s", (int)(shape - shapes),
                 sqrt(sums[0] / sums[1]), bigfft_plan_text(plan));
    bigfft_free(plan, input);
    bigfft_free(plan, output);
    bigfft_free(plan, copy);
    bigfft_plan_destroy(plan);
    fftwl_free(exact.values[TIME_DOMAIN]);
    fftwl_free(exact.values[SPECTRUM]);
}

static void skip_without_fftw_mpi(bool single)
{
#ifndef BF_HAVE_FFTW_MPI
    skip();
#elif !defined(BF_HAVE_FFTWF_MPI)
    if (single)
        skip();
#endif
}

static void check_every_kind(bool single)
{
    skip_without_fftw_mpi(single);
    for (const test_shape *shape = shapes; shape < shapes + BF_COUNT(shapes); shape++) {
        for (int i = 0; i < 2 * 3; i++) {
            /* Each direction and layout meets every placement within three shapes. */
            int placement = (int)(shape - shapes + i + single) % 3;
            variant v = {.inverse = i % 2,
                         .in_place = placement == 1,
                         .overwrites_input = placement == 2,
                         .single = single,
                         .transposed_side = i / 2 - 1};
            int samples_side = v.inverse ? BIGFFT_OUTPUT : BIGFFT_INPUT;
            if ((v.transposed_side >= 0 && shape->transformed == 1) ||
                (v.transposed_side == samples_side && is_halved(shape, shape->transformed - 1)))
                continue;
            bigfft_options *options = options_of("fftw", shape);
            bigfft_set_threads(options, i == 1 ? 2 : 1);
            check_plan(plan_variant(shape, v, options), shape, v);
        }
    }
}

static void fftw_takes_every_kind_in_double_precision(void **state)
{
    check_every_kind(false);
}

static void fftw_takes_every_kind_in_single_precision(void **state)
{
    check_every_kind(true);
}

static void interleaved_fields_are_fftws_howmany(void **state)
{
    skip_without_fftw_mpi(false);
    const test_shape field = {2, {5, 8}, 2, true}, all = {3, {5, 8, 3}, 2, true};
    const variant v = {.transposed_side = BIGFFT_OUTPUT};
    bigfft_options *options = options_of("fftw", &field);
    bigfft_set_fields(options, 3, 1);
    check_plan(plan_variant(&field, v, options), &all, v);
}

/* With a time limit, several ranks first measure their own rows and columns. */
static void every_kind_is_measured_within_a_time_limit(void **state)
{
    skip_without_fftw_mpi(false);
    static const struct {
        int shape;
        variant variant;
    } cases[] = {{1, {.transposed_side = -1}},
                 {2, {.overwrites_input = true, .transposed_side = -1}},
                 {3, {.inverse = true, .transposed_side = BIGFFT_INPUT}},
                 {6, {.in_place = true, .transposed_side = BIGFFT_OUTPUT}},
                 {6, {.inverse = true, .transposed_side = BIGFFT_INPUT}},
                 {10, {.inverse = true, .transposed_side = -1}},
                 {12, {.transposed_side = BIGFFT_OUTPUT}}};
    for (int i = 0; i < BF_COUNT(cases); i++) {
        const test_shape *shape = &shapes[cases[i].shape];
        const variant v = cases[i].variant;
        bigfft_options *options = options_of("fftw", shape);
        bigfft_set_plan_time(options, 1000);
        bigfft_plan *plan = plan_variant(shape, v, options);
        assert_false(bigfft_plan_cut_short(plan));
        check_plan(plan, shape, v);
    }
}

static bool is_cut_short(bool single, const char *wisdom, double seconds)
{
    const test_shape *shape = &shapes[3];
    bigfft_options *options = options_of("fftw", shape);
    bigfft_set_wisdom_file(options, wisdom);
    bigfft_set_plan_time(options, seconds);
    bigfft_plan *plan =
        plan_variant(shape, (variant){.single = single, .transposed_side = -1}, options);
    bool cut_short = bigfft_plan_cut_short(plan);
    bigfft_plan_destroy(plan);
    return cut_short;
}

static void each_precision_keeps_its_own_wisdom(void **state)
{
    skip_without_fftw_mpi(true);
#ifdef BF_HAVE_FFTWF_MPI
    char folder[] = "/tmp/bigfft-wisdom-XXXXXX", path[64], single_path[64];
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/wisdom", folder);
    snprintf(single_path, sizeof single_path, "%s/wisdom.single", folder);
    assert_false(is_cut_short(false, path, INFINITY));
    assert_false(is_cut_short(true, path, INFINITY));
    for (int has_file = 1; has_file >= 0; has_file--) {
        fftw_forget_wisdom();
        fftwf_forget_wisdom();
        assert_int_equal(is_cut_short(false, has_file ? path : NULL, 1e-9), !has_file);
        assert_int_equal(is_cut_short(true, has_file ? path : NULL, 1e-9), !has_file);
    }
    if (rank == 0)
        assert_int_equal(unlink(path) | unlink(single_path), 0);
    assert_int_equal(rmdir(folder), 0);
#endif
}

/* Destroys the options. */
static void assert_refused(bigfft_options *options, const test_shape *shape, const char *reason)
{
    bigfft_plan *plan;
    assert_int_equal(
        bigfft_plan_create(MPI_COMM_WORLD, shape->dimensions, shape->length, options, &plan),
        BIGFFT_UNSUPPORTED);
    assert_contains(bigfft_error_message(), reason);
    bigfft_options_destroy(options);
}

#define ASSERT_REFUSES_OPTION(algorithm, shape, reason, setter, ...)                               \
    do {                                                                                           \
        bigfft_options *options = options_of(algorithm, shape);                                    \
        setter(options, __VA_ARGS__);                                                              \
        assert_refused(options, shape, reason);                                                    \
    } while (0)

static void fftw_refuses_the_kinds_that_it_lacks(void **state)
{
    skip_without_fftw_mpi(false);
    const test_shape line = {1, {12}, 1}, cube = {3, {6, 6, 6}, 3}, real = {3, {6, 6, 6}, 3, true};
    const int cosine[] = {BIGFFT_DCT2, BIGFFT_DFT, BIGFFT_DFT};
    ASSERT_REFUSES_OPTION("fftw", &line, "no 1-D transform of real", bigfft_set_real, 1);
    ASSERT_REFUSES_OPTION("fftw", &real, "bigfft_set_padded_rows", bigfft_set_padded_rows, 0);
    ASSERT_REFUSES_OPTION("fftw", &real, "without a DFT axis", bigfft_set_kinds, 3, cosine);
    ASSERT_REFUSES_OPTION("fftw", &cube, "only for real data", bigfft_set_kinds, 1, cosine);
    ASSERT_REFUSES_OPTION("fftw", &real, "halves only", bigfft_set_axes, 3, (int[]){2, 1, 0});
    ASSERT_REFUSES_OPTION("fftw", &cube, "all modes", bigfft_set_modes, 3, (int64_t[]){4, 4, 4});
    ASSERT_REFUSES_OPTION("fftw", &cube, "no batch", bigfft_set_batch, 2);
    ASSERT_REFUSES_OPTION("fftw", &cube, "field", bigfft_set_fields, 2, 0);
    if (ranks > 1)
        ASSERT_REFUSES_OPTION("fftw", (&(test_shape){1, {12}, 1, false, {BIGFFT_DCT2}}),
                              "no 1-D transform of real", bigfft_set_real, 1);
}

static void fftw_refuses_other_layouts(void **state)
{
    skip_without_fftw_mpi(false);
    const test_shape line = {1, {36}, 1}, columns = {2, {6, 6}, 1}, cube = {3, {6, 6, 6}, 3};
    const int64_t ghosts[] = {0, 0, rank == ranks - 1}, zeros[] = {0, 0, 0};
    const int64_t box[] = {6, 6, rank ? 0 : 6};
    const char *own = "only its own";
    const int in = BIGFFT_INPUT, out = BIGFFT_OUTPUT;
    ASSERT_REFUSES_OPTION("fftw", &line, own, bigfft_set_layout, out, BIGFFT_TRANSPOSED);
    ASSERT_REFUSES_OPTION("fftw", &columns, own, bigfft_set_layout, out, BIGFFT_TRANSPOSED);
    ASSERT_REFUSES_OPTION("fftw", &line, own, bigfft_set_layout, in, BIGFFT_CYCLIC);
    ASSERT_REFUSES_OPTION("fftw", &cube, own, bigfft_set_layout, out, BIGFFT_PENCIL);
    ASSERT_REFUSES_OPTION("fftw", &line, own, bigfft_set_share, in, 36 / ranks);
    ASSERT_REFUSES_OPTION("fftw", &cube, own, bigfft_set_box, in, 3, zeros, box);
    ASSERT_REFUSES_OPTION("fftw", &cube, own, bigfft_set_ghost_cells, out, 3, zeros, ghosts);
    ASSERT_REFUSES_OPTION("fftw", &cube, own, bigfft_set_memory_order, in, 3, (int[]){0, 2, 1});
    ASSERT_REFUSES_OPTION("fftw", &cube, own, bigfft_set_memory_order, in, 3, (int[]){1, 0, 2});
}

static void sixstep_takes_only_one_plain_complex_dft(void **state)
{
    const test_shape line = {1, {36}, 1};
    const char *name = "sixstep";
    const int64_t one[] = {1};
    ASSERT_REFUSES_OPTION(name, &line, "complex doubles", bigfft_set_real, 1);
    ASSERT_REFUSES_OPTION(name, &line, "complex doubles", bigfft_set_precision, BIGFFT_SINGLE);
    ASSERT_REFUSES_OPTION(name, &line, "one 1-D transform", bigfft_set_fields, 2, 1);
    ASSERT_REFUSES_OPTION(name, &line, "a DFT", bigfft_set_kinds, 1, (int[]){BIGFFT_DST1});
    ASSERT_REFUSES_OPTION(name, &line, "all its modes", bigfft_set_modes, 1, (int64_t[]){24});
    ASSERT_REFUSES_OPTION(name, &line, "ghost", bigfft_set_ghost_cells, BIGFFT_INPUT, 1, one, one);
    ASSERT_REFUSES_OPTION(name, &line, "only its own", bigfft_set_share, BIGFFT_INPUT, 36 / ranks);
}

int main(int argc, char **argv)
{
    start_mpi(&argc, &argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fftw_takes_every_kind_in_double_precision),
        cmocka_unit_test(fftw_takes_every_kind_in_single_precision),
        cmocka_unit_test(interleaved_fields_are_fftws_howmany),
        cmocka_unit_test(every_kind_is_measured_within_a_time_limit),
        cmocka_unit_test(each_precision_keeps_its_own_wisdom),
        cmocka_unit_test(fftw_refuses_the_kinds_that_it_lacks),
        cmocka_unit_test(fftw_refuses_other_layouts),
        cmocka_unit_test(sixstep_takes_only_one_plain_complex_dft),
    };
    return finish_mpi(cmocka_run_group_tests(tests, NULL, NULL));
}
