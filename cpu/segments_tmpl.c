/* The kernels of cpu/segments.h, compiled once for each precision and instruction set. The window's
 * taps and the gain are real, so complex elements stay interleaved as in memory, and need no
 * shuffles. */
#include "cpu/segments.h"
#include "cpu/simd.h"

enum {
    ELEMENT_BYTES = 2 * BF_REAL_BYTES,
    COLUMN = BF_COLUMN_BYTES / BF_REAL_BYTES, /* the reals in a column, which is one cache line */
    STRIP = BF_STRIP_COLUMNS * COLUMN / 2,    /* the complex elements across a strip */
    /* The groups of rows that are convolved at once with a bank of five phases. Their sums fill the
     * registers that the taps leave free. */
    GROUPS_AT_ONCE = BF_VECTOR_BYTES == 64 ? 4 : 2,
};

/* ---- The convolution ---- */

/* Returns the `wanted` points of the input as complex numbers, with zeros outside this rank's share
 * `own`. Real samples are widened, and the bins of a half spectrum are doubled to count for their
 * mirror images. The result points into the source if nothing had to change, and otherwise into
 * `spare`. */
static const real *points_of(const bf_segments_block *block, bf_range own, bf_range wanted,
                             real *spare)
{
    const bf_segments *segments = &block->tables->segments;
    bool samples = segments->real && !block->pass.inverse;
    bf_range held = bf_intersect(wanted, own);
    int64_t count = bf_length(held), step = samples ? 1 : 2;
    if (count < bf_length(wanted))
        memset(spare, 0, (size_t)bf_length(wanted) * ELEMENT_BYTES);
    if (!count)
        return spare;
    const real *from =
        (const real *)block->source + step * (block->pass.origin[BF_SOURCE] + held.begin);
    real *to = spare + 2 * (held.begin - wanted.begin);
    if (!segments->real && count == bf_length(wanted))
        return from;
    for (int64_t i = 0; i < count; i++) {
        int64_t index = held.begin + i;
        bool doubled = segments->real && index && 2 * index != segments->count * segments->bins;
        real weight = doubled && !samples ? 2 : 1;
        to[2 * i] = weight * from[step * i];
        to[2 * i + 1] = samples || (segments->real && !doubled) ? 0 : weight * from[2 * i + 1];
    }
    return spare;
}

typedef struct {
    int64_t span, q;  /* the input rows that a bank reads, and those from one group to the next */
    int64_t p, pitch; /* the output rows in a group, and the reals from one row to the next */
} bank_shape;

/* The cache lines of the next task's strip that remain to be prefetched, row by row, during this
 * task's arithmetic. */
typedef struct {
    const char *row;
    int64_t pitch, bytes, line, rows;
} lookahead;

INLINE void advance(lookahead *ahead)
{
    if (!ahead->rows)
        return;
    __builtin_prefetch(ahead->row + ahead->line, 0, 2);
    if ((ahead->line += BF_COLUMN_BYTES) < ahead->bytes)
        return;
    ahead->line = 0;
    ahead->row += ahead->pitch;
    ahead->rows--;
}

/* Computes a bank's output rows for a few groups, one vector wide. The input rows are taken from
 * both ends of the window inwards, so that the small terms are added first. */
INLINE void convolve_bank(bank_shape shape, const real *taps, const real *rows, real *to,
                          lookahead *ahead, int phases, int groups)
{
    vector sum[5][2 * GROUPS_AT_ONCE];
    UNROLLED
    for (int f = 0; f < phases; f++) {
        UNROLLED
        for (int g = 0; g < groups; g++)
            sum[f][g] = (vector){0};
    }
    for (int64_t low = 0, high = shape.span - 1; low < high; low++, high--) {
        advance(ahead);
        UNROLLED
        for (int end = 0; end < 2; end++) {
            int64_t i = end ? high : low;
            vector tap[5];
            UNROLLED
            for (int f = 0; f < phases; f++)
                tap[f] = load_once(taps + (i * phases + f) * COLUMN);
            UNROLLED
            for (int g = 0; g < groups; g++) {
                vector x = load(rows + (i + g * shape.q) * COLUMN);
                UNROLLED
                for (int f = 0; f < phases; f++)
                    sum[f][g] = multiply_add(tap[f], x, sum[f][g]);
            }
        }
    }
    UNROLLED
    for (int g = 0; g < groups; g++) {
        UNROLLED
        for (int f = 0; f < phases; f++)
            store(to + (g * shape.p + f) * shape.pitch, sum[f][g]);
    }
}

