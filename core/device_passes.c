#include "core/device_passes.h"

#include "core/factors.h"

/* Fewer columns than this fill no vector and no cache line. */
enum { FEW_COLUMNS = 4 };

bf_pass bf_dense_pass(const bf_pass *pass)
{
    bf_pass dense = *pass;
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        const bf_box box = bf_pass_box(pass, side);
        int order[BF_MAX_AXES];
        int64_t stride = 1;
        bf_box_sort_axes(&box, order);
        for (int a = BF_AXES - 1; a >= 0; a--) {
            dense.axis[order[a]].stride[side] = stride;
            stride *= dense.axis[order[a]].count;
        }
        dense.origin[side] = 0;
    }
    return dense;
}

/* Divides a length into few factors within the limit, two at least unless it is prime, and returns
 * their number. Each prime, from the largest on, joins the factor that is least so far. */
static int split_length(int64_t length, int64_t limit, int64_t *factor)
{
    const bf_factors primes = bf_factorise(length);
    for (int count = (int)bf_clamp(primes.count, 1, 2);; count++) {
        bool fits = true;
        for (int f = 0; f < count; f++)
            factor[f] = 1;
        for (int p = primes.count - 1; p >= 0; p--) {
            int64_t *smallest = factor;
            for (int f = 1; f < count; f++)
                smallest = factor[f] < *smallest ? &factor[f] : smallest;
            fits &= *smallest == 1 || *smallest * primes.prime[p] <= limit;
            *smallest *= primes.prime[p];
        }
        if (fits)
            return count;
    }
}

/* Columns should be many, and adjacent in the source or else in the target. */
static bool makes_better_columns(const bf_axis *one, const bf_axis *other, bf_side side)
{
    if (bf_min(one->count, FEW_COLUMNS) != bf_min(other->count, FEW_COLUMNS))
        return one->count > other->count;
    return one->stride[side] < other->stride[side];
}

static void choose_columns(bf_device_pass *pass)
{
    bf_axis *axis = pass->axis;
    bf_side side = axis[BF_POINTS].stride[BF_SOURCE] == 1 ? BF_TARGET : BF_SOURCE;
    for (int a = BF_COLUMNS + 1; a < BF_DEVICE_AXES; a++) {
        for (int at = a; at > BF_COLUMNS && makes_better_columns(&axis[at], &axis[at - 1], side);
             at--) {
            bf_axis better = axis[at];
            axis[at] = axis[at - 1];
            axis[at - 1] = better;
        }
    }
}

/* A Stockham pass joins R DFTs of s points into one. For bin j < s and subsequence r < L / (s R),
 *
 *   target[(r R + k) s + j] = sum over p < R of source[p L / R + r s + j] w_(sR)^(p j) w_R^(p k)
 *
 * Point p stands for an offset of p L / (s R) in the long DFT, and takes that part of its twiddle.
 * Only the first pass reads the source's order of axes. */
static bf_device_pass stockham_pass(const bf_pass *whole, int64_t span, int64_t radix)
{
    const bf_axis *points = &whole->axis[BF_POINTS];
    bf_side read = span > 1 ? BF_TARGET : BF_SOURCE;
    int64_t rest = points->count / (span * radix), from = points->stride[read],
            to = points->stride[BF_TARGET];
    bool twiddled = bf_pass_is_twiddled(whole);
    int64_t order = twiddled ? whole->order : points->count;
    bf_device_pass pass = {.axis = {{radix, {rest * span * from, span * to}, 0},
                                    {span, {from, to}, order / (span * radix)},
                                    {rest, {span * from, radix * span * to}, 0}},
                           .twiddle = whole->twiddle * rest,
                           .order = twiddled || span > 1 ? order : 0,
                           .inverse = whole->inverse,
                           .scale = rest == 1 ? whole->scale : 1};
    for (bf_axis_name a = BF_LANES; a < BF_AXES; a++) {
        const bf_axis *axis = &whole->axis[a];
        pass.axis[BF_DEVICE_AXES - BF_AXES + a] = (bf_axis){
            axis->count, {axis->stride[read], axis->stride[BF_TARGET]}, axis->twiddle * rest};
    }
    choose_columns(&pass);
    return pass;
}

static bool keeps_places(const bf_device_pass *pass)
{
    bool same = true;
    for (const bf_axis *axis = pass->axis; axis < pass->axis + BF_DEVICE_AXES; axis++)
        same &= axis->count == 1 || axis->stride[BF_SOURCE] == axis->stride[BF_TARGET];
    return same;
}

/* The passes alternate between the buffers. The last one ends in buffer 0 if it can, which it may
 * do in place. */
static void add_axis(const bf_pass *whole, bf_longest_dfts longest, bf_device_passes *list)
{
    const bf_axis *points = &whole->axis[BF_POINTS];
    bool rows = points->stride[BF_SOURCE] == 1 && points->stride[BF_TARGET] == 1;
    int64_t radix[BF_MAX_DEVICE_PASSES] = {points->count}, span = 1;
    int count = points->count <= (rows ? longest.row : longest.column)
                    ? 1
                    : split_length(points->count, longest.factor, radix);
    for (int p = 0; p < count; span *= radix[p++]) {
        bf_device_pass *pass = &list->pass[list->count++];
        *pass = stockham_pass(whole, span, radix[p]);
        pass->buffer[BF_SOURCE] = p % 2;
        pass->buffer[BF_TARGET] = p % 2 == 0 && !(p == count - 1 && keeps_places(pass));
    }
}

void bf_list_device_passes(const bf_pass *dense, const bf_shape *shape, bf_longest_dfts longest,
                           bf_device_passes *list)
{
    list->count = 0;
    if (!shape->axes)
        add_axis(dense, longest, list);
    int64_t inner = 1;
    for (int a = shape->axes - 1; a >= 0; inner *= shape->length[a--]) {
        int64_t length = shape->length[a], plane = length * inner;
        const bf_pass pass = {.axis = {{length, {inner, inner}, 0},
                                       {inner, {1, 1}, 0},
                                       {bf_pass_elements(dense) / plane, {plane, plane}, 0}},
                              .inverse = dense->inverse,
                              .scale = list->count ? 1 : dense->scale};
        if (shape->kind[a] != BF_NO_TRANSFORM && length > 1)
            add_axis(&pass, longest, list);
    }
}
