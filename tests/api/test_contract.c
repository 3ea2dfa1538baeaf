/* The library as a guest: its errors, its layout, and what it leaves alone. Needs 3 ranks. */
#include "tests/api/oracle.h"
#include "tests/api/strict_device.h"

#include <omp.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

static int create_options(void **state)
{
    *state = bigfft_options_create();
    return 0;
}

static int destroy_options(void **state)
{
    bigfft_options_destroy(*state);
    return 0;
}

static void assert_refused(const bigfft_options *options, int64_t n, int status, const char *cause)
{
    bigfft_plan *plan = (bigfft_plan *)&n;
    assert_int_equal(bigfft_plan_create(MPI_COMM_WORLD, 1, &n, options, &plan), status);
    assert_null(plan);
    assert_contains(bigfft_error_message(), cause);
}

static void bad_lengths_are_refused(void **state)
{
    assert_refused(*state, 0, BIGFFT_INVALID, "from 1 to 2^48");
    assert_refused(*state, INT64_MIN, BIGFFT_INVALID, "from 1 to 2^48");
    assert_refused(*state, INT64_C(1) << 49, BIGFFT_INVALID, "from 1 to 2^48");
}

static void one_ranks_mistake_reaches_all(void **state)
{
    assert_refused(rank == 1 ? NULL : *state, 64, BIGFFT_INVALID, "options are null");
    bigfft_set_algorithm(*state, rank == 2 ? "cooley" : "auto");
    assert_refused(*state, 64, BIGFFT_INVALID, "'cooley'");
    bigfft_set_threads(*state, rank == 1 ? -1 : 0);
    assert_refused(*state, 64, BIGFFT_INVALID, "not -1");
}

static void so_does_a_null_pointer_for_an_array(void **state)
{
    bigfft_plan *plan = plan_trial(MPI_COMM_WORLD, *state, (trial){.bits = 6, .direction = 1});
    void *array;
    assert_int_equal(bigfft_alloc(plan, rank == 1 ? NULL : &array), BIGFFT_INVALID);
    bigfft_plan_destroy(plan);
}

static void stop_on_rank_1(int event, const char *text, double fraction, void *plan)
{
    if (event == BIGFFT_PROGRESS && rank == 1)
        bigfft_stop(*(bigfft_plan **)plan);
}

static void one_rank_stops_the_transform_of_all(void **state)
{
    bigfft_plan *plan, *to_stop = NULL;
    const trial t = {.bits = 16, .direction = BIGFFT_FORWARD};
    bigfft_set_callback(*state, stop_on_rank_1, (void *)&to_stop);
    to_stop = plan = plan_trial(MPI_COMM_WORLD, *state, t);
    void *x, *y;
    assert_int_equal(bigfft_alloc(plan, &x), BIGFFT_OK);
    assert_int_equal(bigfft_alloc(plan, &y), BIGFFT_OK);
    assert_int_equal(bigfft_execute(plan, x, y), BIGFFT_FAILED);
    assert_contains(bigfft_error_message(), "stopped");
    to_stop = NULL;
    assert_int_equal(bigfft_execute(plan, x, y), BIGFFT_OK);
    bigfft_free(plan, x);
    bigfft_free(plan, y);
    bigfft_plan_destroy(plan);
}

static void a_scale_must_fit_the_precision(void **state)
{
    bigfft_set_precision(*state, BIGFFT_SINGLE);
    bigfft_set_scale(*state, 1e-50);
    assert_refused(*state, 16, BIGFFT_INVALID, "beyond single precision");
}

static void count_progress(int event, const char *text, double fraction, void *count)
{
    *(int *)count += event == BIGFFT_PROGRESS;
}

static void planning_a_convolution_reports_no_transform(void **state)
{
    int count = 0;
    bigfft_set_callback(*state, count_progress, &count);
    bigfft_plan_destroy(
        plan_trial(MPI_COMM_WORLD, *state, (trial){.length = 131101, .direction = 1}));
    assert_int_equal(count, 0);
}

