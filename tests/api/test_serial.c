/* Serial plans, in a process that never starts MPI, and the stopping of a transform. */
#include "bigfft.h"
#include "tests/check.h"

#include <complex.h>
#include <math.h>

enum { ROWS = 4096, COLUMNS = 256 };

static const int64_t shape[] = {ROWS, COLUMNS};

/* Transforms an impulse at index 1 and compares each bin with the root of unity that it must be. */
static void check_impulse(bigfft_options *options, int64_t n)
{
    bigfft_plan *plan;
    double complex *x, *y;
    assert_int_equal(bigfft_plan_create_serial(1, &n, options, &plan), BIGFFT_OK);
    assert_int_equal(bigfft_alloc(plan, (void **)&x), BIGFFT_OK);
    assert_int_equal(bigfft_alloc(plan, (void **)&y), BIGFFT_OK);
    x[1] = 1;
    assert_int_equal(bigfft_execute(plan, x, y), BIGFFT_OK);
    for (int64_t k = 0; k < n; k++) {
        double turns = (double)bigfft_global_index(plan, BIGFFT_OUTPUT, k) / (double)n;
        assert_at_most(cabs(y[k] - cexp(-2 * M_PI * I * turns)), 1e-13);
    }
    bigfft_free(plan, x);
    bigfft_free(plan, y);
    bigfft_plan_destroy(plan);
}

static void serial_plans_need_no_mpi(void **state)
{
    bigfft_options *options = bigfft_options_create();
    check_impulse(options, 262147); /* a prime */
    bigfft_set_algorithm(options, "soi");
    check_impulse(options, 1 << 16);
    bigfft_set_algorithm(options, "auto");
    bigfft_set_layout(options, BIGFFT_OUTPUT, BIGFFT_TRANSPOSED);
    bigfft_set_share(options, BIGFFT_INPUT, 1 << 16);
    check_impulse(options, 1 << 16);
    bigfft_options_destroy(options);
    int started;
    MPI_Initialized(&started);
    assert_false(started);
}

static void errors_need_no_mpi_either(void **state)
{
    bigfft_options *options = bigfft_options_create();
    bigfft_plan *plan;
    bigfft_set_planned_arrays(options, 2);
    assert_int_equal(bigfft_plan_create_serial(1, &(int64_t){INT64_C(1) << 44}, options, &plan),
                     BIGFFT_NO_MEMORY);
    bigfft_set_algorithm(options, "sixstep");
    assert_int_equal(bigfft_plan_create_serial(2, shape, options, &plan), BIGFFT_UNSUPPORTED);
    assert_contains(bigfft_error_message(), "needs MPI");
    assert_null(plan);
    bigfft_options_destroy(options);
}

static void stop_at_once(int event, const char *text, double fraction, void *plan)
{
    bigfft_stop(*(bigfft_plan **)plan);
}

static void a_stopped_transform_leaves_its_work_undone_and_can_run_again(void **state)
{
    bigfft_options *options = bigfft_options_create();
    bigfft_plan *plan, *to_stop = NULL;
    bigfft_set_axes(options, 1, (const int[]){1});
    bigfft_set_threads(options, 1);
    bigfft_set_callback(options, stop_at_once, (void *)&to_stop);
    assert_int_equal(bigfft_plan_create_serial(2, shape, options, &plan), BIGFFT_OK);
    double complex *x, *y;
    assert_int_equal(bigfft_alloc(plan, (void **)&x), BIGFFT_OK);
    assert_int_equal(bigfft_alloc(plan, (void **)&y), BIGFFT_OK);
    const int last_row = (ROWS - 1) * COLUMNS;
    x[last_row] = 1;

    to_stop = plan;
    assert_int_equal(bigfft_execute(plan, x, y), BIGFFT_FAILED);
    assert_contains(bigfft_error_message(), "stopped");
    assert_true(y[last_row] == 0);

    to_stop = NULL;
    bigfft_stop(plan);
    assert_int_equal(bigfft_execute(plan, x, y), BIGFFT_OK);
    assert_true(y[last_row] == 1);
    bigfft_free(plan, x);
    bigfft_free(plan, y);
    bigfft_plan_destroy(plan);
    bigfft_options_destroy(options);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(serial_plans_need_no_mpi),
        cmocka_unit_test(errors_need_no_mpi_either),
        cmocka_unit_test(a_stopped_transform_leaves_its_work_undone_and_can_run_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
