/* The tables of the one-exchange algorithm: the window's taps, and the gain that undoes the window
 * in the spectrum. */
#ifndef BF_WINDOW_H
#define BF_WINDOW_H

#include "core/pass.h"
#include "core/segments.h"

enum { BF_COLUMN_BYTES = 64 };

/* `taps` and `gain` are in the plan's precision, and store each value twice, for an element's real
 * and imaginary parts. */
typedef struct {
    bf_segments segments;
    void *taps; /* indexed by a row's cache line, then bank, input row, and phase in the bank */
    void *gain; /* one factor for each of the M bins of a segment */
    int64_t *first_row; /* the first output row of each rank, from 0 to M' - 1 */
} bf_window_tables;

/* Each group of rows has p output rows, called phases. A bank is the phases that are computed
 * together in registers, and this returns their number. */
static inline int bf_bank_phases(bf_window window)
{
    return window.p % 3 ? window.p : 3;
}

/* Returns the input rows that a bank reads, counted from the first row of its group. Their number
 * is even. */
static inline bf_range bf_bank_rows(bf_window window, int bank)
{
    int64_t first = bank * bf_bank_phases(window) * window.q / window.p - window.taps / 2;
    return (bf_range){first, first + window.taps + 4};
}

int64_t bf_window_bytes(const bf_segments *segments, bf_precision precision);

/* Computes the tables. Returns false if memory runs out; release the tables then too. */
bool bf_window_init(bf_window_tables *tables, const bf_segments *segments, bf_precision precision,
                    int threads);
void bf_window_release(bf_window_tables *tables);

#endif
