#include "sixstep/plan/layouts.h"

#include "sixstep/plan/split.h"

/* An even count of real samples is divided in pairs, and its bins like those pairs, so that the
 * transform works in place. The last bin lies with the one before it, or on the next rank. */
bf_distribution bf_block_distribution(const bf_shape *shape, bool spectrum, int ranks)
{
    int64_t total = bf_shape_elements(shape, spectrum), first = shape->length[0];
    if (shape->axes > 1 || !bf_is_real(shape))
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
    int64_t length[BF_MAX_AXES] = {0};
    lengths_of(shape, spectrum, length);
    if (shape->axes > 1)
        return bf_transposed_layout(
            shape->axes, length, 0, 1,
            bf_with_weight(bf_equal_shares(length[1], ranks), shares.total / length[1]));
    bf_split split = bf_is_real(shape) ? (bf_split){0} : bf_transposed_split(length[0], ranks);
    if (!split.a)
        return bf_natural_layout(1, length, shares);
    return bf_transposed_layout(3, (int64_t[]){split.b, split.m, split.a}, 0, 2, shares);
}
