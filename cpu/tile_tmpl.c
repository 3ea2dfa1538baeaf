/* The tile kernel, compiled once for each precision and instruction set.
 *
 * LANES neighbouring DFTs form a group, which is kept in scratch as one cvector for each point, in
 * digit-reversed order. Where the lanes are adjacent in memory, the first butterflies are fused
 * into the loads and the last into the stores. They go row by row across all groups, so that memory
 * is accessed in long runs while the arithmetic hides its latency. Where the points are adjacent
 * instead, each group is transposed as it is loaded or stored, and its memory is prefetched during
 * the preceding butterflies. The levels in between run group by group, depth first.
 *
 * The inverse is the forward transform with the twiddle index c negated, whose bin k is stored at
 * -k mod L. */
#include "cpu/butterfly.h"
#include "cpu/levels.h"

enum {
    /* The most radix-2 levels in one butterfly. Radix 16 needs the 32 registers of AVX-512. */
    INNER_LEVELS = BF_VECTOR_BYTES == 64 ? 4 : 3,
    /* With the 16 registers of AVX2, radix 8 spills, and its cache misses on 8 rows and in the
     * scratch are then served one after another. So DFTs of LEAN_LENGTH points or more start and
     * end with radix 4, and prefetch the next group's scratch there. */
    LEAN_ENDS = BF_VECTOR_BYTES == 32,
    LEAN_LENGTH = 64,
    L1_POINTS = 16 * 1024 / (2 * BF_VECTOR_BYTES),
};

/* The forms of the fused stores. Each is a constant, so that the usual loops do not pay for the
 * others. */
typedef enum { WHOLE_VECTORS, IN_PARTS, ONLY_MODES } store_form;

/* Where the tile's source or target lies in memory. The strides `point` and `lane` count reals. */
typedef struct {
    real *base;
    int64_t point, lane;
    int64_t
        count; /* of its rows, which is less than the length if a spectrum keeps only some modes */
    access_kind kind;
} view;

typedef struct {
    view source, target;
    const bf_radices *radices;
    int lanes, groups, shifts;
    int64_t length, pitch;
    int64_t direction; /* 1 forward, -1 inverse: bin k goes to row direction * k mod L */
    bool twiddled, scaled, streaming;
    real scale;
    const real *table;
    const int32_t *position;
    cvector *scratch;
} work;

/* Each group's scratch holds its points, then its shifts, and then the twiddles of its first
 * butterflies. */
INLINE cvector *group_points(const work *w, int group)
{
    return w->scratch + group * w->pitch;
}

INLINE cvector *group_shifts(const work *w, int group)
{
    return group_points(w, group) + w->length;
}

INLINE const real *roots_of_level(const work *w, int level)
{
    return w->table + 2 * (w->length + w->radices->shift[level]);
}

INLINE int64_t mirrored(const work *w, int64_t bin)
{
    return w->direction > 0 || !bin ? bin : w->length - bin;
}

/* The row that holds point or bin n on one side, or -1 for a bin that is not kept. */
INLINE int64_t row_of(const work *w, const view *side, int64_t n)
{
    return bf_mode_of_bin(n, w->length, side->count);
}

/* Beyond the last group lies another thread's scratch, or no memory at all, and prefetching either
 * is slow. */
INLINE void prefetch_next_group(const work *w, int group, const cvector *point)
{
    if (LEAN_ENDS)
        __builtin_prefetch(point + (group + 1 < w->groups ? w->pitch : 0));
}

/* Prefetches the LANES interleaved complex numbers that make one cvector. */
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

/* `in_parts` is a constant, so that the usual loops do not pay for the misaligned ones. */
INLINE void put(const work *w, real *address, vector value, bool in_parts)
{
    if (w->scaled)
        value *= w->scale;
    if (in_parts)
        stream_in_parts(address, value);
    else
        store_or_stream(address, value, w->streaming);
}

/* Computes the shift w_N^(e c) - 1 for every lane, where c is the lane's twiddle index, and stores
 * it as each group's shift number `index`. It is (1 + f)(1 + d) - 1, where 1 + f is the root of the
 * group's first lane, and 1 + d is the root for the lane's distance from that one. */
