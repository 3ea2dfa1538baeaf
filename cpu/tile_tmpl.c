/* The tile kernel, compiled once for each precision and instruction set.
 *
 * LANES neighbouring DFTs form a group, kept in scratch as one cvector a point, in bit-reversed
 * order. Where the lanes are adjacent in memory, the first butterflies are fused into the loads
 * and the last into the stores, row by row across all groups, so that memory is touched in long
 * runs while the arithmetic hides its latency. Where the points are adjacent, each group is
 * transposed on its way, and prefetched during the butterflies before. The levels in between run
 * group by group, depth first.
 *
 * The inverse is the forward transform with c negated, whose bin k is stored at -k mod L. */
#include "cpu/butterfly.h"
#include "cpu/tile.h"

enum {
    LINE_REALS = 64 / BF_REAL_BYTES,
    FUSED_LEVELS = 3,
    FUSED_RADIX = 1 << FUSED_LEVELS,
    INNER_LEVELS = BF_VECTOR_BYTES == 64 ? 4 : 3,        /* radix 16 needs 32 registers */
    L1_LEVELS = 14 - __builtin_ctz(2 * BF_VECTOR_BYTES), /* 16 KiB of a group */
};

typedef enum { LANES_ADJACENT, POINTS_ADJACENT, SCATTERED } access_kind;

/* One side of the tile in memory; strides count reals. */
typedef struct {
    real *base;
    int64_t point, lane;
    access_kind kind;
} view;

/* Cache lines still to be prefetched from the LANES rows of one group. */
typedef struct {
    const real *next, *end;
    int64_t lane;
} lookahead;

typedef struct {
    view source, target;
    int levels, lanes, groups;
    int64_t length;
    int64_t order; /* 1 forward, -1 inverse: bin k goes to row order * k mod L */
    bool twiddled, scaled, streaming;
    real scale;
    const real *table;
    cvector *scratch;
} work;

/* A group's scratch: its points, its d for each level, and the twiddles of its first butterflies.
 * The odd pitch spreads the groups over the cache sets. */
enum { SHIFTS = 32, GROUP_EXTRA = SHIFTS + FUSED_RADIX / 2 + 1 };
_Static_assert((int)GROUP_EXTRA <= (int)BF_TILE_EXTRA_ROWS, "scratch is too small");

INLINE cvector *group_points(const work *w, int group)
{
    return w->scratch + group * (w->length + GROUP_EXTRA);
}

INLINE cvector *group_shifts(const work *w, int group)
{
    return group_points(w, group) + w->length;
}

INLINE int64_t reverse_bits(int64_t index, int bits)
{
    uint32_t x = __builtin_bswap32((uint32_t)index);
    x = (x & 0x0f0f0f0fU) << 4 | (x >> 4 & 0x0f0f0f0fU);
    x = (x & 0x33333333U) << 2 | (x >> 2 & 0x33333333U);
    x = (x & 0x55555555U) << 1 | (x >> 1 & 0x55555555U);
    return (int64_t)((uint64_t)x << bits >> 32);
}

INLINE int64_t mirrored(const work *w, int64_t bin)
{
    return w->order * bin & (w->length - 1);
}

INLINE void prefetch(const real *address)
{
    __builtin_prefetch(address, 0, 2); /* to L2 */
}

/* One cvector's worth of interleaved data. */
INLINE void prefetch_lanes(const real *address)
{
    UNROLLED
    for (int offset = 0; offset < 2 * LANES; offset += LINE_REALS)
        prefetch(address + offset);
}

INLINE void advance(lookahead *ahead)
{
    if (ahead->next == ahead->end)
        return;
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        prefetch(ahead->next + lane * ahead->lane);
    ahead->next += LINE_REALS;
}

INLINE void put(const work *w, real *address, vector value)
{
    if (w->scaled)
        value *= w->scale;
    if (w->streaming)
        stream(address, value);
    else
        store(address, value);
}

