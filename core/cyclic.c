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

/* The sum of floor((slope i + offset) / divisor) over 0 <= i < count. It counts the lattice points
 * under a line, and swaps the axes as Euclid's algorithm does. No argument is negative. */
static int64_t floor_sum(int64_t count, int64_t slope, int64_t offset, int64_t divisor)
{
    int64_t sum = 0;
    while (count > 0) {
        sum += count * (count - 1) / 2 * (slope / divisor) + count * (offset / divisor);
        slope %= divisor;
        int64_t top = slope * count + offset % divisor, old_divisor = divisor;
        count = top / divisor;
        offset = top % divisor;
        divisor = slope;
        slope = old_divisor;
    }
    return sum;
}

/* The holder's elements in `count` runs that start `stride` apart. The starts repeat modulo the
 * holders, and a whole period of runs has the same count. */
static int64_t count_in_runs(bf_cyclic_part part, int64_t start, int64_t count, int64_t stride)
{
    int64_t holders = part.holders, width = part.region->count[2], slope = stride % holders;
    int64_t offset = (start + holders - 1 - part.holder) % holders, total = 0;
    const int64_t lengths[] = {holders, count % holders}, times[] = {count / holders, 1};
    for (int i = 0; i < 2; i++)
        total += times[i] * (floor_sum(lengths[i], slope, offset + width % holders, holders) -
                             floor_sum(lengths[i], slope, offset, holders));
    return total + count * (width / holders);
}

int64_t bf_cyclic_count(bf_cyclic_part part, int64_t runs)
{
    const bf_region *region = part.region;
    if (!runs || region->count[2] % part.holders == 0)
        return runs * (region->count[2] / part.holders);
    const int64_t counts[] = {runs / region->count[1], region->count[1]};
    int64_t count = count_in_runs(part, start_of(region, counts[0] * counts[1]), runs % counts[1],
                                  region->stride[1]);
    int shorter = counts[1] < counts[0];
    for (int64_t i = 0; i < counts[shorter]; i++)
        count += count_in_runs(part, region->origin + i * region->stride[shorter], counts[!shorter],
                               region->stride[!shorter]);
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
