#include "core/layout.h"

/* Reverses the digits of a number whose outer ones have `high` and `low` values. */
static int64_t swap_digits(const bf_layout *layout, int64_t number, int64_t high, int64_t low)
{
    if (!layout->outer)
        return number;
    int64_t middle = layout->shares.total / high / low, rest = number / low;
    return (number % low * middle + rest % middle) * high + rest / middle;
}

int64_t bf_layout_index(const bf_layout *layout, int rank, int64_t local)
{
    if (layout->shares.cyclic)
        return rank + local * layout->shares.holders;
    return swap_digits(layout, bf_block_of(layout->shares, rank).begin + local, layout->outer,
                       layout->inner);
}

int64_t bf_layout_run(const bf_layout *layout, int rank, int64_t local, int64_t *step)
{
    bf_range block = bf_block_of(layout->shares, rank);
    int64_t left = bf_max(bf_length(block) - local, 0);
    *step = layout->shares.cyclic ? layout->shares.holders : 1;
    if (!layout->outer || layout->shares.total == 1)
        return left;
    *step = layout->shares.total / layout->inner;
    return bf_min(left, layout->inner - (block.begin + local) % layout->inner);
}

static int holder_of(const bf_shares *shares, int64_t position)
{
    if (!shares->borders)
        return (int)bf_min(position / (shares->block * shares->weight), shares->holders - 1);
    int low = 0;
    for (int high = shares->holders; high - low > 1;) {
        int middle = low + (high - low) / 2;
        *(bf_border(*shares, middle) <= position ? &low : &high) = middle;
    }
    return low;
}

int bf_layout_locate(const bf_layout *layout, int64_t index, int64_t *local)
{
    const bf_shares *shares = &layout->shares;
    if (shares->cyclic) {
        *local = index / shares->holders;
        return (int)(index % shares->holders);
    }
    int64_t position = swap_digits(layout, index, layout->inner, layout->outer);
    int rank = holder_of(shares, position);
    *local = position - bf_block_of(*shares, rank).begin;
    return rank;
}
