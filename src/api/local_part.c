/* The public queries about the elements that a rank holds, and where they lie. */
#include "src/api/plan.h"

static const bf_layout *layout_of(const bigfft_plan *plan, int side)
{
    return &plan->footprint.layout[side == BIGFFT_INPUT ? BF_SOURCE : BF_TARGET];
}

int64_t bigfft_local_count(const bigfft_plan *plan, int side)
{
    return bf_layout_count(layout_of(plan, side), plan->resources.team.rank);
}

int64_t bigfft_local_offset(const bigfft_plan *plan, int side, int64_t local)
{
    return bf_layout_address(layout_of(plan, side), plan->resources.team.rank, local);
}

int64_t bigfft_global_index(const bigfft_plan *plan, int side, int64_t local)
{
    return bf_layout_index(layout_of(plan, side), plan->resources.team.rank, local);
}

int64_t bigfft_index_run(const bigfft_plan *plan, int side, int64_t local, int64_t *step)
{
    return bf_layout_run(layout_of(plan, side), plan->resources.team.rank, local, step);
}

int bigfft_locate(const bigfft_plan *plan, int side, int64_t index, int64_t *local)
{
    if (index < 0 || index >= layout_of(plan, side)->distribution.total)
        return -1;
    return bf_layout_locate(layout_of(plan, side), index, local);
}

/* Finds this rank's box, and returns the number of its dimensions, or 0 if it has no box. They
 * start at the box's axis bf_first_box_axis. */
static int find_box(const bigfft_plan *plan, int side, bf_box *box)
{
    const bf_layout *layout = layout_of(plan, side);
    if (layout->digits.axes != plan->problem.shape.axes ||
        !bf_layout_box(layout, plan->resources.team.rank, box))
        return 0;
    return box->axes - (plan->options.fields > 1);
}

int bigfft_local_box(const bigfft_plan *plan, int side, int64_t *start, int64_t *count)
{
    bf_box box;
    int dimensions = find_box(plan, side, &box);
    const bf_box_axis *axis = box.axis + bf_first_box_axis(&plan->options);
    for (int d = 0; d < dimensions; d++) {
        start[d] = axis[d].index.begin;
        count[d] = bf_length(axis[d].index);
    }
    return dimensions;
}

int64_t bigfft_local_strides(const bigfft_plan *plan, int side, int64_t *strides)
{
    bf_box box;
    int dimensions = find_box(plan, side, &box), first = bf_first_box_axis(&plan->options);
    for (int d = 0; d < dimensions; d++)
        strides[d] = box.axis[first + d].stride;
    return dimensions && plan->options.fields > 1 ? box.axis[first ? 0 : dimensions].stride : 0;
}

/* The coefficients of types 3 and 4 stand for odd numbers of quarter waves, and a sine has no
 * constant term. */
static double wavenumber_of(const bf_shape *shape, int axis, int64_t index)
{
    bf_axis_kind kind = shape->kind[axis];
    int64_t bins = bf_axis_length(shape, axis, true);
    if (kind == BF_COMPLEX_DFT || kind >= BF_R2HC)
        return (double)(2 * index < bins ? index : index - bins);
    if (kind == BF_DST1 || kind == BF_DST2)
        return (double)index + 1;
    return (double)index + (kind >= BF_DCT3 ? 0.5 : 0);
}

int64_t bigfft_local_wavenumbers(const bigfft_plan *plan, int dimension, double *wavenumbers)
{
    bf_box box;
    if (dimension < 0 || dimension >= find_box(plan, bf_spectrum_side(plan->problem.inverse), &box))
        return -1;
    int axis = bf_first_box_axis(&plan->options) + dimension;
    bf_range indices = box.axis[axis].index;
    for (int64_t i = 0; i < bf_length(indices) && wavenumbers; i++)
        wavenumbers[i] = wavenumber_of(&plan->problem.shape, axis, indices.begin + i);
    return bf_length(indices);
}

double bigfft_round_trip_factor(const bigfft_plan *plan)
{
    return bf_round_trip_factor(&plan->problem.shape);
}

void bigfft_plan_grid(const bigfft_plan *plan, int *rows, int *columns)
{
    *columns = (int)bf_max(plan->problem.grid_columns, 1);
    *rows = plan->resources.team.ranks / *columns;
}