static void ranks_that_disagree_are_refused(void **state)
{
    assert_refused(*state, rank == 1 ? 64 : 128, BIGFFT_INVALID, "different transforms");
    bigfft_set_in_place(*state, rank == 2);
    assert_refused(*state, 64, BIGFFT_INVALID, "different transforms");
}

static void bad_layouts_and_shares_are_refused(void **state)
{
    bigfft_set_share(*state, BIGFFT_OUTPUT, rank ? 20 : -1);
    assert_refused(*state, 64, BIGFFT_INVALID, "on all or none");
    bigfft_set_share(*state, BIGFFT_OUTPUT, 20);
    assert_refused(*state, 64, BIGFFT_INVALID, "output add up to 60");
    bigfft_set_share(*state, BIGFFT_OUTPUT, INT64_MAX);
    assert_refused(*state, 64, BIGFFT_INVALID, "its length is 64");
    bigfft_set_layout(*state, BIGFFT_OUTPUT, BIGFFT_CYCLIC);
    assert_refused(*state, 64, BIGFFT_INVALID, "fixes the shares");
    bigfft_set_share(*state, BIGFFT_OUTPUT, -1);
    bigfft_set_algorithm(*state, "sixstep");
    assert_refused(*state, 64, BIGFFT_UNSUPPORTED, "its own block layout");
    bigfft_set_layout(*state, BIGFFT_INPUT, BIGFFT_TRANSPOSED);
    bigfft_set_layout(*state, BIGFFT_OUTPUT, BIGFFT_TRANSPOSED);
    assert_refused(*state, 64, BIGFFT_UNSUPPORTED, "only one side");
    bigfft_set_layout(*state, BIGFFT_OUTPUT, BIGFFT_PENCIL + 1);
    assert_refused(*state, 64, BIGFFT_INVALID, "a layout must be");
    bigfft_set_layout(*state, 2, BIGFFT_BLOCK);
    assert_refused(*state, 64, BIGFFT_INVALID, "a side must be");
}

static void a_predicted_plan_answers_but_does_not_run(void **state)
{
    /* 2^36 on 64 nodes of 100 Gbit/s, whose processors take no time. */
    bigfft_machine machine = {sizeof machine, 64, 1, 1, 1 << 20, 0, 1e30, 1e30, 1e30, 12.5e9, 0};
    int64_t n = INT64_C(1) << 36;
    bigfft_plan *plan;
    void *array;
    bigfft_set_algorithm(*state, "pipeline");
    assert_int_equal(bigfft_plan_predict(&machine, 1, &n, *state, &plan), BIGFFT_OK);
    double seconds = 0;
    for (int phase = 0; phase < bigfft_phase_count(plan); phase++)
        seconds += bigfft_phase_seconds(plan, phase);
    assert_int_equal(bigfft_sent_bytes(plan), 3 * 63 * (16 * n / 64 / 64));
    assert_at_most(fabs(seconds - 4.0587), 1e-4);
    assert_int_equal(bigfft_alloc(plan, &array), BIGFFT_INVALID);
    assert_int_equal(bigfft_execute(plan, &n, &seconds), BIGFFT_INVALID);
    bigfft_plan_destroy(plan);
    machine.link_rate = 0;
    assert_int_equal(bigfft_plan_predict(&machine, 1, &n, *state, &plan), BIGFFT_INVALID);
    assert_null(plan);
}

static void a_job_that_cannot_fit_states_its_need(void **state)
{
    bigfft_set_planned_arrays(*state, 2);
    assert_refused(*state, INT64_C(1) << 44, BIGFFT_NO_MEMORY, "needs 512 TiB");
}

