/* One pass of a Stockham FFT of F = 2^LENGTH_BITS points. It joins R = 2^LEVELS DFTs of
 * s = 2^SPAN_BITS points into one: for column i = r s + c, with c < s,
 *
 *   target[(r R + k) s + c] = sum over p < R of source[i + p F / R] w_(sR)^(p c) w_R^(p k)
 *
 * A work-group of ITEMS work-items takes COLUMNS neighbouring columns, WIDTH of them to a vector,
 * so that it accesses global memory in contiguous runs. It does the levels in rounds of radix 8,
 * which pass their results on through local memory. The host defines those names, and REAL. The
 * inverse conjugates its input and its output. */
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")

#define POINTS (1 << LEVELS)
#define SPAN (1 << SPAN_BITS)
#define APART (1 << (LENGTH_BITS - LEVELS))
#define VECTORS (COLUMNS / WIDTH)
#define PITCH (POINTS + 1) /* odd, so that columns fall in different banks and cache sets */
#define FIRST (SPAN_BITS == 0)
#define LAST (SPAN_BITS + LEVELS == LENGTH_BITS)
#define ROUNDS ((LEVELS + 2) / 3)

typedef JOIN(REAL, 2) element;
typedef JOIN(REAL, TWICE_WIDTH) __attribute__((aligned(sizeof(element)))) interleaved;
#if WIDTH == 1
typedef REAL lanes;
#else
typedef JOIN(REAL, WIDTH) lanes;
#endif

typedef struct {
    lanes re, im;
} cvector;

/* A tile is the columns that one work-group transforms. */
typedef struct {
    global const element *source; /* points at the tile's first column */
    global element *target;
    global const element *roots; /* element h + j is w_2h^j */
    /* w_(2hs)^c - 1 for each level, from the tile's first vector on. */
    global const cvector *shifts;
    REAL conjugate; /* the factor on imaginary parts: -1 for the inverse, else 1 */
} tile;

/* A radix-2 butterfly in six FMAs: u = a + t b takes four, and a - t b = 2 a - u two more. */
INLINE void butterfly(cvector *a, cvector *b, cvector t)
{
    cvector u = {fma(-t.im, b->im, fma(t.re, b->re, a->re)),
                 fma(t.im, b->re, fma(t.re, b->im, a->im))};
    b->re = fma((lanes)2, a->re, -u.re);
    b->im = fma((lanes)2, a->im, -u.im);
    *a = u;
}

/* Returns the twiddle of bin j at level log2 h, which is w_2h^j w_(2hs)^c. The second factor folds
 * the twiddle between passes into the butterflies. */
INLINE cvector twiddle(const tile *work, int level, int j, int v)
{
    element root = work->roots[(1 << level) + j];
    cvector t = {(lanes)root.x, (lanes)root.y};
    if (FIRST)
        return t;
    cvector d = work->shifts[v * LEVELS + level];
    return (cvector){fma(-t.im, d.im, fma(t.re, d.re, t.re)),
                     fma(t.re, d.im, fma(t.im, d.re, t.im))};
}

/* Joins bin j of 2^levels DFTs of 2^done points each. `x` holds them in bit-reversed order, and
 * gets the results in natural order. The upper half of a level's twiddles is -i times the lower
 * half. */
INLINE void join(const tile *work, cvector *x, int done, int levels, int j, int v)
{
    UNROLLED
    for (int level = 0; level < 3; level++) {
        UNROLLED
        for (int pair = 0; pair < 4; pair++) {
            int h = 1 << level, u = pair % h, low = 2 * (pair - u) + u, kept = (h + 1) / 2;
            if (level >= levels || low >= 1 << levels)
                continue;
            cvector t = twiddle(work, done + level, j + (u % kept << done), v);
            butterfly(&x[low], &x[low + h], u < kept ? t : (cvector){t.im, -t.re});
        }
    }
}

