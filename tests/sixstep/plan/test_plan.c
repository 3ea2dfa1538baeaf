/* Plans for machines that are not here: no MPI, and no arrays. */
#include "core/region.h"
#include "sixstep/plan/plan.h"
#include "sixstep/plan/split.h"
#include "tests/check.h"

#include <stdlib.h>

typedef enum { BLOCK, TRANSPOSED_OUT, TRANSPOSED_IN, CYCLIC, LAYOUTS } layouts;

static bf_plan plan_for(int bits, int ranks, int group, bool in_place, layouts kind)
{
    int64_t points = bf_pow2(bits);
    bf_plan_request request = {.shape = {.points = points},
                               .ranks = ranks,
                               .group = group,
                               .in_place = in_place,
                               .scale = 1,
                               .chunk_bytes =
                                   bf_plan_chunk_bytes(16 * points / ranks, ranks / group, BF_MIB)};
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        request.layout[side].shares = bf_equal_blocks(points, ranks);
        request.layout[side].shares.cyclic = kind == CYCLIC && ranks > 1;
        if (kind == (side == BF_SOURCE ? TRANSPOSED_IN : TRANSPOSED_OUT))
            request.layout[side].outer = request.layout[side].inner =
                bf_transposed_split(points, ranks).a;
    }
    return bf_plan_make(&request);
}

static int64_t workspace(const bf_plan *plan, int rank)
{
    bf_plan_buffers buffers = bf_plan_buffers_of(plan, 1, rank);
    return buffers.overhang + buffers.array[BF_WORK] +
           buffers.slots * (buffers.panel + buffers.second_panel + buffers.bounce);
}

/* Walks the messages of one rank in one chunk, and returns the elements that it sends or receives
 * for its own panel. */
static int64_t check_messages(const bf_plan *plan, const bf_stage *stage, bf_side side, int rank,
                              int64_t chunk, bf_plan_buffers buffers)
{
    bf_shares shares = stage->place[side].shares;
    int group = plan->request.group;
    bf_pass pass = bf_plan_chunk(plan, stage, rank, chunk);
    bf_region own = bf_region_of(&pass, side);
    int64_t filled = 0, remote = 0, bounced = 0;
    for (int holder = 0; holder < shares.holders; holder++) {
        int64_t piece = bf_region_held(&own, shares, holder);
        filled += piece;
        if (holder == rank / group)
            continue;
        bf_pass other = bf_plan_chunk(plan, stage, holder * group + rank % group, chunk);
        bf_region theirs = bf_region_of(&other, side);
        bounced += bf_region_held(&theirs, shares, rank / group);
        remote += piece;
        assert_at_most(16 * piece, 1024 * BF_MIB);
    }
    assert_int_equal(filled, bf_pass_elements(&pass));
    assert_at_most(filled, buffers.panel);
    assert_at_most(bounced, buffers.bounce);
    return remote;
}

static void the_plan_for_2_to_36_on_64_ranks(void **state)
{
    bf_plan plan = plan_for(36, 64, 1, true, BLOCK);
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    bf_plan_print(&plan, stream);
    fclose(stream);
    assert_string_equal(
        text, "exchange fetch columns: 2048 chunks of 8 MiB a rank\n"
              "pass     columns: 16777216 DFTs of 4096 points, stride 16777216 to 16777216\n"
              "exchange deliver columns: 2048 chunks of 8 MiB a rank\n"
              "pass     middle: 16777216 DFTs of 4096 points, stride 4096 to 4096, twiddled, "
              "beside the pass before\n"
              "pass     rows: 16777216 DFTs of 4096 points, stride 1 to 16777216, twiddled\n"
              "exchange deliver rows: 2048 chunks of 8 MiB a rank\n");
    free(text);

    int64_t share = bf_pow2(30), moved = 0;
    bf_plan_buffers buffers = bf_plan_buffers_of(&plan, 1, 63);
    for (const bf_stage *stage = plan.stage; stage < plan.stage + plan.stages; stage++)
        for (bf_side side = BF_SOURCE; side < BF_SIDES; side++)
            for (int64_t chunk = 0; stage->place[side].route && chunk < stage->chunks; chunk++)
                moved += check_messages(&plan, stage, side, 63, chunk, buffers);
    assert_int_equal(bf_plan_exchanges(&plan), 3);
    assert_int_equal(moved, 3 * share / 64 * 63);
    assert_at_most(workspace(&plan, 63), (double)share / 256);
}

static void check_stage(const bf_plan *plan, const bf_stage *stage)
{
    int ranks = plan->request.ranks;
    int64_t elements = 0, per_wave = stage->chunks / stage->waves;
    for (int rank = 0; rank < ranks; rank++) {
        bf_pass portion = bf_plan_portion(plan, stage, rank);
        elements += bf_pass_elements(&portion);
        assert_at_most(portion.axis[stage->chunked].count, per_wave * stage->chunk);
    }
    assert_int_equal(elements, plan->request.shape.points);
    const int sampled[] = {0, ranks / 2, ranks - 1};
    for (int i = 0; i < BF_COUNT(sampled); i++) {
        bf_plan_buffers buffers = bf_plan_buffers_of(plan, 1, sampled[i]);
        for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
            if (stage->place[side].route == BF_DIRECT)
                continue;
            check_messages(plan, stage, side, sampled[i], 0, buffers);
            check_messages(plan, stage, side, sampled[i], stage->chunks - 1, buffers);
        }
    }
}

static void every_plan_covers_its_array_within_its_buffers(void **state)
{
    const int machines[][2] = {{1, 1},  {2, 1},  {3, 1},   {7, 1},    {12, 1},  {12, 4},
                               {64, 1}, {64, 8}, {100, 1}, {1000, 4}, {4096, 1}};
    for (int bits = 0; bits <= 48; bits++) {
        for (int i = 0; i < BF_COUNT(machines); i++) {
            int ranks = machines[i][0], group = machines[i][1];
            layouts kind = (bits + i) % (group > 1 || ranks == 100 ? CYCLIC : LAYOUTS);
            bf_plan plan = plan_for(bits, ranks, group, bits / 4 % 2, kind);
            int64_t product = 1;
            for (int s = 0; s < plan.stages; s++) {
                check_stage(&plan, &plan.stage[s]);
                product *= plan.stage[s].pass.axis[BF_POINTS].count;
            }
            assert_int_equal(product, bf_pow2(bits));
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
        bf_plan plan = plan_for(cases[i][0], ranks, 1, true, BLOCK);
        for (int rank = 0; rank < ranks; rank++)
            assert_at_most(workspace(&plan, rank), 0.1 * (double)plan.request.shape.points / ranks);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_plan_for_2_to_36_on_64_ranks),
        cmocka_unit_test(every_plan_covers_its_array_within_its_buffers),
        cmocka_unit_test(the_transposed_layouts_split_is_fixed),
        cmocka_unit_test(in_place_workspace_is_small_beside_the_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
