#include "cpu/task.h"

#include "core/factors.h"
#include "cpu/maps.h"
#include "cpu/nonsmooth.h"
#include "cpu/swap.h"

/* Real columns and their mirror images pass through a panel at the start of the scratch. This
 * returns the elements from one of its rows to the next, with padding against cache conflicts. */
static int64_t panel_pitch(int64_t lanes)
{
    return 2 * bf_round_up(lanes, BF_LANE_GRAIN) + BF_LANE_GRAIN / 2;
}

static int64_t panel_bytes(int64_t length, int64_t lanes, bf_precision precision)
{
    return length * panel_pitch(lanes) * bf_element_bytes(precision);
}

static int64_t tile_bytes(const bf_pass *pass, int64_t lanes, bf_precision precision)
{
    int64_t length = pass->axis[BF_POINTS].count;
    if (pass->kind == BF_LINES)
        return bf_lines_scratch_bytes(pass, lanes, precision);
    if (!bf_is_smooth(length))
        return bf_nonsmooth_scratch_bytes(pass);
    const bf_radices radices = bf_radices_of(length);
    return bf_tile_pitch(&radices) * bf_round_up(lanes, BF_LANE_GRAIN) *
           bf_element_bytes(precision);
}

int64_t bf_task_scratch_bytes(const bf_pass *pass, int64_t lanes, bf_precision precision)
{
    int64_t bytes = tile_bytes(pass, lanes, precision);
    if (pass->kind == BF_REAL_COLUMNS)
        bytes += panel_bytes(pass->axis[BF_POINTS].count, lanes, precision);
    return bytes + (pass->swaps ? bf_swap_scratch_bytes(pass, precision) : 0);
}

void bf_compute_tile(const bf_cpu_task *task, const bf_tile *tile)
{
    bool lines = tile->pass.kind == BF_LINES;
    if (lines ? tile->lines->fftw : tile->radices->fftw)
        bf_nonsmooth_tile(tile, task->precision);
    else
        (lines ? task->kernels->lines : task->kernels->tile)[task->precision](tile);
}

/* Does the real split for a range of `bins` in each row. The axis `rows` counts the rows, which
 * have N + 1 elements in the spectrum. */
static void split_rows(const bf_cpu_task *task, const bf_tile *tile, bf_axis_name rows,
                       bf_range bins)
{
    const bf_pass *pass = &tile->pass;
    bf_real_split pairs = {.source = tile->source,
                           .target = tile->target,
                           .runs = pass->axis[rows].count,
                           .count = bf_length(bins),
                           .bin = {bins.begin, 0},
                           .inverse = pass->inverse,
                           .roots = task->doubled_roots};
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        int64_t first = pass->origin[side], step = pass->axis[rows].stride[side];
        pairs.front[side] = (bf_runs){first, step};
        pairs.back[side] = (bf_runs){first + pass->order - 2 * bins.begin, step};
    }
    task->kernels->pairs[task->precision](&pairs);
}

/* Computes the DFTs and then the real split of whole rows, or the two in reverse order for an
 * inverse. The second step works in place, on rows that the first has left in the cache. */
static void compute_real_rows(const bf_cpu_task *task)
{
    bf_tile first = task->tile;
    first.pass.streaming = false;
    bf_tile second = first;
    bf_axis *lanes = &second.pass.axis[BF_LANES];
    second.source = second.target;
    second.pass.origin[BF_SOURCE] = second.pass.origin[BF_TARGET];
    lanes->stride[BF_SOURCE] = lanes->stride[BF_TARGET];
    bf_range bins = {0, first.pass.order / 2 + 1};
    if (first.pass.inverse) {
        split_rows(task, &first, BF_LANES, bins);
        bf_compute_tile(task, &second);
    } else {
        bf_compute_tile(task, &first);
        split_rows(task, &second, BF_LANES, bins);
    }
}

/* Does the real split for columns. Row k of a column pairs with row L - 1 - k of the column's
 * mirror image. In column 0, it pairs with row L - k of the same column. */
