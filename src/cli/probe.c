/* The sums have three levels: a block in double, in many short partial sums; the blocks of a span
 * in long double; and the spans. Each level's roots come from exactly reduced exponents. */
#include "src/cli/probe.h"

#include "src/cli/source.h"
#include "src/cli/sweep.h"

#include <math.h>
#include <string.h>

enum { BLOCK = 128, BLOCKS = 128, SPAN = BLOCK * BLOCKS, DOTS = 2 * BF_PROBES, WIDTH = 8 };

__extension__ typedef unsigned __int128 wide_product;
typedef double vector __attribute__((vector_size(WIDTH * sizeof(double))));

typedef struct {
    /* A block's real and imaginary sums are dot products of its doubles with these. */
    vector within[2 * BLOCK / WIDTH][DOTS];
    long double complex across[BLOCKS][BF_PROBES];
} root_tables;

/* Most are odd, since an odd index tells apart any two positions of a power-of-two length. */
static int64_t probe_index(int probe, int64_t points)
{
    return (int64_t)((bf_scramble(~(uint64_t)probe - 1) | (probe % 2 == 0)) % (uint64_t)points);
}

static long double complex root(int probe, int64_t n, int64_t points, int sign)
{
    const long double full_turn = 6.28318530717958647692528676655900577L;
    int64_t exponent = (int64_t)((wide_product)probe_index(probe, points) * n % points);
    long double angle = sign * full_turn * exponent / points;
    return cosl(angle) + sinl(angle) * I;
}

static void fill_tables(root_tables *tables, int64_t points, int64_t step, int sign)
{
    for (int probe = 0; probe < BF_PROBES; probe++) {
        for (int j = 0; j < BLOCK; j++) {
            long double complex w = root(probe, j * step, points, sign);
            vector *row = &tables->within[2 * j / WIDTH][2 * probe];
            int lane = 2 * j % WIDTH;
            row[0][lane] = row[1][lane + 1] = (double)creall(w);
            row[1][lane] = (double)cimagl(w);
            row[0][lane + 1] = -row[1][lane];
        }
        for (int64_t b = 0; b < BLOCKS; b++)
            tables->across[b][probe] = root(probe, b * BLOCK * step, points, sign);
    }
}

/* The dot products, and last the sum of squares. */
BF_SWEEP static void sum_block(const root_tables *tables, const double *block, double *dots)
{
    vector sums[DOTS + 1] = {{0}};
    for (int64_t i = 0; i < 2 * BLOCK / WIDTH; i++) {
        vector x;
        memcpy(&x, block + i * WIDTH, sizeof x);
        __builtin_prefetch(block + i * WIDTH + 4 * BLOCK, 0, 2);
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

/* Squares leave the range of double long before the data does. */
static long double energy_of(const double *block, double quick)
{
    if (quick > 1e-280 && quick < 1e280)
        return quick;
    long double energy = 0;
    for (int i = 0; i < 2 * BLOCK; i++)
        energy += (long double)block[i] * block[i];
    return energy;
}

/* A span is within one run of indices, which starts at `index`. `totals` has the probes' real and
 * imaginary parts, and last the energy. */
static void sum_span(const root_tables *tables, const bf_array_view *array, bf_range span,
                     int64_t index, int sign, long double totals[DOTS + 1])
{
    double dots[BLOCKS][DOTS + 1];
    int64_t blocks = bf_ceil_div(bf_length(span), BLOCK);
    for (int64_t b = 0; b < blocks; b++) {
        bf_range range = bf_piece(span, BLOCK, b);
        const double *block = array->data + 2 * range.begin;
        double padded[2 * BLOCK];
        if (bf_length(range) < BLOCK) {
            memset(padded, 0, sizeof padded);
            block = memcpy(padded, block, 2 * sizeof(double) * (size_t)bf_length(range));
        }
        sum_block(tables, block, dots[b]);
        totals[DOTS] += energy_of(block, dots[b][DOTS]);
    }
    for (int64_t probe = 0; probe < BF_PROBES; probe++) {
        long double re = 0, im = 0;
        for (int64_t b = 0; b < blocks; b++) {
            long double complex w = tables->across[b][probe];
            re += dots[b][2 * probe] * creall(w) - dots[b][2 * probe + 1] * cimagl(w);
            im += dots[b][2 * probe] * cimagl(w) + dots[b][2 * probe + 1] * creall(w);
        }
        long double complex sum = (re + im * I) * root((int)probe, index, array->points, sign);
        totals[2 * probe] += creall(sum);
        totals[2 * probe + 1] += cimagl(sum);
    }
}

bf_probes bf_probe(const bf_array_view *array, int sign)
{
    root_tables tables;
    fill_tables(&tables, array->points, bf_first_run(array, (bf_range){0, array->count}).step,
                sign);
    long double totals[DOTS + 1] = {0}, values[DOTS] = {0};
    int64_t spans = bf_ceil_div(array->count, SPAN);
#pragma omp parallel for num_threads(array->threads) schedule(static) reduction(+ : totals)
    for (int64_t span = 0; span < spans; span++) {
        for (bf_range left = bf_piece((bf_range){0, array->count}, SPAN, span); bf_length(left);) {
            bf_run_of_indices run = bf_first_run(array, left);
            sum_span(&tables, array, (bf_range){left.begin, left.begin + run.count}, run.index,
                     sign, totals);
            left.begin += run.count;
        }
    }

    int rank;
    MPI_Comm_rank(array->comm, &rank);
    for (int d = 0; d < DOTS; d++) {
        int64_t index = probe_index(d / 2, array->points), local;
        if (bigfft_locate(array->plan, array->side, index, &local) == rank)
            values[d] = array->data[2 * local + d % 2];
    }
    MPI_Allreduce(MPI_IN_PLACE, totals, DOTS + 1, MPI_LONG_DOUBLE, MPI_SUM, array->comm);
    MPI_Allreduce(MPI_IN_PLACE, values, DOTS, MPI_LONG_DOUBLE, MPI_SUM, array->comm);

    bf_probes probes = {.norm = sqrtl(totals[DOTS])};
    memcpy(probes.sum, totals, sizeof probes.sum);
    memcpy(probes.value, values, sizeof probes.value);
    return probes;
}
