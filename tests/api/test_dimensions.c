/* Transforms of three to eight dimensions, over any axes, and on the caller's own boxes. */
#include "tests/api/layouts.h"

typedef struct { /* NOLINT(clang-analyzer-optin.performance.Padding): in the order of the table */
    int dimensions;
    int64_t length[BIGFFT_MAX_DIMENSIONS];
    unsigned untransformed; /* a bit for each axis */
} test_shape;

/* They have lengths of 1, primes, fewer planes than ranks, and axes too long for tiles. */
static const test_shape shapes[] = {{3, {12, 10, 8}},
                                    {3, {1, 17, 1}},
                                    {3, {2, 1, 131}},
                                    {3, {37, 3, 5}, 6},
                                    {3, {3, 20000, 2}, 1},
                                    {3, {17000, 2, 3}},
                                    {4, {5, 4, 6, 7}, 5},
                                    {5, {2, 3, 1, 19, 4}, 2},
                                    {6, {1, 1, 1, 1, 1, 1}},
                                    {7, {3, 2, 2, 5, 1, 2, 3}, 72},
                                    {8, {2, 3, 2, 1, 5, 2, 3, 4}}};

static trial trial_of_shape(const test_shape *shape, int direction, int in_place)
{
    trial t = {.direction = direction,
               .in_place = in_place,
               .scale = 0.5,
               .length = (int)shape->length[shape->dimensions - 1],
               .rows = 1,
               .outer_axes = shape->dimensions - 1,
               .outer = shape->length,
               .untransformed = shape->untransformed};
    for (int a = 0; a < t.outer_axes; a++)
        t.rows *= (int)shape->length[a];
    return t;
}

static bigfft_plan *plan_shape(const test_shape *shape, trial t, bigfft_options *options)
{
    int axes[BIGFFT_MAX_DIMENSIONS], count = 0;
    for (int a = 0; a < shape->dimensions; a++)
        if (!(shape->untransformed >> a & 1))
            axes[count++] = a % 2 ? a : a - shape->dimensions;
    bigfft_set_axes(options, count, axes);
    bigfft_set_direction(options, t.direction);
    bigfft_set_in_place(options, t.in_place);
    bigfft_set_scale(options, t.scale);
    bigfft_plan *plan;
    if (bigfft_plan_create(MPI_COMM_WORLD, shape->dimensions, shape->length, options, &plan))
        fail_msg("%s", bigfft_error_message());
    bigfft_options_destroy(options);
    return plan;
}

/* The rank's elements are those of its box, with the first two axes exchanged if `transposed`. */
static void check_box(const bigfft_plan *plan, int side, const test_shape *shape, bool transposed)
{
    int64_t start[BIGFFT_MAX_DIMENSIONS], count[BIGFFT_MAX_DIMENSIONS], volume = 1, wrong = 0;
    assert_int_equal(bigfft_local_box(plan, side, start, count), shape->dimensions);
    for (int a = 0; a < shape->dimensions; a++)
        volume *= count[a];
    assert_int_equal(volume, bigfft_local_count(plan, side));
    for (int64_t local = 0; local < volume; local++) {
        int64_t digit[BIGFFT_MAX_DIMENSIONS], rest = local, index = 0;
        for (int place = shape->dimensions - 1; place >= 0; place--) {
            int a = transposed && place < 2 ? 1 - place : place;
            digit[a] = start[a] + rest % count[a];
            rest /= count[a];
        }
        for (int a = 0; a < shape->dimensions; a++)
            index = index * shape->length[a] + digit[a];
        wrong += index != bigfft_global_index(plan, side, local);
    }
    assert_int_equal(wrong, 0);
    check_indices(plan, side);
}

static void check_plan(bigfft_plan *plan, trial t)
{
    void *exact = exact_output(MPI_COMM_WORLD, t);
    assert_at_most(error_of(MPI_COMM_WORLD, plan, t, exact), 1e-15);
    fftwl_free(exact);
    bigfft_plan_destroy(plan);
}

static void every_shape_is_right_in_both_layouts(void **state)
{
    for (int i = 0; i < 3 * BF_COUNT(shapes); i++) {
        const test_shape *shape = &shapes[i / 3];
        const int *layout = layout_pairs[i % 3];
        trial t = trial_of_shape(shape, i % 3 == 2 ? BIGFFT_INVERSE : BIGFFT_FORWARD, i % 2);
        bigfft_options *options = bigfft_options_create();
        for (int side = 0; side < 2; side++)
            bigfft_set_layout(options, side, layout[side]);
        bigfft_plan *plan = plan_shape(shape, t, options);
        for (int side = 0; side < 2; side++) {
            bool transposed = layout[side] == BIGFFT_TRANSPOSED;
            int64_t start[BIGFFT_MAX_DIMENSIONS], count[BIGFFT_MAX_DIMENSIONS];
            int64_t planes = shape->length[transposed];
            check_box(plan, side, shape, transposed);
            bigfft_local_box(plan, side, start, count);
            assert_int_equal(start[transposed], bf_min(rank * bf_ceil_div(planes, ranks), planes));
        }
        check_plan(plan, t);
    }
}

