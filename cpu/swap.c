#include "cpu/swap.h"

#include <string.h>

/* The matrix is a chessboard of squares with so many rows along an edge. A task computes its rows
 * in the white squares above the diagonal and in the black ones below, so all have equal work. */
enum { EDGE = 32 };

static int64_t target_element_bytes(const bf_pass *pass, bf_precision precision)
{
    return bf_element_bytes(precision) / (bf_pass_has_reals(pass, BF_TARGET) ? 2 : 1);
}

static int64_t row_elements(const bf_pass *pass)
{
    return bf_pass_count(pass, BF_POINTS, BF_TARGET) * bf_pass_components(pass);
}

/* Rows in the scratch start on cache lines, and do not compete for the same cache sets. */
static int64_t pitch_of(const bf_pass *pass)
{
    return bf_round_up(row_elements(pass), BF_LANE_GRAIN) | BF_LANE_GRAIN;
}

int64_t bf_swap_scratch_bytes(const bf_pass *pass, bf_precision precision)
{
    return EDGE * pitch_of(pass) * target_element_bytes(pass, precision);
}

/* The rows of the slice go to the scratch, their partners to their places, and the scratch to the
 * partners' places. `distance` is the first row's lane less its batch index. */
static void exchange_rows(const bf_cpu_task *task, bf_pass rows, int64_t distance)
{
    const bf_axis lanes = rows.axis[BF_LANES], batch = rows.axis[BF_BATCH];
    int64_t size = target_element_bytes(&rows, task->precision), pitch = pitch_of(&rows);
    char *kept = task->tile.scratch;
    bf_tile own = task->tile;
    own.scratch = kept + bf_swap_scratch_bytes(&rows, task->precision);
    own.pass = rows;
    own.pass.swaps = own.pass.streaming = false;
    own.pass.twiddle = own.pass.axis[BF_LANES].twiddle = 0;
    bf_tile partners = own;
    own.target = kept;
    own.pass.origin[BF_TARGET] = 0;
    own.pass.axis[BF_LANES].stride[BF_TARGET] = pitch;
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        partners.pass.origin[side] += distance * (batch.stride[side] - lanes.stride[side]);
        partners.pass.axis[BF_LANES].stride[side] = batch.stride[side];
    }
    bf_compute_tile(task, &own);
    bf_compute_tile(task, &partners);
    for (int64_t lane = 0; lane < lanes.count; lane++)
        memcpy((char *)task->tile.target +
                   (rows.origin[BF_TARGET] + lane * lanes.stride[BF_TARGET]) * size,
               kept + lane * pitch * size, (size_t)(row_elements(&rows) * size));
}

void bf_compute_and_swap(const bf_cpu_task *task)
{
    const bf_pass *pass = &task->tile.pass;
    int64_t i = pass->twiddle / pass->order, first = pass->twiddle % pass->order;
    const bf_range all = {first, first + pass->axis[BF_LANES].count};
    for (int64_t square = first / EDGE; square * EDGE < all.end; square++) {
        bf_range j = bf_intersect(all, (bf_range){square * EDGE, (square + 1) * EDGE});
        int64_t above = square - i / EDGE;
        if (!above)
            j = bf_intersect(j, (bf_range){i, all.end});
        if (bf_length(j) && (above >= 0) == (above % 2 == 0))
            exchange_rows(
                task, bf_pass_slice(*pass, BF_LANES, (bf_range){j.begin - first, j.end - first}),
                j.begin - i);
    }
}
