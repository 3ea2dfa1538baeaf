/* The sums have three levels, which keeps their rounding error below the transform's. A block of up
 * to BLOCK elements is summed in double, in many short partial sums. A span of up to BLOCKS blocks
 * is summed in long double, and so are the spans.
 *
 * The root of unity for the element with the index i is w(i), the product over the axes of
 * exp(s 2 pi i x k / n), where x is the element's coordinate. If adding j to i carries from no axis
 * into the next, then w(i + j) = w(i) w(j). Spans are cut so that this holds within them, and each
 * level can then take its factor of the root from a table. */
#include "src/job/probe.h"

#include "core/element.h"
#include "core/hash.h"
#include "core/median.h"
#include "core/sweep.h"

#include <math.h>
#include <string.h>

enum { BLOCK = 128, BLOCKS = 128, DOTS = 2 * BF_PROBES, WIDTH = 8 };

/* So many elements give the median magnitude of an array to within about 7%. */
enum { SAMPLED_MAGNITUDES = 255 };

__extension__ typedef unsigned __int128 wide_product;
typedef double vector __attribute__((vector_size(WIDTH * sizeof(double))));

/* The axes of the whole array, in the domain that is probed. A transposed array of three or more
 * dimensions would have only short runs of consecutive global indices. So its first two axes are
 * `swapped` here, as they are in memory, and its indices count in that order. */
typedef struct {
    const bf_shape *shape;
    bool spectrum, swapped;
    int64_t transforms;
    int64_t length[BF_MAX_AXES];
    int64_t stride[BF_MAX_AXES]; /* what a step along the axis adds to the index */
    /* What a step along an axis that is not transformed adds to the number of the element's
     * transform. It is 0 for a transformed axis. */
    int64_t transform_stride[BF_MAX_AXES];
} array_axes;

typedef struct {
    array_axes axes;
    int64_t step;  /* between the indices of neighbours in memory */
    int step_axis; /* the axis along which that step leads */
    int64_t block; /* the elements in a full block */
    int64_t span;  /* the most elements in a span */
    /* The other domain's points as coordinates, and this domain's as indices in transform 0. */
    int64_t frequency[BF_PROBES][BF_MAX_AXES], point[BF_PROBES];
    /* A block's real and imaginary sums are the dot products of its doubles with these roots. */
    vector within[2 * BLOCK / WIDTH][DOTS];
    long double complex across[BLOCKS][BF_PROBES]; /* the roots of the blocks' offsets in a span */
} probe_tables;

/* What one thread or rank has summed. Real and imaginary parts alternate. */
typedef struct {
    long double sum[DOTS], value[DOTS], energy;
} totals;

enum { TOTALS = 2 * DOTS + 1 };

/* Converts the number of an axis here to its number in the shape, or back. */
static int swap_axis(const array_axes *axes, int axis)
{
    return axes->swapped && axis < 2 ? 1 - axis : axis;
}

static array_axes axes_of(const bf_array_view *array)
{
    const bf_shape *shape = &array->run->problem.shape;
    array_axes axes = {.shape = shape,
                       .spectrum = array->spectrum,
                       .swapped = array->layout == BIGFFT_TRANSPOSED && shape->axes > 2,
                       .transforms = 1};
    int64_t stride = 1;
    for (int a = shape->axes - 1; a >= 0; stride *= axes.length[a--]) {
        axes.length[a] = bf_view_length(array, swap_axis(&axes, a));
        axes.stride[a] = stride;
        if (shape->kind[a] == BF_NO_TRANSFORM) {
            axes.transform_stride[swap_axis(&axes, a)] = axes.transforms;
            axes.transforms *= shape->length[a];
        }
    }
    return axes;
}

/* The longest run at the start of a range of local positions. With swapped axes, a rank's elements
 * have consecutive indices, from the start of its box on. */
static bf_index_run first_run(const array_axes *axes, const bf_array_view *array, bf_range local)
{
    int64_t start[BF_MAX_AXES], count[BF_MAX_AXES];
    if (!axes->swapped || !bigfft_local_box(array->plan, array->side, start, count))
        return bf_first_run(array, local);
    return (bf_index_run){start[1] * axes->stride[0] + local.begin, 1, bf_length(local)};
}