/* d = (1 + d of the group's first lane)(1 + d of the lane's distance from it) - 1 */
static void make_shifts(const work *w, const bf_tile *tile)
{
    int64_t step = tile->pass.axis[BF_LANES].twiddle;
    for (int level = 0; level < w->levels; level++) {
        int up = w->levels - 1 - level;
        cvector within = {{0}, {0}};
        for (int lane = 1; lane < LANES && step; lane++) {
            bf_complex d = bf_root_minus_one(tile->roots, ELEMENT_IN(lane) % w->lanes * step << up);
            within.re[lane] = (real)d.re;
            within.im[lane] = (real)d.im;
        }
        for (int group = 0; group < w->groups; group++) {
            int64_t c = tile->pass.twiddle + step * group * LANES;
            bf_complex d = bf_root_minus_one(tile->roots, c << up);
            cvector first = {broadcast((real)d.re), broadcast((real)d.im)};
            cvector rest = turn_quickly(within, first);
            group_shifts(w, group)[level] =
                (cvector){first.re + rest.re, (first.im + rest.im) * (real)w->order};
        }
    }
}

/* How many rows ahead the fused stages prefetch. Rows a power of two apart compete for the same
 * cache sets, so it is as few as covers the latency. */
INLINE int64_t rows_ahead(const work *w)
{
    return bf_ceil_div(64 / LANES, w->groups);
}

/* Loads adjacent lanes through the first `levels` levels. */
INLINE void load_fused(const work *shared, int levels)
{
    const work copy = *shared, *w = &copy;
    int64_t count = w->length >> levels, apart = count * w->source.point, ahead = rows_ahead(w);
    for (int group = 0; group < w->groups; group++) {
        cvector *shifts = group_shifts(w, group);
        make_twiddles(shifts + SHIFTS, levels, w->table, 1, 0, w->twiddled ? shifts : NULL);
    }
    for (int64_t n = 0; n < count; n++) {
        const real *row = w->source.base + n * w->source.point;
        int64_t later = n + ahead < count ? ahead * w->source.point : 0;
        int64_t position = reverse_bits(n, w->levels);
        for (int group = 0; group < w->groups; group++, row += 2 * LANES) {
            cvector x[FUSED_RADIX], *points = group_points(w, group) + position;
            const cvector *twiddles = group_shifts(w, group) + SHIFTS;
            UNROLLED
            for (int p = 0; p < 1 << levels; p++) {
                const real *from = row + reverse_bits(p, levels) * apart;
                vector low = load(from), high = load(from + LANES);
                prefetch_lanes(from + later);
                x[p] = part(low, high);
                absorb(x, p, levels, twiddles);
            }
            UNROLLED
            for (int i = 0; i < 1 << levels; i++) {
                int k = emit(x, i, levels, twiddles);
                points[k] = x[k];
            }
        }
    }
}

/* Stores adjacent lanes through the last `levels` levels. */
INLINE void store_fused(const work *shared, int levels)
{
    const work copy = *shared, *w = &copy;
    int64_t span = w->length >> levels, ahead = rows_ahead(w);
    for (int64_t j = 0; j < span; j++) {
        real *rows[FUSED_RADIX];
        UNROLLED
        for (int p = 0; p < 1 << levels; p++)
            rows[p] = w->target.base + mirrored(w, j + p * span) * w->target.point;
        /* Bin 0 is the one row of an inverse whose successor is not the row before it. */
        int64_t later = j + ahead < span && (j || w->order > 0) ? w->order * ahead : 0;
        later *= w->target.point;
        for (int group = 0; group < w->groups; group++) {
            cvector x[FUSED_RADIX], twiddles[FUSED_RADIX / 2];
            const cvector *shifts = group_shifts(w, group) + w->levels - levels;
            if (w->twiddled)
                make_twiddles(twiddles, levels, w->table, span, j, shifts);
            else
                make_twiddles(twiddles, levels, w->table, span, j, NULL);
            UNROLLED
            for (int p = 0; p < 1 << levels; p++) {
                x[p] = group_points(w, group)[j + p * span];
                if (!w->streaming)
                    prefetch_lanes(rows[p] + 2 * LANES * group + later);
                absorb(x, p, levels, twiddles);
            }
            UNROLLED
            for (int i = 0; i < 1 << levels; i++) {
                int p = emit(x, i, levels, twiddles);
                real *address = rows[p] + 2 * LANES * group;
                put(w, address, low_half(x[p]));
                put(w, address + LANES, high_half(x[p]));
            }
        }
    }
}

/* Out of line, so that each has the registers to itself. */
__attribute__((noinline)) static void load_lanes(const work *w, int levels)
{
    if (levels)
        load_fused(w, FUSED_LEVELS);
    else
        load_fused(w, 0);
}

__attribute__((noinline)) static void store_lanes(const work *w, int levels)
{
    if (levels == FUSED_LEVELS)
        store_fused(w, FUSED_LEVELS);
    else if (levels == 2)
        store_fused(w, 2);
    else if (levels == 1)
        store_fused(w, 1);
    else
        store_fused(w, 0);
}