static void make_shift(const work *w, const bf_tile *tile, int index, int64_t e)
{
    int64_t step = tile->pass.axis[BF_LANES].twiddle;
    cvector within = {{0}, {0}};
    for (int lane = 1; lane < LANES && step; lane++) {
        bf_complex d = bf_root_minus_one(tile->roots, ELEMENT_IN(lane) % w->lanes * step * e);
        within.re[lane] = (real)d.re;
        within.im[lane] = (real)d.im;
    }
    for (int group = 0; group < w->groups; group++) {
        int64_t c = tile->pass.twiddle + step * group * LANES;
        bf_complex d = bf_root_minus_one(tile->roots, c * e);
        cvector first = {broadcast((real)d.re), broadcast((real)d.im)};
        cvector rest = turn_quickly(within, first);
        group_shifts(w, group)[index] =
            (cvector){first.re + rest.re, (first.im + rest.im) * (real)w->direction};
    }
}

static void make_shifts(const work *w, const bf_tile *tile)
{
    const bf_radices *radices = w->radices;
    for (int level = 0; level < radices->levels; level++)
        for (int u = 1; u < radices->radix[level]; u++)
            make_shift(w, tile, radices->shift[level] + u - 1,
                       u * (w->length / radices->span[level + 1]));
}

/* Returns how many rows ahead the fused loads and stores prefetch. Rows a power of two apart
 * compete for the same cache sets, so this is the fewest that cover the memory latency. */
INLINE int64_t rows_ahead(const work *w)
{
    return bf_ceil_div(64 / LANES, w->groups);
}

INLINE void prefetch_target(const work *w, const real *address)
{
    if (!w->streaming && !LEAN_ENDS)
        prefetch_lanes(address);
}

/* Loads a tile whose lanes are adjacent in memory, and computes the first butterflies on the
 * way. If it is `padded`, the source has only some modes, and the other bins are zeros. */
INLINE void load_fused(const work *shared, bool padded, int radix)
{
    const work copy = *shared, *w = &copy;
    int64_t count = w->length / radix, apart = count * w->source.point, ahead = rows_ahead(w);
    const real *roots = roots_of_level(w, 0);
    for (int group = 0; group < w->groups; group++) {
        cvector *shifts = group_shifts(w, group);
        make_twiddles(shifts + w->shifts, radix, w->table, 1, 0, w->twiddled ? shifts : NULL);
    }
    for (int64_t n = 0; n < count; n++) {
        const real *row = w->source.base + n * w->source.point;
        int64_t later = n + ahead < count ? ahead * w->source.point : 0;
        int64_t position = w->position[n], kept[BF_FUSED_RADIX];
        UNROLLED
        for (int p = 0; p < radix; p++)
            kept[p] = padded ? row_of(w, &w->source, n + subsequence(p, radix) * count) : 0;
        for (int group = 0; group < w->groups; group++, row += 2 * LANES) {
            cvector x[BF_FUSED_RADIX], *points = group_points(w, group) + position;
            const cvector *twiddles = group_shifts(w, group) + w->shifts;
            UNROLLED
            for (int p = 0; p < radix; p++) {
                x[p] = (cvector){{0}, {0}};
                if (kept[p] >= 0) {
                    const real *from = row + (padded ? (kept[p] - n) * w->source.point
                                                     : subsequence(p, radix) * apart);
                    vector low = load(from), high = load(from + LANES);
                    prefetch_lanes(from + later);
                    x[p] = part(low, high);
                }
                prefetch_next_group(w, group, points + p);
                absorb(x, p, radix, twiddles);
            }
            UNROLLED
            for (int i = 0; i < radix; i++)
                points[bin_at(i, radix)] = emit(x, i, radix, twiddles, roots);
        }
    }
}

/* Computes the last butterflies, which start at `level`, and stores their results to a target whose
 * lanes are adjacent. */