static void split_columns(const bf_cpu_task *task, const bf_pass *pass, const void *source,
                          void *target)
{
    const bf_axis *points = &pass->axis[BF_POINTS], *mirror = &pass->axis[BF_BATCH];
    int64_t last_row = points->count - (pass->twiddle > 0), lanes = pass->axis[BF_LANES].count;
    bf_real_split pairs = {.source = source,
                           .target = target,
                           .runs = mirror->count == 2 ? points->count : last_row / 2 + 1,
                           .count = lanes,
                           .bin = {pass->twiddle, pass->order / points->count},
                           .inverse = pass->inverse,
                           .roots = task->doubled_roots};
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        int64_t step = points->stride[side];
        int64_t last_lane = (mirror->count - 1) * mirror->stride[side] + lanes - 1;
        pairs.front[side] = (bf_runs){pass->origin[side], step};
        pairs.back[side] = (bf_runs){pass->origin[side] + last_row * step + last_lane, -step};
    }
    task->kernels->pairs[task->precision](&pairs);
}

/* Returns the pass with its source or its target replaced by the panel in the scratch. */
static bf_pass in_panel(bf_pass pass, bf_side side)
{
    int64_t lanes = pass.axis[BF_LANES].count;
    pass.origin[side] = 0;
    pass.axis[BF_POINTS].stride[side] = panel_pitch(lanes);
    pass.axis[BF_LANES].stride[side] = 1;
    pass.axis[BF_BATCH].stride[side] = bf_round_up(lanes, BF_LANE_GRAIN);
    pass.streaming &= side == BF_SOURCE;
    return pass;
}

static void compute_column_pairs(const bf_cpu_task *task)
{
    const bf_pass *pass = &task->tile.pass;
    int64_t length = pass->axis[BF_POINTS].count, lanes = pass->axis[BF_LANES].count;
    const bf_pass into = in_panel(*pass, BF_TARGET), out_of = in_panel(*pass, BF_SOURCE);
    char *panel = task->tile.scratch;
    bf_tile tile = task->tile;
    tile.scratch = panel + panel_bytes(length, lanes, task->precision);
    if (pass->inverse) {
        split_columns(task, &into, tile.source, panel);
        tile.source = panel;
    } else {
        tile.target = panel;
    }
    for (int64_t half = 0; half < pass->axis[BF_BATCH].count; half++) {
        tile.pass =
            bf_pass_slice(pass->inverse ? out_of : into, BF_BATCH, (bf_range){half, half + 1});
        if (pass->inverse)
            tile.pass.twiddle = tile.pass.axis[BF_LANES].twiddle = 0;
        else if (half)
            tile.pass.twiddle = pass->order / length - (pass->twiddle + lanes - 1);
        bf_compute_tile(task, &tile);
    }
    if (!pass->inverse)
        split_columns(task, &out_of, panel, task->tile.target);
}

/* Computes a tile of real columns. The lanes that fill no whole vector are done separately: the
 * vectors of the mirror images are counted from the tile's end, so otherwise the rounding would
 * depend on the tile's width. */
static void compute_real_columns(const bf_cpu_task *task)
{
    bf_range lanes = {0, task->tile.pass.axis[BF_LANES].count};
    int64_t whole = bf_max(lanes.end / BF_LANE_GRAIN, 1) * BF_LANE_GRAIN;
    for (int64_t part = 0; part * whole < lanes.end; part++) {
        bf_cpu_task some = *task;
        some.tile.pass = bf_pass_slice(task->tile.pass, BF_LANES, bf_part(lanes, whole, part));
        compute_column_pairs(&some);
    }
}

static void compute_tiles(const bf_cpu_task *task)
{
    const bf_pass *pass = &task->tile.pass;
    bf_cpu_task one = *task;
    for (int64_t index = 0; index < pass->axis[BF_BATCH].count; index++) {
        one.tile.pass = bf_pass_slice(*pass, BF_BATCH, (bf_range){index, index + 1});
        if (pass->kind == BF_REAL_ROWS)
            compute_real_rows(&one);
        else if (pass->swaps)
            bf_compute_and_swap(&one);
        else
            bf_compute_tile(&one, &one.tile);
    }
}

void bf_compute_task(const bf_cpu_task *task)
{
    const bf_pass *pass = &task->tile.pass;
    if (pass->operation == BF_REAL_SPLIT)
        split_rows(task, &task->tile, BF_BATCH,
                   (bf_range){pass->twiddle, pass->twiddle + pass->axis[BF_LANES].count});
    else if (bf_pass_is_map(pass))
        bf_map(&task->tile, task->precision);
    else if (pass->kind == BF_REAL_COLUMNS)
        compute_real_columns(task);
    else
        compute_tiles(task);
}
