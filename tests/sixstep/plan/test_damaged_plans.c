/* The validator rejects plans that are damaged on purpose, each for the right cause. */
#include "tests/sixstep/plan/paper_plans.h"

enum { MOST_RANKS = 3 };

static paper_plan made;
static bf_plan_buffers buffers[MOST_RANKS];
static bf_plan *const plan = &made.plan[1];
static bf_plan of_last_rank; /* used if it has stages */

static bf_status validate(void)
{
    int ranks = plan->request.ranks;
    const bf_plan *plans[MOST_RANKS] = {plan, plan, plan};
    if (of_last_rank.stages)
        plans[ranks - 1] = &of_last_rank;
    bf_status status = bf_validate_data_flow(&made.plan[0], plan);
    for (int rank = 0; rank < ranks && !status; rank++)
        if (!(status = bf_validate_rank(plans[rank], rank, &buffers[rank])))
            status = bf_validate_messages(plans, rank);
    return status;
}

/* Makes a sound plan, and returns its first stage of that name. */
static bf_stage *sound(paper_job job, const char *name)
{
    free_paper_plan(&made);
    assert_true(make_paper_plan(&job, &made));
    for (int rank = 0; rank < job.ranks; rank++)
        buffers[rank] = bf_plan_buffers_of(made.plan, 2, rank);
    of_last_rank.stages = 0;
    assert_int_equal(validate(), BF_OK);
    bf_stage *stage = plan->stage;
    while (strcmp(stage->name, name) != 0)
        assert_true(++stage < plan->stage + plan->stages);
    return stage;
}

static void assert_rejected(const char *cause)
{
    assert_int_equal(validate(), BF_FAILED);
    assert_contains(bf_message(), cause);
}

static void remove_stage(bf_stage *stage)
{
    plan->stages--;
    memmove(stage, stage + 1, (size_t)(plan->stage + plan->stages - stage) * sizeof *stage);
}

/* Release 1.0 cut a step into as many chunks as rank 0 needed. */
static void the_faulty_plans_of_release_1_0(void **state)
{
    const paper_job jobs[] = {
        {{131072, .real = true, .layout = {BIGFFT_CYCLIC, BIGFFT_BLOCK}}, 2},
        {{131072, .real = true, .inverse = true, .layout = {BIGFFT_BLOCK, BIGFFT_CYCLIC}}, 2},
        {{131072, .real = true, .own_shares = {true}}, 2, .input_shares = (int64_t[]){1, 131071}},
        {{196608, .real = true, .layout = {BIGFFT_CYCLIC, BIGFFT_TRANSPOSED}}, 3}};
    for (int i = 0; i < BF_COUNT(jobs); i++) {
        bool inverse = jobs[i].transform.inverse;
        bf_stage *stage = sound(jobs[i], inverse ? "widen" : "narrow") + inverse;
        stage->chunks = bf_ceil_div(bf_length(bf_plan_dealt(plan, stage, 0)), stage->chunk);
        assert_rejected("has no chunk for the last 1 indices");
    }
}

static const paper_job alone = {{1 << 22}, 1};
static const paper_job in_place = {{1 << 24, .in_place = true}, 3};
static const paper_job real = {{1 << 20, .real = true}, 2};
static const paper_job prime = {{262147}, 2};
static const paper_job cyclic = {{1 << 20, .layout = {BIGFFT_CYCLIC, BIGFFT_CYCLIC}}, 2};
static const paper_job soi = {{1 << 20, .one_exchange = true}, 2};

static void accesses_outside_an_array(void **state)
{
    sound(alone, "rows")->pass.origin[BF_TARGET]++;
    assert_rejected("reaches real");
    sound(alone, "columns")->pass.origin[BF_SOURCE]--;
    assert_rejected("reaches real -2");
    sound(alone, "columns")->pass.axis[BF_LANES].stride[BF_TARGET] /= 2;
    assert_rejected("may write an element twice");
    sound(alone, "columns")->place[BF_TARGET].array = BF_INPUT;
    assert_rejected("writes the input");
    sound(in_place, "columns")->place[BF_SOURCE].route = BF_DIRECT;
    assert_rejected("reads outside the share of rank 0");
    sound(in_place, "rows")->place[BF_TARGET].route = BF_DIRECT;
    plan->stage[2].place[BF_TARGET].array = BF_WORK;
    assert_rejected("step 'output' reads memory that");
}

