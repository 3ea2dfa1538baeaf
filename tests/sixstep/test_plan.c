/* Plans for machines that are not here: no MPI, and no arrays. */
#include "core/region.h"
#include "sixstep/plan.h"
#include "tests/check.h"

#include <stdlib.h>

static bf_plan plan_for(int bits, int ranks, bool in_place)
{
    return bf_plan_make(
        &(bf_plan_request){.points = bf_pow2(bits),
                           .ranks = ranks,
                           .in_place = in_place,
                           .scale = 1,
                           .chunk_bytes = bf_plan_chunk_bytes(bf_pow2(bits + 4), ranks, BF_MIB)});
}

static int64_t workspace(const bf_plan *plan, int rank)
{
    bf_plan_buffers buffers = bf_plan_buffers_of(plan, 1, rank);
    return buffers.overhang + buffers.slots * (buffers.panel + buffers.bounce);
}

/* Walks the messages of one rank in one chunk, and returns the elements that it sends or receives
 * for its own panel. */
static int64_t check_messages(const bf_plan *plan, const bf_stage *stage, bf_side side, int rank,
                              int64_t chunk)
{
    bf_shares shares = bf_plan_shares(plan, &stage->place[side]);
    bf_plan_buffers buffers = bf_plan_buffers_of(plan, 1, rank);
    bf_pass pass = bf_plan_chunk(plan, stage, rank, chunk);
    bf_region own = bf_region_of(&pass, side);
    int64_t filled = 0, remote = 0, bounced = 0;
    for (int peer = 0; peer < shares.ranks; peer++) {
        bf_range piece = bf_region_within(&own, bf_share_of(shares, peer));
        assert_int_equal(piece.begin, filled);
        filled = piece.end;
        if (peer == rank)
            continue;
        bf_pass other = bf_plan_chunk(plan, stage, peer, chunk);
        bf_region theirs = bf_region_of(&other, side);
        bounced += bf_length(bf_region_within(&theirs, bf_share_of(shares, rank)));
        remote += bf_length(piece);
        assert_at_most(16 * bf_length(piece), 1024 * BF_MIB);
    }
    assert_int_equal(filled, bf_pass_elements(&pass));
    assert_at_most(filled, buffers.panel);
    assert_at_most(bounced, buffers.bounce);
    return remote;
}

static void the_plan_for_2_to_36_on_64_ranks(void **state)
{
    bf_plan plan = plan_for(36, 64, true);
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    bf_plan_print(&plan, stream);
    fclose(stream);
    assert_string_equal(
        text, "exchange fetch columns: 2048 chunks of 8 MiB a rank\n"
              "pass     columns: 16777216 DFTs of 4096 points, stride 16777216 to 16777216\n"
              "exchange deliver columns: 2048 chunks of 8 MiB a rank\n"
              "pass     middle: 16777216 DFTs of 4096 points, stride 4096 to 4096, twiddled\n"
              "pass     rows: 16777216 DFTs of 4096 points, stride 1 to 16777216, twiddled\n"
              "exchange deliver rows: 2048 chunks of 8 MiB a rank\n");
    free(text);

    int64_t share = bf_pow2(30), moved = 0;
    for (const bf_stage *stage = plan.stage; stage < plan.stage + plan.stages; stage++)
        for (bf_side side = BF_SOURCE; side < BF_SIDES; side++)
            for (int64_t chunk = 0; stage->place[side].exchanged && chunk < stage->chunks; chunk++)
                moved += check_messages(&plan, stage, side, 63, chunk);
    assert_int_equal(bf_plan_exchanges(&plan), 3);
    assert_int_equal(moved, 3 * share / 64 * 63);
    assert_at_most(workspace(&plan, 63), (double)share / 256);
}

static void check_stage(const bf_plan *plan, const bf_stage *stage)
{
    int ranks = plan->request.ranks;
    int64_t elements = 0, last = stage->chunks - 1;
    for (int rank = 0; rank < ranks; rank++) {
        /* The chunks follow one another, so the first and last tell the whole portion. */
        bf_stage whole = *stage;
        whole.chunk *= stage->chunks;
        bf_pass portion = bf_plan_chunk(plan, &whole, rank, 0);
        elements += bf_pass_elements(&portion);
    }
    assert_int_equal(elements, plan->request.points);
    const int sampled[] = {0, ranks / 2, ranks - 1};
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        for (int i = 0; stage->place[side].exchanged && i < BF_COUNT(sampled); i++) {
            check_messages(plan, stage, side, sampled[i], 0);
            check_messages(plan, stage, side, sampled[i], last);
        }
    }
}

static void every_plan_covers_its_array_within_its_buffers(void **state)
{
    const int rank_counts[] = {1, 2, 3, 7, 12, 64, 100, 1000, 4096};
    for (int bits = 0; bits <= 48; bits++) {
        for (int i = 0; i < BF_COUNT(rank_counts); i++) {
            bf_plan plan = plan_for(bits, rank_counts[i], bits % 2);
            int64_t product = 1;
            for (int s = 0; s < plan.stages; s++) {
                check_stage(&plan, &plan.stage[s]);
                product *= plan.stage[s].pass.axis[BF_POINTS].count;
            }
            assert_int_equal(product, bf_pow2(bits));
        }
    }
}

static void in_place_workspace_is_small_beside_the_share(void **state)
{
    const int cases[][2] = {{26, 1}, {26, 2}, {30, 2}, {30, 7}, {33, 48}, {36, 100}, {40, 1024}};
    for (int i = 0; i < BF_COUNT(cases); i++) {
        int ranks = cases[i][1];
        bf_plan plan = plan_for(cases[i][0], ranks, true);
        for (int rank = 0; rank < ranks; rank++)
            assert_at_most(workspace(&plan, rank), 0.1 * (double)plan.request.points / ranks);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_plan_for_2_to_36_on_64_ranks),
        cmocka_unit_test(every_plan_covers_its_array_within_its_buffers),
        cmocka_unit_test(in_place_workspace_is_small_beside_the_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