static void load_group(const work *shared, int group)
{
    const work copy = *shared, *w = &copy;
    const real *base = w->source.base + w->source.lane * group * LANES;
    cvector *points = group_points(w, group);
    if (w->source.kind == POINTS_ADJACENT) {
        for (int64_t n = 0; n < w->length; n += ELEMENTS) {
            vector square[LANES];
            UNROLLED
            for (int lane = 0; lane < LANES; lane++)
                square[lane] = load(base + lane * w->source.lane + 2 * n);
            transpose(square);
            transpose(square + ELEMENTS);
            int64_t position = reverse_bits(n, w->levels);
            UNROLLED
            for (int i = 0; i < ELEMENTS; i++)
                points[position + reverse_bits(i, w->levels)] =
                    part(square[i], square[ELEMENTS + i]);
        }
        return;
    }
    int lanes = (int)bf_min(LANES, w->lanes - group * LANES);
    for (int64_t n = 0; n < w->length; n++) {
        cvector x = {{0}, {0}};
        for (int lane = 0; lane < LANES; lane++) {
            if (ELEMENT_IN(lane) >= lanes)
                continue;
            const real *element = base + n * w->source.point + ELEMENT_IN(lane) * w->source.lane;
            x.re[lane] = element[0];
            x.im[lane] = element[1];
        }
        points[reverse_bits(n, w->levels)] = x;
    }
}

static void store_group(const work *shared, int group)
{
    const work copy = *shared, *w = &copy;
    real *base = w->target.base + w->target.lane * group * LANES;
    const cvector *points = group_points(w, group);
    if (w->target.kind == POINTS_ADJACENT) {
        for (int64_t k = 0; k < w->length; k += ELEMENTS) {
            vector square[LANES];
            UNROLLED
            for (int i = 0; i < ELEMENTS; i++) {
                square[i] = low_half(points[mirrored(w, k + i)]);
                square[ELEMENTS + i] = high_half(points[mirrored(w, k + i)]);
            }
            transpose(square);
            transpose(square + ELEMENTS);
            UNROLLED
            for (int lane = 0; lane < LANES; lane++)
                put(w, base + lane * w->target.lane + 2 * k, square[lane]);
        }
        return;
    }
    int lanes = (int)bf_min(LANES, w->lanes - group * LANES);
    for (int64_t k = 0; k < w->length; k++) {
        const cvector *x = &points[mirrored(w, k)];
        for (int lane = 0; lane < LANES; lane++) {
            if (ELEMENT_IN(lane) >= lanes)
                continue;
            real *element = base + k * w->target.point + ELEMENT_IN(lane) * w->target.lane;
            element[0] = x->re[lane] * w->scale;
            element[1] = x->im[lane] * w->scale;
        }
    }
}

/* `levels` levels from level `first` on, over `count` points of a group, in scratch. */
INLINE void sweep(const work *w, cvector *points, int64_t count, const cvector *shifts, int first,
                  int levels, lookahead *shared_ahead)
{
    lookahead ahead = *shared_ahead;
    int64_t span = bf_pow2(first);
    for (int64_t j = 0; j < span; j++) {
        cvector twiddles[MAX_RADIX / 2];
        if (w->twiddled)
            make_twiddles(twiddles, levels, w->table, span, j, shifts + first);
        else
            make_twiddles(twiddles, levels, w->table, span, j, NULL);
        for (int64_t start = j; start < count; start += span << levels) {
            cvector x[MAX_RADIX];
            advance(&ahead);
            if (levels > 3)
                advance(&ahead);
            UNROLLED
            for (int p = 0; p < 1 << levels; p++) {
                x[p] = points[start + p * span];
                absorb(x, p, levels, twiddles);
            }
            UNROLLED
            for (int i = 0; i < 1 << levels; i++) {
                int k = emit(x, i, levels, twiddles);
                points[start + k * span] = x[k];
            }
        }
    }
    *shared_ahead = ahead;
}

