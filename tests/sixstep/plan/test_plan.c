/* Plans for machines that are not here: no MPI, and no arrays. */
#include "sixstep/plan/print.h"
#include "sixstep/plan/split.h"
#include "tests/sixstep/plan/paper_plans.h"

static paper_plan made;

static const bf_plan *plan_of(paper_job job)
{
    free_paper_plan(&made);
    assert_true(make_paper_plan(&job, &made));
    return &made.plan;
}

/* In complex doubles. */
static int64_t workspace(int rank)
{
    bf_local_plan local = local_plan_of(&made, &made.plan, rank);
    int64_t bytes = 0;
    for (bf_memory memory = 0; memory < BF_MEMORIES; memory++)
        bytes += local.needs.bytes[memory] *
                 (bf_space_of(memory) == BF_RING_SPACE ? local.needs.slots : 1);
    bf_local_plan_release(&local);
    return bytes / 16;
}

static void assert_printed(const char *expected)
{
    char *text;
    size_t size;
    bf_local_plan local = local_plan_of(&made, &made.plan, 0);
    FILE *stream = open_memstream(&text, &size);
    bf_plan_print(&local, stream);
    fclose(stream);
    assert_string_equal(text, expected);
    free(text);
    bf_local_plan_release(&local);
}

/* The elements that a rank sends or receives for its panels, counted chunk by chunk. */
static int64_t panel_traffic(int rank)
{
    bf_local_plan local = local_plan_of(&made, &made.plan, rank);
    int64_t elements = 0;
    for (int s = 0; s < made.plan.steps; s++) {
        const bf_partition *partition = &made.plan.step[s].partition;
        const bf_message_table *table = &local.step[s].messages;
        for (int64_t c = 0; c < bf_chunk_count(partition); c++) {
            bf_chunk chunk = bf_chunk_at(partition, c);
            for (int i = table->start[BF_AT_PANEL]; i < table->start[BF_AT_PANEL + 1]; i++) {
                for (int b = 0; b < table->entry[i].boxes; b++) {
                    bf_box box = bf_clipped_box(table, &table->entry[i], b, &chunk);
                    elements += bf_box_elements(&box);
                }
            }
        }
    }
    bf_local_plan_release(&local);
    return elements;
}

static void the_plan_for_2_to_36_on_64_ranks(void **state)
{
    const bf_plan *plan = plan_of((paper_job){{bf_pow2(36), .in_place = true}, 64});
    assert_printed("exchange fetch columns: 2048 chunks of 8 MiB a rank\n"
                   "pass     columns: 16777216 DFTs of 4096 points, stride 16777216 to 16777216\n"
                   "exchange deliver columns: 2048 chunks of 8 MiB a rank\n"
                   "pass     middle: 16777216 DFTs of 4096 points, stride 4096 to 4096, twiddled, "
                   "beside the pass before\n"
                   "pass     rows: 16777216 DFTs of 4096 points, stride 1 to 16777216, twiddled\n"
                   "exchange deliver rows: 2048 chunks of 8 MiB a rank\n");
    int64_t share = bf_pow2(30);
    assert_int_equal(bf_plan_exchanges(plan), 3);
    assert_int_equal(panel_traffic(63), 3 * share / 64 * 63);
    assert_at_most(workspace(63), (double)share / 256);
}

static void a_transposed_spectrum_in_three_dimensions_takes_one_exchange(void **state)
{
    const bf_plan *plan =
        plan_of((paper_job){{256, 2, {128, 64}, .layout = {BIGFFT_BLOCK, BIGFFT_TRANSPOSED}}, 4});
    assert_printed("pass     rows: 8192 DFTs of 256 points along axis 2\n"
                   "pass     middle: 32768 DFTs of 64 points along axis 1, on the same chunk\n"
                   "exchange deliver middle: 16 chunks of 512 KiB a rank\n"
                   "pass     columns: 16384 DFTs of 128 points along axis 0\n");
    assert_int_equal(bf_plan_exchanges(plan), 1);
}

