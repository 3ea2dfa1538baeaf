#include "sixstep/plan/segment_choice.h"

#include "core/factors.h"

#include <math.h>

enum {
    /* The number of segments is a multiple of this, so a row fills whole vectors. */
    COUNT_GRAIN = 16,
    /* A segment's bins are a multiple of this, so that 5/4 or 9/8 times as many is a whole
     * number. */
    BIN_GRAIN = 8,
    LEAST_BINS = 64,
    MOST_SEGMENTS = BF_LARGEST_FACTOR,
};

/* The windows for looser tolerances, cheapest first. Each has the error of the worst tone, which
 * lies at the border of a segment. The kernel has only the oversampling ratios 5/4 and 9/8. */
static const struct {
    bf_window window;
    double error;
} windows[] = {
    {{9, 8, 12, 7.5}, 1e-3},     {{9, 8, 16, 10}, 1e-4},    {{9, 8, 20, 12.5}, 1e-5},
    {{9, 8, 28, 16.5}, 1.8e-7},  {{9, 8, 40, 22}, 5.2e-10}, {{5, 4, 24, 24.5}, 3.9e-11},
    {{5, 4, 28, 28.5}, 5.2e-13}, {{5, 4, 32, 33}, 5.2e-15},
};

/* The default window of each precision, whose error is less than that of rounding. */
static const bf_window full_window[BF_PRECISIONS] = {{5, 4, 40, 35}, {5, 4, 20, 17}};

/* Returns the cheapest window that meets the tolerance. It allows 16 epsilon for rounding errors,
 * which the gain at a segment's borders magnifies. */
static bf_window window_for(bf_precision precision, double tolerance)
{
    for (int w = 0; w < BF_COUNT(windows); w++)
        if (2 * windows[w].error + 16 * bf_epsilon(precision) <= tolerance)
            return windows[w].window;
    return full_window[precision];
}

typedef struct {
    int64_t points, ranks, device_length;
    bf_window window;
    double wanted;
    int64_t best, device_room;
    /* Some number of segments divides the length suitably, even if their DFTs cannot be split into
     * passes. */
    bool divides;
} search;

static int64_t length_for(const search *self, int64_t count)
{
    return self->points / count / self->window.q * self->window.p;
}

static void try_count(void *context, int64_t count)
{
    search *self = context;
    int64_t bins = self->points / count, length = length_for(self, count);
    if (count % COUNT_GRAIN || count < 2 * self->ranks || bins % BIN_GRAIN || bins < LEAST_BINS)
        return;
    self->divides = true;
    if (length > (int64_t)BF_LARGEST_FACTOR * BF_LARGEST_FACTOR ||
        length / bf_root_divisor(length) > BF_LARGEST_FACTOR)
        return;
    self->device_room = bf_max(self->device_room, bf_power_of_two_in(length));
    if (length % bf_max(self->device_length, 1) == 0 &&
        (!self->best ||
         fabs(log((double)count / self->wanted)) < fabs(log((double)self->best / self->wanted))))
        self->best = count;
}

/* Searches for the best number of segments. Many segments for each rank keep the segments' DFTs in
 * the cache and the ring small. But a row has one point for each segment and must fit a tile, and a
 * rank's rows must far outnumber those that overlap its neighbours'. */
static search search_counts(const bf_problem *problem, int64_t device_length)
{
    int64_t points = problem->shape.length[0], ranks = problem->layout->distribution.owners;
    int64_t wanted = bf_max(bf_min(bf_min(128 * ranks, 4096), points / ranks / 2048), 16 * ranks);
    search self = {.points = points,
                   .ranks = ranks,
                   .device_length = device_length,
                   .window = window_for(problem->precision, problem->tolerance),
                   .wanted = (double)wanted};
    bf_each_divisor(points, MOST_SEGMENTS, try_count, &self);
    return self;
}

_Static_assert(MOST_SEGMENTS == 131072 && COUNT_GRAIN * BIN_GRAIN == 128 && LEAST_BINS == 64,
               "the messages below state these limits");

/* Returns the reason, for the user, why the search found no suitable number of segments. */
static const char *segment_obstacle(const search *failed)
{
    int64_t points = failed->points, ranks = failed->ranks;
    if (2 * ranks > MOST_SEGMENTS)
        return "the one-exchange algorithm soi runs on at most 65536 ranks";
    if (points < (int64_t)COUNT_GRAIN * LEAST_BINS)
        return "the one-exchange algorithm soi needs a length of at least 1024";
    if (points % ((int64_t)COUNT_GRAIN * BIN_GRAIN))
        return "the one-exchange algorithm soi needs a length that is a multiple of 128";
    if (points < 2 * ranks * LEAST_BINS)
        return "the one-exchange algorithm soi needs at least 128 points per rank";
    if (!failed->divides)
        return "the one-exchange algorithm soi cannot cut this length into segments for so many "
               "ranks: it needs a length S x M, where S is a multiple of 16 from twice the rank "
               "count to 131072, and M is a multiple of 8 and at least 64";
    return "the one-exchange algorithm soi needs a length without huge prime factors";
}

const char *bf_soi_obstacle(const bf_problem *problem)
{
    if (problem->shape.axes > 1)
        return "the one-exchange algorithm soi needs a single 1-D transform, not a batch or "
               "several axes";
    if (!bf_is_plain_dft(&problem->shape))
        return "the one-exchange algorithm soi needs a whole DFT, with no cosine or sine transform "
               "and no truncated spectrum";
    for (const bf_layout *side = problem->layout; side < problem->layout + BF_SIDES; side++)
        if (side->distribution.kind != BF_CONTIGUOUS || side->transposed)
            return "the one-exchange algorithm soi needs the block layout for both input and "
                   "output";
    search found = search_counts(problem, 0);
    if (!found.best)
        return segment_obstacle(&found);
    if (problem->tolerance > 0 && problem->tolerance < 8 * bf_epsilon(problem->precision))
        return "the one-exchange algorithm soi needs a tolerance of at least 2e-15, or 1e-6 in "
               "single precision";
    if (bf_has_real_elements(problem, BF_TARGET) &&
        problem->layout[BF_TARGET].distribution.weight != 2)
        return "the one-exchange algorithm soi needs an even count of real samples on each rank";
    return NULL;
}

bf_segments bf_soi_segments(const bf_problem *problem, int64_t device_length)
{
    search found = search_counts(problem, device_length);
    bf_segments segments = {.count = found.best,
                            .bins = found.points / found.best,
                            .length = length_for(&found, found.best),
                            .window = found.window,
                            .source = problem->layout[BF_SOURCE].distribution,
                            .real = bf_is_real(&problem->shape)};
    int64_t groups = 0;
    for (int rank = 0; rank < found.ranks; rank++)
        groups = bf_max(groups, bf_length(bf_segments_groups(&segments, rank)));
    segments.rows = bf_round_up(groups, BF_GROUP_GRAIN) * segments.window.p;
    return segments;
}

bf_device_room bf_soi_device_room(const bf_problem *problem)
{
    search found = search_counts(problem, 0);
    return (bf_device_room){found.device_room, bf_power_of_two_in(length_for(&found, found.best))};
}
