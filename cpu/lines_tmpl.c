/* The kernel for a tile of lines (cpu/lines.h), compiled once for each precision and instruction
 * set.
 *
 * LANES neighbouring lines form a group, which is kept in a buffer as one vector for each of their
 * reals. Where the lanes are adjacent in memory, all groups are loaded or stored together, row by
 * row, so that memory is accessed in long runs. Otherwise one group follows another through one
 * buffer, and its memory is prefetched during the butterflies of the group before. */
#include "cpu/line_transforms.h"

/* The lane that holds element e of those that are adjacent in memory: the inverse of ELEMENT_IN. */
#define LANE_OF(e) ((e) % ELEMENTS / HALF_16 * PER_16 + (e) % HALF_16 + (e) / ELEMENTS * HALF_16)

/* Rows are prefetched so many bytes ahead, counted along the tile's own rows. */
enum { AHEAD_BYTES = 4096 };

/* The tile's source or target. The strides count reals. */
typedef struct {
    real *base;
    int64_t point, lane;
    int64_t count; /* of its points */
    int64_t reals; /* of one point, with all its components */
    access_kind kind;
} view;

typedef struct {
    view source, target;
    int lanes, groups, components;
    bool streaming, cached_source;
    real scale;
    int64_t pitch; /* from one group's buffer to the next */
    vector *buffers;
} work;

/* The lanes beyond the tile's last repeat that one, so a last group needs no code of its own. */
INLINE real *lane_at(const work *w, const view *v, int group, int lane)
{
    return v->base + bf_min(group * LANES + lane, w->lanes - 1) * v->lane;
}

/* ---- Adjacent lanes ---- */

INLINE int64_t rows_ahead(const work *w, const view *v)
{
    return bf_ceil_div(AHEAD_BYTES / BF_VECTOR_BYTES, w->groups * v->reals);
}

static void load_rows(const work *shared)
{
    const work copy = *shared, *w = &copy;
    const view *v = &w->source;
    int64_t ahead = rows_ahead(w, v);
    for (int64_t n = 0; n < v->count; n++) {
        const real *row = v->base + n * v->point;
        int64_t later = n + ahead < v->count ? ahead * v->point : 0;
        for (int group = 0; group < w->groups; group++, row += v->reals * LANES) {
            vector *to = w->buffers + group * w->pitch + n * v->reals, first = load(row);
            prefetch(row + later);
            if (v->reals == 1) {
                *to = SHUFFLE(first, first, ELEMENT_IN);
            } else {
                prefetch(row + later + LANES);
                *(cvector *)to = part(first, load(row + LANES));
            }
        }
    }
}

INLINE void put(const work *w, real *address, vector value)
{
    if (w->streaming)
        stream_in_parts(address, value * w->scale);
    else
        store(address, value * w->scale);
}

static void store_rows(const work *shared)
{
    const work copy = *shared, *w = &copy;
    const view *v = &w->target;
    int64_t ahead = w->streaming ? v->count : rows_ahead(w, v);
    for (int64_t k = 0; k < v->count; k++) {
        real *row = v->base + k * v->point;
        for (int group = 0; group < w->groups; group++, row += v->reals * LANES) {
            const vector *from = w->buffers + group * w->pitch + k * v->reals;
            for (int r = 0; r < v->reals && k + ahead < v->count; r++)
                prefetch(row + ahead * v->point + r * LANES);
            if (v->reals == 1) {
                put(w, row, SHUFFLE(*from, *from, LANE_OF));
            } else {
                put(w, row, low_half(*(const cvector *)from));
                put(w, row + LANES, high_half(*(const cvector *)from));
            }
        }
    }
}

/* ---- One group ---- */

/* Adjacent reals are transposed two at a time, in squares. The last square is moved back to end
 * with the line. With `position`, pair j goes to that place instead of j. */
INLINE void load_pairs(const work *w, int group, cvector *pairs, const int32_t *position)
{
    const real *row[LANES];
    int64_t count = w->source.count * w->source.reals / 2;
    for (int lane = 0; lane < LANES; lane++)
        row[lane] = lane_at(w, &w->source, group, lane);
    for (int64_t done = 0; done < count; done += ELEMENTS) {
        int64_t j = bf_min(done, count - ELEMENTS);
        vector square[LANES];
        UNROLLED
        for (int lane = 0; lane < LANES; lane++)
            square[lane] = load(row[lane] + 2 * j);
        transpose(square);
        transpose(square + ELEMENTS);
        UNROLLED
        for (int i = 0; i < ELEMENTS; i++)
            pairs[position ? position[j + i] : j + i] = part(square[i], square[ELEMENTS + i]);
    }
}

