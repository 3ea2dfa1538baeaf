/* The sums have three levels: a block in double, in many short partial sums; the blocks of a span
 * in long double; and the spans. Each level's roots come from exactly reduced exponents. */
#include "src/cli/probe.h"

#include "core/element.h"
#include "core/median.h"
#include "src/cli/source.h"
#include "src/cli/sweep.h"

#include <math.h>
#include <string.h>

enum { BLOCK = 128, BLOCKS = 128, DOTS = 2 * BF_PROBES, WIDTH = 8 };

/* So many elements give the median magnitude of an array to within about 7%. */
enum { SAMPLED_MAGNITUDES = 255 };

__extension__ typedef unsigned __int128 wide_product;
typedef double vector __attribute__((vector_size(WIDTH * sizeof(double))));

typedef struct {
    int64_t row, column;
} spot;

typedef struct {
    /* A block's real and imaginary sums are dot products of its doubles with these. */
    vector within[2 * BLOCK / WIDTH][DOTS];
    long double complex across[BLOCKS][BF_PROBES];
    spot frequency[BF_PROBES];
    /* A root is the product of those of a block's start and of the distance from it, if the block
     * is within a row, or starts one. So short rows go in blocks of whole ones. */
    int64_t block;
    bool within_rows;
} root_tables;

/* Most are odd, since an odd index tells apart any two positions of a power-of-two length. */
static int64_t pick(uint64_t seed, int probe, int64_t count)
{
    return (int64_t)((bf_scramble(~(uint64_t)probe - seed) | (probe % 2 == 0)) % (uint64_t)count);
}

/* The edges of half a spectrum are avoided: an inverse transform ignores a part of them. */
static spot spot_of(const bf_task *task, bool spectrum, int probe)
{
    int64_t inside = spectrum && task->real ? (task->length - 1) / 2 : 0;
    return (spot){task->planar ? pick(1 + BF_PROBES, probe, task->rows) : 0,
                  inside ? 1 + pick(1, probe, inside)
                         : pick(1, probe, bf_task_columns(task, spectrum))};
}

/* No two rows weigh the same, so a swap shows. Yet the norm stays within 2%. */
static double weight_of_row(const bf_task *task, int64_t row)
{
    uint64_t bits = bf_scramble((uint64_t)row);
    double size = 1 + 0x1p-21 * (int16_t)bits;
    return task->planar || !row ? 1 : bits >> 63 ? size : -size;
}

static long double complex root(const bf_array_view *array, spot frequency, int64_t index)
{
    const long double full_turn = 6.28318530717958647692528676655900577L;
    int64_t rows = array->task->rows, length = array->task->length, points = rows * length;
    wide_product along = (wide_product)frequency.column * (index % array->columns) * rows;
    wide_product down = (wide_product)frequency.row * (index / array->columns) * length;
    long double angle =
        (array->spectrum ? full_turn : -full_turn) * (int64_t)((along + down) % points) / points;
    return cosl(angle) + sinl(angle) * I;
}

static void fill_tables(root_tables *tables, const bf_array_view *array, int64_t step)
{
    bool short_rows = array->in_blocks && array->columns <= BLOCK && array->task->rows > 1;
    tables->block = short_rows ? BLOCK / array->columns * array->columns : BLOCK;
    tables->within_rows = !short_rows && step == 1;
    for (int probe = 0; probe < BF_PROBES; probe++) {
        spot frequency = tables->frequency[probe] = spot_of(array->task, !array->spectrum, probe);
        for (int j = 0; j < BLOCK; j++) {
            long double complex w = root(array, frequency, j * step);
            vector *row = &tables->within[2 * j / WIDTH][2 * probe];
            int lane = 2 * j % WIDTH;
            row[0][lane] = row[1][lane + 1] = (double)creall(w);
            row[1][lane] = (double)cimagl(w);
            row[0][lane + 1] = -row[1][lane];
        }
        for (int64_t b = 0; b < BLOCKS; b++)
            tables->across[b][probe] = root(array, frequency, b * tables->block * step);
    }
}

