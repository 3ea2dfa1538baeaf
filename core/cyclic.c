#include "core/cyclic.h"

static int64_t start_of(const bf_region *region, int64_t run)
{
    return region->origin + run / region->count[1] * region->stride[0] +
           run % region->count[1] * region->stride[1];
}

/* In the holder's array. */
static bf_range held_of(bf_cyclic_part part, int64_t start)
{
    return (bf_range){bf_cyclic_below(part.holders, part.holder, start),
                      bf_cyclic_below(part.holders, part.holder, start + part.region->count[2])};
}

int64_t bf_cyclic_count(bf_cyclic_part part, int64_t runs)
{
    int64_t width = part.region->count[2], count = 0;
    if (width % part.holders == 0)
        return runs * (width / part.holders);
    for (int64_t run = 0; run < runs; run++)
        count += bf_length(held_of(part, start_of(part.region, run)));
    return count;
}

void bf_cyclic_copy(bf_cyclic_part part, bf_range runs, char *message, char *memory,
                    bf_cyclic_memory kind, int64_t element_bytes, bf_copy_direction direction)
{
    int64_t step = (kind == BF_IN_PANEL ? part.holders : 1) * element_bytes;
    message += bf_cyclic_count(part, runs.begin) * element_bytes;
    for (int64_t run = runs.begin; run < runs.end; run++) {
        int64_t start = start_of(part.region, run);
        bf_range held = held_of(part, start);
        if (!bf_length(held))
            continue;
        int64_t within = part.holder + held.begin * part.holders - start;
        int64_t offset = kind == BF_IN_PANEL ? run * part.region->count[2] + within : held.begin;
        char *first = memory + offset * element_bytes;
        if (direction == BF_PACK)
            bf_copy_run(message, element_bytes, first, step, bf_length(held), element_bytes);
        else
            bf_copy_run(first, step, message, element_bytes, bf_length(held), element_bytes);
        message += bf_length(held) * element_bytes;
    }
}
