#include "src/api/layouts.h"

#include "mpi/agree.h"
#include "sixstep/plan/grids.h"
#include "sixstep/plan/layouts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *const side_names[] = {"input", "output"};

/* ---- The layouts that options name ---- */

static bf_grid grid_of(const bigfft_plan *plan, int columns)
{
    const bigfft_options *options = &plan->options;
    return (bf_grid){plan->resources.team.ranks, columns, bf_first_box_axis(options),
                     plan->problem.shape.axes - (options->fields > 1)};
}

static bf_status choose_grid(bigfft_plan *plan)
{
    const bigfft_options *options = &plan->options;
    const bf_grid grid = grid_of(plan, options->grid[1]);
    bool pencils = options->layout[BIGFFT_INPUT] == BIGFFT_PENCIL ||
                   options->layout[BIGFFT_OUTPUT] == BIGFFT_PENCIL;
    bool given = options->grid[0] || grid.columns;
    if (given && (grid.columns < 1 || (int64_t)options->grid[0] * grid.columns != grid.ranks))
        return bf_fail(BF_INVALID, "the grid %d x %d does not have the %d ranks of the job",
                       options->grid[0], grid.columns, grid.ranks);
    if (grid.axes == 1 && (pencils || grid.columns > 1))
        return bf_fail(BF_UNSUPPORTED, "the pencil layout and a grid of ranks need two or more "
                                       "axes; use the layout block or transposed");
    int64_t length[3] = {0};
    for (int d = 0; d < BF_COUNT(length) && d < grid.axes; d++)
        length[d] = bf_axis_length(&plan->problem.shape, grid.first_axis + d, true);
    if (pencils && !given && grid.axes > 2)
        plan->problem.grid_columns = bf_usual_grid_columns(length, grid.ranks);
    else
        plan->problem.grid_columns = grid.columns;
    /* The transforms of a batch stay on their ranks. */
    plan->problem.grid_columns *= options->batch == 1;
    return BF_OK;
}

static bf_status check_lists(const bigfft_plan *plan, bf_side side)
{
    const bigfft_options *options = &plan->options;
    const bf_grid grid = grid_of(plan, 1);
    const int given[] = {options->box_dimensions[side], options->order_dimensions[side],
                         options->ghost_dimensions[side]};
    static const char *const needs[][2] = {
        {"box", "a start and a count"}, {"memory order", "a place"}, {"ghost layer", "two widths"}};
    for (int i = 0; i < BF_COUNT(given); i++)
        if (given[i] && given[i] != grid.axes)
            return bf_fail(BF_INVALID, "the %s of the %s needs %s for each of %d axes", needs[i][0],
                           side_names[side], needs[i][1], grid.axes);
    bool spectrum = side == bf_spectrum_side(plan->problem.inverse);
    for (int d = 0; d < options->box_dimensions[side]; d++) {
        int64_t start = options->box_start[side][d], count = options->box_count[side][d];
        int64_t length = bf_axis_length(&plan->problem.shape, grid.first_axis + d, spectrum);
        if (count < 0 || (count && (start < 0 || start > length || count > length - start)))
            return bf_fail(BF_INVALID,
                           "a box of the %s has %" PRId64 " indices from %" PRId64
                           " on axis %d, whose length is %" PRId64,
                           side_names[side], count, start, d, length);
    }
    unsigned seen = 0;
    for (const int *d = options->order[side];
         d < options->order[side] + options->order_dimensions[side]; seen |= 1U << *d++)
        if (*d < 0 || *d >= grid.axes || seen >> *d & 1)
            return bf_fail(BF_INVALID,
                           "the memory order of the %s must have each of the axes 0 to %d once",
                           side_names[side], grid.axes - 1);
    double room = options->fields;
    for (int d = 0; d < options->ghost_dimensions[side]; d++) {
        double before = (double)options->ghosts_before[side][d],
               after = (double)options->ghosts_after[side][d];
        room *= before + after + (double)plan->problem.shape.length[grid.first_axis + d] + 2;
        if (before < 0 || after < 0 || room > 0x1p56)
            return bf_fail(
                BF_INVALID,
                "the ghost cells of the %s must be 0 or more, and leave it under 2^56 elements",
                side_names[side]);
    }
    return BF_OK;
}

/* Gives boxes the caller's memory order and padding. */
static void arrange_memory(const bigfft_plan *plan, bf_side side, bf_distribution *boxes)
{
    const bigfft_options *options = &plan->options;
    int first = bf_first_box_axis(options), halved = bf_real_axis(&plan->problem.shape);
    for (int d = 0; d < options->order_dimensions[side]; d++)
        boxes->order[first + d] = first + options->order[side][d];
    if (options->padded_rows && halved >= 0 && boxes->axes > 1 &&
        bf_has_real_elements(&plan->problem, side))
        boxes->padding[halved] = 2 - boxes->length[halved] % 2;
}

