/* The plan of a transform out of core, whose buffers are files. It sweeps through the data once or
 * twice: from the input to the output, or by way of a scratch file. A sweep takes the data panel by
 * panel, and an ordinary plan transforms each panel in the ranks' memory.
 *
 * The plan's tensor has the problem's axes, except that one axis of N = A B points may be split
 * into two digits. Its samples are n = a B + b, and its bins k = a + A b. One sweep transforms the
 * digit a and the other b, with the twiddle factor w_N^(a b) between them. Each other axis belongs
 * to either sweep. A panel is a box that has the whole of its sweep's digits. */
#ifndef BF_OUT_OF_CORE_PLAN_H
#define BF_OUT_OF_CORE_PLAN_H

#include "core/problem.h"
#include "core/status.h"

#include <stdio.h>

enum { BF_MAX_FILE_SWEEPS = 2, BF_NO_SPLIT = -1 };

typedef struct {
    unsigned transformed;        /* a bit for each digit */
    int64_t extent[BF_MAX_AXES]; /* of a panel; for a transformed digit, that of the time domain */
} bf_file_sweep;

typedef struct {
    bf_problem problem;
    bool column_major; /* the order of the input file */
    int split_axis;    /* its digits are split_axis, which is a, and the next */
    bf_shape digits;   /* of a halved axis, it is the digit a that is halved */
    int sweeps;
    bf_file_sweep sweep[BF_MAX_FILE_SWEEPS];
} bf_out_of_core_plan;

/* A plan without sweeps, whose axis is split so that the digit a has this length. */
bf_out_of_core_plan bf_out_of_core_draft(const bf_problem *problem, bool column_major,
                                         int split_axis, int64_t length);

/* Chooses the plan with the longest runs in its files, among those whose panels have at most so
 * many bytes. If there is none, the status is BF_NO_MEMORY. */
bf_status bf_plan_out_of_core(const bf_problem *problem, bool column_major, int64_t panel_bytes,
                              bf_out_of_core_plan *plan);

/* Proves that the sweeps amount to the problem's transform. Each panel's own plan is validated as
 * any other. */
bf_status bf_validate_out_of_core(const bf_out_of_core_plan *plan);

/* One line for a sweep. */
void bf_print_file_sweep(const bf_out_of_core_plan *plan, int sweep, FILE *stream);

/* ---- Panels ---- */

/* Whether one side of a sweep is the scratch file; and whether it is the problem's time domain. */
static inline bool bf_is_scratch_side(const bf_out_of_core_plan *plan, int sweep, bf_side side)
{
    return side == BF_SOURCE ? sweep > 0 : sweep < plan->sweeps - 1;
}

static inline bool bf_is_time_side(const bf_out_of_core_plan *plan, int sweep, bf_side side)
{
    return !bf_is_scratch_side(plan, sweep, side) &&
           side != bf_spectrum_side(plan->problem.inverse);
}

static inline bool bf_sweep_has_reals(const bf_out_of_core_plan *plan, int sweep, bf_side side)
{
    return plan->digits.stays_real ||
           (bf_is_real(&plan->digits) && bf_is_time_side(plan, sweep, side));
}

int64_t bf_sweep_panels(const bf_out_of_core_plan *plan, int sweep);
int64_t bf_all_panels(const bf_out_of_core_plan *plan);

/* The part of the work that so many panels are. Each sweep counts the same. */
double bf_fraction_done(const bf_out_of_core_plan *plan, int64_t panels);

/* The indices that a panel has, without addresses. The last along a digit may have fewer than the
 * first. */
bf_box bf_file_panel(const bf_out_of_core_plan *plan, int sweep, bf_side side, int64_t panel);

/* The size of a sweep's first panel, on the larger of its sides. */
int64_t bf_sweep_panel_bytes(const bf_out_of_core_plan *plan, int sweep);

int64_t bf_largest_panel_bytes(const bf_out_of_core_plan *plan);

/* ---- Files ---- */

/* Lists the digits as they lie in the file of one side, from the slowest to the fastest. The
 * scratch has the first sweep's panels one after another, each in the order of the input. */
void bf_file_order(const bf_out_of_core_plan *plan, int sweep, bf_side side,
                   int order[BF_MAX_AXES]);

/* The bytes in memory of the elements that a panel has side by side in the file of one side. */
int64_t bf_run_bytes(const bf_out_of_core_plan *plan, int sweep, bf_side side);

int64_t bf_scratch_file_bytes(const bf_out_of_core_plan *plan);

#endif