static void shares_are_equal_blocks_and_may_be_empty(void **state)
{
    const int64_t starts[][4] = {{0, 1, 2, 2}, {0, 342, 684, 1024}};
    for (int i = 0; i < 2; i++) {
        trial t = {.bits = i ? 10 : 1, .direction = BIGFFT_FORWARD, .scale = 1};
        bigfft_plan *plan = plan_trial(MPI_COMM_WORLD, *state, t);
        for (int side = BIGFFT_INPUT; side <= BIGFFT_OUTPUT; side++) {
            assert_int_equal(bigfft_global_index(plan, side, 0), starts[i][rank]);
            assert_int_equal(bigfft_local_count(plan, side), starts[i][rank + 1] - starts[i][rank]);
        }
        assert_int_equal(bigfft_array_length(plan), bigfft_local_count(plan, BIGFFT_INPUT));
        bigfft_plan_destroy(plan);
    }
}

static void wrong_arrays_are_refused_on_every_rank(void **state)
{
    bigfft_plan *plan = plan_trial(MPI_COMM_WORLD, *state, (trial){1, BIGFFT_FORWARD, 0, 1, 0});
    double x[2] = {rank ? 3 : 5, 0}, y[2] = {0};
    assert_int_equal(bigfft_execute(plan, x, rank == 1 ? NULL : y), BIGFFT_INVALID);
    assert_contains(bigfft_error_message(), "null on rank 1");
    assert_int_equal(bigfft_execute(plan, x, rank == 0 ? x : y), BIGFFT_INVALID);
    assert_contains(bigfft_error_message(), "overlap");
    assert_int_equal(bigfft_execute(plan, rank < 2 ? x : NULL, rank < 2 ? y : NULL), BIGFFT_OK);
    assert_true(y[0] == (rank == 0 ? 8 : rank == 1 ? 2 : 0));
    bigfft_plan_destroy(plan);
}

/* Only the same array on every rank can be worked on whole. */
static void arrays_mixed_between_ranks_travel_by_messages(void **state)
{
    bigfft_plan *plan = plan_trial(MPI_COMM_WORLD, *state, (trial){6, BIGFFT_FORWARD, 1, 1, 0});
    void *arrays[2];
    for (int i = 0; i < 2; i++)
        assert_int_equal(bigfft_alloc(plan, &arrays[i]), BIGFFT_OK);
    for (int mixed = 0; mixed < 2; mixed++) {
        double *x = arrays[mixed && rank == 1];
        memset(x, 0, 16 * (size_t)bigfft_array_length(plan));
        x[0] = rank == 0;
        assert_int_equal(bigfft_execute(plan, x, x), BIGFFT_OK);
        assert_int_equal(bigfft_exchanges(plan), mixed ? 3 : 0);
        assert_true(x[2] == 1 && x[3] == 0);
    }
    for (int i = 0; i < 2; i++)
        bigfft_free(plan, arrays[i]);
    bigfft_plan_destroy(plan);
}

static void the_callers_settings_and_messages_are_left_alone(void **state)
{
    cpu_set_t before, after;
    sched_getaffinity(0, sizeof before, &before);
    omp_set_num_threads(5);
    fftw_init_threads();
    fftw_plan_with_nthreads(7);
    int received = -1;
    MPI_Request pending;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &pending);

    trial t = {10, BIGFFT_FORWARD, 0, 1, 0};
    fftwl_complex *exact = exact_spectrum(MPI_COMM_WORLD, 1 << t.bits, t.direction);
    bigfft_set_threads(*state, 2);
    for (int baseline = 0; baseline < 2; baseline++) {
        bigfft_set_algorithm(*state, baseline ? "sixstep" : "pipeline");
        bigfft_plan *plan = plan_trial(MPI_COMM_WORLD, *state, t);
        assert_at_most(error_of(MPI_COMM_WORLD, plan, t, exact), 6e-16);
        bigfft_plan_destroy(plan);
    }
    fftwl_free(exact);

    MPI_Send(&rank, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
    sched_getaffinity(0, sizeof after, &after);
    assert_int_equal(received, rank);
    assert_true(CPU_EQUAL(&before, &after));
    assert_int_equal(omp_get_max_threads(), 5);
    assert_int_equal(fftw_planner_nthreads(), 7);
}

typedef struct {
    int warnings;
    double fraction;
} heard;

