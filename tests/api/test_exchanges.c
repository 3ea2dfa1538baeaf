/* Tests the ways in which messages travel, and the plans for many threads, on six ranks. A
 * replacement for MPI_Comm_split_type tells them that they are on several nodes. */
#include "src/api/options.h"
#include "tests/api/layouts.h"

#include <dirent.h>

static const char *nodes; /* letter r names the node of rank r */

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *node)
{
    return PMPI_Comm_split(comm, nodes[rank], key, node);
}

static int alltoalls;

int MPI_Alltoall(const void *out, int sent, MPI_Datatype out_type, void *in, int received,
                 MPI_Datatype in_type, MPI_Comm comm)
{
    alltoalls++;
    return PMPI_Alltoall(out, sent, out_type, in, received, in_type, comm);
}

typedef struct {
    bf_limits limits;
    double tolerance;
    const char *algorithm;
    int threads;
} setting;

/* Checks the result, and that the plan's text has `words`. Returns the bytes that all ranks sent.
 */
static int64_t check(trial t, setting s, const char *words)
{
    bigfft_options *options = bigfft_options_create();
    bigfft_set_algorithm(options, s.algorithm ? s.algorithm : "pipeline");
    bigfft_set_tolerance(options, s.tolerance);
    bigfft_set_threads(options, s.threads ? s.threads : 1);
    bigfft_set_overwrite_input(options, t.overwrites_input);
    if (t.untransformed)
        bigfft_set_axes(options, 1, (int[]){0});
    options->limits = s.limits;
    bigfft_plan *plan = plan_trial(MPI_COMM_WORLD, options, t);
    void *exact = exact_output(MPI_COMM_WORLD, t);
    assert_contains(bigfft_plan_text(plan), words);
    assert_at_most(error_of(MPI_COMM_WORLD, plan, t, exact), fmax(error_limit(t), s.tolerance));
    int64_t sent = bigfft_sent_bytes(plan);
    MPI_Allreduce(MPI_IN_PLACE, &sent, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    fftwl_free(exact);
    bigfft_plan_destroy(plan);
    bigfft_options_destroy(options);
    return sent;
}

/* 6^3 x 2^9 points divide evenly in every pass. */
static const trial even = {.length = 110592, .direction = BIGFFT_FORWARD, .scale = 1};
static const int64_t even_bytes = INT64_C(16) * 110592;

static void two_groups_of_three_relay_their_messages(void **state)
{
    nodes = "abcdef";
    for (int slots = 1; slots <= 5; slots++) {
        trial t = even;
        t.in_place = slots % 2;
        setting s = {{.hops = 2, .chunk_bytes = 16 * BF_KIB, .ring_slots = slots}};
        /* Two thirds of the bytes leave their rank in one hop, and half in the other. */
        assert_int_equal(check(t, s, "in two hops"), 3 * even_bytes * 7 / 6);
    }
}

static void equal_messages_go_by_the_plain_all_to_all(void **state)
{
    nodes = "abcdef";
    trial t = {.length = 48, .rows = 36, .planar = true, .direction = BIGFFT_INVERSE, .scale = 1};
    for (int length = 96; length <= 97; length++) {
        t.length = length;
        alltoalls = 0;
        check(t, (setting){{.collective = true}}, "by MPI's all-to-all");
        assert_int_equal(alltoalls > 0, length == 96);
    }
}

static void panels_stay_where_they_arrive_if_the_input_may_be_overwritten(void **state)
{
    trial t = even;
    t.overwrites_input = true;
    for (int i = 0; i < 4; i++) {
        nodes = i % 2 ? "abcdef" : "aabbcc";
        t.direction = i & 2 ? BIGFFT_INVERSE : BIGFFT_FORWARD;
        check(t, (setting){{.chunk_bytes = 32 * BF_KIB}, i == 3 ? 1e-6 : 0}, "with no copy");
    }
}

static void fewer_bits_meet_the_tolerance_at_any_scale(void **state)
{
    const double amplitudes[] = {1e-200, 1, 1e200};
    nodes = "aabbcc";
    for (int i = 0; i < 9; i++) {
        trial t = even;
        t.amplitude = amplitudes[i % 3];
        t.signal = i / 3;
        t.position = 12345;
        t.own_arrays = i % 2;
        int64_t sent = check(t, (setting){.tolerance = 1e-6}, "in 32 bits a real");
        assert_at_most(sent, 0.51 * 2 * (double)even_bytes);
        check(t, (setting){.tolerance = 1e-6, .algorithm = "soi"}, "in 32 bits a real");
    }
    check(even, (setting){.tolerance = 1e-2}, "in 16 bits a real");
    assert_int_equal(check(even, (setting){.tolerance = 1e-8}, ""), 2 * even_bytes);
}

static void the_transforms_of_a_batch_keep_all_their_bits(void **state)
{
    nodes = "abcdef";
    const setting loose = {.tolerance = 1e-6};
    trial columns = {.length = 60,
                     .rows = 600,
                     .outer_axes = 1,
                     .outer = (int64_t[]){600},
                     .untransformed = 2,
                     .planar = true,
                     .direction = BIGFFT_FORWARD,
                     .scale = 1};
    assert_int_equal(check(columns, loose, ""), check(columns, (setting){0}, ""));
}

/* Counts the process's threads that have started since the one with this id, and updates it. */
static int newer_threads(long *newest)
{
    DIR *tasks = opendir("/proc/self/task");
    long before = *newest;
    int count = 0;
    assert_non_null(tasks);
    for (const struct dirent *task; (task = readdir(tasks));) {
        long id = strtol(task->d_name, NULL, 10);
        count += id > before;
        *newest = id > *newest ? id : *newest;
    }
    closedir(tasks);
    return count;
}

/* The copies of this plan have work for only some of the threads. */
static void an_execution_keeps_the_threads_of_its_team(void **state)
{
    nodes = "abcdef";
    bigfft_options *options = bigfft_options_create();
    bigfft_set_threads(options, 8);
    bigfft_plan *plan = plan_trial(MPI_COMM_WORLD, options, (trial){19, BIGFFT_FORWARD, 1, 1});
    void *array;
    long newest = 0;
    assert_int_equal(bigfft_alloc(plan, &array), BIGFFT_OK);
    assert_true(newer_threads(&newest) >= 8);
    assert_int_equal(bigfft_execute(plan, array, array), BIGFFT_OK);
    assert_int_equal(newer_threads(&newest), 0);
    bigfft_free(plan, array);
    bigfft_plan_destroy(plan);
    bigfft_options_destroy(options);
}

static void few_rows_are_divided_among_threads_and_ranks(void **state)
{
    for (int i = 0; i < 8; i++) {
        nodes = i % 2 ? "aaaaaa" : "aaabbb";
        trial t = {.length = i & 2 ? 2 * 4099 : 4099,
                   .rows = 3,
                   .in_place = i % 3 == 0,
                   .scale = 0.3,
                   .direction = i & 4 ? BIGFFT_INVERSE : BIGFFT_FORWARD,
                   .real = i & 2};
        check(t, (setting){.threads = 2}, "chirped");
        t.length = 8192 << t.real;
        check(t, (setting){0}, i % 2 && !t.real ? "192 DFTs of 128 points" : "each DFT on the CPU");
    }
}

static void one_node_can_make_two_sweeps(void **state)
{
    nodes = "aaaaaa";
    for (int i = 0; i < 4; i++) {
        trial t = {.length = i % 2 ? 1 << 17 : 90000, .direction = i & 2 ? -1 : 1, .scale = 0.3};
        check(t, (setting){{.sweeps = 2, .chunk_bytes = 128 * BF_KIB}, .threads = 1 + i % 2},
              "on the same chunk");
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_groups_of_three_relay_their_messages),
        cmocka_unit_test(equal_messages_go_by_the_plain_all_to_all),
        cmocka_unit_test(panels_stay_where_they_arrive_if_the_input_may_be_overwritten),
        cmocka_unit_test(fewer_bits_meet_the_tolerance_at_any_scale),
        cmocka_unit_test(the_transforms_of_a_batch_keep_all_their_bits),
        cmocka_unit_test(an_execution_keeps_the_threads_of_its_team),
        cmocka_unit_test(few_rows_are_divided_among_threads_and_ranks),
        cmocka_unit_test(one_node_can_make_two_sweeps),
    };
    start_mpi(&argc, &argv);
    return finish_mpi(cmocka_run_group_tests(tests, NULL, NULL));
}