INLINE void store_pairs(const work *w, int group, const cvector *pairs)
{
    real *row[LANES];
    int64_t count = w->target.count * w->target.reals / 2;
    for (int lane = 0; lane < LANES; lane++)
        row[lane] = lane_at(w, &w->target, group, lane);
    for (int64_t done = 0; done < count; done += ELEMENTS) {
        int64_t j = bf_min(done, count - ELEMENTS);
        vector square[LANES];
        UNROLLED
        for (int i = 0; i < ELEMENTS; i++) {
            square[i] = low_half(pairs[j + i]);
            square[ELEMENTS + i] = high_half(pairs[j + i]);
        }
        transpose(square);
        transpose(square + ELEMENTS);
        UNROLLED
        for (int lane = 0; lane < LANES; lane++)
            put(w, row[lane] + 2 * j, square[lane]);
    }
}

/* Copies the reals that no pair has covered, one by one, from the source or to the target. */
INLINE void copy_singly(const work *w, bf_side side, int group, vector *line)
{
    const view *v = side == BF_SOURCE ? &w->source : &w->target;
    int64_t total = v->count * v->reals, first = v->kind == POINTS_ADJACENT ? total / 2 * 2 : 0;
    for (int64_t j = first, n = first / v->reals, r = first % v->reals; j < total; j++) {
        UNROLLED
        for (int lane = 0; lane < LANES; lane++) {
            real *address = lane_at(w, v, group, ELEMENT_IN(lane)) + n * v->point + r;
            if (side == BF_SOURCE)
                line[j][lane] = *address;
            else
                *address = line[j][lane] * w->scale;
        }
        n += r + 1 == v->reals;
        r = r + 1 == v->reals ? 0 : r + 1;
    }
}

static void load_group(const work *shared, int group, vector *line)
{
    const work copy = *shared, *w = &copy;
    if (w->source.kind == POINTS_ADJACENT)
        load_pairs(w, group, (cvector *)line, NULL);
    copy_singly(w, BF_SOURCE, group, line);
}

static void store_group(const work *shared, int group, vector *line)
{
    const work copy = *shared, *w = &copy;
    if (w->target.kind == POINTS_ADJACENT)
        store_pairs(w, group, (const cvector *)line);
    copy_singly(w, BF_TARGET, group, line);
}

/* ---- The transforms of one group ---- */

INLINE void complex_line(const transformer *t, sequence x, sequence y, int64_t modes)
{
    bool inverse = t->tables->line.inverse;
    for (int64_t j = 0; j < t->n && !inverse; j++)
        t->points[t->position[j]] = *complex_element(x, j);
    for (int64_t k = 0; k < t->n && inverse; k++) {
        int64_t mode = bf_mode_of_bin(k, t->n, modes);
        *inverse_point(t, k) = mode < 0 ? (cvector){{0}, {0}} : *complex_element(x, mode);
    }
    complex_dft(t);
    for (int64_t k = 0; k < t->n; k++) {
        int64_t place = inverse ? k : bf_mode_of_bin(k, t->n, modes);
        if (place >= 0)
            *complex_element(y, place) = t->points[k];
    }
}

INLINE void real_line(const transformer *t, sequence x, sequence y, int64_t bins)
{
    if (t->tables->line.inverse) {
        const sequence samples = inverse_real_dft(t, x, BF_REAL_DFT);
        for (int64_t j = 0; j < t->n; j++)
            *element(y, j) = *element(samples, j);
        return;
    }
    for (int64_t j = 0; j < t->n; j++)
        put_sample(t, j, *element(x, j));
    real_dft(t);
    for (int64_t k = 0; k < bins; k++)
        *complex_element(y, k) = t->points[k];
}

/* The real and the imaginary parts of complex numbers each have their own real-to-real transform.
 */
static void transform_group(const work *w, const transformer *shared, vector *from, vector *to)
{
    const transformer copy = *shared, *t = &copy;
    const bf_line *line = &t->tables->line;
    int64_t reals[] = {w->source.reals, w->target.reals};
    int64_t count = bf_is_real_to_real(line->kind) ? reals[BF_SOURCE] : w->components;
    for (int64_t c = 0; c < count; c++) {
        const sequence x = {from + c * reals[BF_SOURCE] / count, reals[BF_SOURCE]};
        const sequence y = {to + c * reals[BF_TARGET] / count, reals[BF_TARGET]};
        if (line->kind == BF_COMPLEX_DFT)
            complex_line(t, x, y, bf_min(w->source.count, w->target.count));
        else if (line->kind == BF_REAL_DFT)
            real_line(t, x, y, w->target.count);
        else if (bf_is_cosine_or_sine(line->kind))
            cosine_or_sine(t, x, y);
        else if (line->kind == BF_HC2R)
            from_halfcomplex(t, x, y);
        else
            halfcomplex_or_hartley(t, x, y);
    }
}

/* The bins that a spectrum does not keep are zeros. */
static void append_zeros(const work *w, const transformer *t, vector *line)
{
    const bf_line *of = &t->tables->line;
    int64_t all = of->kind == BF_REAL_DFT && of->inverse ? t->n / 2 + 1 : t->n;
    if (of->kind != BF_COMPLEX_DFT)
        memset(line + w->source.count * w->source.reals, 0,
               (size_t)((all - w->source.count) * w->source.reals) * sizeof *line);
}

