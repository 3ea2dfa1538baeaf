/* FFTW's calls around a transform, in a program that links the drop-in first and starts MPI without
 * thread support. */
#include "sixstep/baseline/fftw_flag.h"
#include "tests/check_mpi.h"

#include <fftw3-mpi.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

/* bigfft makes a serial FFTW plan for the prime length. */
enum { ROWS = 12, COLUMNS = 34, ROOM = ROWS * COLUMNS };

static fftw_complex *first, *second;

static fftw_plan plan_2d(fftw_complex *in, fftw_complex *out, unsigned flags)
{
    return fftw_mpi_plan_dft_2d(ROWS, COLUMNS, in, out, MPI_COMM_WORLD, FFTW_FORWARD, flags);
}

static bool is_taken(fftw_plan plan)
{
    assert_non_null(plan);
    char *text = fftw_sprint_plan(plan);
    bool taken = strstr(text, "(bigfft ") == text;
    free(text);
    return taken;
}

static void put_impulse(fftw_complex *array)
{
    memset(array, 0, ROOM * sizeof *array);
    array[0][0] = rank == 0;
}

/* An impulse has a spectrum of ones. */
static void assert_ones(fftw_complex *spectrum)
{
    ptrdiff_t rows, start;
    fftw_mpi_local_size_2d(ROWS, COLUMNS, MPI_COMM_WORLD, &rows, &start);
    for (ptrdiff_t i = 0; i < rows * COLUMNS; i++)
        assert_true(hypot(spectrum[i][0] - 1, spectrum[i][1]) < 1e-14);
}

/* FFTW refuses wisdom from a planner with other algorithms, such as the threaded ones. */
static void earlier_wisdom_stays_valid(void **state)
{
    char *wisdom = fftw_export_wisdom_to_string();
    fftw_plan plan = plan_2d(first, second, FFTW_MEASURE);
    assert_true(is_taken(plan));
    put_impulse(first);
    fftw_execute(plan);
    assert_true(fftw_import_wisdom_from_string(wisdom));
    fftw_destroy_plan(plan);
    free(wisdom);
}

static void wisdom_only_needs_wisdom(void **state)
{
    fftw_forget_wisdom();
    assert_null(plan_2d(first, second, FFTW_WISDOM_ONLY));
    fftw_destroy_plan(plan_2d(first, second, FFTW_PATIENT));
    fftw_mpi_gather_wisdom(MPI_COMM_WORLD);
    char *wisdom = fftw_export_wisdom_to_string();
    fftw_forget_wisdom();
    assert_null(plan_2d(first, second, FFTW_WISDOM_ONLY));

    assert_true(rank || fftw_import_wisdom_from_string(wisdom));
    fftw_mpi_broadcast_wisdom(MPI_COMM_WORLD);
    put_impulse(first);
    fftw_plan plan = plan_2d(first, second, FFTW_WISDOM_ONLY | FFTW_PATIENT);
    assert_true(is_taken(plan));
    fftw_execute(plan);
    assert_ones(second);
    assert_null(plan_2d(first, first, FFTW_WISDOM_ONLY));
    fftw_destroy_plan(plan);
    free(wisdom);
}

static void fftws_own_wisdom_counts_too(void **state)
{
    fftw_forget_wisdom();
    fftw_plan measured = plan_2d(first, second, FFTW_MEASURE | BF_FFTW_BASELINE);
    assert_false(is_taken(measured));
    fftw_plan plan = plan_2d(first, second, FFTW_WISDOM_ONLY);
    assert_true(is_taken(plan));
    fftw_destroy_plan(plan);
    fftw_destroy_plan(measured);
}

static void serial_calls_take_mpi_plans(void **state)
{
    fftw_plan plan = plan_2d(first, second, FFTW_ESTIMATE);
    put_impulse(second);
    fftw_execute_dft(plan, second, first);
    assert_ones(first);
    put_impulse(first);
    fftw_execute_r2r(plan, first[0], second[0]);
    assert_ones(second);

    double additions = 0, multiplications, fused;
    fftw_flops(plan, &additions, &multiplications, &fused);
    assert_true(additions > 0 && fftw_estimate_cost(plan) > 0 && fftw_cost(plan) > 0);
    fftw_destroy_plan(plan);
    fftw_destroy_plan(NULL);
}

fftw_plan fftw_copy_plan(fftw_plan plan);

static void a_copy_outlasts_its_plan(void **state)
{
    fftw_plan plan = plan_2d(first, second, FFTW_ESTIMATE), copy = fftw_copy_plan(plan);
    fftw_destroy_plan(plan);
    put_impulse(first);
    fftw_execute(copy);
    assert_ones(second);
    fftw_destroy_plan(copy);
}

