/* One pass of DFTs of R = POINTS points, with any strides, a twiddle factor and a scale
 * (core/device_passes.h):
 *
 *   target[k] = scale * sum over n < R of source[n] w_R^(n k) w_N^(n c)
 *
 * A work-group of ITEMS work-items takes a tile of COLUMNS neighbouring DFTs, WIDTH of them to a
 * vector. It decimates in time: the points enter local memory in digit-reversed order, and ROUNDS
 * rounds work there in place. Hexadecimal digit i of RADICES is the radix of round i, which is 2,
 * 4, 8 or an odd prime, and at most LARGEST. The twiddle factor is folded into the rounds' own.
 *
 * The first round reads global memory and the last one writes it, a vector at a time. That does not
 * suit a side on which the points are adjacent, or the columns make no whole vectors. For those,
 * READS_LANES or WRITES_LANES is set, and single elements are copied, point after point. The host
 * defines all those names. */
#define VECTORS (COLUMNS / WIDTH)
#define RADIX(round) ((int)((RADICES >> 4 * (round)) & 15))

/* The odd pitch spreads a round's accesses over the banks and the cache sets. On a GPU, gaps within
 * a column do so too; on a CPU they cost more than they save. */
#define PADDED(place) ((place) + (ITEMS > 1 ? (place) / 8 : 0))
#define PITCH (PADDED(POINTS) | 1)

typedef JOIN(REAL, TWICE_WIDTH) __attribute__((aligned(sizeof(element)))) interleaved;
#if WIDTH == 1
typedef REAL lanes;
#else
typedef JOIN(REAL, WIDTH) lanes;
#endif

typedef struct {
    lanes re, im;
} cvector;

typedef struct {
    global const element *source; /* points at the tile's first column */
    global element *target;
    long2 from, to;              /* the strides of the points and of the columns */
    int columns;                 /* fewer than COLUMNS in a tile at the edge */
    global const element *roots; /* element j is w_R^j */
    local cvector *points;
    /* For each vector, the SHIFTS factors by which c changes the rounds' twiddles, less one. */
    local cvector *shifts;
    REAL conjugate, scale;
} tile;

/* ---- The rounds, whose numbers are all constants ---- */

INLINE int levels_of(int radix)
{
    return radix == 8 ? 3 : radix == 4 ? 2 : radix == 2 ? 1 : 0;
}

/* A round of radix 2^l has a shift for each of its l levels. One of an odd radix has a shift for
 * each operand but the first. */
INLINE int shifts_of(int radix)
{
    return radix % 2 ? radix - 1 : levels_of(radix);
}

/* Returns the length of the DFTs that a round joins, and sets the number of its first shift. */
INLINE int span_of(int round, int *first_shift)
{
    int span = 1;
    *first_shift = 0;
    UNROLLED
    for (int before = 0; before < ROUNDS; before++) {
        span *= before < round ? RADIX(before) : 1;
        *first_shift += before < round ? shifts_of(RADIX(before)) : 0;
    }
    return span;
}

/* A round's twiddle of this number is w_R^(m j) w_N^(m c) for bin j. This returns m. */
INLINE int multiple_of(int radix, int span, int number)
{
    return radix % 2 ? (number + 1) * (POINTS / (span * radix)) : POINTS / (span << (number + 1));
}

/* Returns the place of point n in local memory. */
INLINE uint digit_reversed(uint n)
{
    uint place = 0;
    UNROLLED
    for (int round = ROUNDS - 1; round >= 0; round--) {
        place = place * RADIX(round) + n % RADIX(round);
        n /= RADIX(round);
    }
    return place;
}

/* ---- Butterflies ---- */

INLINE cvector times(cvector a, cvector b)
{
    return (cvector){fma(a.re, b.re, -a.im * b.im), fma(a.re, b.im, a.im * b.re)};
}

INLINE cvector twiddle_of(const tile *work, int exponent, int shift, int v)
{
    element root = work->roots[exponent];
    cvector t = {(lanes)root.x, (lanes)root.y};
    if (!TWIDDLED)
        return t;
    cvector d = work->shifts[v * SHIFTS + shift];
    return (cvector){fma(-t.im, d.im, fma(t.re, d.re, t.re)),
                     fma(t.re, d.im, fma(t.im, d.re, t.im))};
}

/* A radix-2 butterfly in six FMAs: u = a + t b takes four, and a - t b = 2 a - u two more. */
INLINE void butterfly(cvector *a, cvector *b, cvector t)
{
    cvector u = {fma(-t.im, b->im, fma(t.re, b->re, a->re)),
                 fma(t.im, b->re, fma(t.re, b->im, a->im))};
    b->re = fma((lanes)2, a->re, -u.re);
    b->im = fma((lanes)2, a->im, -u.im);
    *a = u;
}

