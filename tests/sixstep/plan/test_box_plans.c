/* Counts what plans in boxes cost at the sizes that users run, and damages them for the validator.
 */
#include "sixstep/plan/grids.h"
#include "tests/sixstep/plan/damage.h"

#define CUBE(n) .length = (n), .outer_axes = 2, .outer = {(n), (n)}
#define TO_TRANSPOSED .layout = {BIGFFT_BLOCK, BIGFFT_TRANSPOSED}
#define ON_PENCILS(rows, columns) .layout = {BIGFFT_PENCIL, BIGFFT_PENCIL}, .grid = {rows, columns}

static const paper_job one_node = {{CUBE(256), .in_place = true}, 2, 2};
static const paper_job square = {
    {CUBE(512), .real = true, .padded_rows = true, .in_place = true, TO_TRANSPOSED}, 2, 2};
static const paper_job packed = {{CUBE(256), .real = true, .in_place = true}, 1};
static const paper_job slabs = {{CUBE(256), TO_TRANSPOSED}, 4};
static const paper_job slabs_in_place = {{CUBE(512), .in_place = true, TO_TRANSPOSED}, 2};
static const paper_job large_planes = {{CUBE(1024), .in_place = true, TO_TRANSPOSED}, 2};
static const paper_job pencils = {{CUBE(512), ON_PENCILS(2, 2)}, 4};
static const paper_job ghosts = {{CUBE(32), .in_place = true, .has_ghosts = {true, true}}, 1};

/* Whether the next pass takes each of a step's chunks at once, and the chunks fit in the cache. */
static bool stays_in_cache(const bf_step *step)
{
    const bf_step *next = step + 1;
    return next < plan->step + plan->steps && step->kind == BF_PASS && !next->starts_stage &&
           !next->lag && bf_panel_bytes(plan, step) <= plan->strategy.level3_bytes;
}

/* A sweep is a step that writes an array in memory. */
static void assert_costs(paper_job job, int sweeps, int exchanges, bool has_work_array)
{
    sound(job, "rows");
    bool works = false;
    for (const bf_step *step = plan->step; step < plan->step + plan->steps; step++) {
        sweeps -= bf_is_in(&step->buffer[BF_TARGET], BF_ARRAY_SPACE) && !stays_in_cache(step);
        works |= step->buffer[BF_TARGET].memory == BF_WORK;
    }
    assert_int_equal(sweeps, 0);
    assert_int_equal(bf_plan_exchanges(plan), exchanges);
    assert_int_equal(works, has_work_array);
}

static void usual_transforms_take_few_sweeps_and_no_work_array(void **state)
{
    assert_costs(one_node, 2, 0, false);
    assert_costs(square, 3, 0, false);
    assert_costs(packed, 2, 0, false);
    assert_costs(slabs, 2, 1, false);
    assert_costs(slabs_in_place, 2, 1, false);
    assert_costs(large_planes, 3, 1, false);
    assert_costs(pencils, 3, 2, false);
    assert_costs((paper_job){{CUBE(512), .in_place = true, ON_PENCILS(2, 2)}, 4}, 3, 2, false);
    assert_costs((paper_job){{CUBE(256), .real = true, .padded_rows = true, .inverse = true,
                              .layout = {BIGFFT_TRANSPOSED, BIGFFT_BLOCK}},
                             4},
                 2, 1, false);
}

static void cosine_and_sine_axes_take_the_sweeps_of_a_dft(void **state)
{
    for (int kind = BIGFFT_DCT1; kind <= BIGFFT_DST4; kind++) {
        paper_job job = one_node;
        job.transform.real = kind % 2;
        for (int a = 0; a < 3; a++)
            job.transform.kinds[a] = kind;
        assert_costs(job, 2, 0, false);
    }
}

static void the_last_pass_runs_while_later_rounds_travel(void **state)
{
    assert_true(sound(large_planes, "columns")->awaits_round);
    assert_true(sound(pencils, "columns")->awaits_round);
}