/* Convolves one column of a strip, for all of its groups, while the column's taps stay in the
 * level-1 cache. `rows` points at the first row of the first group. */
INLINE void convolve_column(bf_window window, const real *taps, const real *rows, real *to,
                            int64_t groups, int64_t pitch, lookahead *ahead, int p)
{
    const int phases = p == 5 ? 5 : 3, at_once = (p == 5 ? 1 : 2) * GROUPS_AT_ONCE;
    const bank_shape shape = {bf_length(bf_bank_rows(window, 0)), p - 1, p, pitch};
    for (int bank = 0; bank < p / phases; bank++) {
        int64_t first = bf_bank_rows(window, bank).begin;
        for (int64_t g = 0; g < groups; g += at_once)
            for (int lane = 0; lane < COLUMN; lane += LANES)
                convolve_bank(shape, taps + bank * shape.span * phases * COLUMN + lane,
                              rows + (g * shape.q + first) * COLUMN + lane,
                              to + (g * p + (int64_t)bank * phases) * pitch + lane, ahead, phases,
                              at_once);
    }
}

/* The strip of one task: its points within a row, its groups within the pass, and the input rows
 * that it reads. */
typedef struct {
    bf_range points, groups, rows;
} strip;

static strip strip_of(const bf_pass *pass, const bf_segments *segments, int64_t task)
{
    const bf_window window = segments->window;
    int64_t strips = bf_strips(segments, ELEMENT_BYTES);
    bf_range groups = bf_part((bf_range){0, pass->axis[BF_LANES].count / window.p}, BF_STRIP_GROUPS,
                              task / strips);
    int64_t group = bf_segments_groups(segments, (int)(pass->twiddle / segments->rows)).begin +
                    pass->twiddle % segments->rows / window.p + task / strips * BF_STRIP_GROUPS;
    int64_t row = group * window.q - window.taps / 2;
    if (!bf_length(groups)) { /* past the last task, take the next chunk's first strip */
        groups = bf_part((bf_range){0, groups.end}, BF_STRIP_GROUPS, 0);
        row += (pass->axis[BF_LANES].count / window.p - task / strips * BF_STRIP_GROUPS) * window.q;
    }
    return (strip){bf_part((bf_range){0, segments->count}, STRIP, task % strips),
                   groups,
                   {row, row + bf_strip_rows(window, bf_length(groups))}};
}

static lookahead look_at(const bf_segments_block *block, bf_range own, strip next)
{
    const bf_segments *segments = &block->tables->segments;
    int64_t size = segments->real && !block->pass.inverse ? BF_REAL_BYTES : ELEMENT_BYTES;
    bf_range rows = bf_intersect(
        next.rows, (bf_range){bf_ceil_div(own.begin, segments->count), own.end / segments->count});
    int64_t first =
        block->pass.origin[BF_SOURCE] + rows.begin * segments->count + next.points.begin;
    if (!bf_length(rows))
        return (lookahead){0};
    return (lookahead){(const char *)block->source + first * size, segments->count * size,
                       bf_length(next.points) * size, 0, bf_length(rows)};
}

/* Convolves one strip. The input rows lie a power of two apart and would compete for cache sets, so
 * the strip is first copied into the scratch, column by column. */
static void convolve(const bf_segments_block *block, int64_t task, real *scratch)
{
    const bf_pass *pass = &block->pass;
    const bf_segments *segments = &block->tables->segments;
    const bf_window window = segments->window;
    const strip here = strip_of(pass, segments, task);
    bf_range points = here.points, groups = here.groups;
    int64_t rows = bf_length(here.rows), half = window.taps / 2;
    int64_t columns = 2 * bf_length(points) / COLUMN;
    bf_range own = bf_array_range(&segments->source, (int)(pass->twiddle / segments->rows));
    for (int64_t row = 0; row < rows; row++) {
        real spare[2 * STRIP];
        int64_t start = (here.rows.begin + row) * segments->count;
        const real *from =
            points_of(block, own, (bf_range){start + points.begin, start + points.end}, spare);
        for (int64_t c = 0; c < columns; c++) {
            UNROLLED
            for (int lane = 0; lane < COLUMN; lane += LANES)
                store(scratch + (c * rows + row) * COLUMN + lane, load(from + c * COLUMN + lane));
        }
    }

    lookahead ahead = look_at(block, own, strip_of(pass, segments, task + 1));
    int64_t pitch = 2 * pass->axis[BF_LANES].stride[BF_TARGET];
    int64_t column_taps = window.p * bf_length(bf_bank_rows(window, 0)) * COLUMN;
    const real *taps = (const real *)block->tables->taps + 2 * points.begin / COLUMN * column_taps;
    real *to = (real *)block->target + 2 * (pass->origin[BF_TARGET] + points.begin) +
               groups.begin * window.p * pitch;
    for (int64_t c = 0; c < columns; c++, taps += column_taps, to += COLUMN) {
        const real *column = scratch + (c * rows + half) * COLUMN;
        if (window.p == 5)
            convolve_column(window, taps, column, to, bf_length(groups), pitch, &ahead, 5);
        else
            convolve_column(window, taps, column, to, bf_length(groups), pitch, &ahead, 9);
    }
}