/* Joins bin j of 2, 4 or 8 DFTs. `x` holds them in bit-reversed order, and gets the results in
 * natural order. The upper half of a level's twiddles is -i times the lower half. */
INLINE void join_even(const tile *work, cvector *x, int radix, int span, int shift, int j, int v)
{
    UNROLLED
    for (int level = 0; level < 3; level++) {
        UNROLLED
        for (int pair = 0; pair < 4; pair++) {
            int h = 1 << level, u = pair % h, low = 2 * (pair - u) + u, kept = (h + 1) / 2;
            if (h >= radix || low >= radix)
                continue;
            cvector t = twiddle_of(work, (j + u % kept * span) * multiple_of(radix, span, level),
                                   shift + level, v);
            butterfly(&x[low], &x[low + h], u < kept ? t : (cvector){t.im, -t.re});
        }
    }
}

/* Joins bin j of an odd number q of DFTs. Results k and q - k share their products, since the roots
 * for operands p and q - p are conjugates. */
INLINE void join_odd(const tile *work, cvector *x, int radix, int span, int shift, int j, int v)
{
    cvector sum[LARGEST / 2 + 1], difference[LARGEST / 2 + 1], first = x[0];
    UNROLLED
    for (int p = 1; p < LARGEST; p++)
        if (p < radix && (TWIDDLED || span > 1))
            x[p] = times(x[p],
                         twiddle_of(work, j * multiple_of(radix, span, p - 1), shift + p - 1, v));
    UNROLLED
    for (int p = 1; p <= LARGEST / 2; p++) {
        if (2 * p > radix)
            continue;
        sum[p] = (cvector){x[p].re + x[radix - p].re, x[p].im + x[radix - p].im};
        difference[p] = (cvector){x[p].re - x[radix - p].re, x[p].im - x[radix - p].im};
        x[0] = (cvector){x[0].re + sum[p].re, x[0].im + sum[p].im};
    }
    UNROLLED
    for (int k = 1; k <= LARGEST / 2; k++) {
        if (2 * k > radix)
            continue;
        cvector even = first, odd = {(lanes)0, (lanes)0};
        UNROLLED
        for (int p = 1; p <= LARGEST / 2; p++) {
            if (2 * p > radix)
                continue;
            element root = work->roots[p * k % radix * (POINTS / radix)];
            even = (cvector){fma(sum[p].re, (lanes)root.x, even.re),
                             fma(sum[p].im, (lanes)root.x, even.im)};
            odd = (cvector){fma(difference[p].re, (lanes)root.y, odd.re),
                            fma(difference[p].im, (lanes)root.y, odd.im)};
        }
        x[k] = (cvector){even.re - odd.im, even.im + odd.re};
        x[radix - k] = (cvector){even.re + odd.im, even.im - odd.re};
    }
}

/* ---- Global memory ---- */

/* A vector of columns as global memory has it, or column by column. */
typedef union {
    interleaved whole;
    element lane[WIDTH];
} elements;

INLINE cvector split(const tile *work, interleaved z)
{
    return (cvector){z.even, z.odd * work->conjugate};
}

INLINE interleaved joined(const tile *work, cvector x)
{
    interleaved z;
    z.even = x.re * work->scale;
    z.odd = x.im * (work->scale * work->conjugate);
    return z;
}

/* These two copy a point of a vector of columns to and from local memory, one column at a time. A
 * vector at the edge repeats its last column. */
INLINE void read_lanes(const tile *work, uint point, int v)
{
    global const element *row = work->source + point * work->from.x;
    elements z;
    UNROLLED
    for (int lane = 0; lane < WIDTH; lane++)
        z.lane[lane] = row[min(v * WIDTH + lane, work->columns - 1) * work->from.y];
    work->points[v * PITCH + PADDED(digit_reversed(point))] = split(work, z.whole);
}

INLINE void write_lanes(const tile *work, uint bin, int v)
{
    global element *row = work->target + bin * work->to.x;
    const elements z = {joined(work, work->points[v * PITCH + PADDED(bin)])};
    UNROLLED
    for (int lane = 0; lane < WIDTH; lane++)
        row[min(v * WIDTH + lane, work->columns - 1) * work->to.y] = z.lane[lane];
}

INLINE cvector read_vector(const tile *work, uint point, int v)
{
    global const element *row = work->source + point * work->from.x + v * WIDTH * work->from.y;
#if AHEAD
    /* On a CPU, the hardware prefetcher cannot guess where the next rows start. */
    const element *ahead = (const element *)(size_t)(row + AHEAD * work->from.x);
    __builtin_prefetch(ahead, 0, 2);
    __builtin_prefetch(ahead + WIDTH / 2, 0, 2);
#endif
    return split(work, *(global const interleaved *)row);
}