/* The ranks divide one axis, in reverse order. */
static void set_slices(bigfft_options *options, int side, const test_shape *shape, int axis)
{
    int64_t start[BIGFFT_MAX_DIMENSIONS] = {0}, count[BIGFFT_MAX_DIMENSIONS];
    memcpy(count, shape->length, sizeof count);
    start[axis] = shape->length[axis] * (ranks - 1 - rank) / ranks;
    count[axis] = shape->length[axis] * (ranks - rank) / ranks - start[axis];
    bigfft_set_box(options, side, shape->dimensions, start, count);
}

static void the_callers_boxes_may_differ_on_the_two_sides(void **state)
{
    for (int i = 0; i < BF_COUNT(shapes); i++) {
        const test_shape *shape = &shapes[i];
        trial t = trial_of_shape(shape, BIGFFT_FORWARD, i % 2);
        bigfft_options *options = bigfft_options_create();
        set_slices(options, BIGFFT_INPUT, shape, shape->dimensions - 1);
        set_slices(options, BIGFFT_OUTPUT, shape, i % 2);
        bigfft_plan *plan = plan_shape(shape, t, options);
        for (int side = 0; side < 2; side++)
            check_box(plan, side, shape, false);
        check_plan(plan, t);
    }
}

static void assert_refused(bigfft_options *options, int dimensions, int status, const char *cause)
{
    const int64_t lengths[] = {6, 5, 4, 1, 1, 1, 1, 1, 1};
    bigfft_plan *plan;
    assert_int_equal(bigfft_plan_create(MPI_COMM_WORLD, dimensions, lengths, options, &plan),
                     status);
    assert_contains(bigfft_error_message(), cause);
    bigfft_options_destroy(options);
}

static bigfft_options *with_axes(int count, const int *axes, int real)
{
    bigfft_options *options = bigfft_options_create();
    bigfft_set_axes(options, count, axes);
    bigfft_set_real(options, real);
    return options;
}

static void wrong_axes_are_refused(void **state)
{
    assert_refused(bigfft_options_create(), 9, BIGFFT_UNSUPPORTED, "at most 8 dimensions");
    assert_refused(with_axes(0, (int[]){0}, 0), 3, BIGFFT_INVALID, "from 1 to 3 axes");
    assert_refused(with_axes(1, (int[]){3}, 0), 3, BIGFFT_INVALID, "there is no axis 3");
    assert_refused(with_axes(1, (int[]){-4}, 0), 3, BIGFFT_INVALID, "there is no axis -4");
    assert_refused(with_axes(2, (int[]){2, -1}, 0), 3, BIGFFT_INVALID, "axis 2 is named twice");
    if (ranks > 1)
        assert_refused(with_axes(1, (int[]){rank % 2}, 0), 3, BIGFFT_INVALID,
                       "different transforms");
}

/* Rank 0 has so many planes, and the last rank has this box too. */
static bigfft_options *with_boxes(int dimensions, int64_t planes, int64_t last_start,
                                  int64_t last_planes)
{
    bigfft_options *options = bigfft_options_create();
    bool last = rank == ranks - 1;
    const int64_t start[] = {last ? last_start : 0, 0, 0};
    const int64_t count[] = {last ? last_planes : rank ? 0 : planes, 5, 4};
    bigfft_set_box(options, BIGFFT_OUTPUT, dimensions, start, count);
    return options;
}

static void wrong_boxes_are_refused_on_every_rank(void **state)
{
    assert_refused(with_boxes(2, 3, 3, 3), 3, BIGFFT_INVALID, "for each of 3 axes");
    assert_refused(with_boxes(3, 3, 3, 4), 3, BIGFFT_INVALID, "4 indices from 3 on axis 0");
    assert_refused(with_boxes(3, 3, -1, 1), 3, BIGFFT_INVALID, "1 indices from -1 on axis 0");
    assert_refused(with_boxes(3, 3, 4, 2), 3, BIGFFT_INVALID, "elements in all, but it has 120");
    if (ranks > 1)
        assert_refused(with_boxes(3, 3, 2, 3), 3, BIGFFT_INVALID, "overlap on ranks 0 and");
    bigfft_options *options = with_boxes(3, 3, 3, 3);
    bigfft_set_layout(options, BIGFFT_OUTPUT, BIGFFT_TRANSPOSED);
    assert_refused(options, 3, BIGFFT_INVALID, "its own box must keep the block layout");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shape_is_right_in_both_layouts),
        cmocka_unit_test(the_callers_boxes_may_differ_on_the_two_sides),
        cmocka_unit_test(wrong_axes_are_refused),
        cmocka_unit_test(wrong_boxes_are_refused_on_every_rank),
    };
    start_mpi(&argc, &argv);
    return finish_mpi(cmocka_run_group_tests(tests, NULL, NULL));
}
