#include "src/convolution/window.h"

#include "core/element.h"
#include "core/sweep.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))

enum { TASK_ELEMENTS = 1 << 14 };

/* The source's row that a row of the target shows, or -1 if it lies outside. */
static int64_t source_row(const bf_array_window *window, int axes, int64_t row)
{
    int64_t found = 0, stride = 1;
    for (int a = axes - 2; a >= 0; a--) {
        int64_t index = row % window->target.length[a] + window->offset[a];
        if (index < 0 || index >= window->source.length[a])
            return -1;
        found += index * stride;
        stride *= window->source.length[a];
        row /= window->target.length[a];
    }
    return found;
}

/* Those of some columns of the target that the source has too. */
static bf_range columns_in_source(const bf_array_window *window, int axis, bf_range columns)
{
    int64_t first = -window->offset[axis], end = first + window->source.length[axis];
    return (bf_range){bf_clamp(first, columns.begin, columns.end),
                      bf_clamp(end, columns.begin, columns.end)};
}

static void zero_around(char *row, bf_range columns, bf_range filled, int64_t size)
{
    memset(row + columns.begin * size, 0, (size_t)((filled.begin - columns.begin) * size));
    memset(row + filled.end * size, 0, (size_t)((columns.end - filled.end) * size));
}

/* Fills a range of the target's elements, which are numbered in row-major order. */
static void copy_elements(const bf_array_window *window, int axes, int64_t size, bf_range elements)
{
    int last = axes - 1;
    int64_t width = window->target.length[last];
    while (bf_length(elements)) {
        int64_t row = elements.begin / width, from = source_row(window, axes, row);
        bf_range columns = {elements.begin % width, bf_min(width, elements.end - row * width)};
        bf_range filled = from < 0 ? (bf_range){columns.end, columns.end}
                                   : columns_in_source(window, last, columns);
        char *target = window->target.data + row * width * size;
        int64_t first = from * window->source.length[last] + filled.begin + window->offset[last];
        if (bf_length(filled))
            memcpy(target + filled.begin * size, window->source.data + first * size,
                   (size_t)(bf_length(filled) * size));
        zero_around(target, columns, filled, size);
        elements.begin += bf_length(columns);
    }
}

static bf_range target_elements(const bf_array_window *window, int axes)
{
    int64_t elements = 1;
    for (int a = 0; a < axes; a++)
        elements *= window->target.length[a];
    return (bf_range){0, elements};
}

void bf_copy_windows(const bf_array_window *windows, int64_t count, int axes, int64_t element_bytes,
                     int threads)
{
    int64_t most = target_elements(windows, axes).end, tasks = bf_ceil_div(most, TASK_ELEMENTS);
#pragma omp parallel for num_threads(threads) schedule(static) if (count * most > TASK_ELEMENTS)
    for (int64_t task = 0; task < count * tasks; task++) {
        const bf_array_window *window = windows + task / tasks;
        copy_elements(window, axes, element_bytes,
                      bf_part(target_elements(window, axes), TASK_ELEMENTS, task % tasks));
    }
}

/* ---- The right-angle convolution ---- */

typedef enum { WEIGH, WEIGH_AND_ADD, UNWEIGH } weighing;

/* The weights of a run are one coarse root times consecutive fine ones. */
INLINE void weigh_run(char *target, const char *source, int64_t count, bf_complex coarse,
                      const bf_complex *fine, weighing kind, bf_precision precision)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        double re = coarse.re + (coarse.re * fine[i].re - coarse.im * fine[i].im);
        double im = coarse.im + (coarse.re * fine[i].im + coarse.im * fine[i].re);
        if (kind == UNWEIGH) {
            bf_set_real(target, i, precision,
                        bf_real_at(source, 2 * i, precision) * re +
                            bf_real_at(source, 2 * i + 1, precision) * im);
            continue;
        }
        re *= bf_real_at(source, i, precision);
        im *= bf_real_at(source, i, precision);
        if (kind == WEIGH_AND_ADD) {
            re += bf_real_at(target, 2 * i, precision);
            im += bf_real_at(target, 2 * i + 1, precision);
        }
        bf_set_real(target, 2 * i, precision, re);
        bf_set_real(target, 2 * i + 1, precision, im);
    }
}

INLINE void weigh_in_runs(const bf_array_window *window, const bf_weights *weights,
                          bf_range columns, weighing kind, bf_precision precision)
{
    const bf_roots *roots = weights->roots;
    int64_t size = bf_element_bytes(precision), fine_roots = bf_pow2(roots->fine_bits);
    int64_t target_size = kind == UNWEIGH ? size / 2 : size;
    int64_t source_size = kind == UNWEIGH ? size : size / 2;
    for (int64_t p = columns.begin, count; p < columns.end; p += count) {
        int64_t from = p + window->offset[0], q = weights->first + (kind == UNWEIGH ? from : p);
        int64_t fine = q % fine_roots;
        count = bf_min(fine_roots - fine, columns.end - p);
        weigh_run(window->target.data + p * target_size, window->source.data + from * source_size,
                  count, bf_root_of(roots, q - fine, false), roots->fine + fine, kind, precision);
    }
}

/* These two give the loop constants for the kind and the precision. */
INLINE void weigh_as(const bf_array_window *window, const bf_weights *weights, bf_range columns,
                     weighing kind)
{
    if (weights->precision == BF_DOUBLE)
        weigh_in_runs(window, weights, columns, kind, BF_DOUBLE);
    else
        weigh_in_runs(window, weights, columns, kind, BF_SINGLE);
}

BF_SWEEP static void weigh_columns(const bf_array_window *window, const bf_weights *weights,
                                   bf_range columns, weighing kind)
{
    if (kind == WEIGH)
        weigh_as(window, weights, columns, WEIGH);
    else if (kind == WEIGH_AND_ADD)
        weigh_as(window, weights, columns, WEIGH_AND_ADD);
    else
        weigh_as(window, weights, columns, UNWEIGH);
}

static void weigh(const bf_array_window *window, const bf_weights *weights, weighing kind)
{
    const bf_range all = target_elements(window, 1);
    int64_t tasks = bf_ceil_div(all.end, TASK_ELEMENTS);
#pragma omp parallel for num_threads(weights->threads) schedule(static) if (tasks > 1)
    for (int64_t task = 0; task < tasks; task++) {
        bf_range columns = bf_part(all, TASK_ELEMENTS, task);
        bf_range filled = columns_in_source(window, 0, columns);
        weigh_columns(window, weights, filled, kind);
        if (kind == WEIGH)
            zero_around(window->target.data, columns, filled, bf_element_bytes(weights->precision));
    }
}

void bf_weigh_window(const bf_array_window *window, const bf_weights *weights)
{
    weigh(window, weights, 4 * weights->first < weights->roots->order ? WEIGH : WEIGH_AND_ADD);
}

void bf_unweigh_window(const bf_array_window *window, const bf_weights *weights)
{
    weigh(window, weights, UNWEIGH);
}