/* Levels `first` to `last` - 1 over `count` points, in as few sweeps as the registers allow. */
static void run_levels(const work *w, cvector *points, int64_t count, const cvector *shifts,
                       int first, int last, lookahead *ahead)
{
    if (first == last)
        return;
    int levels = (last - first) / (int)bf_ceil_div(last - first, INNER_LEVELS);
    int64_t block = bf_min(count, bf_pow2((int)bf_max(last, L1_LEVELS)));
    for (cvector *at = points; at < points + count; at += block) {
        run_levels(w, at, block, shifts, first, last - levels, ahead);
        if (levels == 1)
            sweep(w, at, block, shifts, last - 1, 1, ahead);
        else if (levels == 2)
            sweep(w, at, block, shifts, last - 2, 2, ahead);
        else if (levels == 3)
            sweep(w, at, block, shifts, last - 3, 3, ahead);
        else
            sweep(w, at, block, shifts, last - INNER_LEVELS, INNER_LEVELS, ahead);
    }
}

/* The rows that follow a group's butterflies: its own target, or the next group's source. */
static lookahead next_rows(const work *w, int group)
{
    const view *side = NULL;
    if (w->source.kind == POINTS_ADJACENT && group + 1 < w->groups) {
        side = &w->source;
        group++;
    } else if (w->target.kind == POINTS_ADJACENT && !w->streaming) {
        side = &w->target;
    }
    if (!side)
        return (lookahead){0};
    const real *first = side->base + side->lane * group * LANES;
    return (lookahead){first, first + 2 * w->length / LINE_REALS * LINE_REALS, side->lane};
}

static view make_view(const bf_pass *pass, bf_side side, const void *array)
{
    view v = {(real *)array + 2 * pass->origin[side], 2 * pass->axis[BF_POINTS].stride[side],
              2 * pass->axis[BF_LANES].stride[side], SCATTERED};
    if (pass->axis[BF_LANES].count % LANES)
        return v;
    if (v.lane == 2)
        v.kind = LANES_ADJACENT;
    else if (v.point == 2 && pass->axis[BF_POINTS].count >= ELEMENTS)
        v.kind = POINTS_ADJACENT;
    return v;
}

static bool fills_whole_lines(const view *v)
{
    int64_t pitch = v->kind == LANES_ADJACENT ? v->point : v->lane;
    return (uintptr_t)v->base % 64 == 0 && pitch % LINE_REALS == 0;
}

static void transform(const bf_tile *tile)
{
    const bf_pass *pass = &tile->pass;
    work w = {.source = make_view(pass, BF_SOURCE, tile->source),
              .target = make_view(pass, BF_TARGET, tile->target),
              .length = pass->axis[BF_POINTS].count,
              .levels = bf_log2(pass->axis[BF_POINTS].count),
              .lanes = (int)pass->axis[BF_LANES].count,
              .groups = (int)bf_ceil_div(pass->axis[BF_LANES].count, LANES),
              .order = pass->inverse ? -1 : 1,
              .twiddled = pass->twiddle || pass->axis[BF_LANES].twiddle,
              .scaled = pass->scale != 1,
              .scale = (real)pass->scale,
              .table = tile->butterflies,
              .scratch = tile->scratch};
    w.streaming = pass->streaming && fills_whole_lines(&w.target);
    if (w.twiddled)
        make_shifts(&w, tile);

    bool fused_load = w.source.kind == LANES_ADJACENT,
         fused_store = w.target.kind == LANES_ADJACENT;
    int stored = fused_store ? (int)bf_min(w.levels, FUSED_LEVELS) : 0;
    int loaded = fused_load && w.levels - stored >= FUSED_LEVELS ? FUSED_LEVELS : 0;
    if (fused_load)
        load_lanes(&w, loaded);

    for (int group = 0; group < w.groups; group++) {
        lookahead ahead = next_rows(&w, group);
        if (!fused_load)
            load_group(&w, group);
        run_levels(&w, group_points(&w, group), w.length, group_shifts(&w, group), loaded,
                   w.levels - stored, &ahead);
        if (!fused_store)
            store_group(&w, group);
    }

    if (fused_store)
        store_lanes(&w, stored);
    if (w.streaming)
        finish_streaming();
}

bf_tile_kernel BF_KERNEL_NAME;

void BF_KERNEL_NAME(const bf_tile *tile)
{
    /* Whole groups take the vector paths; the lanes left over follow as a tile of their own. */
    int64_t lanes = tile->pass.axis[BF_LANES].count, whole = lanes / LANES * LANES;
    const bf_range parts[] = {{0, whole}, {whole, lanes}};
    for (int i = 0; i < BF_COUNT(parts); i++) {
        bf_tile some = *tile;
        some.pass = bf_pass_slice(tile->pass, BF_LANES, parts[i]);
        if (bf_length(parts[i]))
            transform(&some);
    }
}
