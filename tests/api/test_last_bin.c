/* The rank with bin N / 2 of a real spectrum has one bin more than the others. When their shares
 * are whole chunks, that bin needs a chunk of its own. These cases have the usual chunk sizes. */
#include "tests/api/oracle.h"

/* Rank 0 gets `first_share` samples if that is set, and the last rank the rest. */
static void check_case(int case_ranks, int direction, int input, int output, int64_t first_share)
{
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, rank < case_ranks ? 0 : MPI_UNDEFINED, rank, &comm);
    if (comm == MPI_COMM_NULL)
        return;
    trial t = {.direction = direction, .scale = 1, .length = 65536 * case_ranks, .real = true};
    void *exact = exact_output(comm, t);
    for (t.in_place = 0; t.in_place < 2; t.in_place++) {
        bigfft_options *options = bigfft_options_create();
        bigfft_set_threads(options, 1);
        bigfft_set_layout(options, BIGFFT_INPUT, input);
        bigfft_set_layout(options, BIGFFT_OUTPUT, output);
        if (first_share)
            bigfft_set_share(options, BIGFFT_INPUT, rank ? t.length - first_share : first_share);
        bigfft_plan *plan = plan_trial(comm, options, t);
        assert_at_most(deviation_of(comm, plan, t, exact).worst, 5e-15);
        bigfft_plan_destroy(plan);
        bigfft_options_destroy(options);
    }
    fftwl_free(exact);
    MPI_Comm_free(&comm);
}

static void from_cyclic_to_block(void **state)
{
    check_case(2, BIGFFT_FORWARD, BIGFFT_CYCLIC, BIGFFT_BLOCK, 0);
}

static void back_from_block_to_cyclic(void **state)
{
    check_case(2, BIGFFT_INVERSE, BIGFFT_BLOCK, BIGFFT_CYCLIC, 0);
}

static void with_a_single_sample_on_one_rank(void **state)
{
    check_case(2, BIGFFT_FORWARD, BIGFFT_BLOCK, BIGFFT_BLOCK, 1);
}

static void from_cyclic_to_transposed_on_three_ranks(void **state)
{
    check_case(3, BIGFFT_FORWARD, BIGFFT_CYCLIC, BIGFFT_TRANSPOSED, 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(from_cyclic_to_block),
        cmocka_unit_test(back_from_block_to_cyclic),
        cmocka_unit_test(with_a_single_sample_on_one_rank),
        cmocka_unit_test(from_cyclic_to_transposed_on_three_ranks),
    };
    start_mpi(&argc, &argv);
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return finish_mpi(cmocka_run_group_tests(tests, NULL, NULL));
}