INLINE void write_vector(const tile *work, uint bin, int v, cvector x)
{
    *(global interleaved *)(work->target + bin * work->to.x + v * WIDTH * work->to.y) =
        joined(work, x);
}

/* ---- The tile ---- */

/* The fence covers global memory too: a pass may work in place, so all reads must end before any
 * write. */
INLINE void meet(void)
{
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

/* Computes the shifts for a vector of columns, as bf_root_minus_one does. Column i has the twiddle
 * index first + i step. */
INLINE void make_shifts(const tile *work, global const element *coarse, global const element *fine,
                        int fine_bits, long first, long step, int v)
{
    UNROLLED
    for (int round = 0; round < ROUNDS; round++) {
        int shift, span = span_of(round, &shift);
        for (int s = 0; s < shifts_of(RADIX(round)); s++) {
            elements large, small;
            UNROLLED
            for (int lane = 0; lane < WIDTH; lane++) {
                long exponent = (first + min(v * WIDTH + lane, work->columns - 1) * step) *
                                multiple_of(RADIX(round), span, s);
                large.lane[lane] = coarse[exponent >> fine_bits];
                small.lane[lane] = fine[exponent & ((1L << fine_bits) - 1)];
            }
            cvector c = {large.whole.even, large.whole.odd},
                    f = {small.whole.even, small.whole.odd};
            cvector both = times(c, f);
            work->shifts[v * SHIFTS + shift + s] =
                (cvector){c.re + (f.re + both.re), c.im + (f.im + both.im)};
        }
    }
}

INLINE void do_round(const tile *work, int round)
{
    int shift;
    const int radix = RADIX(round), span = span_of(round, &shift), butterflies = POINTS / radix;
    const bool reads = round == 0 && !READS_LANES, writes = round == ROUNDS - 1 && !WRITES_LANES;
    for (uint task = get_local_id(0); task < butterflies * VECTORS; task += ITEMS) {
        uint v = task % VECTORS, b = task / VECTORS, j = b % span;
        uint first = reads ? digit_reversed(b) : (b - j) * radix + j;
        local cvector *column = work->points + v * PITCH;
        cvector x[LARGEST];
        if (v * WIDTH >= work->columns)
            continue;
        UNROLLED
        for (int p = 0; p < LARGEST; p++) {
            int at = radix % 2 ? p : (p << 2 & 4 | p & 2 | p >> 2) >> (3 - levels_of(radix));
            if (p < radix)
                x[at] = reads ? read_vector(work, b + p * butterflies, v)
                              : column[PADDED(first + p * span)];
        }
        if (radix % 2)
            join_odd(work, x, radix, span, shift, j, v);
        else
            join_even(work, x, radix, span, shift, j, v);
        UNROLLED
        for (int k = 0; k < LARGEST; k++) {
            if (k < radix && writes)
                write_vector(work, first + k * span, v, x[k]);
            else if (k < radix)
                column[PADDED(first + k * span)] = x[k];
        }
    }
    meet();
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void
stockham(global const element *source, global element *target, PASS_PARAMETERS,
         global const element *roots)
{
    local cvector points[VECTORS * PITCH], shifts[TWIDDLED ? VECTORS * SHIFTS : 1];
    uint across = (uint)((count.s1 + COLUMNS - 1) / COLUMNS), number = get_group_id(0) / across;
    long column = (long)(get_group_id(0) % across) * COLUMNS;
    const tile work = {source + offset_of(count, from, column, number),
                       target + offset_of(count, to, column, number),
                       from.s01,
                       to.s01,
                       (int)min(count.s1 - column, (long)COLUMNS),
                       roots,
                       points,
                       shifts,
                       conjugate,
                       scale};
    long first_twiddle = twiddle.s0 + offset_of(count, twiddle, column, number);
    const int vectors = (work.columns + WIDTH - 1) / WIDTH;
    for (int v = get_local_id(0); TWIDDLED && v < vectors; v += ITEMS)
        make_shifts(&work, coarse, fine, fine_bits, first_twiddle, twiddle.s1, v);
    for (uint task = get_local_id(0); READS_LANES && task < POINTS * vectors; task += ITEMS)
        read_lanes(&work, task % POINTS, task / POINTS);
    meet();
#define ROUND(round)                                                                               \
    if (round < ROUNDS)                                                                            \
    do_round(&work, round)
    ROUND(0);
    ROUND(1);
    ROUND(2);
    ROUND(3);
    ROUND(4);
    ROUND(5);
    ROUND(6);
    ROUND(7);
    for (uint task = get_local_id(0); WRITES_LANES && task < POINTS * vectors; task += ITEMS)
        write_lanes(&work, task % POINTS, task / POINTS);
}
