/* The validator rejects plans that are damaged on purpose, each for the right cause. A plan is
 * damaged before the ranks' local plans are made from it, or a local plan afterwards. */
#include "tests/sixstep/plan/damage.h"

/* Release 1.0 cut a stage into as many chunks as rank 0 needed. */
static void the_faulty_plans_of_release_1_0(void **state)
{
    const paper_job jobs[] = {
        {{131072, .real = true, .layout = {BIGFFT_CYCLIC, BIGFFT_BLOCK}}, 2},
        {{131072, .real = true, .inverse = true, .layout = {BIGFFT_BLOCK, BIGFFT_CYCLIC}}, 2},
        {{131072, .real = true, .shares = {OWN_SHARES}}, 2, .input_shares = (int64_t[]){1, 131071}},
        {{196608, .real = true, .layout = {BIGFFT_CYCLIC, BIGFFT_TRANSPOSED}}, 3}};
    for (int i = 0; i < BF_COUNT(jobs); i++) {
        /* The stage is a pass and one redistribution, which for the inverse follow the zeros. */
        bf_step *first =
            jobs[i].transform.inverse ? sound(jobs[i], "widen") + 1 : sound(jobs[i], "narrow") - 1;
        for (bf_step *step = first; step < first + 2; step++) {
            bf_cut *cut = step->partition.cut;
            cut->count = bf_ceil_div(bf_length(bf_portion_range(&step->partition, 0)), cut->length);
        }
        assert_rejected("has no chunk for the last 1 indices");
    }
}

static const paper_job alone = {{1 << 22}, 1};
static const paper_job in_place = {{1 << 24, .in_place = true}, 3};
static const paper_job on_one_node = {{1 << 24, .in_place = true}, 2, 2};
static const paper_job real = {{1 << 20, .real = true}, 2};
static const paper_job prime = {{262147}, 2};
static const paper_job cyclic = {{1 << 20, .layout = {BIGFFT_CYCLIC, BIGFFT_CYCLIC}}, 2};
static const paper_job soi = {{1 << 20, .one_exchange = true}, 2};
static const paper_job devices = {{1 << 20}, 1, .device_length = 256};
static const paper_job staged = {{1 << 20, .in_place = true},
                                 1,
                                 .device_length = 1 << 14,
                                 .offload = {.may_stage = true, .has_room = true}};
static const paper_job resident = {
    {1 << 20, .in_place = true},
    1,
    .offload = {.block_elements = 1 << 16, .resident_elements = 1 << 20, .has_room = true}};
static const paper_job planes = {{64, 2, {32, 48}}, 2, .offload.block_elements = 1 << 16};
static const paper_job boxes = {{40, 2, {30, 20}, .shares = {OWN_BOXES}}, 3};

static void accesses_outside_a_buffer(void **state)
{
    sound(alone, "rows")->pass.origin[BF_TARGET]++;
    assert_rejected("reaches real");
    sound(alone, "columns")->pass.origin[BF_SOURCE]--;
    assert_rejected("reaches real -2");
    sound(alone, "columns")->pass.axis[BF_LANES].stride[BF_TARGET] /= 2;
    assert_rejected("may write an element twice");
    sound(alone, "columns")->buffer[BF_TARGET].memory = BF_INPUT;
    assert_rejected("writes the input");
    sound(alone, "columns")->buffer[BF_SOURCE].real = true;
    assert_rejected("mistakes reals and complex numbers");
    sound(soi, "rows")->buffer[BF_TARGET].distribution.total /= 2;
    assert_rejected("reaches real");
    sound(cyclic, "middle")->partition.division = BF_EVENLY;
    assert_rejected("reads outside the share of rank 0");
    on_rank(1, sound(in_place, "middle"))->portion.origin[BF_TARGET]++;
    assert_rejected("writes outside the share of rank 1");
    on_rank(0, sound(in_place, "middle"))->inside++;
    assert_rejected("reads outside the share of rank 0");
}

static void values_that_are_missing_or_stale(void **state)
{
    remove_steps(sound(alone, "columns"), 1);
    assert_rejected("reads elements that no step has written");
    sound(alone, "middle")->pass.axis[BF_BATCH].count--;
    assert_rejected("reads values that are left over from 'columns'");
    sound(alone, "middle")->buffer[BF_TARGET].memory = BF_WORK;
    assert_rejected("reads values that 'middle' has used up");
    sound(alone, "rows")->pass.axis[BF_BATCH].count--;
    assert_rejected("step 'output' reads values that are left over");
    sound(in_place, "middle")->buffer[BF_SOURCE].distribution.unit = 1;
    assert_rejected("has written in another distribution");
    remove_steps(sound(real, "columns") - 1, 3);
    assert_rejected("step 'output' reads");
    remove_steps(sound(prime, "chirp"), 1);
    assert_rejected("reads elements that no step has written");
    sound(prime, "chirp")[1].view.axis[2].index.end--;
    assert_rejected("has 2 reals that no step reads");
    sound(prime, "filter");
    made.prelude.steps = 0;
    assert_rejected("step 'filter' reads elements that no step has written");
    sound(soi, "rows")->starts_stage = true;
    assert_rejected("reads elements that no step has written");
    on_rank(0, sound(devices, "rows"))
        ->decomposition[1]
        .subpass[BF_COMBINE]
        .pass.axis[BF_LANES]
        .count--;
    assert_rejected("has a decomposition that loses or repeats points");
}