/* The dot products, and last the sum of squares. */
BF_SWEEP static void sum_block(const root_tables *tables, const double *block, double *dots)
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

/* Gives a batch's rows their weights, and halves the edges of half a spectrum, whose sums are
 * doubled in the end. Returns what that leaves missing from half of the energy. */
static double weigh(const bf_array_view *array, bf_run_of_indices run, double *block)
{
    int64_t columns = array->columns, row = run.index / columns, column = run.index % columns;
    bool halves = bf_is_half_spectrum(array);
    bool inside = run.step == 1 && column > 0 && column + run.count < columns;
    double missing = 0;
    if ((!halves || inside) && bf_task_batch(array->task) == 1)
        return 0;
    int64_t down = run.step / columns, along = run.step % columns;
    for (double *x = block; x < block + 2 * run.count; x += 2, row += down, column += along) {
        row += column >= columns;
        column -= column >= columns ? columns : 0;
        bool edge = halves && bf_is_edge(array, column);
        double weight = weight_of_row(array->task, row) * (edge ? 0.5 : 1);
        x[0] *= weight;
        x[1] *= weight;
        if (edge)
            missing += x[0] * x[0] + x[1] * x[1];
    }
    return missing;
}

/* As complex doubles, padded with zeros. */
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

/* Fills `dots` for a run of elements times `factor`; the last is their share of the energy. */
static void sum_run(const root_tables *tables, const bf_array_view *array, const void *data,
                    bf_run_of_indices run, double factor, double dots[DOTS + 1])
{
    double block[2 * BLOCK];
    widen(data, array->kind, run.count, block);
    for (int i = 0; factor != 1 && i < 2 * BLOCK; i++)
        block[i] *= factor;
    double missing = weigh(array, run, block);
    sum_block(tables, block, dots);
    dots[DOTS] += missing;
}

/* Sums and squares leave the range of double before the data does. A block of very large or very
 * small values is therefore summed again, scaled by a power of two. Returns the factor that undoes
 * the scaling of the dot products. */
static double sum_run_in_range(const root_tables *tables, const bf_array_view *array,
                               const void *data, bf_run_of_indices run, double dots[DOTS + 1])
{
    sum_run(tables, array, data, run, 1, dots);
    if (dots[DOTS] > 1e-280 && dots[DOTS] < 1e280)
        return 1;
    double factor = dots[DOTS] < 1 ? 0x1p600 : 0x1p-600;
    sum_run(tables, array, data, run, factor, dots);
    return 1 / factor;
}

/* A span is one run of indices, from the local position `first` on. `totals` has the probes' real
 * and imaginary parts, and last the energy. */
static void sum_span(const root_tables *tables, const bf_array_view *array, int64_t first,
                     bf_run_of_indices span, long double totals[DOTS + 1])
{
    double dots[BLOCKS][DOTS + 1], units[BLOCKS];
    int64_t blocks = bf_ceil_div(span.count, tables->block), size = bf_kind_bytes(array->kind);
    for (int64_t b = 0; b < blocks; b++) {
        bf_range range = bf_part((bf_range){0, span.count}, tables->block, b);
        bf_run_of_indices run = {span.index + range.begin * span.step, span.step, bf_length(range)};
        const char *data = array->data + (first + range.begin) * size;
        units[b] = sum_run_in_range(tables, array, data, run, dots[b]);
        totals[DOTS] += (long double)dots[b][DOTS] * units[b] * units[b];
    }
    for (int64_t probe = 0; probe < BF_PROBES; probe++) {
        long double re = 0, im = 0;
        for (int64_t b = 0; b < blocks; b++) {
            long double complex w = tables->across[b][probe] * units[b];
            re += dots[b][2 * probe] * creall(w) - dots[b][2 * probe + 1] * cimagl(w);
            im += dots[b][2 * probe] * cimagl(w) + dots[b][2 * probe + 1] * creall(w);
        }
        long double complex sum = (re + im * I) * root(array, tables->frequency[probe], span.index);
        totals[2 * probe] += creall(sum);
        totals[2 * probe + 1] += cimagl(sum);
    }
}

