#include "src/api/layouts.h"

#include "mpi/agree.h"
#include "sixstep/plan/split.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* An even count of reals is divided in pairs, and its bins like those pairs, so that the transform
 * works in place. The last bin lies with the one before it, or on the next rank. */
static bf_layout series_layout(const bf_shape *shape, bool spectrum, int kind, int ranks)
{
    bool cyclic = kind == BIGFFT_CYCLIC && ranks > 1;
    bf_layout layout = {bf_equal_blocks(spectrum ? bf_bins(shape) : shape->points, ranks), 0, 0};
    if (shape->real && shape->points % 2 == 0 && (spectrum || !cyclic)) {
        layout.shares.block = bf_ceil_div(shape->points / 2, ranks);
        layout.shares.weight = spectrum ? 1 : 2;
    }
    layout.shares.cyclic = cyclic;
    if (kind == BIGFFT_TRANSPOSED && !shape->real) {
        bf_split split = bf_transposed_split(shape->points, ranks);
        layout.outer = split.a;
        layout.inner = split.b;
    }
    return layout;
}

static bf_layout grid_layout(const bf_shape *shape, bool spectrum, int kind, int ranks)
{
    int64_t rows = shape->rows, columns = spectrum ? bf_bins(shape) : shape->points;
    if (kind == BIGFFT_TRANSPOSED && shape->planar)
        return (bf_layout){bf_reweighed(bf_equal_blocks(columns, ranks), rows), columns, rows};
    return (bf_layout){bf_reweighed(bf_equal_blocks(rows, ranks), columns), 0, 0};
}

bf_status bf_describe_layouts(bigfft_plan *plan)
{
    bf_problem *problem = &plan->problem;
    const bf_shape *shape = &problem->shape;
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        int kind = plan->options.layout[side];
        bool spectrum = side == bf_spectrum_side(problem->inverse);
        if (plan->algorithm != &bf_pipeline &&
            (kind != BIGFFT_BLOCK || plan->options.share[side] >= 0))
            return bf_fail(BF_UNSUPPORTED, "the baseline %s has only its own block layout",
                           plan->algorithm->name);
        if (shape->rows && kind == BIGFFT_CYCLIC)
            return bf_fail(BF_UNSUPPORTED, "the cyclic layout is for one 1-D transform; use block");
        if (shape->real && !spectrum && kind == BIGFFT_TRANSPOSED)
            return bf_fail(BF_UNSUPPORTED,
                           "real samples cannot be transposed, only their spectrum");
        problem->layout[side] =
            (shape->rows ? grid_layout : series_layout)(shape, spectrum, kind, problem->team.ranks);
    }
    return BF_OK;
}

/* Shares that are the usual ones, or the same on both sides, are known as such by their pointers.
 */
bf_status bf_take_own_shares(bf_problem *problem, bf_side side, int64_t *borders)
{
    bf_shares *shares = &problem->layout[side].shares;
    const char *name = side == BF_SOURCE ? "input" : "output";
    bool usual = true, whole = true;
    for (int rank = 0; rank < shares->holders; rank++) {
        borders[rank + 1] = borders[rank] + bf_min(borders[rank + 1], INT64_MAX - borders[rank]);
        usual &= borders[rank + 1] == bf_block_of(*shares, rank).end;
        whole &= borders[rank + 1] % shares->weight == 0;
    }
    if (borders[shares->holders] != shares->total)
        return bf_fail(BF_INVALID,
                       "the shares of the %s add up to %" PRId64 ", but its length is %" PRId64,
                       name, borders[shares->holders], shares->total);
    if (!whole && problem->shape.rows)
        return bf_fail(BF_INVALID, "the shares of the %s must be multiples of %" PRId64 ", its %s",
                       name, shares->weight,
                       problem->layout[side].outer ? "columns' length" : "rows' length");
    if (!whole)
        shares->weight = 1;
    for (int rank = 0; rank <= shares->holders; rank++)
        borders[rank] /= shares->weight;
    const int64_t *other = problem->layout[BF_SOURCE].shares.borders;
    bool same = other && memcmp(other, borders, (size_t)shares->holders * sizeof *borders) == 0;
    shares->borders = usual ? NULL : same ? other : borders;
    return BF_OK;
}

bf_status bf_gather_own_shares(bigfft_plan *plan)
{
    size_t count = (size_t)plan->problem.team.ranks + 1;
    plan->borders = calloc(BF_SIDES * count, sizeof *plan->borders);
    bf_status status =
        bf_agree(plan->problem.team.comm,
                 plan->borders ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate a plan"));
    for (bf_side side = BF_SOURCE; side < BF_SIDES && !status; side++) {
        int64_t *borders = plan->borders + side * count;
        if (plan->options.share[side] < 0)
            continue;
        MPI_Allgather(&plan->options.share[side], 1, MPI_INT64_T, borders + 1, 1, MPI_INT64_T,
                      plan->problem.team.comm);
        status = bf_take_own_shares(&plan->problem, side, borders);
    }
    return status;
}
