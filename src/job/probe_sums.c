/* The sums have three levels, which keeps their rounding error below the transform's. A block of up
 * to BLOCK elements is summed in double, in many short partial sums. A span of up to BLOCKS blocks
 * is summed in long double, and so are the spans.
 *
 * An element is multiplied by the product of its axes' basis functions. A span runs along one axis,
 * the span axis, and takes in the whole of any short axes that lie within that in memory. Along the
 * span axis the basis function is an exponential, with w(i + j) = w(i) w(j), so each level can take
 * its factor from a table. A cosine is the sum of two exponentials, and takes a sweep for each. */
#include "src/job/probe_sums.h"

#include "core/element.h"
#include "core/hash.h"
#include "core/median.h"
#include "core/sweep.h"

#include <math.h>
#include <string.h>

enum {
    BLOCK = BF_PROBE_BLOCK,
    BLOCKS = BF_PROBE_BLOCKS,
    DOTS = 2 * BF_PROBES,
    WIDTH = BF_PROBE_WIDTH
};

/* The longest run of evenly spaced indices at the start of a range of local positions. */
static bf_index_run first_run(const bf_probe_tables *tables, const bf_array_view *array,
                              bf_range local)
{
    return tables->axes.is_box ? (bf_index_run){local.begin, 1, bf_length(local)}
                               : bf_first_run(array, local);
}

/* A pseudo-random number below `count`. Three of the five probes get an odd number, which tells
 * apart any two positions of a power-of-two length, or failing that any number but 0. */
static int64_t pick(int seed, int probe, int64_t count)
{
    bool odd = probe % 2 == 0;
    uint64_t number = (bf_scramble(~(uint64_t)probe - (uint64_t)seed) | odd) % (uint64_t)count;
    return number == 0 && odd && count > 1 ? 1 : (int64_t)number;
}

/* The coordinate of a domain's point along one axis, or 0 if the axis is not transformed. The
 * points avoid the edges of half a spectrum, because an inverse transform ignores a part of those.
 */
static int64_t point_coordinate(const bf_shape *shape, bool spectrum, int probe, int axis)
{
    int seed = 1 + BF_PROBES * (shape->axes - 1 - axis);
    int64_t inside = (shape->length[axis] - 1) / 2;
    if (shape->kind[axis] == BF_NO_TRANSFORM)
        return 0;
    if (spectrum && shape->kind[axis] == BF_REAL_DFT && inside)
        return 1 + pick(seed, probe, inside);
    return pick(seed, probe, bf_axis_length(shape, axis, spectrum));
}

/* The weights differ, so that exchanging two transforms changes the sum. Their magnitudes are
 * within 2% of 1, so that the norm hardly changes. */
static double weight_of_transform(int64_t number)
{
    uint64_t bits = bf_scramble((uint64_t)number);
    double size = 1 + 0x1p-21 * (int16_t)bits;
    return !number ? 1 : bits >> 63 ? size : -size;
}

static bool is_cosine_or_sine(const bf_probe_tables *tables, int a)
{
    return bf_is_cosine_or_sine(tables->shape->kind[tables->axes.axis[a]]);
}

/* The product of one probe's basis functions at an index, over the axes from `first` to `last`. */
static long double complex basis(const bf_probe_tables *tables, int probe, int64_t index, int first,
                                 int last)
{
    const long double full_turn = 6.28318530717958647692528676655900577L;
    long double amplitude = 1, turns = 0;
    int64_t coordinate[BF_MAX_AXES] = {0};
    bf_split_index(&tables->axes, index, coordinate);
    for (int a = first; a <= last; a++) {
        int64_t own = coordinate[a], other = tables->frequency[probe][a];
        long double phase =
            bf_basis_phase(tables->shape, tables->axes.axis[a], tables->spectrum ? other : own,
                           tables->spectrum ? own : other);
        if (!is_cosine_or_sine(tables, a))
            turns += tables->spectrum ? phase : -phase;
        else if (a == tables->span_axis)
            turns += tables->sign * phase;
        else
            amplitude *= 2 * cosl(full_turn * phase);
    }
    long double angle = full_turn * (turns - rintl(turns));
    return amplitude * cosl(angle) + amplitude * sinl(angle) * I;
}