static void passes_that_make_another_transform(void **state)
{
    remove_steps(sound(alone, "middle"), 1);
    assert_rejected("another length or direction");
    sound(alone, "middle")->pass.inverse = true;
    assert_rejected("another length or direction");
    sound(prime, "rows")->pass.inverse = true;
    assert_rejected("another length or direction");
    sound(alone, "middle")->pass.scale = 2;
    assert_rejected("another scale");
    sound(real, "columns")->pass.scale = 2;
    assert_rejected("computes its values unlike 'columns'");
    sound(devices, "rows")->pass.twiddle = 1;
    assert_rejected("a decomposition that loses its twiddle");
    sound(planes, "planes")->shape.kind[1] = BF_NO_TRANSFORM;
    assert_rejected("another length or direction");
}

static void offers_that_a_failed_device_could_spoil(void **state)
{
    bf_step *step = sound(staged, "rows");
    step[0].buffer[BF_TARGET].memory = step[1].buffer[BF_SOURCE].memory = BF_WORK;
    assert_rejected("lets devices work outside the staging array");
    on_rank(0, sound(staged, "rows"));
    made.plan.step->staged = false;
    assert_rejected("has a decomposition that loses or repeats points");
    step = sound(resident, "whole");
    step->buffer[BF_TARGET].memory = BF_OUTPUT;
    remove_steps(step + 1, 1);
    assert_rejected("cannot be redone, since 'whole' writes the input");
    sound(resident, "whole");
    made.plan.strategy.offload.resident_elements--;
    assert_rejected("does not fit the device's memory");
    sound(devices, "columns")->offered = true;
    made.plan.strategy.offload.length = 1 << 20;
    assert_rejected("is offered to devices that cannot compute it");
}

static void steps_that_overwrite_what_is_still_to_be_read(void **state)
{
    bf_step *step = sound(on_one_node, "rows");
    step->buffer[BF_TARGET] = step[1].buffer[BF_TARGET];
    remove_steps(step + 1, 1);
    assert_rejected("may overwrite elements before 'rows' has read them");
    step = sound(in_place, "rows");
    step[0].partition.cut[0].axis = step[0].partition.axis;
    step[1].partition.cut[0].axis = step[1].partition.axis;
    assert_rejected("may overwrite elements before 'rows' has read them");
    sound(in_place, "middle")->lag--;
    assert_rejected("may overtake 'columns'");
    sound(in_place, "middle")->awaits_round = false;
    assert_rejected("may overwrite elements before 'columns' has read them");
    step = sound(in_place, "middle");
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        step->pass.origin[side] += step->pass.axis[BF_LANES].count - 1;
        step->pass.axis[BF_LANES].stride[side] = -1;
    }
    assert_rejected("may overtake 'columns'");
    sound(soi, "rows")->lag++;
    assert_rejected("is at another chunk than 'convolve'");
}

static void panels_that_are_not_ready(void **state)
{
    sound(in_place, "columns")->lag = 0;
    plan->step[3].lag++;
    assert_rejected("reads a panel that no step has filled");
    sound(in_place, "columns")->buffer[BF_SOURCE].memory = BF_SECOND_PANEL;
    assert_rejected("reads a panel that no step has filled");
    sound(in_place, "columns")->partition.cut[0].length *= 2;
    assert_rejected("reads its panel in another order");
    bf_step *step = sound(in_place, "columns");
    step[-1].slots = step[0].slots = step[1].slots = 2;
    assert_rejected("is still using a slot of the ring");
}

static void work_that_no_rank_does(void **state)
{
    sound(in_place, "rows")->partition.cut[0].count--;
    assert_rejected("has other chunks than 'rows'");
    bf_step *step = sound(in_place, "middle");
    step->partition.rows.total -= step->partition.rows.unit;
    assert_rejected("gives rank 2 the indices");
}

static void assert_too_small(paper_job job, const char *name, int rank, bf_memory memory,
                             const char *cause)
{
    on_rank(rank, sound(job, name));
    locals[rank].needs.bytes[memory]--;
    assert_rejected(cause);
}

static void memories_that_are_too_small(void **state)
{
    assert_too_small(in_place, "rows", 0, BF_PANEL, "of rank 0's panel");
    assert_too_small(in_place, "rows", 1, BF_BOUNCE, "of rank 1's bounce buffer");
    assert_too_small(in_place, "rows", 0, BF_OVERHANG, "of rank 0's overhang");
    assert_too_small(cyclic, "rows", 0, BF_SECOND_PANEL, "of rank 0's second panel");
    assert_too_small(prime, "chirp", 1, BF_WORK, "of rank 1's work array");
    assert_too_small(soi, "rows", 1, BF_SCRATCH, "of rank 1's scratch");
    on_rank(2, sound(in_place, "rows"));
    locals[2].needs.slots--;
    assert_rejected("of rank 2's ring");
}

