/* What solvers rely on: every kind in every kernel, the pencil layout, wavenumbers, and the
 * messages that fields and dealiasing save. The sweep combines all of it at random. */
#include "tests/api/case_oracle.h"
#include "tests/api/layouts.h"

static bigfft_plan *plan_case(const random_case *c, const char *kernels, bool shares_memory)
{
    int64_t shape[BIGFFT_MAX_DIMENSIONS];
    bigfft_options *options = options_of_case(c);
    bigfft_plan *plan;
    bigfft_set_kernels(options, kernels);
    bigfft_set_shared_memory(options, shares_memory);
    if (bigfft_plan_create(MPI_COMM_WORLD, shape_of_case(c, shape), shape, options, &plan))
        fail_msg("%s", bigfft_error_message());
    bigfft_options_destroy(options);
    return plan;
}

/* Checks the case's result, and returns its plan, which has then run. */
static bigfft_plan *run_case(const random_case *c, const char *kernels, bool shares_memory)
{
    bigfft_plan *plan = plan_case(c, kernels, shares_memory);
    const trial t = trial_of_case(c);
    long double *exact = exact_output_of_case(c, t);
    double error = error_of(MPI_COMM_WORLD, plan, t, exact);
    if (!(error <= (c->single ? 5e-7 : 1e-15)))
        fail_msg("%s has the error %g with %s, by this plan:\n%s", text_of_case(c), error, kernels,
                 bigfft_plan_text(plan));
    fftwl_free(exact);
    return plan;
}

static bool runs_here(const char *kernels)
{
    bigfft_options *options = bigfft_options_create();
    bigfft_plan *plan;
    bigfft_set_kernels(options, kernels);
    int status = bigfft_plan_create(MPI_COMM_SELF, 1, (int64_t[]){2}, options, &plan);
    bigfft_options_destroy(options);
    bigfft_plan_destroy(plan);
    return status == BIGFFT_OK;
}

/* The middle axis has its lanes adjacent, and the last its points. Their lengths are even and odd,
 * and smooth for each kind in one of the shapes. */
static void every_kind_is_right_in_every_kernel(void **state)
{
    const int64_t lengths[][2] = {{33, 48}, {32, 35}};
    const char *const kernels[] = {"portable", "avx2", "avx512"};
    for (int v = 0; v < BF_COUNT(kernels); v++) {
        for (int i = runs_here(kernels[v]) ? 9 * 4 - 1 : -1; i >= 0; i--) {
            int kind = i / 4;
            random_case c = {.length = lengths[i % 2][1],
                             .outer_axes = 2,
                             .outer = {3, lengths[i % 2][0]},
                             .real = !kind || i % 4 || v % 2,
                             .single = (i + v) % 3 == 0,
                             .inverse = i / 2 % 2,
                             .kinds = {kind, kind, kind},
                             .rotation = kind ? 0 : 2 * (v % 2)};
            bigfft_plan_destroy(run_case(&c, kernels[v], true));
        }
    }
}

/* The square has several of the blocks in which rows change places, and a ragged edge. */
static void a_square_of_rows_is_transposed_in_place(void **state)
{
    int64_t edge = (int64_t)(72 / ranks + 1) * ranks;
    for (int i = 0; i < 4; i++) {
        random_case c = {.length = 20,
                         .outer_axes = 2,
                         .outer = {edge, edge},
                         .real = i % 2,
                         .inverse = i / 2,
                         .in_place = true,
                         .padded_rows = true,
                         .limits.chunk_bytes = 4096};
        c.layout[!c.inverse] = BIGFFT_TRANSPOSED;
        bigfft_plan *plan = run_case(&c, "auto", true);
        assert_true(plan->footprint.executed->step[c.inverse ? 2 : 0].pass.swaps);
        bigfft_plan_destroy(plan);
    }
}

/* In place, the samples of one field lie where the bins of another do. FFTW computes the second
 * length, which has the prime factor 19. */
