#include "cpu/task.h"

#include "core/factors.h"
#include "cpu/maps.h"
#include "cpu/nonsmooth.h"

/* Real columns pass through a panel at the start of the scratch, with a padded pitch. */
static int64_t panel_pitch(int64_t lanes)
{
    return 2 * bf_round_up(lanes, BF_LANE_GRAIN) + BF_LANE_GRAIN / 2;
}

static int64_t panel_bytes(int64_t length, int64_t lanes, bf_precision precision)
{
    return length * panel_pitch(lanes) * bf_element_bytes(precision);
}

int64_t bf_task_scratch_bytes(const bf_radices *radices, bf_dft_kind kind, int64_t lanes,
                              bf_precision precision)
{
    int64_t bytes =
        bf_tile_pitch(radices) * bf_round_up(lanes, BF_LANE_GRAIN) * bf_element_bytes(precision);
    if (!bf_is_smooth(radices->length))
        bytes = bf_nonsmooth_scratch_bytes(radices->length);
    return bytes + (kind == BF_REAL_COLUMNS ? panel_bytes(radices->length, lanes, precision) : 0);
}

static void transform(const bf_cpu_task *piece, const bf_tile *tile)
{
    if (tile->radices->fftw)
        bf_nonsmooth_tile(tile, piece->precision);
    else
        piece->kernels->tile[piece->precision](tile);
}

/* The `bins` of rows that each have N + 1 on the spectrum's side. */
static void untangle_rows(const bf_cpu_task *piece, const bf_tile *tile, bf_axis_name rows,
                          bf_range bins)
{
    const bf_pass *pass = &tile->pass;
    bf_real_split pairs = {.source = tile->source,
                           .target = tile->target,
                           .runs = pass->axis[rows].count,
                           .count = bf_length(bins),
                           .bin = {bins.begin, 0},
                           .inverse = pass->inverse,
                           .roots = piece->doubled_roots};
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        int64_t first = pass->origin[side], step = pass->axis[rows].stride[side];
        pairs.front[side] = (bf_runs){first, step};
        pairs.back[side] = (bf_runs){first + pass->order - 2 * bins.begin, step};
    }
    piece->kernels->pairs[piece->precision](&pairs);
}

/* The second step works in place, on rows that the first has left in the cache. */
static void compute_real_rows(const bf_cpu_task *piece)
{
    bf_tile first = piece->tile;
    first.pass.streaming = false;
    bf_tile second = first;
    bf_axis *lanes = &second.pass.axis[BF_LANES];
    second.source = second.target;
    second.pass.origin[BF_SOURCE] = second.pass.origin[BF_TARGET];
    lanes->stride[BF_SOURCE] = lanes->stride[BF_TARGET];
    bf_range bins = {0, first.pass.order / 2 + 1};
    if (first.pass.inverse) {
        untangle_rows(piece, &first, BF_LANES, bins);
        transform(piece, &second);
    } else {
        transform(piece, &first);
        untangle_rows(piece, &second, BF_LANES, bins);
    }
}

/* Row k of a column meets row L - 1 - k of its mirror image, or row L - k of column 0. */
static void untangle_columns(const bf_cpu_task *piece, const bf_pass *pass, const void *source,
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
                           .roots = piece->doubled_roots};
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        int64_t step = points->stride[side];
        int64_t last_lane = (mirror->count - 1) * mirror->stride[side] + lanes - 1;
        pairs.front[side] = (bf_runs){pass->origin[side], step};
        pairs.back[side] = (bf_runs){pass->origin[side] + last_row * step + last_lane, -step};
    }
    piece->kernels->pairs[piece->precision](&pairs);
}

/* The pass with one of its sides in the panel. */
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

static void compute_column_pairs(const bf_cpu_task *piece)
{
    const bf_pass *pass = &piece->tile.pass;
    int64_t length = pass->axis[BF_POINTS].count, lanes = pass->axis[BF_LANES].count;
    const bf_pass into = in_panel(*pass, BF_TARGET), out_of = in_panel(*pass, BF_SOURCE);
    char *panel = piece->tile.scratch;
    bf_tile tile = piece->tile;
    tile.scratch = panel + panel_bytes(length, lanes, piece->precision);
    if (pass->inverse) {
        untangle_columns(piece, &into, tile.source, panel);
        tile.source = panel;
    } else {
        tile.target = panel;
    }
    for (int64_t slab = 0; slab < pass->axis[BF_BATCH].count; slab++) {
        tile.pass =
            bf_pass_slice(pass->inverse ? out_of : into, BF_BATCH, (bf_range){slab, slab + 1});
        if (pass->inverse)
            tile.pass.twiddle = tile.pass.axis[BF_LANES].twiddle = 0;
        else if (slab)
            tile.pass.twiddle = pass->order / length - (pass->twiddle + lanes - 1);
        transform(piece, &tile);
    }
    if (!pass->inverse)
        untangle_columns(piece, &out_of, panel, piece->tile.target);
}

/* The mirror images' vectors start at a piece's end. So the lanes that fill none come apart, or the
 * tiling would change the bits. */
static void compute_real_columns(const bf_cpu_task *piece)
{
    bf_range lanes = {0, piece->tile.pass.axis[BF_LANES].count};
    int64_t whole = bf_max(lanes.end / BF_LANE_GRAIN, 1) * BF_LANE_GRAIN;
    for (int64_t part = 0; part * whole < lanes.end; part++) {
        bf_cpu_task some = *piece;
        some.tile.pass = bf_pass_slice(piece->tile.pass, BF_LANES, bf_part(lanes, whole, part));
        compute_column_pairs(&some);
    }
}

void bf_compute_task(const bf_cpu_task *piece)
{
    const bf_pass *pass = &piece->tile.pass;
    if (pass->operation == BF_REAL_SPLIT)
        untangle_rows(piece, &piece->tile, BF_BATCH,
                      (bf_range){pass->twiddle, pass->twiddle + pass->axis[BF_LANES].count});
    else if (pass->operation == BF_TWIDDLE)
        bf_twiddle(&piece->tile, piece->precision);
    else if (bf_pass_is_map(pass))
        bf_map(&piece->tile, piece->precision);
    else if (pass->kind == BF_REAL_ROWS)
        compute_real_rows(piece);
    else if (pass->kind == BF_REAL_COLUMNS)
        compute_real_columns(piece);
    else
        transform(piece, &piece->tile);
}