static void listen(int event, const char *text, double fraction, void *context)
{
    heard *so_far = context;
    if (event == BIGFFT_WARNING) {
        assert_contains(text, "threads share cores");
        so_far->warnings++;
    } else {
        assert_true(fraction >= so_far->fraction && fraction <= 1);
        so_far->fraction = fraction;
    }
}

static void warnings_and_progress_go_to_the_callback(void **state)
{
    heard so_far = {0};
    bigfft_set_callback(*state, listen, &so_far);
    bigfft_set_threads(*state, omp_get_num_procs() + 1);
    bigfft_plan *plan = plan_trial(MPI_COMM_WORLD, *state, (trial){10, BIGFFT_FORWARD, 1, 1, 0});
    double x[2 * 342] = {0};
    assert_int_equal(bigfft_execute(plan, x, x), BIGFFT_OK);
    assert_int_equal(so_far.warnings, 1);
    assert_true(so_far.fraction == 1);
    bigfft_plan_destroy(plan);
}

enum { WARNINGS_BYTES = 2048 };

static void collect_warnings(int event, const char *text, double fraction, void *lines)
{
    size_t used = strlen(lines);
    if (event == BIGFFT_WARNING && !strstr(text, "threads share cores"))
        snprintf((char *)lines + used, WARNINGS_BYTES - used, "%s\n", text);
}

/* Planning succeeds with one warning, or with none for a null cause. */
static void assert_warns(bigfft_options *options, int64_t n, const char *cause)
{
    char lines[WARNINGS_BYTES] = "";
    bigfft_plan *plan;
    bigfft_set_threads(options, 1);
    bigfft_set_callback(options, collect_warnings, lines);
    assert_int_equal(bigfft_plan_create(MPI_COMM_WORLD, 1, &n, options, &plan), BIGFFT_OK);
    bigfft_plan_destroy(plan);
    if (cause) {
        assert_contains(lines, cause);
        assert_string_equal(strchr(lines, '\n'), "\n");
    } else {
        assert_string_equal(lines, "");
    }
}

static void a_device_that_does_not_suit_the_length_gets_a_warning(void **state)
{
    strict_device first = {.length = 64, .max_batch = 4}, second = {.length = 4096, .max_batch = 4};
    bigfft_device shorter = strict_interface(&first), longer = strict_interface(&second);
    bigfft_add_device(*state, &shorter);
    assert_warns(*state, 4096, NULL);
    assert_warns(*state, 4095, "here none does");
    assert_warns(*state, INT64_C(32) * 81, "it is 64, and here at most 32 does");
    bigfft_set_accel_length(*state, 16);
    assert_warns(*state, 4096, "they are for OpenCL devices");
    bigfft_set_accel_length(*state, 0);
    bigfft_add_device(*state, &longer);
    assert_warns(*state, 4096, "not every device is used");
}

static void options_for_devices_get_a_warning_without_one(void **state)
{
    bigfft_set_accel(*state, "auto");
    assert_warns(*state, 64, NULL);
    bigfft_set_schedule(*state, "dynamic");
    assert_warns(*state, 64, "only from 2^22 points");
    bigfft_set_schedule(*state, NULL);
    bigfft_set_accel(*state, "none");
    bigfft_set_accel_share(*state, 0.5);
    assert_warns(*state, 64, "is set to none");
    bigfft_set_accel_share(*state, -1);
    bigfft_set_accel_arithmetic(*state, "int8");
    assert_warns(*state, 64, "is set to none");
}

static void options_that_a_baseline_lacks_get_a_warning(void **state)
{
    bigfft_set_algorithm(*state, "sixstep");
    bigfft_set_plan_time(*state, 0);
    assert_warns(*state, 64, NULL);
    bigfft_set_accel(*state, "gpu");
    assert_warns(*state, 64, "devices have no effect on the baseline sixstep");
    bigfft_set_accel(*state, "auto");
    bigfft_set_kernels(*state, "portable");
    assert_warns(*state, 64, "kernels has no effect");
    bigfft_set_kernels(*state, "auto");
    bigfft_set_tuning(*state, 1);
    assert_warns(*state, 64, "tuning has no effect on the baseline");
    bigfft_set_tuning(*state, 0);
    bigfft_set_plan_time(*state, 1);
    bigfft_set_wisdom_file(*state, "/dev/null/wisdom");
    assert_warns(*state, 4, rank ? NULL : "wisdom cannot be kept in '/dev/null'");
}