static bf_status describe_layout(bigfft_plan *plan, bf_side side)
{
    const bigfft_options *options = &plan->options;
    const bf_shape *shape = &plan->problem.shape;
    bf_layout *layout = &plan->problem.layout[side];
    int kind = options->layout[side], ranks = plan->resources.team.ranks;
    bool spectrum = side == bf_spectrum_side(plan->problem.inverse);
    bf_status status = check_lists(plan, side);
    if (status)
        return status;
    if (kind == BIGFFT_CYCLIC && (shape->axes > 1 || !bf_is_plain_dft(shape)))
        return bf_fail(BF_UNSUPPORTED, "the cyclic layout is for one 1-D transform%s; use block",
                       shape->axes > 1 ? "" : " that is a DFT with all its modes");
    if (bf_real_axis(shape) >= 0 && !spectrum && kind == BIGFFT_TRANSPOSED)
        return bf_fail(BF_UNSUPPORTED, "real samples cannot be transposed, only their spectrum");
    if (shape->axes > 1) {
        /* The transforms of a batch stay on their ranks, so transposing would save no exchange. */
        const bf_grid grid =
            grid_of(plan, kind == BIGFFT_PENCIL ? (int)bf_max(plan->problem.grid_columns, 1) : 1);
        bool transposed = (kind == BIGFFT_TRANSPOSED || (kind == BIGFFT_PENCIL && spectrum)) &&
                          options->batch == 1 && grid.axes > 1;
        *layout = bf_pencil_layout(shape, spectrum, transposed, grid);
        arrange_memory(plan, side, &layout->distribution);
        *layout = bf_simplified_layout(*layout);
        return BF_OK;
    }
    if (kind != BIGFFT_BLOCK && options->ghost_dimensions[side])
        return bf_fail(BF_UNSUPPORTED, "in 1-D, only the block layout can have ghost cells");
    if (kind == BIGFFT_TRANSPOSED)
        *layout = bf_transposed_layout_of_shape(shape, spectrum, ranks);
    else if (kind == BIGFFT_CYCLIC)
        *layout = bf_cyclic_layout(shape, spectrum, ranks);
    else
        *layout =
            bf_layout_of_shape(shape, spectrum, bf_block_distribution(shape, spectrum, ranks));
    return BF_OK;
}

bf_status bf_describe_layouts(bigfft_plan *plan)
{
    bf_status status = choose_grid(plan);
    for (bf_side side = BF_SOURCE; side < BF_SIDES && !status; side++)
        status = describe_layout(plan, side);
    return status;
}

/* ---- What each rank has chosen for itself ---- */

/* Shares that are the usual ones get no borders, and those that are the same on both sides get the
 * same pointer, so that the planner can tell them by their pointers. */