static void serial_plans_stay_fftws(void **state)
{
    fftw_plan plan = fftw_plan_dft_1d(COLUMNS, first, second, FFTW_FORWARD, FFTW_ESTIMATE);
    assert_false(is_taken(plan));
    for (int i = 0; i < ROOM; i++) {
        first[i][0] = i % COLUMNS == 0;
        first[i][1] = second[i][0] = 0;
    }
#pragma omp parallel for num_threads(3)
    for (int row = 0; row < ROWS; row++)
        fftw_execute_dft(plan, first + row * COLUMNS, second + row * COLUMNS);
    assert_ones(second);
    fftw_destroy_plan(plan);
}

static void wrong_problems_get_no_plan(void **state)
{
    const ptrdiff_t n[] = {ROWS, COLUMNS};
    MPI_Comm comm = MPI_COMM_WORLD;
    assert_null(fftw_mpi_plan_dft_2d(0, COLUMNS, first, second, comm, FFTW_FORWARD, 0));
    assert_null(fftw_mpi_plan_many_dft(2, n, 1, 1, 0, first, second, comm, FFTW_FORWARD, 0));
    assert_null(fftw_mpi_plan_many_dft(2, n, -1, 0, 0, first, second, comm, FFTW_FORWARD, 0));
    assert_null(fftw_mpi_plan_dft_r2c(1, n, first[0], second, comm, 0));
    assert_null(fftw_mpi_plan_dft_r2c(2, n, first[0], second, comm, FFTW_MPI_TRANSPOSED_IN));
}

static void ranks_without_data_may_pass_null(void **state)
{
    const ptrdiff_t n[] = {ROWS, COLUMNS};
    fftw_plan plan =
        fftw_mpi_plan_many_dft(2, n, 1, ROWS, ROWS, rank ? NULL : first, rank ? NULL : second,
                               MPI_COMM_WORLD, FFTW_FORWARD, FFTW_ESTIMATE);
    assert_true(is_taken(plan));
    put_impulse(first);
    second[ROOM - 1][0] = 0;
    fftw_execute(plan);
    assert_true(rank || fabs(second[ROOM - 1][0] - 1) < 1e-14);
    fftw_destroy_plan(plan);
}

/* FFTW 3.3.10 transforms the last axis of only as many rows as the rank's input has. */
static void a_real_inverse_may_change_its_blocks(void **state)
{
    const ptrdiff_t n[] = {ROWS, COLUMNS}, block = ROWS - 1, pitch = COLUMNS + 2;
    double *samples = second[0];
    fftw_plan plan =
        fftw_mpi_plan_many_dft_c2r(2, n, 1, 0, block, first, samples, MPI_COMM_WORLD, 0);
    assert_true(is_taken(plan));
    put_impulse(first);
    memset(second, 0, ROOM * sizeof *second);
    fftw_execute(plan);
    for (ptrdiff_t i = 0; i < (rank ? 1 : block) * COLUMNS; i++)
        assert_true(fabs(samples[i / COLUMNS * pitch + i % COLUMNS] - 1) < 1e-14);
    fftw_destroy_plan(plan);
}

/* Either library may win. Only FFTW's measuring leaves wisdom of its rigour. */
static void small_problems_are_timed_and_keep_their_data(void **state)
{
    enum { SIDE = 32, REALS = SIDE * SIDE * SIDE };
    fftw_complex *array = fftw_alloc_complex(REALS / 2);
    double *reals = array[0];
    for (int i = 0; i < REALS; i++)
        reals[i] = i == 0 && rank == 0;
    fftw_plan plan = fftw_mpi_plan_dft_3d(SIDE, SIDE, SIDE, array, array, MPI_COMM_WORLD,
                                          FFTW_FORWARD, FFTW_MEASURE);
    fftw_execute(plan);
    for (int i = 0; i < REALS; i++)
        assert_true(fabs(reals[i] - (i % 2 == 0)) < 1e-14);
    fftw_plan again = fftw_mpi_plan_dft_3d(SIDE, SIDE, SIDE, array, array, MPI_COMM_WORLD,
                                           FFTW_FORWARD, FFTW_WISDOM_ONLY | BF_FFTW_BASELINE);
    assert_false(is_taken(again));
    fftw_destroy_plan(again);
    fftw_destroy_plan(plan);
    fftw_free(array);
}

static void large_problems_need_smooth_lengths(void **state)
{
    const struct {
        ptrdiff_t length;
        fftw_r2r_kind kind;
        bool taken;
    } cases[] = {{1025, FFTW_REDFT00, true},
                 {1023, FFTW_RODFT00, true},
                 {1024, FFTW_REDFT00, false},
                 {1025, FFTW_REDFT10, false}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        fftw_plan plan =
            fftw_mpi_plan_r2r_2d(2048, cases[i].length, first[0], first[0], MPI_COMM_WORLD,
                                 FFTW_REDFT10, cases[i].kind, FFTW_ESTIMATE);
        assert_int_equal(is_taken(plan), cases[i].taken);
        fftw_destroy_plan(plan);
    }
}

