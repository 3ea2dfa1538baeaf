/* One long DFT as a tensor of three axes. With N = A M B, input index n = (a M + m) B + b and
 * output index k = p + A (q + M r), three passes turn a into p, m into q and b into r. The twiddle
 * index c of each is the part of k that is known by then: 0, p, and p + A q, in units of N over the
 * length of the digits done with it.
 *
 * All but the self-sorting order see the array as A rows of M B. A pass that swaps the outer digits
 * goes through the middle one index by index; with B = A it then overwrites only what it has read.
 *
 * Real data has its real split in the pass down the columns, which is therefore the last pass of a
 * forward transform and the first of an inverse. */
#ifndef BF_TENSOR_H
#define BF_TENSOR_H

#include "sixstep/plan/rules/rules.h"
#include "sixstep/plan/split.h"

/* The middle pass of the last round finds no messages to hide behind, so there should be many
 * rounds. But narrow ones copy short runs. */
enum { BF_ROUNDS = 8, BF_LEAST_ROUND_LANES = 64 };

typedef struct {
    bf_plan *plan;
    const bf_subproblem *sub;
    int ranks;
    bool in_place, real;
    bool devices;          /* there are some of a fixed length */
    bool has_long_columns; /* which only programmable devices bring about */
    int64_t points, a, m, b, row;
    bf_buffer side[BF_SIDES];
    bf_buffer rows; /* where the data stays between passes, row by row */
} bf_tensor;

/* ---- Buffers and passes that several orders have (tensor.c) ---- */

bool bf_is_transposed(const bf_tensor *t, bf_side side);

/* Whether a side is cyclic, and the last digit alone decides an element's rank. */
bool bf_is_cyclic_by_digit(const bf_tensor *t, bf_side side);

void bf_use_split(bf_tensor *t, bf_split split);

/* The buffer for the data between passes. That is the target, unless it is divided otherwise or an
 * element would land on one that is still to be read. */
bf_buffer bf_between_passes(const bf_tensor *t, bf_distribution distribution, bool collides);

/* The target's contiguous shares, moved to whole rows of this length. */
bf_distribution bf_in_rows_of(const bf_tensor *t, int64_t length);

/* A transposed side, for a pass that the owners divide by these rows. */
bf_operand bf_near_rows(const bf_tensor *t, bf_side side, bf_distribution rows);

/* DFTs over the middle digit, twiddled by the row or by the last digit. */
bf_draft bf_draft_middle(const bf_tensor *t, bf_axis_name twiddled);

/* Column (m, b) meets only those DFTs of the middle pass that have the same b. So the two passes
 * can run together, in rounds that are ranges of b, if the ranks divide the columns by m. That must
 * leave them within 1/32 of an even load. */
bool bf_can_have_rounds(const bf_tensor *t);

int64_t bf_lanes_in_chunk(const bf_tensor *t);

/* The DFTs down the columns, and the middle pass if there is one. Where the columns come last, the
 * middle pass comes before them, and the column's index is their twiddle. */
void bf_add_columns(const bf_tensor *t, bf_operand source, bf_operand target, bool last,
                    bool with_middle);

/* A last pass, along the rows or down the columns, whose lanes, p, are the other outer digit. It
 * writes (r, q, p), or (p, q, r) for the transposed layout. */
void bf_add_last_pass(const bf_tensor *t, const char *name, bf_operand source, bool along_rows);

/* A pass from the source into the rows, over the digit that a transposed source has last. That
 * digit stays last, unless the pass `unfolds` the rows into natural order. */
void bf_add_into_rows(const bf_tensor *t, const char *name, bf_operation operation, bool unfolds);

/* ---- The passes for devices (subsequences.c) ---- */

/* Leaves the DFT of subsequence a in row a. From natural order, a transposition puts it there. In
 * place, that swaps a with the subsequence's top digit, which leaves each row folded, as the
 * transposed layout has it. The engines take folds of powers of two only. */
void bf_offer_rows(const bf_tensor *t, bool may_fold);

/* The order for devices, with n = a + A (m + M b). The first pass takes the subsequences straight
 * from the source, and leaves their DFTs of B points in the rows. With M = 1, only the columns
 * remain: two sweeps of the host around a device of the fixed length B, and two round trips through
 * a programmable one. */
void bf_order_subsequences_first(bf_tensor *t, bf_split split);

/* Returns the split for that order, or one with A = 0 where another order serves the devices. In
 * place it needs a work array, which it takes without room only if a few whole rows would be as
 * large. */
bf_split bf_split_for_subsequences(const bf_tensor *t);

/* A rank's B / P subsequences are made contiguous for the devices, in its scratch, and then spread
 * out again. */
void bf_offer_cyclic_rows(const bf_tensor *t, bf_buffer between);

#endif
