/* Helpers that check a transform between any input layout and any output layout. */
#ifndef TESTS_LAYOUTS_H
#define TESTS_LAYOUTS_H

#include "tests/api/oracle.h"
#include "tests/api/strict_device.h"

typedef struct {
    int layout[2];
    int64_t skew[2]; /* if set, the shares are uneven: rank r's is in proportion to r skew mod 5 */
    int64_t device_length; /* if set, a device of this length computes all that it is offered */
    const char *algorithm, *kernels; /* null means the pipeline, and the fastest kernels */
    double tolerance;
    bool by_messages; /* even the ranks of a node share no memory */
} arrangement;

typedef struct {
    int exchanges;
    int64_t sent_bytes, sent_messages, offered; /* summed over all ranks */
} statistics;

static const int layout_pairs[][2] = {
    {BIGFFT_BLOCK, BIGFFT_BLOCK},       {BIGFFT_BLOCK, BIGFFT_TRANSPOSED},
    {BIGFFT_TRANSPOSED, BIGFFT_BLOCK},  {BIGFFT_CYCLIC, BIGFFT_CYCLIC},
    {BIGFFT_BLOCK, BIGFFT_CYCLIC},      {BIGFFT_CYCLIC, BIGFFT_BLOCK},
    {BIGFFT_CYCLIC, BIGFFT_TRANSPOSED}, {BIGFFT_TRANSPOSED, BIGFFT_CYCLIC}};
enum { PAIRS = 8, PAIRS_WITHOUT_CYCLIC = 3 };

static inline int64_t skewed_border(int64_t n, int64_t skew, int border)
{
    int64_t below = 0, all = 0;
    for (int r = 0; r < ranks; r++) {
        int64_t weight = r == ranks - 1 ? 3 : r * skew % 5;
        all += weight;
        below += r < border ? weight : 0;
    }
    return all ? n * below / all : 0;
}

/* Checks that bigfft_index_run, bigfft_global_index and bigfft_locate agree with one another. */
static inline void check_indices(const bigfft_plan *plan, int side)
{
    int64_t count = bigfft_local_count(plan, side), wrong = 0, step, found;
    for (int64_t start = 0, run; start < count; start += run) {
        run = bigfft_index_run(plan, side, start, &step);
        assert_in_range(run, 1, count - start);
        for (int64_t i = 0; i < run; i += 1 + run / 64) {
            int64_t index = bigfft_global_index(plan, side, start + i);
            wrong += index != bigfft_global_index(plan, side, start) + i * step ||
                     bigfft_local_offset(plan, side, start + i) !=
                         bigfft_local_offset(plan, side, start) + i ||
                     bigfft_locate(plan, side, index, &found) != rank || found != start + i;
        }
    }
    assert_int_equal(wrong, 0);
}

/* Returns the error that a test allows. A length that is not given as a power of two may go through
 * Bluestein's convolution, whose three transforms add error. */
static inline double error_limit(trial t)
{
    return t.single ? 5e-7 : t.length ? 1.2e-15 : 6e-16;
}

/* Makes the options for a trial. Sets `share` to this rank's uneven share of each side, or to -1
 * for the default share. */
static inline bigfft_options *options_for(trial t, arrangement a, strict_device *strict,
                                          int64_t share[2])
{
    bigfft_options *options = bigfft_options_create();
    bigfft_set_algorithm(options, a.algorithm ? a.algorithm : "pipeline");
    bigfft_set_kernels(options, a.kernels);
    bigfft_set_tolerance(options, a.tolerance);
    bigfft_set_shared_memory(options, !a.by_messages);
    *strict = (strict_device){.length = a.device_length, .max_batch = 4, .single = t.single};
    bigfft_device device = strict_interface(strict);
    if (a.device_length) {
        bigfft_add_device(options, &device);
        bigfft_set_accel_share(options, 1);
    }
    for (int side = BIGFFT_INPUT; side <= BIGFFT_OUTPUT; side++) {
        bool turned = t.planar && a.layout[side] == BIGFFT_TRANSPOSED;
        int64_t unit = turned ? t.rows : t.rows ? row_length(t, side) : 1;
        int64_t n = reals_on(t, side) / reals_in_element(t, side) / unit;
        share[side] = -1;
        if (a.skew[side] && a.layout[side] != BIGFFT_CYCLIC)
            share[side] = unit * (skewed_border(n, a.skew[side], rank + 1) -
                                  skewed_border(n, a.skew[side], rank));
        bigfft_set_layout(options, side, a.layout[side]);
        bigfft_set_share(options, side, share[side]);
    }
    return options;
}

static inline statistics check_arrangement(trial t, arrangement a, fftwl_complex *exact)
{
    int64_t share[2];
    strict_device strict;
    bigfft_options *options = options_for(t, a, &strict, share);
    bigfft_plan *plan = plan_trial(MPI_COMM_WORLD, options, t);
    for (int side = BIGFFT_INPUT; side <= BIGFFT_OUTPUT; side++) {
        assert_true(share[side] < 0 || share[side] == bigfft_local_count(plan, side));
        check_indices(plan, side);
    }
    double error = error_of(MPI_COMM_WORLD, plan, t, exact);
    if (!(error <= fmax(error_limit(t), a.tolerance)))
        fail_msg(
            "error %g at %d x %d, direction %d, in place %d, layouts %d and %d, by this plan:\n%s",
            error, t.rows, length_of(t), t.direction, t.in_place, a.layout[0], a.layout[1],
            bigfft_plan_text(plan));
    assert_int_equal(bigfft_device_transforms(plan), bigfft_offered_transforms(plan));
    int64_t sums[] = {bigfft_sent_bytes(plan), bigfft_sent_messages(plan),
                      bigfft_offered_transforms(plan)};
    MPI_Allreduce(MPI_IN_PLACE, sums, 3, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    statistics seen = {bigfft_exchanges(plan), sums[0], sums[1], sums[2]};
    bigfft_plan_destroy(plan);
    bigfft_options_destroy(options);
    return seen;
}

/* Checks the first `pairs` entries of layout_pairs, both in place and out of place. */
static inline void check_pairs(trial t, arrangement a, int pairs)
{
    fftwl_complex *exact = exact_output(MPI_COMM_WORLD, t);
    for (int i = 0; i < 2 * pairs; i++) {
        int time_side = t.direction == BIGFFT_FORWARD ? BIGFFT_INPUT : BIGFFT_OUTPUT;
        if (t.real && layout_pairs[i / 2][time_side] == BIGFFT_TRANSPOSED)
            continue;
        t.in_place = i % 2;
        memcpy(a.layout, layout_pairs[i / 2], sizeof a.layout);
        assert_int_equal(check_arrangement(t, a, exact).offered > 0, a.device_length > 0);
    }
    fftwl_free(exact);
}

static inline trial trial_of(int bits)
{
    return (trial){bits, bits % 3 ? BIGFFT_FORWARD : BIGFFT_INVERSE, 0, bits % 4 ? 1 : 0.3, 0};
}

#endif