static void ranks_destroy_plans_at_different_times(void **state)
{
    fftw_plan plan = plan_2d(first, second, FFTW_ESTIMATE);
    for (int turn = 0; turn < ranks; turn++) {
        if (turn == rank)
            fftw_destroy_plan(plan);
        assert_int_equal(MPI_Barrier(MPI_COMM_WORLD), MPI_SUCCESS);
    }
}

static void memory_is_aligned_and_sizes_are_checked(void **state)
{
    double *large = fftw_alloc_real(1 << 20);
    assert_true(large && (uintptr_t)large % (2 << 20) == 0 && (uintptr_t)first % 64 == 0);
    fftw_free(large);
    assert_null(fftw_alloc_complex(SIZE_MAX / 8));
}

static int mappings_of_file_at(const void *address)
{
    char line[512];
    unsigned long start, inode, wanted = 0;
    int count = 0;
    for (int reading = 0; reading < 2; reading++) {
        FILE *maps = fopen("/proc/self/maps", "r");
        while (maps && fgets(line, sizeof line, maps) &&
               sscanf(line, "%lx-%*x %*s %*x %*s %lu", &start, &inode) == 2) {
            wanted = start == (uintptr_t)address ? inode : wanted;
            count += reading && wanted && inode == wanted;
        }
        assert_true(maps && fclose(maps) == 0);
    }
    return count;
}

/* The node's ranks map each other's arrays, which shows as a second mapping of this rank's. */
static void large_arrays_are_shared(void **state)
{
    enum { SIDE = 128, PLANES = 256, SHARE = PLANES / 2 * SIDE * SIDE };
    fftw_complex *array = fftw_alloc_complex(SHARE);
    if (!mappings_of_file_at(array))
        skip();
    fftw_plan plan = fftw_mpi_plan_dft_3d(PLANES, SIDE, SIDE, array, array, MPI_COMM_WORLD,
                                          FFTW_FORWARD, FFTW_ESTIMATE);
    memset(array, 0, SHARE * sizeof *array);
    array[0][0] = rank == 0;
    fftw_execute(plan);
    assert_ones(array + SHARE - ROOM);
    assert_int_equal(mappings_of_file_at(array), 2);
    fftw_destroy_plan(plan);
    fftw_free(array);
}

/* test_programs.py finds these threads in the last line of the report. */
static void the_programs_threads_are_kept(void **state)
{
    fftw_mpi_cleanup();
    assert_true(fftw_init_threads());
    fftw_mpi_init();
    fftw_plan_with_nthreads(3);
    fftw_plan plan = plan_2d(first, second, FFTW_MEASURE);
    put_impulse(first);
    fftw_execute(plan);
    assert_ones(second);
    assert_int_equal(fftw_planner_nthreads(), 3);
    fftw_destroy_plan(plan);
}

/* With an argument, the program executes an out-of-place plan in place. */
int main(int argc, char **argv)
{
    start_mpi_at_level(&argc, &argv, MPI_THREAD_SINGLE);
    fftw_mpi_init();
    first = fftw_alloc_complex(ROOM);
    second = fftw_alloc_complex(ROOM);
    if (argc > 1)
        fftw_mpi_execute_dft(plan_2d(first, second, FFTW_ESTIMATE), first, first);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(earlier_wisdom_stays_valid),
        cmocka_unit_test(wisdom_only_needs_wisdom),
        cmocka_unit_test(fftws_own_wisdom_counts_too),
        cmocka_unit_test(serial_calls_take_mpi_plans),
        cmocka_unit_test(a_copy_outlasts_its_plan),
        cmocka_unit_test(serial_plans_stay_fftws),
        cmocka_unit_test(wrong_problems_get_no_plan),
        cmocka_unit_test(ranks_without_data_may_pass_null),
        cmocka_unit_test(a_real_inverse_may_change_its_blocks),
        cmocka_unit_test(small_problems_are_timed_and_keep_their_data),
        cmocka_unit_test(large_problems_need_smooth_lengths),
        cmocka_unit_test(ranks_destroy_plans_at_different_times),
        cmocka_unit_test(memory_is_aligned_and_sizes_are_checked),
        cmocka_unit_test(large_arrays_are_shared),
        cmocka_unit_test(the_programs_threads_are_kept),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    fftw_plan outlasts_mpi = plan_2d(first, first, FFTW_ESTIMATE);
    finish_mpi(failures);
    fftw_destroy_plan(outlasts_mpi);
    return failures;
}