INLINE void store_fused(const work *shared, int level, store_form form, int radix)
{
    const work copy = *shared, *w = &copy;
    int64_t span = w->length / radix, ahead = rows_ahead(w);
    const real *roots = roots_of_level(w, level);
    int first_shift = w->radices->shift[level];
    for (int64_t j = 0; j < span; j++) {
        real *rows[BF_FUSED_RADIX];
        UNROLLED
        for (int p = 0; p < radix; p++) {
            int64_t row = form == ONLY_MODES ? row_of(w, &w->target, j + p * span)
                                             : mirrored(w, j + p * span);
            rows[p] = form == ONLY_MODES && row < 0 ? NULL : w->target.base + row * w->target.point;
        }
        /* An inverse stores its rows backwards, but jumps from row 0 to the last row. So it
         * prefetches no later row at bin 0. */
        int64_t later = j + ahead < span && (j || w->direction > 0) ? w->direction * ahead : 0;
        later *= w->target.point;
        for (int group = 0; group < w->groups; group++) {
            cvector x[BF_FUSED_RADIX], twiddles[BF_FUSED_RADIX];
            if (w->twiddled)
                make_twiddles(twiddles, radix, w->table, span, j,
                              group_shifts(w, group) + first_shift);
            else
                make_twiddles(twiddles, radix, w->table, span, j, NULL);
            UNROLLED
            for (int p = 0; p < radix; p++) {
                x[p] = group_points(w, group)[j + p * span];
                prefetch_next_group(w, group, group_points(w, group) + j + p * span);
                if (form != ONLY_MODES || rows[p])
                    prefetch_target(w, rows[p] + 2 * LANES * group + later);
                absorb(x, p, radix, twiddles);
            }
            UNROLLED
            for (int i = 0; i < radix; i++) {
                cvector bin = emit(x, i, radix, twiddles, roots);
                if (form == ONLY_MODES && !rows[bin_at(i, radix)])
                    continue;
                real *address = rows[bin_at(i, radix)] + 2 * LANES * group;
                put(w, address, low_half(bin), form == IN_PARTS);
                put(w, address + LANES, high_half(bin), form == IN_PARTS);
            }
        }
    }
}

/* A switch case that calls an inline function with a constant radix, so that the compiler unrolls
 * the function's loops. */
#define WITH_RADIX(radix, function, ...)                                                           \
    case radix:                                                                                    \
        function(__VA_ARGS__, radix);                                                              \
        break

INLINE void load_by_radix(const work *w, int levels, bool padded)
{
    switch (w->radices->span[levels]) {
        WITH_RADIX(8, load_fused, w, padded);
        WITH_RADIX(7, load_fused, w, padded);
        WITH_RADIX(5, load_fused, w, padded);
        WITH_RADIX(4, load_fused, w, padded);
        WITH_RADIX(3, load_fused, w, padded);
    default:
        load_fused(w, padded, 1);
    }
}

INLINE void store_by_radix(const work *w, int level, store_form form)
{
    switch (w->length / w->radices->span[level]) {
        WITH_RADIX(8, store_fused, w, level, form);
        WITH_RADIX(7, store_fused, w, level, form);
        WITH_RADIX(5, store_fused, w, level, form);
        WITH_RADIX(4, store_fused, w, level, form);
        WITH_RADIX(3, store_fused, w, level, form);
        WITH_RADIX(2, store_fused, w, level, form);
    default:
        store_fused(w, level, form, 1);
    }
}

/* The loads and the stores are not inlined, so that each has all registers to itself. */
__attribute__((noinline)) static void load_lanes(const work *w, int levels)
{
    load_by_radix(w, levels, false);
}

__attribute__((noinline)) static void load_modes(const work *w, int levels)
{
    load_by_radix(w, levels, true);
}

__attribute__((noinline)) static void store_lanes(const work *w, int level)
{
    store_by_radix(w, level, WHOLE_VECTORS);
}

__attribute__((noinline)) static void stream_misaligned_lanes(const work *w, int level)
{
    store_by_radix(w, level, IN_PARTS);
}

__attribute__((noinline)) static void store_modes(const work *w, int level)
{
    store_by_radix(w, level, ONLY_MODES);
}

/* Points are transposed in squares of ELEMENTS. This returns where a square starts: the last one is
 * moved back to end with the DFT, and may overlap the one before it. */
INLINE int64_t square_at(const work *w, int64_t point)
{
    return bf_min(point, w->length - ELEMENTS);
}

static void load_group(const work *shared, int group)
{
    const work copy = *shared, *w = &copy;
    const real *base = w->source.base + w->source.lane * group * LANES;
    cvector *points = group_points(w, group);
    if (w->source.kind == POINTS_ADJACENT) {
        for (int64_t done = 0; done < w->length; done += ELEMENTS) {
            int64_t n = square_at(w, done);
            vector square[LANES];
            UNROLLED
            for (int lane = 0; lane < LANES; lane++)
                square[lane] = load(base + lane * w->source.lane + 2 * n);
            transpose(square);
            transpose(square + ELEMENTS);
            UNROLLED
            for (int i = 0; i < ELEMENTS; i++)
                points[w->position[n + i]] = part(square[i], square[ELEMENTS + i]);
        }
        return;
    }
    int lanes = (int)bf_min(LANES, w->lanes - group * LANES);
    for (int64_t n = 0; n < w->length; n++) {
        cvector x = {{0}, {0}};
        int64_t row = row_of(w, &w->source, n);
        UNROLLED
        for (int lane = 0; lane < LANES; lane++) {
            if (ELEMENT_IN(lane) >= lanes || row < 0)
                continue;
            const real *element = base + row * w->source.point + ELEMENT_IN(lane) * w->source.lane;
            x.re[lane] = element[0];
            x.im[lane] = element[1];
        }
        points[w->position[n]] = x;
    }
}