static void the_passes_of_each_engine_are_printed(void **state)
{
    plan_of((paper_job){{1 << 14, 1, {4}, .untransformed = 1}, 1, .device_length = 2});
    made.device_lengths = (bf_sizes){1, {1024}};
    assert_printed(
        "pass     rows: 4 DFTs of 16384 points, stride 1 to 1, offered to the devices\n"
        "         each DFT on the CPU: 128 DFTs of 128 points, stride 128 to 1\n"
        "           then 128 DFTs of 128 points, stride 144 to 128, twiddled\n"
        "         each DFT on a device of length 1024: 1024 moves of 16 points, stride 1 to 1024\n"
        "           then 16 DFTs of 1024 points, stride 1 to 1, by the device\n"
        "           then 1024 DFTs of 16 points, stride 1024 to 1024, twiddled\n");
}

static void a_device_of_a_fixed_length_leaves_the_host_two_sweeps(void **state)
{
    plan_of((paper_job){
        {1 << 26}, 1, .device_length = 1 << 18, .offload = {.may_stage = true, .has_room = true}});
    made.device_lengths.count = 1;
    assert_printed(
        "pass     rows: 256 DFTs of 262144 points, stride 256 to 1, offered to the devices in the "
        "staging array\n"
        "         each DFT on the CPU: 512 DFTs of 512 points, stride 512 to 1\n"
        "           then 512 DFTs of 512 points, stride 512 to 512, twiddled\n"
        "         each DFT on a device of length 262144: 262144 points moved\n"
        "           then 1 DFTs of 262144 points, stride 1 to 1, by the device\n"
        "pass     columns: 262144 DFTs of 256 points, stride 262144 to 262144, twiddled\n");
    assert_int_equal(workspace(0), 1 << 26);
}

static void blocks_stay_small_at_2_to_40_on_4096_ranks(void **state)
{
    for (int kind = 0; kind < 4; kind++) {
        const bf_plan *plan = plan_of(
            (paper_job){{bf_pow2(40), .in_place = kind % 2},
                        4096,
                        .device_length = 1 << 18,
                        .threads = 128,
                        .offload = {.block_elements = kind / 2 << 24, .has_room = kind / 2}});
        bf_local_plan local = local_plan_of(&made, plan, 0);
        int offers = 0;
        for (int s = 0; s < plan->steps; s++) {
            const bf_pass block = bf_first_block(&local.step[s].portion, local.step[s].block);
            offers += plan->step[s].offered;
            assert_at_most(plan->step[s].offered * bf_pass_elements(&block),
                           kind / 2 ? 1 << 24 : 1 << 22);
        }
        assert_int_equal(offers, 1 + kind / 2);
        bf_local_plan_release(&local);
    }
}

static int round_trips(random_case transform, int ranks, int64_t resident_elements)
{
    const bf_plan *plan = plan_of((paper_job){transform, ranks,
                                              .offload = {.block_elements = 1 << 22,
                                                          .resident_elements = resident_elements,
                                                          .has_room = true}});
    int trips = 0;
    for (int s = 0; s < plan->steps; s++)
        trips += plan->step[s].offered;
    return trips;
}

static void check_round_trips(random_case transform)
{
    assert_int_equal(round_trips(transform, 1, 1 << 30), 1);
    assert_int_equal(round_trips(transform, 1, 1 << 28), 2);
    assert_int_equal(round_trips(transform, 4, 0), 2);
}

static void data_crosses_the_bus_once_if_it_fits_and_otherwise_twice(void **state)
{
    check_round_trips((random_case){1 << 30});
    check_round_trips((random_case){1 << 30, .in_place = true});
    check_round_trips((random_case){729729000});
    check_round_trips((random_case){1024, 2, {1024, 1024}});
    check_round_trips((random_case){128, 3, {300, 100, 130}});
}

/* Seven inner axes of long DFTs take three passes each. */
static void a_plan_may_have_any_number_of_steps(void **state)
{
    const bf_plan *plan =
        plan_of((paper_job){{12, 7, {12, 12, 12, 12, 12, 12, 12}, .limits.longest_tile = 8}, 3});
    assert_true(plan->steps > 20);
    assert_int_equal(validate_everywhere(&made, plan), BF_OK);
}

