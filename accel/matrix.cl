/* The OpenCL kernels behind accel/matrix_engine.h. The host defines REAL as the plan's real type,
 * and SLICES as the number of 8-bit slices in an int8 operand, or 0 for bf16. Unless a kernel says
 * otherwise, a work-item's first index is its column, and its second is its row. */
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define PASTE(a, b) a##b
#define PAIR_OF(type) PASTE(type, 2)
typedef REAL real;
typedef PAIR_OF(REAL) pair;

typedef struct {
    int inner, outer, between, step, offset, points;
} vectors;

size_t place_of(vectors in, int vector, int point)
{
    return (size_t)(vector / in.inner) * in.outer + vector % in.inner * in.between +
           point * in.step + in.offset;
}

size_t own_place(void)
{
    return get_global_id(1) * get_global_size(0) + get_global_id(0);
}

/* ---- Elementwise operations ---- */

kernel void split_parts(global const pair *array, vectors from, int count, global real *rows)
{
    int point = get_global_id(0), vector = get_global_id(1);
    size_t order = get_global_size(0);
    pair x = 0;
    if (point < from.points && vector < count)
        x = array[place_of(from, vector, point)];
    rows[2 * vector * order + point] = x.x;
    rows[(2 * vector + 1) * order + point] = x.y;
}

kernel void join_parts(global const real *products, int sign, global pair *array, vectors to)
{
    int point = get_global_id(0), vector = get_global_id(1);
    size_t order = get_global_size(0);
    global const real *re = products + 4 * vector * order + point, *im = re + 2 * order;
    if (point < to.points)
        array[place_of(to, vector, point)] =
            (pair)(re[0] - sign * im[order], im[0] + sign * re[order]);
}

kernel void merge(global const pair *source, global pair *target, global const pair *diagonal,
                  int span, int middle, int sign)
{
    int j = get_global_id(0), vector = get_global_id(1), count = middle / span;
    size_t start = (size_t)(vector / count) * 2 * middle, first = vector % count * span;
    if (j >= span)
        return;
    pair a = source[start + first + j], b = source[start + middle + first + j];
    if (diagonal) {
        pair d = diagonal[span + j];
        b = d.x * b + sign * d.y * (pair)(-b.y, b.x);
    }
    target[start + 2 * first + j] = a + b;
    target[start + 2 * first + span + j] = a - b;
}

/* ---- Products in bf16 or int8 ---- */

/* Finds the peak, or largest magnitude, of each row, with one work-item for a row. The row is later
 * scaled by the power of two that brings its peak to between 1/2 and 1. */
kernel void measure(global const real *rows, global real *peaks, int order)
{
    global const real *row = rows + get_global_id(0) * order;
    real peak = 0;
    for (int n = 0; n < order; n++)
        peak = isnan(row[n]) ? INFINITY : fmax(peak, fabs(row[n]));
    peaks[get_global_id(0)] = peak;
}

int exponent_of(global const real *peaks)
{
    real peak = peaks ? peaks[get_global_id(1)] : 0;
    return peak > 0 && isfinite(peak) ? ilogb(peak) + 1 : 0;
}

#if SLICES
typedef char operand;
typedef int sum;
typedef int16 sums;
#define widen(x) ((int)(x))
#define widen_16(x) convert_int16(x)
#define PLANES SLICES
#else
typedef ushort operand;
typedef float sum;
typedef float16 sums;
#define widen(x) as_float((uint)(x) << 16)
#define widen_16(x) as_float16(convert_uint16(x) << 16)
#define PLANES 1
#endif

/* Converts the scaled rows to operands of few bits. In int8, slice s holds digits from -128 to 127
 * that are worth 256^-s / 64 each. A bf16 is the upper half of a float, rounded to even. */
kernel void quantise(global const real *reals, global const real *peaks, global operand *operands)
{
    real x = ldexp(reals[own_place()], -exponent_of(peaks));
#if SLICES
    long whole = convert_long_sat_rte(x * (real)(1L << (8 * SLICES - 2)));
    for (int s = SLICES - 1; s >= 0; s--) {
        char digit = as_char((uchar)whole);
        operands[s * get_global_size(0) * get_global_size(1) + own_place()] = digit;
        whole = (whole >> 8) + (digit < 0);
    }
#else
    uint bits = as_uint((float)x);
    operands[own_place()] = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#endif
}

/* Multiplies the operands by the weights. A work-item computes ITEM_ROWS rows of 16 columns, in the
 * left or the right half of the weights. It takes all pairs of slices whose numbers add up to its
 * third index; their products have the same scale, and so add up exactly. */
kernel void multiply(global const operand *operands, global const operand *weights,
                     global sum *results, int rows, int order)
{
    size_t row = get_global_id(0) / 2 * ITEM_ROWS, rank = get_global_id(2), width = 2 * order;
    size_t column = get_global_id(0) % 2 * order + 16 * get_global_id(1);
    if (row >= rows)
        return;
    sums total[ITEM_ROWS] = {0};
    for (size_t s = 0; s <= rank; s++) {
        global const operand *x = operands + (s * rows + row) * order;
        global const operand *w = weights + (rank - s) * order * width + column;
        for (int n = 0; n < order; n++) {
            sums weight = widen_16(vload16(0, w + n * width));
#pragma unroll
            for (int r = 0; r < ITEM_ROWS; r++)
                total[r] += widen(x[r * order + n]) * weight;
        }
    }
    for (int r = 0; r < ITEM_ROWS; r++)
        vstore16(total[r], 0, results + (rank * rows + row + r) * width + column);
}

/* Adds up the sums of all slices, and undoes each row's scale. If the row held an infinity or a
 * NaN, then peak - peak makes its results NaN. */
kernel void rescale(global const sum *results, global const real *peaks, global real *products)
{
    real x = 0, peak = peaks[get_global_id(1)];
    for (int s = PLANES - 1; s >= 0; s--)
        x = x / 256 + results[s * get_global_size(0) * get_global_size(1) + own_place()];
    products[own_place()] = ldexp(x, exponent_of(peaks) - (SLICES ? 12 : 0)) + (peak - peak);
}
