/* Tests transforms across nodes, on six ranks. A replacement for MPI_Comm_split_type tells them
 * that they are on several nodes. */
#include "tests/api/layouts.h"

static const char *nodes; /* letter r names the node of rank r */

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *node)
{
    return PMPI_Comm_split(comm, nodes[rank], key, node);
}

static void groups_transform_in_each_others_arrays(void **state)
{
    const char *const placements[] = {"aabbcc", "aaabbb"};
    const int sizes[] = {0, 3, 6, 13, 20};
    for (int i = 0; i < 10; i++) {
        nodes = placements[i / 5];
        check_pairs(trial_of(sizes[i % 5]), (arrangement){0}, PAIRS_WITHOUT_CYCLIC);
        if (sizes[i % 5] > 6)
            check_pairs(trial_of(sizes[i % 5] - 1), (arrangement){.device_length = 64},
                        PAIRS_WITHOUT_CYCLIC);
    }
}

static void groups_share_their_work_arrays_too(void **state)
{
    const trial shapes[] = {{.length = 2310},
                            {.length = 3600, .real = true},
                            {.length = 4620, .real = true},
                            {.length = 262202, .real = true},
                            {.length = 60, .rows = 18, .planar = true},
                            {.length = 6, .rows = 18000, .planar = true},
                            {.length = 11, .rows = 20}};
    for (int i = 0; i < 2 * BF_COUNT(shapes); i++) {
        trial t = shapes[i / 2];
        nodes = i % 2 ? "aabbcc" : "aaabbb";
        t.direction = i % 2 ? BIGFFT_FORWARD : BIGFFT_INVERSE;
        t.scale = 1;
        check_pairs(t, (arrangement){0}, t.length > 9999 ? 1 : PAIRS_WITHOUT_CYCLIC);
    }
}

static void a_rank_sends_to_one_rank_of_each_other_group(void **state)
{
    const struct {
        const char *nodes;
        int own_arrays, groups;
    } cases[] = {{"aaaaaa", 0, 1}, {"aaabbb", 0, 2}, {"aabbcc", 0, 3}, {"aaaabb", 0, 3},
                 {"aaaaab", 0, 6}, {"ababab", 0, 6}, {"aaabbb", 1, 2}};
    fftwl_complex *exact = exact_spectrum(MPI_COMM_WORLD, 1 << 16, BIGFFT_FORWARD);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        nodes = cases[i].nodes;
        int groups = cases[i].groups;
        statistics seen = check_arrangement((trial){16, BIGFFT_FORWARD, 1, 1, cases[i].own_arrays},
                                            (arrangement){0}, exact);
        assert_int_equal(seen.sent_messages, 3 * ranks * (groups - 1));
        assert_at_most(fabs((double)seen.sent_bytes / (3 << 20) - (1 - 1.0 / groups)), 0.01);
    }
    fftwl_free(exact);
}

static void groups_make_one_exchange_too(void **state)
{
    for (int i = 0; i < 8; i++) {
        nodes = i % 2 ? "aabbcc" : "aaabbb";
        trial t = {.direction = i & 2 ? -1 : 1,
                   .scale = 1,
                   .length = i % 3 ? 3 << 15 : 1 << 18,
                   .real = i & 4};
        check_pairs(t, (arrangement){.algorithm = "soi"}, 1);
    }
}

/* The measurement may favour either algorithm, but all ranks must make the same choice. */
static void auto_weighs_the_plans_unless_a_rank_objects(void **state)
{
    const char *const reasons[] = {"the predicted time is", "asked for it", "in place",
                                   "a tolerance"};
    trial t = {.bits = 21, .direction = BIGFFT_FORWARD, .scale = 1};
    void *exact = exact_output(MPI_COMM_WORLD, t);
    nodes = "aaabbb";
    for (int i = 0; i < BF_COUNT(reasons); i++) {
        bigfft_options *options = bigfft_options_create();
        bool objects = i == 1 && rank == 4;
        bigfft_set_algorithm(options, objects ? "pipeline" : "auto");
        bigfft_set_tolerance(options, i == 3 ? 1e-15 : 0);
        t.in_place = i == 2;
        bigfft_plan *plan = plan_trial(MPI_COMM_WORLD, options, t);
        assert_true(objects || strstr(bigfft_plan_choice(plan), reasons[i]));
        if (i == 0)
            assert_at_most(error_of(MPI_COMM_WORLD, plan, t, exact), 6e-16);
        else
            assert_string_equal(bigfft_plan_algorithm(plan), "pipeline");
        bigfft_plan_destroy(plan);
        bigfft_options_destroy(options);
    }
    fftwl_free(exact);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_transform_in_each_others_arrays),
        cmocka_unit_test(groups_share_their_work_arrays_too),
        cmocka_unit_test(a_rank_sends_to_one_rank_of_each_other_group),
        cmocka_unit_test(groups_make_one_exchange_too),
        cmocka_unit_test(auto_weighs_the_plans_unless_a_rank_objects),
    };
    start_mpi(&argc, &argv);
    return finish_mpi(cmocka_run_group_tests(tests, NULL, NULL));
}
