#include "src/api/layouts.h"

#include "mpi/agree.h"
#include "sixstep/plan/layouts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *const side_names[] = {"input", "output"};

static bf_status check_box(const bigfft_options *options, bf_side side, const bf_layout *layout)
{
    int dimensions = options->box_dimensions[side];
    if (dimensions && dimensions != layout->digits.axes)
        return bf_fail(BF_INVALID,
                       "the box of the %s needs a start and a count for each of %d axes",
                       side_names[side], layout->digits.axes);
    for (int a = 0; a < dimensions; a++) {
        int64_t start = options->box_start[side][a], count = options->box_count[side][a];
        int64_t length = bf_length(layout->digits.axis[a].index);
        if (start < 0 || count < 0 || start > length || count > length - start)
            return bf_fail(BF_INVALID,
                           "a box of the %s has %" PRId64 " indices from %" PRId64
                           " on axis %d, whose length is %" PRId64,
                           side_names[side], count, start, a, length);
    }
    return BF_OK;
}

static bf_status describe_layout(bigfft_plan *plan, bf_side side)
{
    const bigfft_options *options = &plan->options;
    const bf_shape *shape = &plan->problem.shape;
    bf_layout *layout = &plan->problem.layout[side];
    int kind = options->layout[side], ranks = plan->resources.team.ranks;
    bool spectrum = side == bf_spectrum_side(plan->problem.inverse);
    if (plan->algorithm != &bf_pipeline &&
        (kind != BIGFFT_BLOCK || options->share[side] >= 0 || options->box_dimensions[side]))
        return bf_fail(BF_UNSUPPORTED, "the baseline %s has only its own block layout",
                       plan->algorithm->name);
    if (shape->axes > 1 && kind == BIGFFT_CYCLIC)
        return bf_fail(BF_UNSUPPORTED, "the cyclic layout is for one 1-D transform; use block");
    if (bf_is_real(shape) && !spectrum && kind == BIGFFT_TRANSPOSED)
        return bf_fail(BF_UNSUPPORTED, "real samples cannot be transposed, only their spectrum");
    /* The transforms of a batch stay on their ranks, so transposing would save no exchange. */
    if (kind == BIGFFT_TRANSPOSED && options->batch == 1)
        *layout = bf_transposed_layout_of_shape(shape, spectrum, ranks);
    else if (kind == BIGFFT_CYCLIC)
        *layout = bf_cyclic_layout(shape, spectrum, ranks);
    else
        *layout =
            bf_layout_of_shape(shape, spectrum, bf_block_distribution(shape, spectrum, ranks));
    return check_box(options, side, layout);
}

bf_status bf_describe_layouts(bigfft_plan *plan)
{
    bf_status status = describe_layout(plan, BF_SOURCE);
    return status ? status : describe_layout(plan, BF_TARGET);
}

/* Shares that are the usual ones get no borders, and those that are the same on both sides get the
 * same pointer, so that the planner can tell them by their pointers. */
bf_status bf_take_own_shares(bf_problem *problem, bf_side side, int64_t *borders)
{
    bf_distribution *shares = &problem->layout[side].distribution;
    bool usual = true, whole = true;
    for (int rank = 0; rank < shares->owners; rank++) {
        borders[rank + 1] = borders[rank] + bf_min(borders[rank + 1], INT64_MAX - borders[rank]);
        usual &= borders[rank + 1] == bf_array_range(shares, rank).end;
        whole &= borders[rank + 1] % shares->weight == 0;
    }
    if (borders[shares->owners] != shares->total)
        return bf_fail(BF_INVALID,
                       "the shares of the %s add up to %" PRId64 ", but its length is %" PRId64,
                       side_names[side], borders[shares->owners], shares->total);
    if (!whole && problem->shape.axes > 1)
        return bf_fail(BF_INVALID, "the shares of the %s must be multiples of %" PRId64 ", its %s",
                       side_names[side], shares->weight,
                       problem->shape.axes > 2            ? "planes' size"
                       : problem->layout[side].transposed ? "columns' length"
                                                          : "rows' length");
    if (!whole)
        shares->weight = 1;
    for (int rank = 0; rank <= shares->owners; rank++)
        borders[rank] /= shares->weight;
    const int64_t *other = problem->layout[BF_SOURCE].distribution.borders;
    bool same = other && memcmp(other, borders, (size_t)shares->owners * sizeof *borders) == 0;
    shares->borders = usual ? NULL : same ? other : borders;
    return BF_OK;
}

