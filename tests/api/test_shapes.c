/* Tests any length, real data, single precision, batches and 2-D transforms. It runs on any number
 * of ranks. */
#include "tests/api/layouts.h"

typedef struct {
    int rows, length;
    bool planar;
} shape;

/* Checks a shape with complex and real data, in both directions. The precision, the scale and who
 * allocates the arrays vary from case to case. */
static void check_shape(shape s, arrangement a, int pairs)
{
    static int turn;
    for (int kind = 0; kind < 4; kind++, turn++) {
        trial t = {.direction = kind % 2 ? BIGFFT_INVERSE : BIGFFT_FORWARD,
                   .scale = turn % 7 < 3 ? 1 : 0.3,
                   .own_arrays = turn % 5 < 2,
                   .length = s.length,
                   .rows = s.rows,
                   .planar = s.planar,
                   .real = kind / 2,
                   .single = turn % 3 == 0};
        check_pairs(t, a, s.rows && pairs > PAIRS_WITHOUT_CYCLIC ? PAIRS_WITHOUT_CYCLIC : pairs);
    }
}

static void check_shapes(const shape *shapes, int count, arrangement a, int pairs)
{
    for (int i = 0; i < count; i++)
        check_shape(shapes[i], a, pairs);
}

static void short_lengths_are_accurate(void **state)
{
    for (int length = 1; length <= 300; length += length < 40 ? 1 : 13)
        check_shape((shape){.length = length}, (arrangement){0}, 1);
}

/* The lengths are with and without a square factor, with primes that FFTW computes, and with a
 * prime so large that it needs Bluestein's convolution. */
static void long_lengths_are_accurate(void **state)
{
    const shape shapes[] = {{0, 1 << 18}, {0, 360000}, {0, 510510}, {0, 177147},
                            {0, 64576},   {0, 131101}, {0, 262202}};
    check_shapes(shapes, BF_COUNT(shapes), (arrangement){0}, 1);
}

static const shape shapes_with_rows[] = {
    {1, 1, true},     {1, 6, true},      {5, 1, true},      {2, 2, true},
    {7, 9, true},     {33, 50, true},    {101, 34, true},   {3, 10000, true},
    {18000, 3, true}, {5, 9001, true},   {2, 1, false},     {1000, 2, false},
    {300, 7, false},  {37, 1200, false}, {4, 12288, false}, {3, 4725, false}};

static void batches_and_2d_are_accurate_in_both_layouts(void **state)
{
    check_shapes(shapes_with_rows, BF_COUNT(shapes_with_rows), (arrangement){0},
                 PAIRS_WITHOUT_CYCLIC);
}

static void every_layout_takes_any_length(void **state)
{
    const shape shapes[] = {{0, 2}, {0, 7}, {0, 30}, {0, 1296}, {0, 2310}, {0, 15015}};
    check_shapes(shapes, BF_COUNT(shapes), (arrangement){0}, PAIRS);
}

static void shares_may_be_the_callers_own(void **state)
{
    const shape shapes[] = {{0, 6},    {0, 2310},      {0, 3600},
                            {0, 1001}, {33, 50, true}, {10, 7, false}};
    const int64_t skews[][2] = {{1, 1}, {4, 2}, {0, 3}};
    for (int i = 0; i < BF_COUNT(skews); i++)
        check_shapes(shapes, BF_COUNT(shapes), (arrangement){.skew = {skews[i][0], skews[i][1]}},
                     PAIRS_WITHOUT_CYCLIC);
}

static void a_convolution_takes_other_layouts_and_devices(void **state)
{
    const int cyclic[] = {BIGFFT_CYCLIC, BIGFFT_CYCLIC}, mixed[] = {BIGFFT_BLOCK, BIGFFT_CYCLIC};
    for (int i = 0; i < 4; i++) {
        trial t = {.direction = i % 2 ? BIGFFT_INVERSE : BIGFFT_FORWARD,
                   .in_place = i < 2,
                   .scale = 1,
                   .length = i < 2 ? 131101 : 262202,
                   .real = i > 0};
        arrangement a = {.skew = {i % 2, 0}, .device_length = i % 3 ? 0 : 16};
        memcpy(a.layout, i < 2 ? cyclic : mixed, sizeof a.layout);
        void *exact = exact_output(MPI_COMM_WORLD, t);
        assert_int_equal(check_arrangement(t, a, exact).offered > 0, a.device_length > 0);
        fftwl_free(exact);
    }
}

