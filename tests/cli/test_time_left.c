#include "src/cli/progress.h"
#include "tests/check.h"

static void check_text(const bf_progress *progress, double now, const char *expected)
{
    char text[400];
    bf_describe_progress(progress, now, text, sizeof text);
    assert_string_equal(text, expected);
}

static void a_resumed_work_is_timed_from_where_it_starts(void **state)
{
    bf_progress progress = {0};
    bf_note_progress(&progress, "transforming", 0, 10);
    check_text(&progress, 10, "transforming");
    bf_note_progress(&progress, "transforming", 0.5, 12);
    check_text(&progress, 12, "transforming, 50%");
    bf_note_progress(&progress, "transforming", 0.625, 42);
    check_text(&progress, 42, "transforming, 62%, 1 min 30 s left");
}

static void the_time_runs_down_between_reports_and_never_below_zero(void **state)
{
    bf_progress progress = {0};
    bf_note_progress(&progress, "reading", 0.25, 0);
    bf_note_progress(&progress, "reading", 0.5, 4000);
    check_text(&progress, 4000, "reading, 50%, 2 h 14 min left");
    bf_note_progress(&progress, "reading", 0.5, 11000);
    check_text(&progress, 11000, "reading, 50%, 17 min left");
    check_text(&progress, 11940.5, "reading, 50%, 1 min left");
    check_text(&progress, 11993, "reading, 50%, 7 s left");
    check_text(&progress, 12001, "reading, 50%");
}

static void another_work_or_a_lower_fraction_starts_afresh(void **state)
{
    bf_progress progress = {0};
    bf_note_progress(&progress, "reading", 0.25, 0);
    bf_note_progress(&progress, "writing", 0.5, 10);
    check_text(&progress, 10, "writing, 50%");
    bf_note_progress(&progress, "writing", 0.25, 20);
    bf_note_progress(&progress, "writing", 0.5, 22);
    check_text(&progress, 22, "writing, 50%, 4 s left");
    bf_note_progress(&progress, "planning", -1, 30);
    check_text(&progress, 40, "planning");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_resumed_work_is_timed_from_where_it_starts),
        cmocka_unit_test(the_time_runs_down_between_reports_and_never_below_zero),
        cmocka_unit_test(another_work_or_a_lower_fraction_starts_afresh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
