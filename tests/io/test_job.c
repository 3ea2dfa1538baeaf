/* File jobs through the public C interface. The formats themselves are tested from Python. */
#include "tests/check_mpi.h"

#include <bigfft_file.h>

#include <complex.h>
#include <dirent.h>
#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <unistd.h>

enum { ROWS = 6, COLUMNS = 10, COUNT = ROWS * COLUMNS };

static char folder[] = "/tmp/bigfft-test-XXXXXX";
static double samples[COUNT];

static int make_input(void **state)
{
    for (int i = 0; i < COUNT; i++)
        samples[i] = noise((uint64_t)i);
    assert_true(rank > 0 || mkdtemp(folder));
    MPI_Bcast(folder, sizeof folder, MPI_CHAR, 0, MPI_COMM_WORLD);
    assert_int_equal(chdir(folder), 0);
    if (rank == 0) {
        FILE *file = fopen("x.raw", "wbe");
        assert_true(file && fwrite(samples, sizeof samples, 1, file) == 1 && fclose(file) == 0);
    }
    return MPI_Barrier(MPI_COMM_WORLD);
}

/* Removes all files but the input, and returns how many there were, hidden ones included. */
static int remove_outputs(void)
{
    int count = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    DIR *listing = rank == 0 ? opendir(".") : NULL;
    for (struct dirent *entry; listing && (entry = readdir(listing));)
        count += strcmp(entry->d_name, "x.raw") != 0 && unlink(entry->d_name) == 0;
    if (listing)
        closedir(listing);
    MPI_Bcast(&count, 1, MPI_INT, 0, MPI_COMM_WORLD);
    return count;
}

static int remove_input(void **state)
{
    remove_outputs();
    return rank == 0 && (unlink("x.raw") || rmdir(folder));
}

static bigfft_job *job_on_samples(const char *output)
{
    bigfft_job *job = bigfft_job_create("x.raw", output);
    bigfft_job_set_dtype(job, "float64");
    bigfft_job_set_shape(job, 2, (int64_t[]){ROWS, COLUMNS});
    return job;
}

/* Compares a raw file with the samples' DFT of so many rows, summed directly. */
static void check_spectrum(const char *path, int rows)
{
    double complex got[COUNT + 1];
    FILE *file = fopen(path, "rbe");
    assert_true(file && fread(got, sizeof *got, COUNT + 1, file) == COUNT && fclose(file) == 0);
    int columns = COUNT / rows;
    for (int k = 0; k < COUNT; k++) {
        long double complex sum = 0;
        for (int n = 0; n < COUNT; n++) {
            int turns = k / columns * (n / columns) * columns + k % columns * (n % columns) * rows;
            sum += samples[n] * cexpl(-2 * acosl(-1) * I * (turns % COUNT) / COUNT);
        }
        assert_at_most(cabsl(got[k] - sum), 1e-14);
    }
}

static void a_job_writes_the_spectrum_and_can_run_again(void **state)
{
    bigfft_job *job = job_on_samples("y.raw");
    assert_null(bigfft_job_report(job));
    assert_int_equal(bigfft_job_run(MPI_COMM_WORLD, job), BIGFFT_OK);
    check_spectrum("y.raw", ROWS);
    assert_contains(bigfft_job_report(job), "\"verified\": true");
    bigfft_job_set_shape(job, 1, (int64_t[]){COUNT});
    bigfft_set_layout(bigfft_job_options(job), BIGFFT_INPUT, BIGFFT_CYCLIC);
    assert_int_equal(bigfft_job_run(MPI_COMM_WORLD, job), BIGFFT_OK);
    check_spectrum("y.raw", 1);
    assert_contains(bigfft_job_report(job), "\"layout\": \"cyclic\"");
    bigfft_job_destroy(job);
    assert_int_equal(remove_outputs(), 1);
}

/* Transforming the samples four times gives them back times COUNT^2. */
static void one_call_transforms_a_file_that_describes_itself(void **state)
{
    bigfft_job *job = job_on_samples("y.npy");
    assert_int_equal(bigfft_job_run(MPI_COMM_WORLD, job), BIGFFT_OK);
    bigfft_job_destroy(job);
    for (int round = 0; round < 3; round++)
        assert_int_equal(
            bigfft_transform_file(MPI_COMM_WORLD, "y.npy", round < 2 ? "y.npy" : "y.raw"),
            BIGFFT_OK);
    double complex got[COUNT];
    FILE *file = fopen("y.raw", "rbe");
    assert_true(file && fread(got, sizeof got, 1, file) == 1 && fclose(file) == 0);
    for (int i = 0; i < COUNT; i++)
        assert_at_most(cabs(got[i] / (COUNT * COUNT) - samples[i]), 2e-15);
    assert_int_equal(remove_outputs(), 2);
}

