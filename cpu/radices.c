#include "cpu/radices.h"

#include "core/element.h"
#include "core/factors.h"
#include "cpu/nonsmooth.h"

#include <stdlib.h>

static void add_levels(bf_radices *radices, int radix, int count)
{
    for (; count > 0; count--) {
        int level = radices->levels++;
        radices->radix[level] = radix;
        radices->span[level + 1] = radices->span[level] * radix;
        radices->shift[level + 1] = radices->shift[level] + radix - 1;
    }
}

/* The first and the last levels get the largest butterflies that can be fused with loads and
 * stores: radix 8, as far as the length has factors of two. */
bf_radices bf_radices_of(int64_t length)
{
    bf_radices radices = {.length = length, .span = {1}};
    if (!bf_is_smooth(length))
        return radices;
    int times[BF_LARGEST_RADIX + 1] = {0};
    bf_factors factors = bf_factorise(length);
    for (int i = 0; i < factors.count; i++)
        times[factors.prime[i]]++;
    int last_twos = (int)bf_min(times[2], 3), first_odd = times[7] ? 7 : times[5] ? 5 : 3;
    if (times[2] >= 6 || !times[first_odd]) {
        add_levels(&radices, 2, times[2] - last_twos);
        radices.first_butterfly = times[2] >= 6 || (bf_is_pow2(length) && length >= 8) ? 3 : 0;
        times[2] = last_twos;
    } else {
        add_levels(&radices, first_odd, radices.first_butterfly = 1);
        times[first_odd]--;
    }
    const int rest[] = {13, 11, 3, 5, 7, 2};
    for (int i = 0; i < BF_COUNT(rest); i++)
        add_levels(&radices, rest[i], times[rest[i]]);
    bool odd_end = !last_twos && length > 1 && radices.radix[radices.levels - 1] <= BF_FUSED_RADIX;
    radices.last_butterfly = radices.levels - last_twos - odd_end;
    return radices;
}

static int64_t table_bytes(const bf_radices *radices, bf_precision precision)
{
    return (radices->length + radices->shift[radices->levels]) * bf_element_bytes(precision);
}

int64_t bf_radices_bytes(const bf_radices *radices, bf_precision precision)
{
    if (!bf_is_smooth(radices->length))
        return bf_nonsmooth_plan_bytes(radices->length);
    return table_bytes(radices, precision) + radices->length * (int64_t)sizeof *radices->position;
}

static void fill_tables(bf_radices *radices, bf_precision precision, int threads)
{
    int64_t length = radices->length, filled = 1;
    for (int level = 0; level < radices->levels; level++) {
        int64_t radix = radices->radix[level], span = radices->span[level];
        for (int64_t u = 1; u < radix; u++) {
            bf_set_element(radices->table, length + radices->shift[level] + u - 1, precision,
                           bf_root(u, radix));
#pragma omp parallel for num_threads(threads) if (span >= BF_ROOTS_FOR_THREADS)
            for (int64_t j = 0; j < span; j++)
                bf_set_element(radices->table, u * span + j, precision,
                               bf_root(u * j, radix * span));
        }
    }
    /* Digit reversal: the last level joins the subsequences that differ in the lowest digit of a
     * point's index, so that digit moves a point the furthest. */
    radices->position[0] = 0;
    for (int level = radices->levels - 1; level >= 0; filled *= radices->radix[level--])
        for (int64_t n = filled; n < filled * radices->radix[level]; n++)
            radices->position[n] = radices->position[n - filled] + (int32_t)radices->span[level];
}

bool bf_radices_init(bf_radices *radices, bf_precision precision, int threads)
{
    if (!bf_is_smooth(radices->length))
        return (radices->fftw =
                    bf_nonsmooth_plan((bf_line){BF_COMPLEX_DFT, false, radices->length}));
    radices->table = malloc((size_t)table_bytes(radices, precision));
    radices->position = malloc((size_t)radices->length * sizeof *radices->position);
    if (radices->table && radices->position)
        fill_tables(radices, precision, threads);
    return radices->table && radices->position;
}

void bf_radices_release(bf_radices *radices)
{
    free(radices->table);
    free(radices->position);
    bf_nonsmooth_forget(radices->fftw);
    *radices = (bf_radices){0};
}
