#include "core/layout.h"

/* From an index to its position, and back. */
static int64_t swap_digits(const bf_layout *layout, int64_t number)
{
    if (!layout->outer)
        return number;
    int64_t row = layout->shares.total / layout->outer;
    int64_t high = number / row, low = number % layout->outer;
    return number + (low - high) * (row - 1);
}

int64_t bf_layout_index(const bf_layout *layout, int rank, int64_t local)
{
    if (layout->shares.cyclic)
        return rank + local * layout->shares.holders;
    return swap_digits(layout, bf_block_of(layout->shares, rank).begin + local);
}

int64_t bf_layout_run(const bf_layout *layout, int rank, int64_t local, int64_t *step)
{
    bf_range block = bf_block_of(layout->shares, rank);
    int64_t left = bf_max(bf_length(block) - local, 0);
    *step = layout->shares.cyclic ? layout->shares.holders : 1;
    if (layout->outer <= 1)
        return left;
    *step = layout->shares.total / layout->outer;
    return bf_min(left, layout->outer - (block.begin + local) % layout->outer);
}

static int holder_of(const bf_shares *shares, int64_t position)
{
    if (!shares->borders)
        return (int)(position / shares->block);
    int low = 0;
    for (int high = shares->holders; high - low > 1;) {
        int middle = low + (high - low) / 2;
        *(shares->borders[middle] <= position ? &low : &high) = middle;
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
    int64_t position = swap_digits(layout, index);
    int rank = holder_of(shares, position);
    *local = position - bf_block_of(*shares, rank).begin;
    return rank;
}