static void a_failed_verification_has_a_report_and_no_output(void **state)
{
    bigfft_job *job = job_on_samples("y.raw");
    bigfft_set_tolerance(bigfft_job_options(job), 2e-17);
    assert_int_equal(bigfft_job_run(MPI_COMM_WORLD, job), BIGFFT_VERIFICATION_FAILED);
    assert_contains(bigfft_error_message(), "over the limit");
    assert_contains(bigfft_job_report(job), "\"status\": \"failed\"");
    bigfft_job_destroy(job);
    assert_int_equal(remove_outputs(), 0);
}

static const char *spoil(bigfft_job *job, int mistake)
{
    switch (mistake) {
    case 0:
        bigfft_job_set_verify(job, "most");
        return "not 'most'";
    case 1:
        bigfft_job_set_shape(job, 9, (int64_t[9]){0});
        return "from 1 to 8 lengths";
    case 2:
        bigfft_job_set_shape(job, 2, (int64_t[]){0, 4});
        return "not 0";
    case 3:
        bigfft_set_scale(bigfft_job_options(job), 2);
        return "no scale";
    case 4:
        bigfft_set_layout(bigfft_job_options(job), BIGFFT_INPUT, 7);
        return "a layout must be";
    case 5:
        bigfft_job_add_comparison(job, "mkl");
        return "not 'mkl'";
    case 6:
        bigfft_job_set_filter(job, 0, NAN, NULL);
        return "a radius";
    case 7:
        bigfft_job_set_repeat(job, ranks > 1 ? 2 : -1);
        return ranks > 1 ? "different flags or settings" : "not -1";
    case 8:
        bigfft_set_fields(bigfft_job_options(job), 3, 0);
        return "no fields";
    default:
        return NULL;
    }
}

static void one_ranks_mistake_fails_all_ranks(void **state)
{
    for (int mistake = 0; spoil(NULL, mistake); mistake++) {
        bigfft_job *job = job_on_samples("y.raw");
        const char *cause = spoil(rank == ranks - 1 ? job : NULL, mistake);
        assert_int_equal(bigfft_job_run(MPI_COMM_WORLD, job), BIGFFT_INVALID);
        assert_contains(bigfft_error_message(), cause);
        assert_null(bigfft_job_report(job));
        bigfft_job_destroy(job);
    }
    assert_int_equal(bigfft_job_run(MPI_COMM_WORLD, NULL), BIGFFT_NO_MEMORY);
    assert_int_equal(bigfft_transform_file(MPI_COMM_WORLD, NULL, "y.npy"), BIGFFT_INVALID);
    assert_int_equal(bigfft_transform_file(MPI_COMM_NULL, "x.raw", "y.npy"), BIGFFT_INVALID);
    assert_int_equal(remove_outputs(), 0);
}

static bool has_handler(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL;
}

/* A callback, which is how the test looks at the process while the job runs. */
static void count_handlers(int event, const char *text, double fraction, void *counts)
{
    ((int *)counts)[has_handler(SIGUSR2)]++;
}

static void handlers_are_installed_only_on_request(void **state)
{
    for (int asked = 0; asked < 2; asked++) {
        int counts[2] = {0, 0};
        signal(SIGUSR2, SIG_DFL);
        bigfft_job *job = job_on_samples("y.raw");
        bigfft_set_callback(bigfft_job_options(job), count_handlers, counts);
        bigfft_job_set_signals(job, asked ? BIGFFT_CLEAN_UP : 0);
        assert_int_equal(bigfft_job_run(MPI_COMM_WORLD, job), BIGFFT_OK);
        bigfft_job_destroy(job);
        assert_true(counts[asked] > 0 && counts[!asked] == 0);
        assert_false(has_handler(SIGUSR2));
    }
    assert_int_equal(remove_outputs(), 1);
}

static void a_prediction_reads_the_header_and_writes_nothing(void **state)
{
    const bigfft_machine machine = {sizeof machine, 4, 2, 1, 1 << 20, 0, 1e9, 1e9, 1e9, 1e9, 0};
    bigfft_job *job = bigfft_job_create("x.raw", "y.npy");
    bigfft_job_set_dtype(job, "float64");
    assert_int_equal(bigfft_job_predict(&machine, job), BIGFFT_OK);
    assert_contains(bigfft_job_report(job), "\"n\": 60,");
    bigfft_job_set_dtype(job, "int16");
    assert_int_equal(bigfft_job_predict(&machine, job), BIGFFT_OK);
    assert_contains(bigfft_job_report(job), "\"n\": 240,");
    assert_int_equal(bigfft_job_predict(NULL, job), BIGFFT_INVALID);
    bigfft_job_destroy(job);
    assert_int_equal(remove_outputs(), 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_writes_the_spectrum_and_can_run_again),
        cmocka_unit_test(one_call_transforms_a_file_that_describes_itself),
        cmocka_unit_test(a_failed_verification_has_a_report_and_no_output),
        cmocka_unit_test(one_ranks_mistake_fails_all_ranks),
        cmocka_unit_test(handlers_are_installed_only_on_request),
        cmocka_unit_test(a_prediction_reads_the_header_and_writes_nothing),
    };
    start_mpi(&argc, &argv);
    return finish_mpi(cmocka_run_group_tests(tests, make_input, remove_input));
}