static void describe_axes(bf_probe_tables *tables)
{
    const bf_shape *shape = tables->shape;
    int64_t transform_stride[BF_MAX_AXES], points = 1;
    tables->transforms = 1;
    for (int axis = shape->axes - 1; axis >= 0; axis--) {
        bool counts_transforms = shape->kind[axis] == BF_NO_TRANSFORM;
        transform_stride[axis] = counts_transforms ? tables->transforms : 0;
        tables->transforms *= counts_transforms ? shape->length[axis] : 1;
    }
    for (int a = shape->axes - 1; a >= 0; a--) {
        int axis = tables->axes.axis[a];
        tables->edges[a] = bf_edges_of_axis(shape, axis, tables->spectrum);
        tables->transform_stride[a] = transform_stride[axis];
        if (transform_stride[axis])
            continue;
        tables->point_stride[a] = points;
        for (int probe = 0; probe < BF_PROBES; probe++) {
            tables->frequency[probe][a] = point_coordinate(shape, !tables->spectrum, probe, axis);
            tables->point[probe] += point_coordinate(shape, tables->spectrum, probe, axis) * points;
        }
        points *= bf_axis_length(shape, axis, tables->spectrum);
    }
}

/* In a box, a block consists of whole subarrays of the last axes where those are short. */
static void choose_blocks(bf_probe_tables *tables, bool within_rows)
{
    const bf_local_axes *axes = &tables->axes;
    int along = axes->count - 1;
    while (!within_rows && along > 0 && axes->stride[along - 1] <= BLOCK)
        along--;
    tables->span_axis = along;
    tables->block = BLOCK / axes->stride[along] * axes->stride[along];
}

static void fill_tables(bf_probe_tables *tables, const bf_array_view *array,
                        const bf_local_axes *axes, bool within_rows, int sign)
{
    *tables = (bf_probe_tables){.shape = &array->run->problem.shape,
                                .spectrum = array->spectrum,
                                .axes = *axes,
                                .sign = sign};
    describe_axes(tables);
    choose_blocks(tables, within_rows);
    if (!array->count)
        return;
    int64_t step = tables->step =
        bf_max(first_run(tables, array, (bf_range){0, array->count}).step, 1);
    int along = tables->span_axis, last = tables->axes.count - 1;
    for (int probe = 0; probe < BF_PROBES; probe++) {
        /* The tables hold the span axis's exponential relative to that at the span's start. */
        long double complex from_start = conjl(basis(tables, probe, 0, along, along));
        for (int j = 0; j < BLOCK; j++) {
            long double complex w = from_start * basis(tables, probe, j * step, along, last);
            bf_probe_vector *row = &tables->within[2 * j / WIDTH][2 * probe];
            int lane = 2 * j % WIDTH;
            row[0][lane] = row[1][lane + 1] = (double)creall(w);
            row[1][lane] = (double)cimagl(w);
            row[0][lane + 1] = -row[1][lane];
        }
        for (int64_t b = 0; b < BLOCKS; b++)
            tables->across[b][probe] =
                from_start * basis(tables, probe, b * tables->block * step, along, along);
    }
}

void bf_prepare_probe_sweeps(bf_probe_sweeps *sweeps, const bf_array_view *array,
                             const bf_local_axes *axes, bool within_rows)
{
    fill_tables(sweeps->tables, array, axes, within_rows, 1);
    sweeps->count = is_cosine_or_sine(sweeps->tables, sweeps->tables->span_axis) ? 2 : 1;
    if (sweeps->count == 2)
        fill_tables(sweeps->tables + 1, array, axes, within_rows, -1);
}

/* How many elements of a run come before its axis `a` wraps around. The run starts at these
 * coordinates, and at the start of the axes within `a`. */
static int64_t elements_along(const bf_local_axes *axes, int a, const int64_t *coordinate,
                              bf_index_run run)
{
    int64_t indices = (axes->start[a] + axes->length[a] - coordinate[a]) * axes->stride[a];
    return bf_min(run.count, run.step > 1 ? bf_ceil_div(indices, run.step) : indices);
}

/* Fills `dots` with a block's dot products with `within`, followed by its sum of squares. */
BF_SWEEP static void sum_block(const bf_probe_tables *tables, const double *block, double *dots)
{
    bf_probe_vector sums[DOTS + 1] = {{0}};
    for (int64_t i = 0; i < 2 * BLOCK / WIDTH; i++) {
        bf_probe_vector x;
        memcpy(&x, block + i * WIDTH, sizeof x);
#pragma GCC unroll 16
        for (int d = 0; d < DOTS; d++)
            sums[d] += x * tables->within[i][d];
        sums[DOTS] += x * x;
    }
#pragma GCC unroll 16
    for (int d = 0; d <= DOTS; d++) {
        bf_probe_vector s = sums[d];
        dots[d] = ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
    }
}