/* Rows of an even number of samples are the usual real DFT. Their pairs are the complex points, so
 * they go between memory and the DFT with no copy in a buffer. */
static void transform_paired_rows(const work *shared, const transformer *shared_transformer,
                                  int group)
{
    const work copy = *shared, *w = &copy;
    const transformer transformer_copy = *shared_transformer, *t = &transformer_copy;
    if (t->tables->line.inverse) {
        load_group(w, group, w->buffers);
        append_zeros(w, t, w->buffers);
        inverse_real_dft(t, (sequence){w->buffers, 2}, BF_REAL_DFT);
    } else {
        load_pairs(w, group, t->points, t->position);
        real_dft(t);
    }
    store_group(w, group, (vector *)t->points);
}

/* ---- Tiles ---- */

static view make_view(const bf_pass *pass, bf_side side, const void *array)
{
    int parts = bf_pass_has_reals(pass, side) ? 1 : 2;
    view v = {
        (real *)array + parts * pass->origin[side], parts * pass->axis[BF_POINTS].stride[side],
        parts * pass->axis[BF_LANES].stride[side],  bf_pass_count(pass, BF_POINTS, side),
        parts * bf_pass_components(pass),           SCATTERED};
    if (v.point == v.reals && v.count * v.reals >= LANES)
        v.kind = POINTS_ADJACENT;
    else if (v.lane == parts && v.reals == parts && pass->axis[BF_LANES].count % LANES == 0)
        v.kind = LANES_ADJACENT;
    return v;
}

/* Returns the rows to prefetch during a group's butterflies: the next group's source, or else this
 * group's target. */
static lookahead next_rows(const work *w, int group)
{
    bool reads = !w->cached_source && w->source.kind == POINTS_ADJACENT && group + 1 < w->groups;
    const view *v = reads ? &w->source : &w->target;
    if (v->kind != POINTS_ADJACENT || (!reads && w->streaming))
        return (lookahead){0};
    return rows_to_prefetch(lane_at(w, v, group + reads, 0), v->count * v->reals, v->lane);
}

static bool can_stream(const view *v)
{
    int64_t pitches = v->kind == LANES_ADJACENT ? v->point : v->lane | v->count * v->reals;
    return (uintptr_t)v->base % 16 == 0 && pitches * BF_REAL_BYTES % 16 == 0;
}

static void transform(const bf_tile *tile)
{
    const bf_pass *pass = &tile->pass;
    work w = {.source = make_view(pass, BF_SOURCE, tile->source),
              .target = make_view(pass, BF_TARGET, tile->target),
              .lanes = (int)pass->axis[BF_LANES].count,
              .groups = (int)bf_ceil_div(pass->axis[BF_LANES].count, LANES),
              .components = (int)bf_pass_components(pass),
              .cached_source = pass->cached_source,
              .scale = (real)pass->scale,
              .pitch = 2 * (bf_line_reals(pass) / 2 | 1),
              .buffers = tile->scratch};
    w.streaming = pass->streaming && can_stream(&w.target);
    bool loads_rows = w.source.kind == LANES_ADJACENT,
         stores_rows = w.target.kind == LANES_ADJACENT;
    vector *results = w.buffers + (loads_rows || stores_rows ? w.groups : 1) * w.pitch;
    lookahead ahead;
    const bf_line_tables *tables = tile->lines;
    const transformer t = {.tables = tables,
                           .position = tables->radices.position,
                           .n = tables->line.length,
                           .dft_length = tables->radices.length,
                           .paired = tables->radices.length < bf_real_dft_length(tables->line),
                           .points = (cvector *)(results + w.pitch),
                           .ahead = &ahead};
    bool paired_rows = tables->line.kind == BF_REAL_DFT && t.paired && w.components == 1 &&
                       w.source.kind == POINTS_ADJACENT && !stores_rows;
    if (loads_rows)
        load_rows(&w);
    for (int group = 0; group < w.groups; group++) {
        vector *from = w.buffers + (loads_rows ? group * w.pitch : 0);
        vector *to = stores_rows ? w.buffers + group * w.pitch : results;
        ahead = next_rows(&w, group);
        if (paired_rows) {
            transform_paired_rows(&w, &t, group);
            continue;
        }
        if (!loads_rows)
            load_group(&w, group, from = stores_rows ? results : from);
        append_zeros(&w, &t, from);
        transform_group(&w, &t, from, to);
        if (!stores_rows)
            store_group(&w, group, to);
    }
    if (stores_rows)
        store_rows(&w);
    if (w.streaming)
        finish_streaming();
}

bf_tile_kernel VARIANT(lines);

void VARIANT(lines)(const bf_tile *tile)
{
    in_whole_vectors(tile, transform);
}