/* ---- The passes before and after the segments' DFTs ---- */

static void add_run(real *to, const real *from, int64_t count)
{
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        store(to + i, load(to + i) + load(from + i));
    for (; i < count; i++)
        to[i] += from[i];
}

static void join(const bf_segments_block *block, int64_t task)
{
    const bf_pass *pass = &block->pass;
    const bf_axis *ranks = &pass->axis[BF_LANES];
    int64_t length = block->tables->segments.length, rows = pass->axis[BF_POINTS].count;
    bf_range run = bf_part((bf_range){0, length}, BF_RUN_ELEMENTS, task);
    real *to = (real *)block->target + 2 * pass->origin[BF_TARGET];
    memset(to + 2 * run.begin, 0, (size_t)bf_length(run) * ELEMENT_BYTES);
    for (int64_t rank = 0; rank < ranks->count; rank++) {
        const real *from = (const real *)block->source +
                           2 * (pass->origin[BF_SOURCE] + rank * ranks->stride[BF_SOURCE]);
        for (int64_t first = block->tables->first_row[rank]; first + rows > 0; first -= length) {
            bf_range part = bf_intersect(run, (bf_range){first, first + rows});
            if (bf_length(part))
                add_run(to + 2 * part.begin, from + 2 * (part.begin - first), 2 * bf_length(part));
        }
    }
}

static void multiply_run(real *to, const real *from, const real *gain, int64_t count,
                         bool streaming)
{
    int64_t i = 0;
    for (; streaming && i < count && (uintptr_t)(to + i) % BF_VECTOR_BYTES; i++)
        to[i] = from[i] * gain[i];
    for (; i + LANES <= count; i += LANES)
        store_or_stream(to + i, load(from + i) * load(gain + i), streaming);
    for (; i < count; i++)
        to[i] = from[i] * gain[i];
    finish_streaming();
}

/* Multiplies the bins of two segments by the gain that undoes the window. Bin k of a segment is at
 * (k - M / 2) mod M' in the segment's DFT, so each half of the bins is one contiguous run there. */
static void demodulate(const bf_segments_block *block, int64_t task)
{
    const bf_pass *pass = &block->pass;
    const bf_segments *segments = &block->tables->segments;
    int64_t bins = segments->bins, half = bins / 2,
            per_element = 2 * bins / pass->axis[BF_LANES].count;
    bf_range wanted = bf_part((bf_range){0, 2 * bins}, per_element * BF_RUN_ELEMENTS, task);
    for (int64_t k = wanted.begin, count; k < wanted.end; k += count) {
        int64_t bin = k % bins, at = k / bins * segments->length + bin - half;
        const real *from = (const real *)block->source +
                           2 * (pass->origin[BF_SOURCE] + at + (bin < half) * segments->length);
        const real *gain = (const real *)block->tables->gain + 2 * bin;
        real *to = (real *)block->target + 2 * pass->origin[BF_TARGET] + 2 * k / per_element;
        count = bf_min(half - k % half, wanted.end - k);
        if (per_element == 1)
            multiply_run(to, from, gain, 2 * count, pass->streaming);
        for (int64_t i = 0; per_element == 2 && i < count; i++)
            to[i] = from[2 * i] * gain[2 * i];
        if (segments->real && !pass->inverse && (pass->twiddle + k) % (segments->count * half) == 0)
            to[1] = 0;
    }
}

bf_segments_kernel VARIANT(segments);

void VARIANT(segments)(const bf_segments_block *block, int64_t task, void *scratch)
{
    if (block->pass.operation == BF_CONVOLVE)
        convolve(block, task, scratch);
    else if (block->pass.operation == BF_JOIN)
        join(block, task);
    else
        demodulate(block, task);
}