static bf_message_entry *entry_of(const bf_message_table *table, bf_entry_list list, int number)
{
    assert_true(table->start[list] + number < table->start[list + 1]);
    return &table->entry[table->start[list] + number];
}

/* The first stored box of an entry. */
static bf_box *box_of(const bf_message_table *table, const bf_message_entry *entry)
{
    size_t bytes = offsetof(bf_box, axis) + (size_t)table->portion.axes * sizeof(bf_box_axis);
    return (bf_box *)(table->boxes + (size_t)entry->first_box * bytes);
}

/* Rank 1's table for the delivery after a job's pass of rows. */
static bf_message_table *last_delivery(paper_job job)
{
    return &on_rank(1, sound(job, "rows") + 1)->messages;
}

static void messages_that_do_not_match(void **state)
{
    entry_of(last_delivery(in_place), BF_AT_ARRAY, 0)->boxes = 0;
    assert_rejected("a send has no receive");
    entry_of(last_delivery(in_place), BF_AT_ARRAY, 0)->boxes--;
    assert_rejected("a send has no receive");
    entry_of(last_delivery(in_place), BF_AT_PANEL, 0)->boxes--;
    assert_rejected("has messages of");
    bf_message_table *table = last_delivery(in_place);
    box_of(table, entry_of(table, BF_AT_ARRAY, 1))->origin++;
    assert_rejected("has a message on rank 1 that its owner does not hold");
    table = last_delivery(in_place);
    table->hop->pair[1] = table->hop->pair[0];
    assert_rejected("has the messages of rank 1 out of order");
    last_delivery(in_place)->hop->pairs--;
    assert_rejected("that is not in its partner's message");
    on_rank(0, sound(cyclic, "rows") - 1)->messages.packed[BF_AT_PANEL] = false;
    assert_rejected("takes scattered elements for one message");
    last_delivery(in_place)->packed[BF_AT_ARRAY] = false;
    assert_rejected("takes scattered elements for one message");
    seed_draws(1, 0);
    sound(boxes, "rows");
    const bf_step *step = plan->step;
    while (step->kind != BF_REDISTRIBUTION)
        assert_true(++step < plan->step + plan->steps);
    table = &on_rank(0, step)->messages;
    box_of(table, entry_of(table, BF_NEAR_PANELS, 0))->axis[0].stride++;
    assert_rejected("that its owner does not hold");
}

static void relays_that_lose_their_entries(void **state)
{
    const paper_job two_hops = {{1 << 20, .limits.hops = 2}, 4};
    const paper_job shared_ring = {{1 << 20}, 4, 2, .own_arrays = true};
    entry_of(last_delivery(two_hops), BF_RELAYED_BY_OWNER, 0)->relayed++;
    assert_rejected("a send has no receive");
    last_delivery(two_hops)->hops--;
    assert_rejected("has hops on rank 1 that do not suit it");
    entry_of(last_delivery(shared_ring), BF_AT_ARRAY, 0)->relayed--;
    assert_rejected("a send has no receive");
    entry_of(last_delivery(shared_ring), BF_AT_ARRAY, 0)->partner += 2;
    assert_rejected("that its owner does not hold");
    entry_of(last_delivery(shared_ring), BF_NEAR_PANELS, 0)->boxes = 0;
    assert_rejected("a send has no receive");
    assert_too_small(two_hops, "rows", 1, BF_SECOND_RELAY, "of rank 1's second relay buffer");
    assert_too_small(shared_ring, "rows", 2, BF_RELAY, "of rank 2's relay buffer");
    last_delivery(shared_ring);
    locals[1].needs.bytes[BF_OFFSETS] /= 2;
    assert_rejected("of rank 1's offsets");
}

static void panels_that_are_not_where_they_arrived(void **state)
{
    const paper_job kept = {{1 << 24, .overwrites_input = true}, 2};
    sound(kept, "middle")->buffer[BF_SOURCE].distribution.panel_width *= 2;
    assert_rejected("has written in another distribution");
    bf_step *step = sound(kept, "middle");
    step[-1].buffer[BF_TARGET].distribution.panel_width /= 2;
    step[0].buffer[BF_SOURCE].distribution.panel_width /= 2;
    assert_rejected("has chunks that cross the panels of its array");
    sound(kept, "middle");
    plan->problem.overwrite_input = false;
    assert_rejected("writes the input");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_faulty_plans_of_release_1_0),
        cmocka_unit_test(accesses_outside_a_buffer),
        cmocka_unit_test(values_that_are_missing_or_stale),
        cmocka_unit_test(passes_that_make_another_transform),
        cmocka_unit_test(offers_that_a_failed_device_could_spoil),
        cmocka_unit_test(steps_that_overwrite_what_is_still_to_be_read),
        cmocka_unit_test(panels_that_are_not_ready),
        cmocka_unit_test(work_that_no_rank_does),
        cmocka_unit_test(memories_that_are_too_small),
        cmocka_unit_test(messages_that_do_not_match),
        cmocka_unit_test(relays_that_lose_their_entries),
        cmocka_unit_test(panels_that_are_not_where_they_arrived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