static inline __attribute__((always_inline)) void
widen_reals(const void *data, bf_precision precision, int64_t count, double *block)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        block[2 * i] = bf_real_at(data, i, precision);
        block[2 * i + 1] = 0;
    }
}

/* Copies elements of any kind into a block of complex doubles, and pads the block with zeros. */
BF_SWEEP static void widen(const void *data, bf_element_kind kind, int64_t count, double *block)
{
    if (kind.parts == 2 && kind.precision == BF_DOUBLE) {
        memcpy(block, data, 2 * sizeof *block * (size_t)count);
    } else if (kind.parts == 2) {
#pragma omp simd
        for (int64_t i = 0; i < 2 * count; i++)
            block[i] = ((const float *)data)[i];
    } else if (kind.precision == BF_DOUBLE) {
        widen_reals(data, BF_DOUBLE, count, block);
    } else {
        widen_reals(data, BF_SINGLE, count, block);
    }
    memset(block + 2 * count, 0, 2 * sizeof *block * (size_t)(BLOCK - count));
}

/* The factors on the elements of a block. */
typedef struct {
    bool all_ones;            /* if so, the arrays are not filled */
    double factor[BLOCK];     /* the weight of the element's transform */
    double edge_share[BLOCK]; /* a half for each axis on whose edge the element lies */
    bool unpaired[BLOCK];     /* whether one of those axes is that of half a spectrum */
} block_weights;

static void add_value(const bf_array_view *array, const void *data, int64_t element, double weight,
                      long double value[2])
{
    for (int part = 0; part < array->kind.parts; part++)
        value[part] += (long double)weight *
                       bf_real_at(data, element * array->kind.parts + part, array->kind.precision);
}

/* Weighs the elements of a block, from `first` on, that lie in one row along the last axis, and
 * adds those at this domain's points to the values. Returns how many elements that were. */
static int64_t weigh_row(const bf_probe_tables *tables, const bf_array_view *array,
                         const void *data, bf_index_run run, int64_t first, block_weights *weights,
                         bf_probe_totals *sums)
{
    const bf_local_axes *axes = &tables->axes;
    int last = axes->count - 1;
    int64_t coordinate[BF_MAX_AXES], transform = 0, point = 0;
    bf_index_run row = {run.index + first * run.step, run.step, run.count - first};
    bf_split_index(axes, row.index, coordinate);
    double edge_share = 1;
    bool unpaired = false;
    for (int a = 0; a <= last; a++) {
        transform += coordinate[a] * tables->transform_stride[a];
        point += coordinate[a] * tables->point_stride[a];
        if (a < last && bf_is_edge(tables->edges[a], coordinate[a])) {
            edge_share /= 2;
            unpaired |= !is_cosine_or_sine(tables, a);
        }
    }
    int64_t count = elements_along(axes, last, coordinate, row);
    int64_t transform_step = run.step * tables->transform_stride[last];
    double weight = weight_of_transform(transform), *factor = weights->factor + first;
    bool edges_are_unpaired = !is_cosine_or_sine(tables, last);
    for (int64_t i = 0; i < count; i++) {
        bool edge = bf_is_edge(tables->edges[last], coordinate[last] + i * run.step);
        factor[i] = transform_step ? weight_of_transform(transform + i * transform_step) : weight;
        weights->edge_share[first + i] = edge ? edge_share / 2 : edge_share;
        weights->unpaired[first + i] = unpaired || (edge && edges_are_unpaired);
    }
    for (int64_t probe = 0; probe < BF_PROBES && tables->transforms > 1; probe++) {
        /* A row either crosses many transforms at one point, or many points of one transform. */
        int64_t distance = tables->point[probe] - point;
        for (int64_t i = 0; transform_step && !distance && i < count; i++)
            add_value(array, data, first + i, factor[i], &sums->value[2 * probe]);
        if (!transform_step && distance >= 0 && distance < count * run.step &&
            (run.step == 1 || distance % run.step == 0))
            add_value(array, data, first + (run.step == 1 ? distance : distance / run.step), weight,
                      &sums->value[2 * probe]);
    }
    return count;
}

