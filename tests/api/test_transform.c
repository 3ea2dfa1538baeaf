/* Tests the accuracy of whole 1-D transforms. It runs on any number of ranks. */
#include "tests/api/oracle.h"

static void sweep(MPI_Comm comm, bigfft_options *options, int least_bits, int most_bits)
{
    for (int bits = least_bits; bits <= most_bits; bits++) {
        for (int direction = BIGFFT_FORWARD; direction <= BIGFFT_INVERSE; direction += 2) {
            fftwl_complex *exact = exact_spectrum(comm, 1 << bits, direction);
            for (int variant = 0; variant < 4; variant++) {
                trial t = {bits, direction, variant % 2, bits % 3 ? 1 : 0.3, variant / 2};
                bigfft_plan *plan = plan_trial(comm, options, t);
                assert_at_most(error_of(comm, plan, t, exact), 6e-16);
                bigfft_plan_destroy(plan);
            }
            fftwl_free(exact);
        }
    }
    bigfft_options_destroy(options);
}

static void the_pipeline_is_accurate_at_every_size(void **state)
{
    sweep(MPI_COMM_WORLD, bigfft_options_create(), 0, 21);
}

static void ranks_may_differ_in_threads_and_kernels(void **state)
{
    bigfft_options *options = bigfft_options_create();
    bigfft_set_threads(options, 3 - rank % 3);
    bigfft_set_kernels(options, rank % 2 ? "auto" : "portable");
    sweep(MPI_COMM_WORLD, options, 18, 19);
}

static void any_communicator_will_do(void **state)
{
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
    sweep(half, bigfft_options_create(), 12 + rank % 2, 13 + rank % 2);
    MPI_Comm_free(&half);
}

static void sweep_baseline(const char *name, int least_bits)
{
    bigfft_options *options = bigfft_options_create();
    bigfft_set_algorithm(options, name);
    bigfft_set_plan_time(options, 0);
    sweep(MPI_COMM_WORLD, options, least_bits, 15);
}

static void the_classic_baseline_is_accurate(void **state)
{
    sweep_baseline("sixstep", 0);
}

static void the_fftw_baseline_is_accurate(void **state)
{
#ifndef BF_HAVE_FFTW_MPI
    skip();
#endif
    sweep_baseline("fftw", 2);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pipeline_is_accurate_at_every_size),
        cmocka_unit_test(ranks_may_differ_in_threads_and_kernels),
        cmocka_unit_test(any_communicator_will_do),
        cmocka_unit_test(the_classic_baseline_is_accurate),
        cmocka_unit_test(the_fftw_baseline_is_accurate),
    };
    start_mpi(&argc, &argv);
    return finish_mpi(cmocka_run_group_tests(tests, NULL, NULL));
}
