#include "sixstep/plan/layouts.h"

#include "sixstep/plan/grids.h"
#include "sixstep/plan/split.h"

/* An even count of real samples is divided in pairs, and its bins like those pairs, so that the
 * transform works in place. The last bin lies with the one before it, or on the next rank. */
bf_distribution bf_block_distribution(const bf_shape *shape, bool spectrum, int ranks)
{
    int64_t total = bf_shape_elements(shape, spectrum);
    bool in_pairs = shape->axes == 1 && bf_is_real(shape) && bf_is_plain_dft(shape);
    int64_t first = bf_axis_length(shape, 0, spectrum && !in_pairs);
    if (!in_pairs)
        return bf_with_weight(bf_equal_shares(first, ranks), total / first);
    if (first % 2)
        return bf_equal_shares(total, ranks);
    bf_distribution pairs = bf_with_weight(bf_equal_shares(first / 2, ranks), spectrum ? 1 : 2);
    pairs.total = total;
    return pairs;
}

static void lengths_of(const bf_shape *shape, bool spectrum, int64_t length[BF_MAX_AXES])
{
    for (int a = 0; a < shape->axes; a++)
        length[a] = bf_axis_length(shape, a, spectrum);
}

bf_layout bf_layout_of_shape(const bf_shape *shape, bool spectrum, bf_distribution distribution)
{
    int64_t length[BF_MAX_AXES];
    lengths_of(shape, spectrum, length);
    return bf_natural_layout(shape->axes, length, distribution);
}

/* A cyclic distribution keeps the borders of the block layout, which work arrays then have. */
bf_layout bf_cyclic_layout(const bf_shape *shape, bool spectrum, int ranks)
{
    bf_distribution distribution = bf_block_distribution(shape, spectrum, ranks);
    if (ranks > 1 && !spectrum)
        distribution = bf_equal_shares(distribution.total, ranks);
    distribution.kind = ranks > 1 ? BF_CYCLIC : BF_CONTIGUOUS;
    return bf_layout_of_shape(shape, spectrum, distribution);
}

bf_layout bf_transposed_layout_of_shape(const bf_shape *shape, bool spectrum, int ranks)
{
    bf_distribution shares = bf_block_distribution(shape, spectrum, ranks);
    bf_split split = bf_is_real(shape) || !bf_is_plain_dft(shape)
                         ? (bf_split){0}
                         : bf_transposed_split(shares.total, ranks);
    if (!split.a)
        return bf_natural_layout(1, &shares.total, shares);
    return bf_transposed_layout(3, (int64_t[]){split.b, split.m, split.a}, 0, 2, shares);
}

/* A spectrum of two axes is divided along its second only, by all ranks. */
bf_layout bf_pencil_layout(const bf_shape *shape, bool spectrum, bool transposed, bf_grid grid)
{
    int64_t length[BF_MAX_AXES] = {0};
    lengths_of(shape, spectrum, length);
    int first = grid.first_axis + transposed;
    int columns = first + 1 < grid.first_axis + grid.axes ? grid.columns : 1;
    bf_distribution boxes =
        bf_grid_boxes(shape->axes, length, grid.ranks, columns, (int[]){first, first + 1});
    boxes.order[grid.first_axis] = first;
    boxes.order[first] = grid.first_axis;
    return bf_natural_layout(shape->axes, length, boxes);
}

bf_layout bf_simplified_layout(bf_layout layout)
{
    const bf_distribution *boxes = &layout.distribution;
    if (boxes->kind != BF_BOXES || boxes->boxes || boxes->ghosts || boxes->columns > 1 ||
        boxes->order[0] != boxes->divided[0] || boxes->divided[0] > 1)
        return layout;
    bool transposed = boxes->order[0] == 1;
    for (int a = 0; a < boxes->axes; a++)
        if (boxes->padding[a] || boxes->order[a] != (transposed && a < 2 ? !a : a))
            return layout;
    bf_distribution shares = bf_equal_shares(boxes->total, boxes->owners);
    shares.weight = boxes->weight;
    shares.spacing = boxes->spacing;
    shares.borders = boxes->borders;
    return transposed ? bf_transposed_layout(boxes->axes, boxes->length, 0, 1, shares)
                      : bf_natural_layout(boxes->axes, boxes->length, shares);
}