/* Splits an index into its coordinates. Beyond the array, the first one keeps growing. */
static void split_index(const array_axes *axes, int64_t index, int64_t coordinate[BF_MAX_AXES])
{
    for (int a = axes->shape->axes - 1; a > 0; index /= axes->length[a--])
        coordinate[a] = index % axes->length[a];
    coordinate[0] = index;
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

/* The root w(index) of one probe. Its exponent is reduced exactly, in integers. */
static long double complex root(const probe_tables *tables, int probe, int64_t index)
{
    const long double full_turn = 6.28318530717958647692528676655900577L;
    const bf_shape *shape = tables->axes.shape;
    int64_t points = bf_transform_points(shape), coordinate[BF_MAX_AXES];
    wide_product exponent = 0;
    split_index(&tables->axes, index, coordinate);
    for (int a = 0; a < shape->axes; a++)
        exponent += (wide_product)tables->frequency[probe][a] * coordinate[a] *
                    (points / shape->length[swap_axis(&tables->axes, a)]);
    long double angle =
        (tables->axes.spectrum ? full_turn : -full_turn) * (int64_t)(exponent % points) / points;
    return cosl(angle) + sinl(angle) * I;
}

/* With a step of 1, a block consists of whole subarrays of the last axes where those are short, and
 * a span stays within one pass along the next axis. Other steps lead along a single axis. */
static void choose_blocks(probe_tables *tables)
{
    const array_axes *axes = &tables->axes;
    int outer = 0;
    while (axes->stride[tables->step_axis] > tables->step)
        tables->step_axis++;
    while (axes->stride[outer] > BLOCK)
        outer++;
    int64_t inner = tables->step == 1 ? bf_max(axes->stride[outer], 1) : 1;
    tables->block = BLOCK / inner * inner;
    tables->span = BLOCKS * tables->block;
    if (tables->step == 1)
        tables->span = bf_min(tables->span, inner * axes->length[outer]);
}

static void fill_tables(probe_tables *tables, const bf_array_view *array)
{
    const bf_shape *shape = &array->run->problem.shape;
    *tables = (probe_tables){.axes = axes_of(array)};
    int64_t step = tables->step =
        bf_max(first_run(&tables->axes, array, (bf_range){0, array->count}).step, 1);
    choose_blocks(tables);
    for (int probe = 0; probe < BF_PROBES; probe++) {
        for (int a = 0; a < shape->axes; a++) {
            int axis = swap_axis(&tables->axes, a);
            tables->frequency[probe][a] = point_coordinate(shape, !array->spectrum, probe, axis);
            tables->point[probe] +=
                point_coordinate(shape, array->spectrum, probe, axis) * tables->axes.stride[a];
        }
        for (int j = 0; j < BLOCK; j++) {
            long double complex w = root(tables, probe, j * step);
            vector *row = &tables->within[2 * j / WIDTH][2 * probe];
            int lane = 2 * j % WIDTH;
            row[0][lane] = row[1][lane + 1] = (double)creall(w);
            row[1][lane] = (double)cimagl(w);
            row[0][lane + 1] = -row[1][lane];
        }
        for (int64_t b = 0; b < BLOCKS; b++)
            tables->across[b][probe] = root(tables, probe, b * tables->block * step);
    }
}

/* How many steps from these coordinates stay on the steps' axis, before it wraps around. */
static int64_t steps_along_axis(const probe_tables *tables, const int64_t *coordinate)
{
    int a = tables->step_axis;
    if (tables->step == 1)
        return tables->axes.length[a] - coordinate[a];
    if (tables->step % tables->axes.stride[a])
        return 1;
    return bf_ceil_div(tables->axes.length[a] - coordinate[a],
                       tables->step / tables->axes.stride[a]);
}

/* How many elements at the start of a run make a span, in which no sum of indices carries. */
static int64_t span_length(const probe_tables *tables, bf_index_run run)
{
    const array_axes *axes = &tables->axes;
    int64_t coordinate[BF_MAX_AXES], most = bf_min(run.count, tables->span);
    split_index(axes, run.index, coordinate);
    if (run.step != tables->step)
        return 1;
    if (run.step > 1)
        return bf_min(most, steps_along_axis(tables, coordinate));
    /* Counting up from these coordinates, the first carry is out of the innermost that is not 0. */
    int a = axes->shape->axes - 1;
    while (a > 0 && coordinate[a] == 0)
        a--;
    return bf_min(most, (axes->length[a] - coordinate[a]) * axes->stride[a]);
}

/* Fills `dots` with a block's dot products with the roots, followed by its sum of squares. */
BF_SWEEP static void sum_block(const probe_tables *tables, const double *block, double *dots)
{
    vector sums[DOTS + 1] = {{0}};
    for (int64_t i = 0; i < 2 * BLOCK / WIDTH; i++) {
        vector x;
        memcpy(&x, block + i * WIDTH, sizeof x);
#pragma GCC unroll 16
        for (int d = 0; d < DOTS; d++)
            sums[d] += x * tables->within[i][d];
        sums[DOTS] += x * x;
    }
#pragma GCC unroll 16
    for (int d = 0; d <= DOTS; d++) {
        vector s = sums[d];
        dots[d] = ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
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
    } else {
        for (int64_t i = 0; i < count; i++)
            bf_set_element(block, i, BF_DOUBLE,
                           (bf_complex){bf_real_at(data, i, kind.precision), 0});
    }
    memset(block + 2 * count, 0, 2 * sizeof *block * (size_t)(BLOCK - count));
}

/* The factors on the elements of a block. */
typedef struct {
    bool all_ones; /* if so, the arrays are not filled */
    double factor[BLOCK];
    bool edge[BLOCK];
} block_weights;

static void add_value(const bf_array_view *array, const void *data, int64_t element, double weight,
                      long double value[2])
{
    for (int part = 0; part < array->kind.parts; part++)
        value[part] += (long double)weight *
                       bf_real_at(data, element * array->kind.parts + part, array->kind.precision);
}

/* Weighs the elements of a block, from `first` on, that lie on one line along the steps' axis, and
 * adds those at this domain's points to the values. Returns how many elements that were. */
static int64_t weigh_line(const probe_tables *tables, const bf_array_view *array, const void *data,
                          bf_index_run run, int64_t first, block_weights *weights, totals *sums)
{
    const array_axes *axes = &tables->axes;
    int along = tables->step_axis, last = axes->shape->axes - 1;
    int64_t coordinate[BF_MAX_AXES], transform = 0, point = 0;
    split_index(axes, run.index + first * run.step, coordinate);
    for (int a = 0; a <= last; a++) {
        transform += coordinate[a] * axes->transform_stride[a];
        point += axes->transform_stride[a] ? 0 : coordinate[a] * axes->stride[a];
    }
    int64_t count = bf_min(run.count - first, steps_along_axis(tables, coordinate));
    int64_t advance = run.step == 1 ? 1 : run.step / axes->stride[along];
    int64_t transform_step = advance * axes->transform_stride[along];
    int64_t bin_step = along == last ? advance : 0;
    bool half_spectrum = bf_is_half_spectrum(array);
    double weight = weight_of_transform(transform), *factor = weights->factor + first;
    for (int64_t i = 0; i < count; i++) {
        factor[i] = transform_step ? weight_of_transform(transform + i * transform_step) : weight;
        weights->edge[first + i] =
            half_spectrum && bf_is_edge(array, coordinate[last] + i * bin_step);
    }
    for (int64_t probe = 0; probe < BF_PROBES && axes->transforms > 1; probe++) {
        /* A line either crosses many transforms at one point, or many points of one transform. */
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

static void weigh_block(const probe_tables *tables, const bf_array_view *array, const void *data,
                        bf_index_run run, block_weights *weights, totals *sums)
{
    const array_axes *axes = &tables->axes;
    int64_t bins = axes->length[axes->shape->axes - 1], bin = run.index % bins;
    bool has_no_edge =
        !bf_is_half_spectrum(array) || (run.step == 1 && bin > 0 && bin + run.count < bins);
    weights->all_ones = has_no_edge && axes->transforms == 1;
    for (int64_t done = 0; !weights->all_ones && done < run.count;)
        done += weigh_line(tables, array, data, run, done, weights, sums);
}

/* Fills `dots` for a block's elements times their weights and `scale`. The sums over half a
 * spectrum are doubled in the end, to count the mirror images. Edges have none, so they are halved
 * here. That quarters their squares, which are therefore added twice. */
static void sum_weighted(const probe_tables *tables, const bf_array_view *array, const void *data,
                         int64_t count, const block_weights *weights, double scale,
                         double dots[DOTS + 1])
{
    double block[2 * BLOCK], edge_squares = 0;
    widen(data, array->kind, count, block);
    for (int i = 0; scale != 1 && i < 2 * BLOCK; i++)
        block[i] *= scale;
    for (int64_t i = 0; !weights->all_ones && i < count; i++) {
        double *x = &block[2 * i], factor = weights->factor[i] * (weights->edge[i] ? 0.5 : 1);
        x[0] *= factor;
        x[1] *= factor;
        if (weights->edge[i])
            edge_squares += x[0] * x[0] + x[1] * x[1];
    }
    sum_block(tables, block, dots);
    dots[DOTS] += edge_squares;
}

/* Sums and squares leave the range of double before the data does. A block of very large or very
 * small values is therefore summed again, scaled by a power of two. Returns the factor that undoes
 * the scaling of the dot products. */
static double sum_in_range(const probe_tables *tables, const bf_array_view *array, const void *data,
                           int64_t count, const block_weights *weights, double dots[DOTS + 1])
{
    sum_weighted(tables, array, data, count, weights, 1, dots);
    if (dots[DOTS] > 1e-280 && dots[DOTS] < 1e280)
        return 1;
    double scale = dots[DOTS] < 1 ? 0x1p600 : 0x1p-600;
    sum_weighted(tables, array, data, count, weights, scale, dots);
    return 1 / scale;
}

/* Adds the span that starts at the local position `first` to the totals. */
static void sum_span(const probe_tables *tables, const bf_array_view *array, int64_t first,
                     bf_index_run span, totals *sums)
{
    double dots[BLOCKS][DOTS + 1], units[BLOCKS];
    block_weights weights = {0};
    int64_t blocks = bf_ceil_div(span.count, tables->block), size = bf_kind_bytes(array->kind);
    for (int64_t b = 0; b < blocks; b++) {
        bf_range range = bf_part((bf_range){0, span.count}, tables->block, b);
        bf_index_run run = {span.index + range.begin * span.step, tables->step, bf_length(range)};
        const char *data = array->data + (first + range.begin) * size;
        weigh_block(tables, array, data, run, &weights, sums);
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
        long double complex sum = (re + im * I) * root(tables, (int)probe, span.index);
        sums->sum[2 * probe] += creall(sum);
        sums->sum[2 * probe + 1] += cimagl(sum);
    }
}

static totals sum_own_elements(const probe_tables *tables, const bf_array_view *array)
{
    totals all = {0};
    int64_t share = BLOCKS * tables->block; /* the elements that a thread takes at a time */
/* There is no reduction clause, because Clang's needs libatomic for long doubles. */
#pragma omp parallel num_threads(array->run->threads)
    {
        totals own = {0};
#pragma omp for schedule(static) nowait
        for (int64_t s = 0; s < bf_ceil_div(array->count, share); s++) {
            for (bf_range left = bf_part((bf_range){0, array->count}, share, s); bf_length(left);) {
                bf_index_run span = first_run(&tables->axes, array, left);
                span.count = span_length(tables, span);
                sum_span(tables, array, left.begin, span, &own);
                left.begin += span.count;
            }
        }
#pragma omp critical
        {
            for (int dot = 0; dot < DOTS; dot++) {
                all.sum[dot] += own.sum[dot];
                all.value[dot] += own.value[dot];
            }
            all.energy += own.energy;
        }
    }
    return all;
}

/* The local position of the element with a global index, or -1 if another rank has it. */
static int64_t own_position(const bf_array_view *array, int64_t index)
{
    int rank;
    int64_t local;
    MPI_Comm_rank(array->run->comm, &rank);
    return bigfft_locate(array->plan, array->side, index, &local) == rank ? local : -1;
}

/* Collective. The elements are drawn by their global index, so the rank count does not matter. */
static double median_magnitude(const bf_array_view *array)
{
    uint64_t total = (uint64_t)bf_shape_elements(&array->run->problem.shape, array->spectrum);
    double magnitudes[SAMPLED_MAGNITUDES] = {0};
    for (int i = 0; i < SAMPLED_MAGNITUDES; i++) {
        int64_t local = own_position(array, (int64_t)(bf_scramble((uint64_t)i + 1) % total));
        long double value[2] = {0};
        if (local >= 0)
            add_value(array, array->data, local, 1, value);
        magnitudes[i] = hypot((double)value[0], (double)value[1]);
    }
    MPI_Allreduce(MPI_IN_PLACE, magnitudes, SAMPLED_MAGNITUDES, MPI_DOUBLE, MPI_SUM,
                  array->run->comm);
    return bf_median(magnitudes, SAMPLED_MAGNITUDES);
}

bf_probes bf_probe(const bf_array_view *array)
{
    probe_tables tables;
    fill_tables(&tables, array);
    totals all = sum_own_elements(&tables, array);
    /* With many transforms, weighing has found the values. With one, each is a single element. */
    for (int64_t probe = 0; probe < BF_PROBES && tables.axes.transforms == 1; probe++) {
        int64_t index = 0;
        for (int a = 0; a < tables.axes.shape->axes; a++)
            index = index * bf_view_length(array, a) +
                    point_coordinate(tables.axes.shape, array->spectrum, (int)probe, a);
        int64_t local = own_position(array, index);
        if (local >= 0)
            add_value(array, array->data, local, 1, &all.value[2 * probe]);
    }
    MPI_Allreduce(MPI_IN_PLACE, &all, TOTALS, MPI_LONG_DOUBLE, MPI_SUM, array->run->comm);

    bool half_spectrum = bf_is_half_spectrum(array);
    bf_probes probes = {.norm = sqrtl((half_spectrum ? 2 : 1) * all.energy),
                        .median = median_magnitude(array)};
    for (int64_t probe = 0; probe < BF_PROBES; probe++) {
        const long double *sum = &all.sum[2 * probe], *value = &all.value[2 * probe];
        probes.sum[probe] = half_spectrum ? 2 * sum[0] : sum[0] + sum[1] * I;
        probes.value[probe] = value[0] + value[1] * I;
    }
    return probes;
}