static void values_that_are_missing_or_stale(void **state)
{
    remove_stage(sound(alone, "columns"));
    assert_rejected("reads elements that no step has written");
    sound(alone, "middle")->pass.axis[BF_BATCH].count--;
    assert_rejected("reads values that are left over from 'columns'");
    sound(alone, "middle")->place[BF_TARGET].array = BF_WORK;
    assert_rejected("reads values that 'middle' has used up");
    sound(alone, "rows")->pass.axis[BF_BATCH].count--;
    assert_rejected("step 'output' reads values that are left over");
    sound(in_place, "middle")->place[BF_SOURCE].shares.unit = 1;
    assert_rejected("has written in other shares");
    remove_stage(sound(real, "columns"));
    assert_rejected("step 'output' reads");
    remove_stage(sound(prime, "chirp"));
    assert_rejected("reads elements that no step has written");
    sound(prime, "chirp")[1].pass.axis[BF_LANES].count--;
    assert_rejected("has 2 reals that no step reads");
    sound(prime, "filter");
    made.plan[0].stages = 0;
    assert_rejected("step 'filter' reads elements that no step has written");
    sound(soi, "rows")->chained = false;
    assert_rejected("reads elements that no step has written");
}

static void steps_that_overwrite_what_is_still_to_be_read(void **state)
{
    bf_stage *stage = sound(in_place, "rows");
    stage->place[BF_TARGET].route = BF_DIRECT;
    assert_rejected("may overwrite elements before it has read them");
    stage = sound(in_place, "rows");
    stage->chunked = BF_LANES;
    assert_rejected("may overwrite elements before it has read them");
    stage = sound(in_place, "middle");
    stage->waves /= 2;
    assert_rejected("is cut into other waves than 'columns'");
    stage = sound(in_place, "middle");
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        stage->pass.origin[side] += stage->pass.axis[BF_LANES].count - 1;
        stage->pass.axis[BF_LANES].stride[side] = -1;
    }
    assert_rejected("may overtake 'columns'");
    sound(soi, "rows")->chunks++;
    assert_rejected("is cut into other chunks");
}

static void work_that_no_rank_does(void **state)
{
    sound(in_place, "rows")->chunks--;
    assert_rejected("has no chunk for the last");
    bf_stage *stage = sound(in_place, "middle");
    stage->rows.total -= stage->rows.unit;
    assert_rejected("gives rank 2 the indices");
    stage = sound(cyclic, "rows");
    stage->dealing = BF_IN_RUNS;
    assert_rejected("step 'rows'");
}

static void buffers_that_are_too_small(void **state)
{
    sound(in_place, "rows");
    buffers[0].panel--;
    assert_rejected("of rank 0's panel");
    sound(in_place, "rows");
    buffers[1].bounce /= 2;
    assert_rejected("of rank 1's bounce buffer");
    sound(in_place, "rows");
    buffers[0].overhang--;
    assert_rejected("of rank 0's overhang");
    sound(in_place, "rows");
    buffers[2].slots--;
    assert_rejected("of rank 2's ring");
    sound(cyclic, "rows");
    buffers[0].second_panel = 0;
    assert_rejected("of rank 0's second panel");
    sound(prime, "chirp");
    buffers[1].array[BF_WORK]--;
    assert_rejected("of rank 1's array");
}

static void sends_without_their_receives(void **state)
{
    bf_stage *stage = sound(in_place, "rows");
    of_last_rank = *plan;
    of_last_rank.stage[stage - plan->stage].chunks++;
    assert_rejected("has messages on rank 0 that its partner lacks");
    stage = sound(in_place, "rows");
    of_last_rank = *plan;
    of_last_rank.stage[stage - plan->stage].chunk++;
    assert_rejected("on its partner");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_faulty_plans_of_release_1_0),
        cmocka_unit_test(accesses_outside_an_array),
        cmocka_unit_test(values_that_are_missing_or_stale),
        cmocka_unit_test(steps_that_overwrite_what_is_still_to_be_read),
        cmocka_unit_test(work_that_no_rank_does),
        cmocka_unit_test(buffers_that_are_too_small),
        cmocka_unit_test(sends_without_their_receives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