/* Stored spectra rely on these. */
static void the_usual_grid_never_changes(void **state)
{
    const int64_t cases[][5] = {{512, 512, 257, 64, 1},         {32, 32, 17, 4, 1},
                                {64, 64, 33, 256, 16},          {1024, 1024, 513, 4096, 16},
                                {8192, 8192, 4097, 131072, 64}, {2, 300, 300, 12, 12}};
    for (int i = 0; i < BF_COUNT(cases); i++)
        assert_int_equal(bf_usual_grid_columns(cases[i], (int)cases[i][3]), cases[i][4]);
}

static void passes_that_make_another_transform(void **state)
{
    sound(one_node, "columns")->axis = 1;
    assert_rejected("transforms axis 1 again");
    sound(square, "rows")->pass.line_kind = BF_DCT2;
    assert_rejected("another kind, length or direction");
    sound(square, "rows")->pass.modes--;
    assert_rejected("another kind, length or direction");
    remove_steps(sound(one_node, "columns"), 1);
    assert_rejected("leave out an axis");
    sound(slabs, "columns")->pass.scale = 2;
    assert_rejected("another scale");
    sound(slabs, "columns")->buffer[BF_SOURCE].memory = BF_WORK;
    assert_rejected("does not read what the step before has written");
    sound(slabs, "middle")->buffer[BF_TARGET].distribution.order[0] = 2;
    assert_rejected("does not read what the step before has written");
}

static void work_that_no_rank_does(void **state)
{
    bf_step *step = sound(one_node, "rows");
    step[0].partition.cut->count = --step[1].partition.cut->count;
    assert_rejected("has no chunk for some indices");
    sound(slabs, "columns")->partition.rows.spacing *= 2;
    assert_rejected("outside the lines of rank 0");
    on_rank(1, sound(slabs, "columns"))->boxes.box[BF_TARGET].origin++;
    assert_rejected("writes outside the lines of rank 1");
    on_rank(0, sound(one_node, "middle"))->boxes.box[BF_SOURCE].axis[1].stride--;
    assert_rejected("reads outside the lines of rank 0");
}

static void steps_that_overwrite_what_is_still_to_be_read(void **state)
{
    bf_step *step = sound(packed, "rows");
    step[0].partition.backwards = step[1].partition.backwards = false;
    assert_rejected("may overwrite elements before 'rows' has read them");
    sound(square, "rows")->pass.swaps = false;
    assert_rejected("may overwrite elements before 'rows' has read them");
    sound(large_planes, "columns")->lag = 0;
    assert_rejected("may overtake");
    /* Chunks of planes would be delivered to places that later planes still hold. */
    sound(slabs, "rows")->buffer[BF_SOURCE].memory = BF_OUTPUT;
    plan->end[BF_SOURCE].memory = BF_OUTPUT;
    assert_rejected("may overwrite elements before 'rows' has read them");
    step = sound(ghosts, "columns");
    step[-1].buffer[BF_TARGET] = step->buffer[BF_SOURCE] = plan->end[BF_TARGET];
    step[-1].buffer[BF_TARGET].distribution.ghosts = step->buffer[BF_SOURCE].distribution.ghosts =
        NULL;
    assert_rejected("may write ghost cells");
}

static void messages_that_are_not_runs(void **state)
{
    bf_message_table *table = &on_rank(0, sound(pencils, "rows") + 1)->messages;
    assert_true(table->packed[BF_AT_PANEL]);
    table->packed[BF_AT_PANEL] = false;
    assert_rejected("takes scattered elements for one message");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(usual_transforms_take_few_sweeps_and_no_work_array),
        cmocka_unit_test(cosine_and_sine_axes_take_the_sweeps_of_a_dft),
        cmocka_unit_test(the_last_pass_runs_while_later_rounds_travel),
        cmocka_unit_test(the_usual_grid_never_changes),
        cmocka_unit_test(passes_that_make_another_transform),
        cmocka_unit_test(work_that_no_rank_does),
        cmocka_unit_test(steps_that_overwrite_what_is_still_to_be_read),
        cmocka_unit_test(messages_that_are_not_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