static void a_device_gets_work_in_every_shape(void **state)
{
    const shape one_d[] = {{0, 4096}, {0, 6720}, {0, 9216}};
    const shape others[] = {{12, 40, true}, {16, 7, true}, {5, 32, true}, {9, 48, false}};
    check_shapes(one_d, BF_COUNT(one_d), (arrangement){.device_length = 4}, PAIRS);
    check_shapes(others, BF_COUNT(others), (arrangement){.device_length = 4}, PAIRS);
}

static statistics statistics_of(trial t, arrangement a)
{
    t.own_arrays = 1;
    t.scale = 1;
    void *exact = exact_output(MPI_COMM_WORLD, t);
    statistics seen = check_arrangement(t, a, exact);
    fftwl_free(exact);
    return seen;
}

static void rows_and_columns_are_both_offered(void **state)
{
    trial t = {.direction = BIGFFT_FORWARD, .length = 48, .rows = 32, .planar = true};
    assert_int_equal(statistics_of(t, (arrangement){.device_length = 16}).offered, 32 + 48);
    assert_int_equal(statistics_of(t, (arrangement){.device_length = 32}).offered, 48);
}

static void real_data_takes_three_exchanges_of_half_the_bytes(void **state)
{
    for (int i = 0; i < 4; i++) {
        trial t = {.direction = i % 2 ? BIGFFT_INVERSE : BIGFFT_FORWARD,
                   .in_place = i / 2,
                   .length = i / 2 ? 1 << 17 : 120120,
                   .real = true};
        statistics seen = statistics_of(t, (arrangement){0});
        assert_int_equal(seen.exchanges, ranks > 1 ? 3 : 0);
        assert_at_most(seen.sent_bytes, 1.03 * 3 * 8 * t.length * (ranks - 1) / ranks);
    }
}

static void layouts_save_exchanges_at_other_lengths_and_in_2d(void **state)
{
    trial one_d = {.direction = BIGFFT_FORWARD, .length = 36 * 1001};
    trial two_d = {.direction = BIGFFT_FORWARD, .length = 50, .rows = 33, .planar = true};
    const arrangement usual = {0}, transposed = {{BIGFFT_BLOCK, BIGFFT_TRANSPOSED}};
    const arrangement cyclic = {{BIGFFT_CYCLIC, BIGFFT_CYCLIC}};
    int apart = ranks > 1;
    assert_int_equal(statistics_of(one_d, usual).exchanges, 3 * apart);
    assert_int_equal(statistics_of(one_d, transposed).exchanges, 2 * apart);
    assert_int_equal(statistics_of(one_d, cyclic).exchanges, (6 % ranks ? 3 : 1) * apart);
    assert_int_equal(statistics_of(two_d, usual).exchanges, 2 * apart);
    assert_int_equal(statistics_of(two_d, transposed).exchanges, apart);
    two_d.planar = false;
    assert_int_equal(statistics_of(two_d, usual).sent_bytes, 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_lengths_are_accurate),
        cmocka_unit_test(long_lengths_are_accurate),
        cmocka_unit_test(batches_and_2d_are_accurate_in_both_layouts),
        cmocka_unit_test(every_layout_takes_any_length),
        cmocka_unit_test(shares_may_be_the_callers_own),
        cmocka_unit_test(a_convolution_takes_other_layouts_and_devices),
        cmocka_unit_test(a_device_gets_work_in_every_shape),
        cmocka_unit_test(rows_and_columns_are_both_offered),
        cmocka_unit_test(real_data_takes_three_exchanges_of_half_the_bytes),
        cmocka_unit_test(layouts_save_exchanges_at_other_lengths_and_in_2d),
    };
    start_mpi(&argc, &argv);
    return finish_mpi(cmocka_run_group_tests(tests, NULL, NULL));
}