/* This rank's part in the value of a probe. */
static long double complex value_at(const bf_array_view *array, spot at)
{
    const bf_task *task = array->task;
    int rank;
    int64_t local, first_row = 0, rows = 1;
    MPI_Comm_rank(array->comm, &rank);
    if (bf_task_batch(task) > 1) {
        first_row = bigfft_global_index(array->plan, array->side, 0) / array->columns;
        rows = array->count / array->columns;
        local = at.column;
    } else if (bigfft_locate(array->plan, array->side, at.row * array->columns + at.column,
                             &local) != rank) {
        return 0;
    }
    long double complex value = 0;
    for (int64_t row = first_row; row < first_row + rows; row++, local += array->columns)
        for (int part = 0; part < array->kind.parts; part++)
            value +=
                (long double)weight_of_row(task, row) * (part ? I : 1) *
                bf_real_at(array->data, local * array->kind.parts + part, array->kind.precision);
    return value;
}

/* Collective. The elements are drawn by their global index, so the rank count does not matter. */
static double median_magnitude(const bf_array_view *array)
{
    int rank;
    MPI_Comm_rank(array->comm, &rank);
    uint64_t total = (uint64_t)(array->task->rows * array->columns);
    double magnitudes[SAMPLED_MAGNITUDES] = {0};
    for (int i = 0; i < SAMPLED_MAGNITUDES; i++) {
        int64_t local, index = (int64_t)(bf_scramble((uint64_t)i + 1) % total);
        if (bigfft_locate(array->plan, array->side, index, &local) != rank)
            continue;
        for (int64_t real = local * array->kind.parts; real < (local + 1) * array->kind.parts;
             real++)
            magnitudes[i] =
                hypot(magnitudes[i], bf_real_at(array->data, real, array->kind.precision));
    }
    MPI_Allreduce(MPI_IN_PLACE, magnitudes, SAMPLED_MAGNITUDES, MPI_DOUBLE, MPI_SUM, array->comm);
    return bf_median(magnitudes, SAMPLED_MAGNITUDES);
}

bf_probes bf_probe(const bf_array_view *array)
{
    root_tables tables;
    bf_range all = {0, array->count};
    fill_tables(&tables, array, bf_first_run(array, all).step);
    long double totals[DOTS + 1] = {0};
    int64_t span = BLOCKS * tables.block, spans = bf_ceil_div(array->count, span);
/* No reduction clause: for long doubles, Clang's needs libatomic. */
#pragma omp parallel num_threads(array->threads)
    {
        long double own[DOTS + 1] = {0};
#pragma omp for schedule(static) nowait
        for (int64_t s = 0; s < spans; s++) {
            for (bf_range left = bf_part(all, span, s); bf_length(left);) {
                bf_run_of_indices run = bf_first_run(array, left);
                if (tables.within_rows)
                    run.count = bf_min(run.count, array->columns - run.index % array->columns);
                sum_span(&tables, array, left.begin, run, own);
                left.begin += run.count;
            }
        }
#pragma omp critical
        for (int dot = 0; dot <= DOTS; dot++)
            totals[dot] += own[dot];
    }
    MPI_Allreduce(MPI_IN_PLACE, totals, DOTS + 1, MPI_LONG_DOUBLE, MPI_SUM, array->comm);

    bool halves = bf_is_half_spectrum(array);
    bf_probes probes = {.norm = sqrtl((halves ? 2 : 1) * totals[DOTS]),
                        .median = median_magnitude(array)};
    for (int probe = 0; probe < BF_PROBES; probe++) {
        const long double *sum = &totals[2 * probe];
        probes.sum[probe] = halves ? 2 * sum[0] : sum[0] + sum[1] * I;
        probes.value[probe] = value_at(array, spot_of(array->task, array->spectrum, probe));
    }
    MPI_Allreduce(MPI_IN_PLACE, probes.value, DOTS, MPI_LONG_DOUBLE, MPI_SUM, array->comm);
    return probes;
}