INLINE cvector fetch(const tile *work, int point, int v)
{
    global const element *row = work->source + point * APART + v * WIDTH;
#if AHEAD
    /* On a CPU, the hardware prefetcher cannot guess where the next rows start. */
    __builtin_prefetch(row + AHEAD * APART, 0, 2);
    __builtin_prefetch(row + AHEAD * APART + WIDTH / 2, 0, 2);
#endif
    interleaved z = *(global const interleaved *)row;
    return (cvector){z.even, FIRST ? z.odd * work->conjugate : z.odd};
}

INLINE void deliver(const tile *work, int bin, int v, cvector x)
{
    interleaved z;
    z.even = x.re;
    z.odd = LAST ? x.im * work->conjugate : x.im;
    *(global interleaved *)(work->target + bin * SPAN + v * WIDTH) = z;
}

/* Does one round of up to three radix-2 levels. The first round reads global memory. The last round
 * writes global memory, except in the first pass, which transposes its results afterwards. */
INLINE void do_round(const tile *work, int round, local const cvector *from, local cvector *to)
{
    const int done = LEVELS * round / ROUNDS, levels = LEVELS * (round + 1) / ROUNDS - done;
    const int butterflies = POINTS >> levels;
    for (uint task = get_local_id(0); task < butterflies * VECTORS; task += ITEMS) {
        int v = task % VECTORS, b = task / VECTORS, j = b & ((1 << done) - 1);
        cvector x[8];
        UNROLLED
        for (int p = 0; p < 8; p++) {
            int reversed = (p << 2 & 4 | p & 2 | p >> 2) >> (3 - levels), n = b + p * butterflies;
            if (p < 1 << levels)
                x[reversed] = round == 0 ? fetch(work, n, v) : from[v * PITCH + n];
        }
        join(work, x, done, levels, j, v);
        UNROLLED
        for (int k = 0; k < 8; k++) {
            int bin = ((b - j) << levels) + j + (k << done);
            if (k < 1 << levels && round == ROUNDS - 1 && !FIRST)
                deliver(work, bin, v, x[k]);
            else if (k < 1 << levels)
                to[v * PITCH + bin] = x[k];
        }
    }
    /* The fence covers global memory too: the last pass may work in place, so all reads must end
     * before any write. */
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

/* Writes the results of the first pass from local memory to the target. There s = 1, so the bins of
 * a column are neighbours in the target, and the tile is transposed. */
INLINE void deliver_transposed(const tile *work, local const cvector *from)
{
    for (uint task = get_local_id(0); task < POINTS * VECTORS; task += ITEMS) {
        uint bin = task % POINTS, v = task / POINTS;
        local const REAL *x = (local const REAL *)&from[v * PITCH + bin];
        UNROLLED
        for (int lane = 0; lane < WIDTH; lane++)
            work->target[(v * WIDTH + lane) * POINTS + bin] =
                (element)(x[lane], LAST ? x[WIDTH + lane] * work->conjugate : x[WIDTH + lane]);
    }
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void
stockham(global const element *source, global element *target, global const element *roots,
         global const cvector *shifts, int conjugate)
{
    local cvector ping[VECTORS * PITCH], pong[ROUNDS + FIRST > 2 ? VECTORS * PITCH : 1];
    size_t start = get_group_id(0) / (APART / COLUMNS) << LENGTH_BITS;
    uint column = get_group_id(0) % (APART / COLUMNS) * COLUMNS, c = column % SPAN;
    const tile work = {source + start + column, target + start + (column - c) * POINTS + c, roots,
                       shifts + c / WIDTH * LEVELS, (REAL)conjugate};
    do_round(&work, 0, pong, ping);
    if (ROUNDS > 1)
        do_round(&work, 1, ping, pong);
    if (ROUNDS > 2)
        do_round(&work, 2, pong, ping);
    if (FIRST)
        deliver_transposed(&work, ROUNDS % 2 ? ping : pong);
}
