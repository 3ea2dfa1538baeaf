/* The validator's arithmetic on sets, against the same sets written out index by index. */
#include "sixstep/plan/validator/index_set.h"
#include "tests/random_cases.h"

enum { SPAN = 1024, SETS = 30000 };

typedef struct {
    bf_index_set set;
    int times[SPAN]; /* that the axes produce each index */
} written_set;

static void draw_set(written_set *self)
{
    *self = (written_set){.set = {.first = SPAN / 2 + draw(24)}};
    for (int64_t axes = draw(4); axes > 0; axes--)
        bf_set_add_axis(&self->set, draw(40) ? 1 + draw(5) : 0,
                        DRAW(int, 1, 1, 1, -1) * DRAW(int, 0, 1, 1, 2, 3, 4, 6, 7, 12, 20, 36));
    for (int64_t i = 0; i < bf_set_size(&self->set); i++) {
        int64_t index = self->set.first, rest = i;
        for (int a = 0; a < self->set.axes && self->set.axis[a].count;
             rest /= self->set.axis[a++].count)
            index += rest % self->set.axis[a].count * self->set.axis[a].stride;
        self->times[index]++;
    }
}

static void answers_agree_with_enumeration(void **state)
{
    int contained = 0, nested = 0;
    for (int n = 0; n < SETS; n++) {
        written_set one, other;
        draw_set(&one);
        draw_set(&other);
        bf_range range = {SPAN / 2 - 30 + draw(60), SPAN / 2 + 30 + draw(60)};
        int common = 0, outside = 0, repeated = 0, within = 0;
        for (int i = 0; i < SPAN; i++) {
            common += one.times[i] && other.times[i];
            outside += other.times[i] && !one.times[i];
            repeated += one.times[i] > 1;
            within += one.times[i] && i >= range.begin && i < range.end;
        }
        assert_int_equal(bf_sets_overlap(&one.set, &other.set), common > 0);
        if (bf_set_contains(&one.set, &other.set)) {
            assert_int_equal(outside, 0);
            contained += common > 0;
        }
        if (bf_set_is_nested(&one.set)) {
            assert_int_equal(repeated, 0);
            assert_int_equal(bf_set_count_within(&one.set, range), within);
            assert_true(bf_set_contains(&one.set, &one.set));
            nested++;
        }
    }
    assert_true(contained > 100 && nested > SETS / 2);
}

static void interleaved_sets_of_2_to_40_indices_are_told_apart(void **state)
{
    const int64_t side = bf_pow2(14);
    bf_index_set cube = {0, 3, {{side, side * side}, {side, side}, {side, 1}}};
    bf_index_set low = bf_set_slice(cube, 1, (bf_range){0, side / 2});
    bf_index_set high = bf_set_slice(cube, 1, (bf_range){side / 2, side});
    assert_false(bf_sets_overlap(&low, &high));
    high.first--;
    assert_true(bf_sets_overlap(&low, &high));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(answers_agree_with_enumeration),
        cmocka_unit_test(interleaved_sets_of_2_to_40_indices_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
