/* The tables are computed in long double, from exact integer positions. In double, the error of the
 * transform would be three times as large. */
#include "cpu/window.h"

#include "core/element.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLES_PER_ROW = 4, MOST_SAMPLES = 128 };

static const long double pi = 3.14159265358979323846264338327950288L;

/* Returns the modified Bessel function I0(2 sqrt(x)), by its power series. */
static long double bessel(long double x)
{
    long double sum = 1, term = 1;
    for (int k = 1; term > 0x1p-66L * sum; k++)
        sum += term *= x / (k * k);
    return sum;
}

/* Returns the window's value at y rows from its centre. The sinc's bandwidth is the largest that
 * keeps aliases out of a segment. */
static long double window_at(bf_window window, long double peak, long double y)
{
    long double beta = window.beta, t = 2 * y / window.taps;
    long double angle = y * (pi * (2.0L * window.p / window.q - 1) - 2 * beta / window.taps);
    if (fabsl(t) >= 1)
        return 0;
    return (y == 0 ? 1 : sinl(angle) / angle) * bessel(beta * beta * (1 - t * t) / 4) / peak;
}

static int64_t taps_bytes(const bf_segments *segments, bf_precision precision)
{
    bf_window window = segments->window;
    return segments->count * window.p * bf_length(bf_bank_rows(window, 0)) *
           bf_element_bytes(precision);
}

int64_t bf_window_bytes(const bf_segments *segments, bf_precision precision)
{
    return segments->count
               ? taps_bytes(segments, precision) + segments->bins * bf_element_bytes(precision)
               : 0;
}

/* Computes the taps for one cache line of a row. Phase f weights point r of input row i with the
 * window at y = i + r / S - f q / p. The sign (-1)^i shifts the spectrum by half a segment, which
 * centres the segments. */
static void fill_column(const bf_window_tables *tables, bf_precision precision, long double peak,
                        int64_t column)
{
    bf_window window = tables->segments.window;
    int64_t points = tables->segments.count, width = BF_COLUMN_BYTES / bf_element_bytes(precision);
    int64_t span = bf_length(bf_bank_rows(window, 0)), phases = bf_bank_phases(window);
    for (int64_t entry = 0; entry < window.p * span * width; entry++) {
        int64_t line = entry / width, bank = line / phases / span;
        int64_t phase = bank * phases + line % phases, r = column * width + entry % width;
        int64_t i = bf_bank_rows(window, (int)bank).begin + line / phases % span;
        int64_t position = (i * points + r) * window.p - phase * window.q * points;
        long double y = (long double)position / (long double)(points * window.p);
        double tap = (double)((i % 2 ? -1 : 1) * window_at(window, peak, y));
        bf_set_element(tables->taps, column * window.p * span * width + entry, precision,
                       (bf_complex){tap, tap});
    }
}

/* Returns the window's spectrum at a frequency, in cycles a row. The spectrum ends well below 2
 * cycles a row, so the trapezoid rule on the samples is exact. Clenshaw's recurrence sums the
 * cosines. */
static long double spectrum_at(const long double *samples, int count, long double frequency)
{
    long double cosine = cosl(2 * pi * frequency / SAMPLES_PER_ROW), near = 0, far = 0;
    for (int k = count - 1; k > 0; k--) {
        long double next = samples[k] + 2 * cosine * near - far;
        far = near;
        near = next;
    }
    return (samples[0] + 2 * (cosine * near - far)) / SAMPLES_PER_ROW;
}

static void fill_gain(const bf_window_tables *tables, bf_precision precision, long double peak,
                      int threads)
{
    bf_window window = tables->segments.window;
    int64_t bins = tables->segments.bins;
    int count = window.taps / 2 * SAMPLES_PER_ROW;
    long double samples[MOST_SAMPLES] = {0};
    for (int k = 0; k < count; k++)
        samples[k] = window_at(window, peak, (long double)k / SAMPLES_PER_ROW);
#pragma omp parallel for num_threads(threads)
    for (int64_t j = 0; j <= bins / 2; j++) {
        long double spectrum = spectrum_at(samples, count, (long double)j / (long double)bins);
        double gain = (double)(window.q / (window.p * spectrum));
        bf_set_element(tables->gain, bins / 2 - j, precision, (bf_complex){gain, gain});
        if (j < bins / 2)
            bf_set_element(tables->gain, bins / 2 + j, precision, (bf_complex){gain, gain});
    }
}

bool bf_window_init(bf_window_tables *tables, const bf_segments *segments, bf_precision precision,
                    int threads)
{
    int64_t size = bf_element_bytes(precision), length = segments->length;
    *tables = (bf_window_tables){
        *segments, aligned_alloc(BF_COLUMN_BYTES, (size_t)taps_bytes(segments, precision)),
        aligned_alloc(BF_COLUMN_BYTES, (size_t)(segments->bins * size)),
        calloc((size_t)segments->source.owners, sizeof(int64_t))};
    if (!tables->taps || !tables->gain || !tables->first_row)
        return false;
    for (int rank = 0; rank < segments->source.owners; rank++)
        tables->first_row[rank] =
            (bf_segments_groups(segments, rank).begin * segments->window.p + length) % length;
    long double peak = bessel((long double)segments->window.beta * segments->window.beta / 4);
#pragma omp parallel for num_threads(threads)
    for (int64_t column = 0; column < segments->count * size / BF_COLUMN_BYTES; column++)
        fill_column(tables, precision, peak, column);
    fill_gain(tables, precision, peak, threads);
    return true;
}

void bf_window_release(bf_window_tables *tables)
{
    free(tables->taps);
    free(tables->gain);
    free(tables->first_row);
    *tables = (bf_window_tables){0};
}
