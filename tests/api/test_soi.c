/* Tests the one-exchange algorithm, "soi". It runs on any number of ranks. */
#include "tests/api/layouts.h"

static statistics check(trial t, arrangement a)
{
    void *exact = exact_output(MPI_COMM_WORLD, t);
    statistics seen = check_arrangement(t, a, exact);
    fftwl_free(exact);
    return seen;
}

/* Checks a length in both directions and precisions, with real and complex data. Whether it is in
 * place, and who allocates the arrays, vary from case to case. */
static void check_kinds(int length, arrangement a)
{
    static int turn;
    a.algorithm = "soi";
    for (int kind = 0; kind < 8; kind++, turn++) {
        trial t = {.direction = kind % 2 ? BIGFFT_INVERSE : BIGFFT_FORWARD,
                   .in_place = turn % 3 == 0,
                   .scale = turn % 7 < 3 ? 1 : 0.3,
                   .own_arrays = turn % 5 < 3,
                   .length = length,
                   .real = kind / 2 % 2,
                   .single = kind / 4};
        if (t.real && t.direction == BIGFFT_INVERSE)
            a.skew[BIGFFT_OUTPUT] = 0;
        statistics seen = check(t, a);
        assert_at_most(seen.exchanges, 1);
        assert_int_equal(seen.offered > 0, a.device_length > 0);
    }
}

static void every_kind_is_accurate(void **state)
{
    const int lengths[] = {1024, 48 * 72, 16 * 8 * 101, 1 << 16, 360 * 1024};
    for (int i = 0; i < BF_COUNT(lengths); i++)
        check_kinds(lengths[i], (arrangement){0});
}

static void shares_may_be_the_callers_own(void **state)
{
    check_kinds(1 << 14, (arrangement){.skew = {1, 2}});
    check_kinds(1 << 11, (arrangement){.skew = {0, 3}});
}

static void the_long_transforms_go_to_a_device(void **state)
{
    check_kinds(1 << 15, (arrangement){.device_length = 32});
    check_kinds(1 << 17, (arrangement){.device_length = 1024});
}

static void every_instruction_set_has_both_oversamplings(void **state)
{
    const char *const names[] = {"portable", "avx2", "avx512"};
    for (int i = 0; i < 4 * BF_COUNT(names); i++) {
        trial t = {.bits = 15, .direction = BIGFFT_FORWARD, .scale = 1, .single = i % 2};
        bigfft_options *options = bigfft_options_create();
        bigfft_plan *plan;
        bigfft_set_kernels(options, names[i / 4]);
        bool runs = !bigfft_plan_create(MPI_COMM_WORLD, 1, &(int64_t){8}, options, &plan);
        bigfft_plan_destroy(plan);
        bigfft_options_destroy(options);
        if (runs)
            check(t, (arrangement){.algorithm = "soi",
                                   .kernels = names[i / 4],
                                   .tolerance = i / 2 % 2 ? 1e-5 : 0});
    }
}

/* Returns the largest error for tones and impulses near the borders of segments, where the error
 * peaks. The number of segments is a multiple of 16, so bins 1024 and 2048 are borders. */
static double worst_error(bigfft_plan *plan, trial t)
{
    const int bins[] = {1, 1023, 1024, 1025, 1030, 1050, 1100, 1200, 1300, 1536, 2047, 16383};
    double worst = 0;
    for (int i = 0; i < 2 * BF_COUNT(bins); i++) {
        t.signal = i % 2 ? IMPULSE : TONE;
        t.position = bins[i / 2];
        void *exact = exact_output(MPI_COMM_WORLD, t);
        worst = fmax(worst, error_of(MPI_COMM_WORLD, plan, t, exact));
        fftwl_free(exact);
    }
    return worst;
}

static void tones_and_impulses_meet_every_tolerance(void **state)
{
    const double tolerances[] = {0,    1.5e-14, 1.1e-12, 1e-10,  1.1e-9,
                                 4e-7, 2.3e-6,  2.2e-5,  2.1e-4, 2.1e-3};
    for (int i = 0; i < 2 * BF_COUNT(tolerances); i++) {
        double tolerance = tolerances[i / 2];
        trial t = {.bits = 14,
                   .direction = i % 4 < 2 ? -1 : 1,
                   .scale = 1,
                   .own_arrays = 1,
                   .single = i % 2};
        if (t.single && tolerance > 0 && tolerance < 1e-6)
            continue;
        bigfft_options *options = bigfft_options_create();
        bigfft_set_algorithm(options, "soi");
        bigfft_set_tolerance(options, tolerance);
        bigfft_plan *plan = plan_trial(MPI_COMM_WORLD, options, t);
        assert_at_most(worst_error(plan, t), tolerance > 0 ? tolerance : t.single ? 9e-7 : 1.7e-15);
        assert_true(bigfft_plan_oversampling(plan) == (tolerance > 1e-9 ? 1.125 : 1.25));
        bigfft_plan_destroy(plan);
        bigfft_options_destroy(options);
    }
}

