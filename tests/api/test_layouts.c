/* Tests the layouts, and shares that the caller sets. It runs on any number of ranks. */
#include "tests/api/layouts.h"

static void every_pair_of_layouts_is_accurate(void **state)
{
    const int sizes[] = {0, 1, 2, 3, 4, 5, 8, 11, 14, 17, 20};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        trial t = trial_of(sizes[i]);
        check_pairs(t, (arrangement){0}, PAIRS_WITHOUT_CYCLIC);
        t.own_arrays = 1;
        check_pairs(t, (arrangement){0}, PAIRS);
    }
}

static void shares_may_be_uneven_empty_and_different_on_the_two_sides(void **state)
{
    const int sizes[] = {0, 3, 9, 18};
    const int64_t skews[][2] = {{1, 1}, {4, 2}, {5, 0}, {0, 3}};
    for (int i = 0; i < 16; i++)
        check_pairs(trial_of(sizes[i / 4]),
                    (arrangement){.skew = {skews[i % 4][0], skews[i % 4][1]}}, PAIRS);
}

static void a_device_gets_work_in_every_layout(void **state)
{
    for (int i = 0; i < 8; i++) {
        trial t = trial_of(i < 4 ? 7 : 14 + i / 6);
        t.own_arrays = i % 2;
        check_pairs(t,
                    (arrangement){.skew = {i % 4 / 3, i % 4 / 2}, .device_length = i < 4 ? 4 : 128},
                    PAIRS);
    }
}

static void layouts_save_exchanges_on_the_cpu_and_with_a_device(void **state)
{
    const int where_square_divides[PAIRS] = {3, 2, 2, 1, 2, 2, 1, 1};
    const int elsewhere[PAIRS] = {3, 2, 2, 3, 3, 3, 2, 2};
    trial t = {16, BIGFFT_FORWARD, 0, 1, 1};
    fftwl_complex *exact = exact_spectrum(MPI_COMM_WORLD, 1 << t.bits, t.direction);
    for (int i = 0; i < 2 * PAIRS; i++) {
        const int *pair = layout_pairs[i / 2];
        statistics seen = check_arrangement(
            t,
            (arrangement){{pair[0], pair[1]}, .device_length = i % 2 ? 64 : 0, .by_messages = true},
            exact);
        int expected = (ranks & (ranks - 1) ? elsewhere : where_square_divides)[i / 2];
        assert_int_equal(seen.exchanges, ranks > 1 ? expected : 0);
        double each = 16.0 * (1 << t.bits) * (ranks - 1) / ranks;
        assert_at_most(fabs((double)seen.sent_bytes - expected * each), 0.02 * each);
    }
    fftwl_free(exact);
}

static void an_elements_place_is_fixed(void **state)
{
    const int layouts[] = {BIGFFT_CYCLIC, BIGFFT_TRANSPOSED};
    /* The length splits as 2^17 = 64 x 32 x 64, so the transposed layout has the bin with the
     * digits (5, 3, 2) at the position (2, 3, 5). */
    const int64_t index = 5 * 2048 + 3 * 64 + 2, position = 2 * 2048 + 3 * 64 + 5;
    for (int i = 0; i < 2; i++) {
        bigfft_options *options = bigfft_options_create();
        bigfft_set_layout(options, BIGFFT_OUTPUT, layouts[i]);
        bigfft_plan *plan = plan_trial(MPI_COMM_WORLD, options, trial_of(17));
        int64_t local;
        assert_int_equal(bigfft_locate(plan, BIGFFT_OUTPUT, index, &local), i ? 0 : index % ranks);
        assert_int_equal(local, i ? position : index / ranks);
        assert_int_equal(bigfft_locate(plan, BIGFFT_OUTPUT, 1 << 17, &local), -1);
        bigfft_plan_destroy(plan);
        bigfft_options_destroy(options);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pair_of_layouts_is_accurate),
        cmocka_unit_test(shares_may_be_uneven_empty_and_different_on_the_two_sides),
        cmocka_unit_test(a_device_gets_work_in_every_layout),
        cmocka_unit_test(layouts_save_exchanges_on_the_cpu_and_with_a_device),
        cmocka_unit_test(an_elements_place_is_fixed),
    };
    start_mpi(&argc, &argv);
    return finish_mpi(cmocka_run_group_tests(tests, NULL, NULL));
}