bf_status bf_take_own_shares(bf_problem *problem, bf_side side, int64_t *borders)
{
    bf_distribution *shares = &problem->layout[side].distribution;
    bf_distribution contiguous = *shares;
    contiguous.kind = BF_CONTIGUOUS;
    bool usual = true, whole = true;
    for (int rank = 0; rank < shares->owners; rank++) {
        borders[rank + 1] = borders[rank] + bf_min(borders[rank + 1], INT64_MAX - borders[rank]);
        usual &= borders[rank + 1] == bf_array_range(&contiguous, rank).end;
        whole &= borders[rank + 1] % shares->weight == 0;
    }
    if (borders[shares->owners] != shares->total)
        return bf_fail(BF_INVALID,
                       "the ranks' shares of the %s add up to %" PRId64
                       ", but its length is %" PRId64,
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
    bool same =
        other && memcmp(other, borders, ((size_t)shares->owners + 1) * sizeof *borders) == 0;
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

static void put_in_boxes(bf_layout *layout)
{
    const bf_distribution boxes = bf_boxes_of_layout(layout);
    *layout = bf_natural_layout(boxes.axes, boxes.length, boxes);
}

bf_status bf_take_own_boxes(bf_problem *problem, bf_side side, const bf_range *boxes, int rank,
                            int64_t *borders)
{
    bf_layout *layout = &problem->layout[side];
    bf_distribution given = bf_boxes_of_layout(layout);
    given.boxes = boxes;
    const bf_box own = bf_owner_box(&given, rank);
    int divided = given.divided[0];
    int64_t plane = given.total / given.length[divided], covered = 0;
    unsigned whole = (1U << given.axes) - 1;
    bool are_shares = true;
    for (int owner = 0; owner < given.owners; owner++) {
        bf_box box = bf_owner_box(&given, owner);
        int64_t volume = borders[owner + 1] = bf_box_volume(&box);
        if (owner != rank && boxes_overlap(&own, &box))
            return bf_fail(BF_INVALID, "the boxes of the %s overlap on ranks %d and %d",
                           side_names[side], rank, owner);
        are_shares &= !volume || (box.axis[divided].index.begin * plane == covered &&
                                  bf_length(box.axis[divided].index) * plane == volume);
        covered += bf_min(volume, INT64_MAX - covered);
        for (int a = 0; a < given.axes && volume; a++)
            whole &= ~((unsigned)(bf_length(box.axis[a].index) < given.length[a]) << a);
    }
    if (covered != given.total)
        return bf_fail(BF_INVALID,
                       "the boxes of the %s have %" PRId64 " elements in all, but it has %" PRId64,
                       side_names[side], covered, given.total);
    if (are_shares)
        return bf_take_own_shares(problem, side, borders);
    put_in_boxes(layout);
    layout->distribution.boxes = boxes;
    layout->distribution.whole = whole;
    return BF_OK;
}

void bf_take_ghost_cells(bf_problem *problem, bf_side side, const bf_range *ghosts)
{
    bf_layout *layout = &problem->layout[side];
    bool any = false;
    for (int64_t i = 0; i < (int64_t)layout->distribution.owners * problem->shape.axes; i++)
        any |= ghosts[i].begin || ghosts[i].end;
    if (!any)
        return;
    put_in_boxes(layout);
    layout->distribution.ghosts = ghosts;
}

/* Collective. Gathers a range on each axis from each rank. That of an axis of fields is
 * `of_fields`. */
static void gather_ranges(const bigfft_plan *plan, const int64_t *begin, const int64_t *end,
                          bf_range of_fields, bf_range *all)
{
    const bf_grid grid = grid_of(plan, 1);
    int axes = plan->problem.shape.axes;
    bf_range own[BF_MAX_AXES];
    for (int a = 0, d = -grid.first_axis; a < axes; a++, d++)
        own[a] = d >= 0 && d < grid.axes ? (bf_range){begin[d], end[d]} : of_fields;
    bf_allgather(own, axes * (int)sizeof *own, all, plan->resources.team.comm);
}

static bf_status gather_side(bigfft_plan *plan, bf_side side, int64_t *borders, bf_range *boxes,
                             bf_range *ghosts)
{
    const bigfft_options *options = &plan->options;
    const bf_team *team = &plan->resources.team;
    bf_status status = BF_OK;
    if (options->box_dimensions[side]) {
        /* An empty range may start past the axis's end, as those of a rounded-up quotient do. */
        const bf_distribution whole = bf_boxes_of_layout(&plan->problem.layout[side]);
        const int64_t *length = whole.length + bf_first_box_axis(options);
        int64_t start[BF_MAX_AXES] = {0}, end[BF_MAX_AXES] = {0};
        for (int d = 0; d < options->box_dimensions[side]; d++) {
            start[d] = bf_clamp(options->box_start[side][d], 0, length[d]);
            end[d] = start[d] + options->box_count[side][d];
        }
        gather_ranges(plan, start, end, (bf_range){0, options->fields}, boxes);
        status = bf_agree(team->comm,
                          bf_take_own_boxes(&plan->problem, side, boxes, team->rank, borders));
    } else if (options->share[side] >= 0) {
        bf_allgather(&options->share[side], sizeof *borders, borders + 1, team->comm);
        status = bf_take_own_shares(&plan->problem, side, borders);
    }
    if (!status && options->ghost_dimensions[side]) {
        gather_ranges(plan, options->ghosts_before[side], options->ghosts_after[side],
                      (bf_range){0, 0}, ghosts);
        bf_take_ghost_cells(&plan->problem, side, ghosts);
    }
    return status;
}

bf_status bf_gather_own_shares(bigfft_plan *plan)
{
    const bigfft_options *options = &plan->options;
    const bf_team *team = &plan->resources.team;
    bool has_ranges = false;
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++)
        has_ranges |= options->box_dimensions[side] || options->ghost_dimensions[side];
    size_t ranks = (size_t)team->ranks,
           ranges = has_ranges * ranks * (size_t)plan->problem.shape.axes;
    plan->borders = calloc(BF_SIDES * (ranks + 1), sizeof *plan->borders);
    plan->boxes = calloc(ranges * 2 * BF_SIDES + 1, sizeof *plan->boxes);
    bf_status status = bf_agree(team->comm, plan->borders && plan->boxes
                                                ? BF_OK
                                                : bf_fail(BF_NO_MEMORY, "cannot allocate a plan"));
    for (bf_side side = BF_SOURCE; side < BF_SIDES && !status; side++)
        status = gather_side(plan, side, plan->borders + side * (ranks + 1),
                             plan->boxes + side * ranges, plan->boxes + (BF_SIDES + side) * ranges);
    return status;
}