INLINE void store_group(const work *shared, int group, bool in_parts)
{
    const work copy = *shared, *w = &copy;
    real *base = w->target.base + w->target.lane * group * LANES;
    const cvector *points = group_points(w, group);
    if (w->target.kind == POINTS_ADJACENT) {
        for (int64_t done = 0; done < w->length; done += ELEMENTS) {
            int64_t k = square_at(w, done);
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
                put(w, base + lane * w->target.lane + 2 * k, square[lane], in_parts);
        }
        return;
    }
    int lanes = (int)bf_min(LANES, w->lanes - group * LANES);
    for (int64_t k = 0; k < w->length; k++) {
        const cvector *x = &points[mirrored(w, k)];
        int64_t row = row_of(w, &w->target, k);
        UNROLLED
        for (int lane = 0; lane < LANES; lane++) {
            if (ELEMENT_IN(lane) >= lanes || row < 0)
                continue;
            real *element = base + row * w->target.point + ELEMENT_IN(lane) * w->target.lane;
            element[0] = x->re[lane] * w->scale;
            element[1] = x->im[lane] * w->scale;
        }
    }
}

/* Does the butterflies of one radix that start at `level`, on `count` points of a group in the
 * scratch. */
INLINE void sweep(const work *w, cvector *points, int64_t count, const cvector *shifts, int level,
                  lookahead *shared_ahead, int radix)
{
    lookahead ahead = *shared_ahead;
    int64_t span = w->radices->span[level];
    const real *roots = roots_of_level(w, level);
    shifts += w->radices->shift[level];
    for (int64_t j = 0; j < span; j++) {
        cvector twiddles[MAX_TWIDDLES];
        if (w->twiddled)
            make_twiddles(twiddles, radix, w->table, span, j, shifts);
        else
            make_twiddles(twiddles, radix, w->table, span, j, NULL);
        for (int64_t start = j; start < count; start += span * radix) {
            cvector x[MAX_RADIX];
            advance(&ahead);
            if (radix > 8)
                advance(&ahead);
            UNROLLED
            for (int p = 0; p < radix; p++) {
                x[p] = points[start + p * span];
                absorb(x, p, radix, twiddles);
            }
            UNROLLED
            for (int i = 0; i < radix; i++)
                points[start + bin_at(i, radix) * span] = emit(x, i, radix, twiddles, roots);
        }
    }
    *shared_ahead = ahead;
}

/* Does the levels `first` to `last` - 1 on `count` points. It makes as few sweeps over them as the
 * registers allow, and recurses on parts that fit the level-1 cache. */
static void run_levels(const work *w, cvector *points, int64_t count, const cvector *shifts,
                       int first, int last, lookahead *ahead)
{
    if (first == last)
        return;
    const bf_radices *radices = w->radices;
    int twos = 0, top = last;
    while (twos < last - first && radices->radix[last - 1 - twos] == 2)
        twos++;
    int level = last - (twos ? twos / (int)bf_ceil_div(twos, INNER_LEVELS) : 1);
    while (top < radices->levels && radices->span[top + 1] <= bf_min(count, L1_POINTS))
        top++;
    int64_t block = radices->span[top];
    for (cvector *at = points; at < points + count; at += block) {
        run_levels(w, at, block, shifts, first, level, ahead);
        switch (radices->span[last] / radices->span[level]) {
            WITH_RADIX(13, sweep, w, at, block, shifts, level, ahead);
            WITH_RADIX(11, sweep, w, at, block, shifts, level, ahead);
            WITH_RADIX(7, sweep, w, at, block, shifts, level, ahead);
            WITH_RADIX(5, sweep, w, at, block, shifts, level, ahead);
            WITH_RADIX(3, sweep, w, at, block, shifts, level, ahead);
            WITH_RADIX(2, sweep, w, at, block, shifts, level, ahead);
            WITH_RADIX(4, sweep, w, at, block, shifts, level, ahead);
#if BF_VECTOR_BYTES == 64
            WITH_RADIX(16, sweep, w, at, block, shifts, level, ahead);
#endif
        default:
            sweep(w, at, block, shifts, level, ahead, 8);
        }
    }
}