/* On the larger machines only some ranks are checked; test_random_plans checks all. */
static void every_power_of_two_has_a_sound_plan(void **state)
{
    const int machines[][2] = {{1, 1},  {2, 1},  {3, 1},   {7, 1},    {12, 1},  {12, 4},
                               {64, 1}, {64, 8}, {100, 1}, {1000, 4}, {4096, 1}};
    const int layouts[][2] = {{BIGFFT_BLOCK, BIGFFT_BLOCK},
                              {BIGFFT_BLOCK, BIGFFT_TRANSPOSED},
                              {BIGFFT_TRANSPOSED, BIGFFT_BLOCK},
                              {BIGFFT_CYCLIC, BIGFFT_CYCLIC}};
    for (int bits = 0; bits <= 48; bits++) {
        for (int i = 0; i < BF_COUNT(machines); i++) {
            int ranks = machines[i][0];
            const int *pair = layouts[(bits + i) % BF_COUNT(layouts)],
                      sampled[] = {0, ranks / 2, ranks - 1};
            const bf_plan *plan = plan_of(
                (paper_job){{bf_pow2(bits), .in_place = bits / 4 % 2, .layout = {pair[0], pair[1]}},
                            ranks,
                            machines[i][1]});
            int64_t product = 1;
            for (int s = 0; s < plan->steps; s++)
                product *=
                    plan->step[s].kind == BF_PASS ? plan->step[s].pass.axis[BF_POINTS].count : 1;
            assert_int_equal(product, bf_pow2(bits));
            assert_int_equal(bf_validate_plan(plan, NULL), BF_OK);
            for (int r = 0; r < BF_COUNT(sampled); r++) {
                bf_local_plan local = local_plan_of(&made, plan, sampled[r]);
                assert_int_equal(bf_validate_local_plan(&local), BF_OK);
                assert_at_most(local.needs.bytes[BF_PANEL], 1024 * BF_MIB * bf_plan_owners(plan));
                bf_local_plan_release(&local);
            }
        }
    }
}

/* Stored spectra depend on these. */
static void the_transposed_layouts_split_is_fixed(void **state)
{
    const int cases[][3] = {{0, 1, 0},    {5, 7, 2},    {16, 1, 8},     {24, 2, 8},
                            {24, 64, 10}, {36, 64, 12}, {40, 1024, 13}, {40, 20000, 15}};
    for (int i = 0; i < BF_COUNT(cases); i++)
        assert_int_equal(bf_transposed_split(bf_pow2(cases[i][0]), cases[i][1]).a,
                         bf_pow2(cases[i][2]));
    const int64_t others[][4] = {{100000000, 2, 400, 400},
                                 {56770560, 7, 224, 640},
                                 {36036, 3, 252, 143},
                                 {1000000000000, 64, 10000, 10000}};
    for (int i = 0; i < BF_COUNT(others); i++) {
        bf_split split = bf_transposed_split(others[i][0], (int)others[i][1]);
        assert_int_equal(split.a, others[i][2]);
        assert_int_equal(split.b, others[i][3]);
    }
}

static void in_place_workspace_is_small_beside_the_share(void **state)
{
    const int cases[][2] = {{26, 1}, {26, 2}, {30, 2}, {30, 7}, {33, 48}, {36, 100}, {40, 1024}};
    for (int i = 0; i < BF_COUNT(cases); i++) {
        int ranks = cases[i][1];
        int64_t points = bf_pow2(cases[i][0]);
        plan_of((paper_job){{points, .in_place = true}, ranks});
        for (int rank = 0; rank < ranks; rank++)
            assert_at_most(workspace(rank), 0.1 * (double)points / ranks);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_plan_for_2_to_36_on_64_ranks),
        cmocka_unit_test(a_transposed_spectrum_in_three_dimensions_takes_one_exchange),
        cmocka_unit_test(the_passes_of_each_engine_are_printed),
        cmocka_unit_test(a_device_of_a_fixed_length_leaves_the_host_two_sweeps),
        cmocka_unit_test(blocks_stay_small_at_2_to_40_on_4096_ranks),
        cmocka_unit_test(data_crosses_the_bus_once_if_it_fits_and_otherwise_twice),
        cmocka_unit_test(a_plan_may_have_any_number_of_steps),
        cmocka_unit_test(every_power_of_two_has_a_sound_plan),
        cmocka_unit_test(the_transposed_layouts_split_is_fixed),
        cmocka_unit_test(in_place_workspace_is_small_beside_the_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