/* Whether a block, which is `part` of a span that starts at these coordinates, may have an edge. */
static bool may_have_edge(const bf_probe_tables *tables, const int64_t *coordinate, bf_range part)
{
    int along = tables->span_axis;
    for (int a = 0; a < tables->axes.count; a++) {
        bf_edges edges = tables->edges[a];
        if (edges.first < 0 && edges.last < 0)
            continue;
        int64_t first = coordinate[a], last = coordinate[a];
        if (a == along) {
            first += part.begin * tables->step / tables->axes.stride[a];
            last += (part.end - 1) * tables->step / tables->axes.stride[a];
        }
        if (a > along || bf_is_edge(edges, first) || bf_is_edge(edges, last))
            return true;
    }
    return false;
}

/* Fills `dots` for a block's elements times their weights and `scale`. Edges have no mirror images,
 * so they count half in the dot products. They count fully in the sum of squares, except those of
 * half a spectrum, whose sums are all doubled in the end. */
static void sum_weighted(const bf_probe_tables *tables, const bf_array_view *array,
                         const void *data, int64_t count, const block_weights *weights,
                         double scale, double dots[DOTS + 1])
{
    double block[2 * BLOCK], missing_squares = 0;
    widen(data, array->kind, count, block);
    for (int i = 0; scale != 1 && i < 2 * BLOCK; i++)
        block[i] *= scale;
    for (int64_t i = 0; !weights->all_ones && i < count; i++) {
        double *x = &block[2 * i], share = weights->edge_share[i];
        x[0] *= weights->factor[i] * share;
        x[1] *= weights->factor[i] * share;
        if (share < 1)
            missing_squares += ((weights->unpaired[i] ? 0.5 : 1) / (share * share) - 1) *
                               (x[0] * x[0] + x[1] * x[1]);
    }
    sum_block(tables, block, dots);
    dots[DOTS] += missing_squares;
}

/* Sums and squares leave the range of double before the data does. A block of very large or very
 * small values is therefore summed again, scaled by a power of two. Returns the factor that undoes
 * the scaling of the dot products. */
static double sum_in_range(const bf_probe_tables *tables, const bf_array_view *array,
                           const void *data, int64_t count, const block_weights *weights,
                           double dots[DOTS + 1])
{
    sum_weighted(tables, array, data, count, weights, 1, dots);
    if (dots[DOTS] > 1e-280 && dots[DOTS] < 1e280)
        return 1;
    double scale = dots[DOTS] < 1 ? 0x1p600 : 0x1p-600;
    sum_weighted(tables, array, data, count, weights, scale, dots);
    return 1 / scale;
}

/* Adds the span at the start of a range of local positions to the totals, and returns its length.
 */
static int64_t sum_span(const bf_probe_tables *tables, const bf_array_view *array, bf_range local,
                        bf_probe_totals *sums)
{
    bf_index_run span = first_run(tables, array, local);
    int64_t coordinate[BF_MAX_AXES];
    bf_split_index(&tables->axes, span.index, coordinate);
    span.count = span.step == tables->step
                     ? elements_along(&tables->axes, tables->span_axis, coordinate, span)
                     : 1;
    double dots[BLOCKS][DOTS + 1], units[BLOCKS], packed[2 * BLOCK];
    block_weights weights = {0};
    int64_t blocks = bf_ceil_div(span.count, tables->block);
    for (int64_t b = 0; b < blocks; b++) {
        bf_range part = bf_part((bf_range){0, span.count}, tables->block, b);
        bf_index_run run = {span.index + part.begin * span.step, tables->step, bf_length(part)};
        bf_range elements = {local.begin + part.begin, local.begin + part.end};
        if (array->padded)
            bf_copy_elements(array, elements, packed, false);
        const void *data =
            array->padded ? (void *)packed : bf_element_address(array, elements.begin);
        weights.all_ones = tables->transforms == 1 && !may_have_edge(tables, coordinate, part);
        for (int64_t done = 0; !weights.all_ones && done < run.count;)
            done += weigh_row(tables, array, data, run, done, &weights, sums);
        units[b] = sum_in_range(tables, array, data, run.count, &weights, dots[b]);
        sums->energy += (long double)dots[b][DOTS] * units[b] * units[b];
    }
    for (int64_t probe = 0; probe < BF_PROBES; probe++) {
        long double re = 0, im = 0;
        for (int64_t b = 0; b < blocks; b++) {
            long double complex w = tables->across[b][probe] * units[b];
            re += dots[b][2 * probe] * creall(w) - dots[b][2 * probe + 1] * cimagl(w);
            im += dots[b][2 * probe] * cimagl(w) + dots[b][2 * probe + 1] * creall(w);
        }
        long double complex sum =
            (re + im * I) * basis(tables, (int)probe, span.index, 0, tables->span_axis);
        sums->sum[2 * probe] += creall(sum);
        sums->sum[2 * probe + 1] += cimagl(sum);
    }
    return span.count;
}