static void tuning_that_cannot_happen_gets_a_warning(void **state)
{
    bigfft_set_tuning(*state, 1);
    assert_warns(*state, 64, "only one tiling");
    bigfft_set_plan_time(*state, 0);
    assert_warns(*state, 64, "without planning time");
}

static void a_tolerance_below_rounding_is_refused(void **state)
{
    bigfft_set_tolerance(*state, 1e-20);
    assert_refused(*state, 4096, BIGFFT_UNSUPPORTED, "no plan in double precision can meet 1e-20");
    assert_warns(*state, 1, NULL);
    bigfft_set_tolerance(*state, 1e-16);
    assert_warns(*state, 4096, "unlikely to be met");
    bigfft_set_tolerance(*state, 4e-16);
    assert_warns(*state, 4096, NULL);
    bigfft_set_precision(*state, BIGFFT_SINGLE);
    assert_refused(*state, 4096, BIGFFT_UNSUPPORTED, "or use double precision");
}

/* The limit does not apply to root, so root's rank 1 runs as an ordinary user meanwhile. */
static void a_limit_on_processes_is_an_error_on_every_rank(void **state)
{
    const uid_t nobody = 65534;
    bool is_root = getuid() == 0;
    struct rlimit usual;
    getrlimit(RLIMIT_NPROC, &usual);
    if (rank == 1) {
        assert_true(!is_root || setresuid(nobody, nobody, 0) == 0);
        setrlimit(RLIMIT_NPROC, &(struct rlimit){1, usual.rlim_max});
    }
    bigfft_set_threads(*state, rank == 1 ? 2 * omp_get_num_procs() + 8 : 1);
    assert_refused(*state, 1 << 18, BIGFFT_FAILED, "ulimit -u");
    setrlimit(RLIMIT_NPROC, &usual);
    assert_true(!is_root || setresuid(0, 0, 0) == 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, create_options, destroy_options)

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(bad_lengths_are_refused),
        TEST(one_ranks_mistake_reaches_all),
        TEST(so_does_a_null_pointer_for_an_array),
        TEST(one_rank_stops_the_transform_of_all),
        TEST(a_scale_must_fit_the_precision),
        TEST(planning_a_convolution_reports_no_transform),
        TEST(ranks_that_disagree_are_refused),
        TEST(bad_layouts_and_shares_are_refused),
        TEST(a_predicted_plan_answers_but_does_not_run),
        TEST(a_job_that_cannot_fit_states_its_need),
        TEST(shares_are_equal_blocks_and_may_be_empty),
        TEST(wrong_arrays_are_refused_on_every_rank),
        TEST(arrays_mixed_between_ranks_travel_by_messages),
        TEST(the_callers_settings_and_messages_are_left_alone),
        TEST(warnings_and_progress_go_to_the_callback),
        TEST(a_device_that_does_not_suit_the_length_gets_a_warning),
        TEST(options_for_devices_get_a_warning_without_one),
        TEST(options_that_a_baseline_lacks_get_a_warning),
        TEST(tuning_that_cannot_happen_gets_a_warning),
        TEST(a_tolerance_below_rounding_is_refused),
        TEST(a_limit_on_processes_is_an_error_on_every_rank),
    };
    /* MPICH would read the memory of the rank that has become another user, which is forbidden. */
    setenv("MPIR_CVAR_CH4_CMA_ENABLE", "0", 1);
    start_mpi(&argc, &argv);
    return finish_mpi(cmocka_run_group_tests(tests, NULL, NULL));
}