static void it_sends_under_half_of_the_pipelines_bytes(void **state)
{
    for (int kind = 0; kind < 3 && ranks > 1; kind++) {
        trial t = {.length = ranks << 20,
                   .direction = kind < 2 ? -1 : 1,
                   .scale = 1,
                   .own_arrays = 1,
                   .real = kind};
        statistics seen = check(t, (arrangement){.algorithm = "soi"});
        double three_exchanges = 3 * (kind ? 8 : 16) * (double)length_of(t) * (ranks - 1) / ranks;
        assert_int_equal(seen.exchanges, 1);
        assert_at_most((double)seen.sent_bytes / three_exchanges, 0.45);
    }
}

static void assert_refused(bigfft_options *options, int64_t length, int status, const char *cause)
{
    bigfft_plan *plan;
    assert_int_equal(bigfft_plan_create(MPI_COMM_WORLD, 1, &length, options, &plan), status);
    assert_non_null(strstr(bigfft_error_message(), cause));
}

static void what_does_not_suit_it_is_refused_with_the_cause(void **state)
{
    bigfft_options *options = bigfft_options_create();
    bigfft_set_algorithm(options, "soi");
    assert_refused(options, 512, BIGFFT_UNSUPPORTED, "a length");
    assert_refused(options, 1000001, BIGFFT_UNSUPPORTED, "a length");
    assert_refused(options, INT64_C(128) * 1000003, BIGFFT_UNSUPPORTED, "huge prime");
    bigfft_set_layout(options, BIGFFT_OUTPUT, BIGFFT_TRANSPOSED);
    assert_refused(options, 1 << 16, BIGFFT_UNSUPPORTED, "block layout");
    bigfft_set_batch(options, 2);
    assert_refused(options, 1 << 16, BIGFFT_UNSUPPORTED, "not a batch");
    bigfft_set_tolerance(options, NAN);
    assert_refused(options, 1 << 16, BIGFFT_INVALID, "tolerance");
    bigfft_set_tolerance(options, 1e-6 * (1 + rank));
    if (ranks > 1)
        assert_refused(options, 1 << 16, BIGFFT_INVALID, "tolerance");
    bigfft_options_destroy(options);
}

static void each_limit_on_the_segments_has_its_own_message(void **state)
{
    const struct {
        int ranks;
        int64_t length;
        const char *cause;
    } cases[] = {{65537, INT64_C(1) << 40, "at most 65536 ranks"},
                 {1, 896, "of at least 1024;"},
                 {1, 1088, "a multiple of 128;"},
                 {64, 4096, "at least 128 points per rank"},
                 {9, 2048 - 128, "segments for so many ranks"},
                 {2, INT64_C(128) * 1000003, "without huge prime"}};
    bigfft_options *options = bigfft_options_create();
    bigfft_set_algorithm(options, "soi");
    for (int i = 0; i < BF_COUNT(cases); i++) {
        bigfft_machine machine = {sizeof machine, cases[i].ranks, 1, 1, 1 << 20, 0, 1, 1, 1, 1, 0};
        bigfft_plan *plan;
        assert_int_equal(bigfft_plan_predict(&machine, 1, &cases[i].length, options, &plan),
                         BIGFFT_UNSUPPORTED);
        assert_contains(bigfft_error_message(), cases[i].cause);
    }
    bigfft_options_destroy(options);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_is_accurate),
        cmocka_unit_test(shares_may_be_the_callers_own),
        cmocka_unit_test(the_long_transforms_go_to_a_device),
        cmocka_unit_test(every_instruction_set_has_both_oversamplings),
        cmocka_unit_test(tones_and_impulses_meet_every_tolerance),
        cmocka_unit_test(it_sends_under_half_of_the_pipelines_bytes),
        cmocka_unit_test(what_does_not_suit_it_is_refused_with_the_cause),
        cmocka_unit_test(each_limit_on_the_segments_has_its_own_message),
    };
    start_mpi(&argc, &argv);
    return finish_mpi(cmocka_run_group_tests(tests, NULL, NULL));
}