static void interleaved_real_fields_are_right_in_place(void **state)
{
    for (int i = 0; i < 4; i++) {
        const random_case c = {.length = 3,
                               .outer_axes = 3,
                               .outer = {5, 4, i % 2 ? 190 : 180},
                               .untransformed = 1 << 3,
                               .fields = INTERLEAVED_FIELDS,
                               .real = true,
                               .inverse = i / 2,
                               .in_place = true,
                               .padded_rows = true};
        bigfft_plan_destroy(run_case(&c, "auto", false));
    }
}

static void assert_box(const bigfft_plan *plan, int side, const int64_t length[3],
                       const int parts[3], const int place[3], const int order[3], int64_t padding)
{
    int64_t start[3], count[3], strides[3], stride = 1;
    assert_int_equal(bigfft_local_box(plan, side, start, count), 3);
    assert_int_equal(bigfft_local_strides(plan, side, strides), 0);
    for (int i = 2; i >= 0; stride *= count[order[i]] + (i == 2) * padding, i--) {
        int d = order[i];
        bf_range range =
            bf_part((bf_range){0, length[d]}, bf_ceil_div(length[d], parts[d]), place[d]);
        assert_int_equal(start[d], range.begin);
        assert_int_equal(count[d], bf_length(range));
        if (bigfft_local_count(plan, side))
            assert_int_equal(strides[d], stride);
    }
}

static void pencils_lie_as_the_header_says_on_every_grid(void **state)
{
    for (int columns = 1; columns <= ranks; columns++) {
        int rows = ranks / columns, row = rank / columns, column = rank % columns, grid[2];
        if (ranks % columns)
            continue;
        const random_case c = {.length = 14,
                               .outer_axes = 2,
                               .outer = {5, 9},
                               .real = true,
                               .padded_rows = true,
                               .layout = {BIGFFT_PENCIL, BIGFFT_PENCIL},
                               .grid = {rows, columns}};
        bigfft_plan *plan = run_case(&c, "auto", false);
        bigfft_plan_grid(plan, &grid[0], &grid[1]);
        assert_memory_equal(grid, c.grid, sizeof grid);
        assert_box(plan, BIGFFT_INPUT, (int64_t[]){5, 9, 14}, (int[]){rows, columns, 1},
                   (int[]){row, column, 0}, (int[]){0, 1, 2}, 2);
        assert_box(plan, BIGFFT_OUTPUT, (int64_t[]){5, 9, 8}, (int[]){1, rows, columns},
                   (int[]){0, row, column}, (int[]){1, 0, 2}, 0);
        assert_int_equal(bigfft_exchanges(plan), (rows > 1) + (columns > 1));
        bigfft_plan_destroy(plan);
    }
}

/* The wave of wavenumber k at point j of n, on the grid that the kind's symmetries imply. */
static double wave(int kind, double k, int64_t j, int64_t n)
{
    int type = (kind - 1) % 4 + 1;
    bool sine = kind >= BIGFFT_DST1;
    double x = type % 2 == 0 ? ((double)j + 0.5) / (double)n
                             : (double)(j + sine) / (double)(type == 3 ? n
                                                             : sine    ? n + 1
                                                                       : n - 1);
    return sine ? sin(M_PI * k * x) : cos(M_PI * k * x);
}