/* The second sweep of a cosine adds to the sums only. */
void bf_probe_range(const bf_probe_sweeps *sweeps, const bf_array_view *array, bf_range local,
                    bf_probe_totals *sums)
{
    int64_t most = bf_probe_span(sweeps);
    bf_probe_totals mirrored = {0};
    for (int64_t s = 0; s < bf_ceil_div(bf_length(local), most); s++)
        for (int sweep = 0; sweep < sweeps->count; sweep++)
            for (bf_range left = bf_part(local, most, s); bf_length(left);)
                left.begin +=
                    sum_span(&sweeps->tables[sweep], array, left, sweep ? &mirrored : sums);
    for (int dot = 0; dot < DOTS; dot++)
        sums->sum[dot] += mirrored.sum[dot];
}

void bf_add_probe_totals(bf_probe_totals *sums, const bf_probe_totals *more)
{
    for (int dot = 0; dot < DOTS; dot++) {
        sums->sum[dot] += more->sum[dot];
        sums->value[dot] += more->value[dot];
    }
    sums->energy += more->energy;
}

/* With many transforms, weighing finds the values. With one, each is a single element. */
int64_t bf_picked_index(const bf_array_view *array, int pick)
{
    const bf_shape *shape = &array->run->problem.shape;
    if (pick < BF_SAMPLED_MAGNITUDES)
        return (int64_t)(bf_scramble((uint64_t)pick + 1) %
                         (uint64_t)bf_shape_elements(shape, array->spectrum));
    int64_t index = 0;
    for (int a = 0; a < shape->axes; a++)
        index = index * bf_view_length(array, a) +
                point_coordinate(shape, array->spectrum, pick - BF_SAMPLED_MAGNITUDES, a);
    return bf_transform_count(shape) == 1 ? index : -1;
}

void bf_take_picked(const bf_array_view *array, int pick, int64_t local, bf_probe_sums *sums)
{
    long double value[2] = {0};
    bool sampled = pick < BF_SAMPLED_MAGNITUDES;
    add_value(array, bf_element_address(array, local), 0, 1,
              sampled ? value : &sums->totals.value[2 * (ptrdiff_t)(pick - BF_SAMPLED_MAGNITUDES)]);
    if (sampled)
        sums->magnitude[pick] = hypot((double)value[0], (double)value[1]);
}

/* The factor on a sum or a value at one of a domain's points; see probe.h. */
static long double orthogonal_scale(const bf_shape *shape, bool spectrum, int probe)
{
    long double share = 1;
    for (int a = 0; a < shape->axes; a++)
        if (bf_is_cosine_or_sine(shape->kind[a]) &&
            bf_is_edge(bf_edges_of_axis(shape, a, spectrum),
                       point_coordinate(shape, spectrum, probe, a)))
            share /= 2;
    return sqrtl(share);
}

bf_probes bf_probes_of_sums(const bf_shape *shape, bool spectrum, const bf_probe_sums *sums)
{
    const bf_probe_totals *all = &sums->totals;
    double magnitudes[BF_SAMPLED_MAGNITUDES];
    for (int i = 0; i < BF_SAMPLED_MAGNITUDES; i++)
        magnitudes[i] = (double)sums->magnitude[i];
    bool half_spectrum = spectrum && bf_real_axis(shape) >= 0;
    bf_probes probes = {.norm = sqrtl((half_spectrum ? 2 : 1) * all->energy),
                        .median = bf_median(magnitudes, BF_SAMPLED_MAGNITUDES)};
    for (int64_t probe = 0; probe < BF_PROBES; probe++) {
        const long double *sum = &all->sum[2 * probe], *value = &all->value[2 * probe];
        probes.sum[probe] = (half_spectrum ? 2 * sum[0] : sum[0] + sum[1] * I) *
                            orthogonal_scale(shape, !spectrum, (int)probe);
        probes.value[probe] =
            (value[0] + value[1] * I) * orthogonal_scale(shape, spectrum, (int)probe);
    }
    return probes;
}
