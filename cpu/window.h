/* The tables of a transform with one exchange: the window's taps, and the gain that undoes it. */
#ifndef BF_WINDOW_H
#define BF_WINDOW_H

#include "core/pass.h"
#include "core/segments.h"

enum { BF_COLUMN_BYTES = 64 };

/* Both tables have each value twice, for the two parts of an element, in the plan's precision. */
typedef struct {
    bf_segments segments;
    void *taps;         /* by column of the rows, bank, input row, and phase in the bank */
    void *gain;         /* for the M bins of a segment */
    int64_t *first_row; /* of each rank, from 0 to M' - 1 */
} bf_window_tables;

/* The phases are computed a bank at a time, in registers. */
static inline int bf_bank_phases(bf_window window)
{
    return window.p % 3 ? window.p : 3;
}

/* The input rows that a bank reads, counted from its group's first: an even number of them. */
static inline bf_range bf_bank_rows(bf_window window, int bank)
{
    int64_t first = bank * bf_bank_phases(window) * window.q / window.p - window.taps / 2;
    return (bf_range){first, first + window.taps + 4};
}

int64_t bf_window_bytes(const bf_segments *segments, bf_precision precision);

/* False when memory runs out; release the tables then too. */
bool bf_window_init(bf_window_tables *tables, const bf_segments *segments, bf_precision precision,
                    int threads);
void bf_window_release(bf_window_tables *tables);

#endif