/* A wave along the first axis times exp(-3 i y) along the second has one coefficient. */
static void a_wave_is_found_at_its_wavenumbers(void **state)
{
    for (int kind = BIGFFT_DCT1; kind <= BIGFFT_DST4; kind++) {
        const random_case c = {.length = 12,
                               .outer_axes = 1,
                               .outer = {10},
                               .kinds = {kind},
                               .modes = {7, 8},
                               .layout = {BIGFFT_BLOCK, BIGFFT_TRANSPOSED}};
        const double k = (kind - 1) % 4 < 2 ? 4 : 4.5;
        bigfft_plan *plan = plan_case(&c, "auto", true);
        double x[120][2], y[120][2], first[10], second[12];
        for (int64_t i = 0; i < bigfft_local_count(plan, BIGFFT_INPUT); i++) {
            int64_t index = bigfft_global_index(plan, BIGFFT_INPUT, i);
            double angle = -3 * 2 * M_PI * (double)(index % 12) / 12;
            x[i][0] = wave(kind, k, index / 12, 10) * cos(angle);
            x[i][1] = wave(kind, k, index / 12, 10) * sin(angle);
        }
        assert_int_equal(bigfft_execute(plan, x, y), BIGFFT_OK);
        assert_int_equal(bigfft_local_wavenumbers(plan, 0, first), 7);
        assert_int_equal(bigfft_local_wavenumbers(plan, 2, NULL), -1);
        int64_t count = bigfft_local_wavenumbers(plan, 1, second), peaks = 0;
        for (int64_t i = 0; i < 7 * count; i++) {
            bool peak = first[i % 7] == k && second[i / 7] == -3;
            assert_at_most(hypot(y[i][0] - peak * bigfft_round_trip_factor(plan) / 2, y[i][1]),
                           1e-12);
            peaks += peak;
        }
        MPI_Allreduce(MPI_IN_PLACE, &peaks, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
        assert_int_equal(peaks, 1);
        bigfft_plan_destroy(plan);
    }
}

static void halfcomplex_and_hartley_axes_are_fftws(void **state)
{
    const int lengths[] = {1, 2, 15, 24, 38};
    for (int kind = BIGFFT_R2HC; kind <= BIGFFT_DHT; kind++) {
        for (int i = 0; i < (int)(sizeof lengths / sizeof *lengths); i++) {
            const random_case c = {.length = lengths[i],
                                   .outer_axes = 2,
                                   .outer = {4, 5},
                                   .kinds = {kind, BIGFFT_DFT, kind},
                                   .real = i % 2,
                                   .inverse = (i + kind) % 2};
            bigfft_plan *plan = run_case(&c, "auto", false);
            assert_true(bigfft_round_trip_factor(plan) == 20 * lengths[i]);
            bigfft_plan_destroy(plan);
        }
    }
}

static void count_traffic(random_case c, int64_t traffic[2])
{
    c.real = true;
    c.layout[BIGFFT_OUTPUT] = BIGFFT_TRANSPOSED;
    bigfft_plan *plan = run_case(&c, "auto", false);
    traffic[0] = bigfft_sent_messages(plan);
    traffic[1] = bigfft_sent_bytes(plan);
    bigfft_plan_destroy(plan);
}

static void fields_share_their_messages_and_zeros_are_not_sent(void **state)
{
    int64_t n = 2 * (int64_t)ranks, one[2], separate[2], interleaved[2], padded[2];
    count_traffic((random_case){.length = 8, .outer_axes = 2, .outer = {n, n}}, one);
    count_traffic((random_case){.length = 8,
                                .outer_axes = 3,
                                .outer = {3, n, n},
                                .untransformed = 1,
                                .fields = SEPARATE_FIELDS},
                  separate);
    count_traffic((random_case){.length = 3,
                                .outer_axes = 3,
                                .outer = {n, n, 8},
                                .untransformed = 8,
                                .fields = INTERLEAVED_FIELDS},
                  interleaved);
    count_traffic(
        (random_case){
            .length = 12, .outer_axes = 2, .outer = {3 * n / 2, 3 * n / 2}, .modes = {n, n, 8}},
        padded);
    assert_int_equal(one[0], ranks - 1);
    assert_memory_equal(separate, ((int64_t[]){one[0], 3 * one[1]}), sizeof one);
    assert_memory_equal(interleaved, separate, sizeof one);
    /* Only the first axis still has its full length when the data is exchanged. */
    assert_int_equal(padded[1], 3 * one[1] / 2);
}

/* Rank 0 has the whole input, of ones. The other ranks' boxes are empty and start past its end, and
 * their input is null or lies just before their output. */
static void an_empty_box_may_start_anywhere_and_needs_no_array(void **state)
{
    const int64_t shape[] = {ranks, 3, 4}, none[] = {0, 0, 0}, one[] = {1, 1, 1};
    bigfft_options *chosen = bigfft_options_create();
    bigfft_plan *plan;
    bigfft_set_box(chosen, BIGFFT_INPUT, 3, (int64_t[]){shape[0] * rank, 0, 0},
                   rank ? none : shape);
    bigfft_set_ghost_cells(chosen, BIGFFT_INPUT, 3, one, one);
    assert_int_equal(bigfft_plan_create(MPI_COMM_WORLD, 3, shape, chosen, &plan), BIGFFT_OK);
    int room = rank ? 2 * 2 * 2 : (ranks + 2) * 5 * 6;
    double x[room + 12][2], (*y)[2] = x + room;
    for (int turn = 0; turn < 2; turn++) {
        for (int i = 0; i < room + 12; i++) {
            x[i][0] = 1;
            x[i][1] = 0;
        }
        assert_int_equal(bigfft_execute(plan, rank && turn ? NULL : x, y), BIGFFT_OK);
        for (int i = 0; i < 12; i++)
            assert_at_most(hypot(y[i][0] - (rank || i ? 0 : 12 * ranks), y[i][1]), 1e-13);
    }
    bigfft_plan_destroy(plan);
    bigfft_options_destroy(chosen);
}

/* Each rank has an odd count of reals, and in shared memory the next rank's follow them. The ranks
 * fill their arrays from the last to the first. */
static void filling_an_array_of_reals_leaves_the_next_ranks_alone(void **state)
{
    bigfft_options *chosen = bigfft_options_create();
    bigfft_plan *plan;
    unsigned char *x;
    bigfft_set_real(chosen, 1);
    bigfft_set_kinds(chosen, 1, (int[]){BIGFFT_DCT2});
    assert_int_equal(
        bigfft_plan_create(MPI_COMM_WORLD, 2, (int64_t[]){3 * (int64_t)ranks, 5}, chosen, &plan),
        BIGFFT_OK);
    assert_int_equal(bigfft_alloc(plan, (void **)&x), BIGFFT_OK);
    for (int turn = ranks - 1; turn >= 0; turn--) {
        if (turn == rank)
            memset(x, rank, (size_t)bigfft_array_bytes(plan));
        MPI_Barrier(MPI_COMM_WORLD);
    }
    for (int64_t i = 0; i < bigfft_array_bytes(plan); i++)
        assert_int_equal(x[i], rank);
    assert_int_equal(bigfft_array_length(plan), 8);
    bigfft_free(plan, x);
    bigfft_plan_destroy(plan);
    bigfft_options_destroy(chosen);
}

/* In place, the outer axes change places, so the chunks are cut along the last. Two ranks divide
 * that axis, and a third has it whole, so the ranks' chunks start at different indices. */
static void boxes_that_form_no_grid_change_their_order_in_place(void **state)
{
    const int64_t shape[] = {32, 96, 128};
    const int64_t start[][3] = {{0, 0, 0}, {0, 48, 0}, {0, 48, 64}, {0}};
    const int64_t count[][3] = {{32, 48, 128}, {32, 48, 64}, {32, 48, 64}, {0}};
    const trial t = {.direction = BIGFFT_FORWARD,
                     .in_place = 1,
                     .scale = 1,
                     .length = 128,
                     .rows = 32 * 96,
                     .outer_axes = 2,
                     .outer = shape,
                     .untransformed = 6};
    if (ranks < 3)
        skip();
    bigfft_options *chosen = bigfft_options_create();
    bigfft_plan *plan;
    bigfft_set_in_place(chosen, 1);
    bigfft_set_axes(chosen, 1, (int[]){0});
    bigfft_set_memory_order(chosen, BIGFFT_OUTPUT, 3, (int[]){1, 0, 2});
    for (int side = BIGFFT_INPUT; side <= BIGFFT_OUTPUT; side++)
        bigfft_set_box(chosen, side, 3, start[bf_min(rank, 3)], count[bf_min(rank, 3)]);
    if (bigfft_plan_create(MPI_COMM_WORLD, 3, shape, chosen, &plan))
        fail_msg("%s", bigfft_error_message());
    long double *exact = exact_output(MPI_COMM_WORLD, t);
    assert_at_most(error_of(MPI_COMM_WORLD, plan, t, exact), 1e-15);
    fftwl_free(exact);
    bigfft_plan_destroy(plan);
    bigfft_options_destroy(chosen);
}

static bigfft_options *options;

static void assert_refused(int dimensions, int status, const char *cause)
{
    bigfft_plan *plan;
    assert_int_equal(
        bigfft_plan_create(MPI_COMM_WORLD, dimensions, (int64_t[]){6, 5, 1}, options, &plan),
        status);
    assert_contains(bigfft_error_message(), cause);
    bigfft_options_destroy(options);
    options = bigfft_options_create();
}

static void wrong_options_are_refused_on_every_rank(void **state)
{
    const int64_t none[] = {0, 0, 0};
    options = bigfft_options_create();
    bigfft_set_kinds(options, 2, (int[]){BIGFFT_DCT2, BIGFFT_DFT});
    assert_refused(3, BIGFFT_INVALID, "one for each of 3, not 2");
    bigfft_set_kinds(options, 1, (int[]){rank ? BIGFFT_DFT : BIGFFT_NO_TRANSFORM + 1});
    assert_refused(3, BIGFFT_INVALID, "a kind must be");
    bigfft_set_kinds(options, 1, (int[]){BIGFFT_DCT1});
    assert_refused(3, BIGFFT_INVALID, "at least 2 points");
    bigfft_set_modes(options, 2, (int64_t[]){9, 5});
    assert_refused(2, BIGFFT_INVALID, "from 1 to 6 modes, not 9");
    bigfft_set_modes(options, 2, (int64_t[]){4, 5});
    bigfft_set_kinds(options, 1, (int[]){BIGFFT_DHT});
    assert_refused(2, BIGFFT_UNSUPPORTED, "keeps all modes");
    bigfft_set_modes(options, 2, (int64_t[]){4, 5});
    bigfft_set_axes(options, 1, (int[]){1});
    assert_refused(2, BIGFFT_INVALID, "axis 0 is not transformed");
    bigfft_set_fields(options, 0, 0);
    assert_refused(3, BIGFFT_INVALID, "at least one field");
    bigfft_set_grid(options, ranks, 2);
    assert_refused(3, BIGFFT_INVALID, "does not have the");
    bigfft_set_layout(options, BIGFFT_INPUT, BIGFFT_PENCIL);
    assert_refused(1, BIGFFT_UNSUPPORTED, "two or more axes");
    bigfft_set_memory_order(options, BIGFFT_INPUT, 3, (int[]){0, 2, 2});
    assert_refused(3, BIGFFT_INVALID, "each of the axes 0 to 2 once");
    bigfft_set_ghost_cells(options, BIGFFT_OUTPUT, 3, none, (int64_t[]){0, rank ? 0 : -1, 0});
    assert_refused(3, BIGFFT_INVALID, "0 or more");
    bigfft_set_ghost_cells(options, BIGFFT_OUTPUT, 3, (int64_t[]){INT64_MAX, 0, 0}, none);
    assert_refused(3, BIGFFT_INVALID, "under 2^56 elements");
    bigfft_set_ghost_cells(options, BIGFFT_OUTPUT, 3, none, NULL);
    assert_refused(3, BIGFFT_INVALID, "for each of 3 axes");
    if (ranks > 1) {
        bigfft_set_ghost_cells(options, BIGFFT_OUTPUT, rank ? 3 : 0, none, none);
        assert_refused(3, BIGFFT_INVALID, "different transforms");
        bigfft_set_memory_order(options, BIGFFT_INPUT, 2, (int[]){!rank, !!rank});
        assert_refused(2, BIGFFT_INVALID, "different transforms");
    }
    bigfft_options_destroy(options);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_is_right_in_every_kernel),
        cmocka_unit_test(a_square_of_rows_is_transposed_in_place),
        cmocka_unit_test(interleaved_real_fields_are_right_in_place),
        cmocka_unit_test(pencils_lie_as_the_header_says_on_every_grid),
        cmocka_unit_test(a_wave_is_found_at_its_wavenumbers),
        cmocka_unit_test(halfcomplex_and_hartley_axes_are_fftws),
        cmocka_unit_test(fields_share_their_messages_and_zeros_are_not_sent),
        cmocka_unit_test(an_empty_box_may_start_anywhere_and_needs_no_array),
        cmocka_unit_test(filling_an_array_of_reals_leaves_the_next_ranks_alone),
        cmocka_unit_test(boxes_that_form_no_grid_change_their_order_in_place),
        cmocka_unit_test(wrong_options_are_refused_on_every_rank),
    };
    start_mpi(&argc, &argv);
    return finish_mpi(cmocka_run_group_tests(tests, NULL, NULL));
}