/* Returns the rows to prefetch during a group's butterflies: the next group's source, or else this
 * group's target. */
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
    return rows_to_prefetch(side->base + side->lane * group * LANES, 2 * w->length, side->lane);
}

static view make_view(const bf_pass *pass, bf_side side, const void *array)
{
    view v = {(real *)array + 2 * pass->origin[side], 2 * pass->axis[BF_POINTS].stride[side],
              2 * pass->axis[BF_LANES].stride[side],
              pass->modes ? bf_pass_count(pass, BF_POINTS, side) : pass->axis[BF_POINTS].count,
              SCATTERED};
    if (pass->axis[BF_LANES].count % LANES)
        return v;
    if (v.lane == 2)
        v.kind = LANES_ADJACENT;
    else if (v.point == 2 && v.count >= ELEMENTS && v.count == pass->axis[BF_POINTS].count)
        v.kind = POINTS_ADJACENT;
    return v;
}

/* Whether every run of the view starts and ends at a multiple of so many bytes. */
static bool is_aligned(const view *v, int64_t length, int bytes)
{
    int64_t pitches = v->kind == LANES_ADJACENT ? v->point : v->lane | 2 * length;
    return (uintptr_t)v->base % bytes == 0 && pitches * BF_REAL_BYTES % bytes == 0;
}

static void transform(const bf_tile *tile)
{
    const bf_pass *pass = &tile->pass;
    const bf_radices *radices = tile->radices;
    work w = {.source = make_view(pass, BF_SOURCE, tile->source),
              .target = make_view(pass, BF_TARGET, tile->target),
              .length = pass->axis[BF_POINTS].count,
              .radices = radices,
              .shifts = radices->shift[radices->levels],
              .pitch = bf_tile_pitch(radices),
              .position = radices->position,
              .lanes = (int)pass->axis[BF_LANES].count,
              .groups = (int)bf_ceil_div(pass->axis[BF_LANES].count, LANES),
              .direction = pass->inverse ? -1 : 1,
              .twiddled = pass->twiddle || pass->axis[BF_LANES].twiddle,
              .scaled = pass->scale != 1,
              .scale = (real)pass->scale,
              .table = radices->table,
              .scratch = tile->scratch};
    bool truncates = w.target.count < w.length;
    w.streaming = pass->streaming && is_aligned(&w.target, w.length, truncates ? 64 : 16);
    bool in_parts = BF_VECTOR_BYTES > 16 && w.streaming && !is_aligned(&w.target, w.length, 64);
    if (w.twiddled)
        make_shifts(&w, tile);

    bool fused_load = w.source.kind == LANES_ADJACENT,
         fused_store = w.target.kind == LANES_ADJACENT;
    int lean = LEAN_ENDS && w.length >= LEAN_LENGTH && bf_is_pow2(w.length);
    int stored = fused_store ? radices->last_butterfly + lean : radices->levels;
    int loaded =
        fused_load && radices->first_butterfly <= stored ? radices->first_butterfly - lean : 0;
    if (fused_load)
        (w.source.count < w.length ? load_modes : load_lanes)(&w, loaded);

    for (int group = 0; group < w.groups; group++) {
        lookahead ahead = next_rows(&w, group);
        if (!fused_load)
            load_group(&w, group);
        run_levels(&w, group_points(&w, group), w.length, group_shifts(&w, group), loaded, stored,
                   &ahead);
        if (!fused_store && in_parts)
            store_group(&w, group, true);
        else if (!fused_store)
            store_group(&w, group, false);
    }

    if (fused_store)
        (truncates ? store_modes : in_parts ? stream_misaligned_lanes : store_lanes)(&w, stored);
    if (w.streaming)
        finish_streaming();
}

void VARIANT(levels)(const bf_radices *radices, cvector *points, lookahead *ahead)
{
    const work w = {.radices = radices, .length = radices->length, .table = radices->table};
    run_levels(&w, points, w.length, points, 0, radices->levels, ahead);
}

bf_tile_kernel VARIANT(tile);

void VARIANT(tile)(const bf_tile *tile)
{
    in_whole_vectors(tile, transform);
}