static bool boxes_overlap(const bf_box *one, const bf_box *other)
{
    for (int a = 0; a < one->axes; a++)
        if (!bf_length(bf_intersect(one->axis[a].index, other->axis[a].index)))
            return false;
    return true;
}

bf_status bf_take_own_boxes(bf_problem *problem, bf_side side, const bf_range *boxes, int rank,
                            int64_t *borders)
{
    bf_layout *layout = &problem->layout[side];
    const bf_distribution given = {.kind = BF_GIVEN_BOXES,
                                   .owners = layout->distribution.owners,
                                   .total = layout->distribution.total,
                                   .weight = 1,
                                   .unit = 1,
                                   .axes = layout->digits.axes,
                                   .boxes = boxes};
    const bf_box own = bf_given_box(&given, rank);
    int64_t plane = layout->digits.axis[0].stride, covered = 0;
    bool are_shares = true;
    for (int owner = 0; owner < given.owners; owner++) {
        bf_box box = bf_given_box(&given, owner);
        int64_t volume = borders[owner + 1] = bf_box_volume(&box);
        if (owner != rank && boxes_overlap(&own, &box))
            return bf_fail(BF_INVALID, "the boxes of the %s overlap on ranks %d and %d",
                           side_names[side], rank, owner);
        are_shares &= !volume || (box.axis[0].index.begin * plane == covered &&
                                  bf_length(box.axis[0].index) * plane == volume);
        covered += bf_min(volume, INT64_MAX - covered);
    }
    if (covered != given.total)
        return bf_fail(BF_INVALID,
                       "the boxes of the %s have %" PRId64 " elements in all, but it has %" PRId64,
                       side_names[side], covered, given.total);
    if (are_shares)
        return bf_take_own_shares(problem, side, borders);
    layout->distribution = given;
    return BF_OK;
}

static bf_status gather_boxes(bigfft_plan *plan, bf_side side, bf_range *boxes, int64_t *borders)
{
    const bf_team *team = &plan->resources.team;
    int axes = plan->problem.shape.axes;
    bf_range own[BF_MAX_AXES];
    for (int a = 0; a < axes; a++) {
        int64_t start = plan->options.box_start[side][a];
        own[a] = (bf_range){start, start + plan->options.box_count[side][a]};
    }
    MPI_Allgather(own, 2 * axes, MPI_INT64_T, boxes, 2 * axes, MPI_INT64_T, team->comm);
    return bf_agree(team->comm,
                    bf_take_own_boxes(&plan->problem, side, boxes, team->rank, borders));
}

bf_status bf_gather_own_shares(bigfft_plan *plan)
{
    const bigfft_options *options = &plan->options;
    const bf_team *team = &plan->resources.team;
    size_t ranks = (size_t)team->ranks;
    size_t ranges[] = {ranks * (size_t)options->box_dimensions[BF_SOURCE],
                       ranks * (size_t)options->box_dimensions[BF_TARGET]};
    plan->borders = calloc(BF_SIDES * (ranks + 1), sizeof *plan->borders);
    plan->boxes = calloc(ranges[BF_SOURCE] + ranges[BF_TARGET] + 1, sizeof *plan->boxes);
    bf_status status = bf_agree(team->comm, plan->borders && plan->boxes
                                                ? BF_OK
                                                : bf_fail(BF_NO_MEMORY, "cannot allocate a plan"));
    for (bf_side side = BF_SOURCE; side < BF_SIDES && !status; side++) {
        int64_t *borders = plan->borders + side * (ranks + 1);
        if (options->box_dimensions[side]) {
            status = gather_boxes(plan, side, plan->boxes + side * ranges[BF_SOURCE], borders);
        } else if (options->share[side] >= 0) {
            MPI_Allgather(&options->share[side], 1, MPI_INT64_T, borders + 1, 1, MPI_INT64_T,
                          team->comm);
            status = bf_take_own_shares(&plan->problem, side, borders);
        }
    }
    return status;
}
