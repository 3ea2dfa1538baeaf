#include "sixstep/plan/accesses.h"

int bf_reals_in_element(const bf_plan *plan, const bf_stage *stage, bf_side side)
{
    bf_operation operation = stage->pass.operation;
    bool samples = plan->request.shape.real && !plan->request.inverse;
    if (side == BF_TARGET)
        return operation == BF_NARROW ? 1 : 2;
    return operation == BF_WIDEN || (operation == BF_CONVOLVE && samples) ? 1 : 2;
}

bool bf_uses_side(const bf_pass *pass, bf_side side)
{
    return side == BF_TARGET || (pass->operation != BF_ZERO && pass->operation != BF_FILTER);
}

bf_index_set bf_touched_elements(const bf_plan *plan, const bf_pass *pass, bf_side side)
{
    bf_index_set set = {.first = pass->origin[side]};
    for (int a = 0; a < BF_AXES; a++)
        bf_set_add_axis(&set, pass->axis[a].count, pass->axis[a].stride[side]);
    bf_set_axis *points = &set.axis[BF_POINTS], *lanes = &set.axis[BF_LANES];
    bool spectrum = (side == BF_SOURCE) == pass->inverse;
    int64_t segment = plan->request.segments.length;
    if (!bf_set_size(&set))
        return set;
    /* The spectrum of N pairs of reals has N + 1 bins; the last is in the column of bin 0. */
    if (pass->kind == BF_REAL_ROWS || (pass->kind == BF_REAL_COLUMNS && !pass->twiddle))
        points->count += spectrum;
    else if (pass->operation == BF_REAL_SPLIT)
        lanes->count = pass->order + spectrum;
    else if (pass->operation == BF_JOIN && side == BF_TARGET)
        *points = (bf_set_axis){segment, 1}, lanes->count = 1;
    else if (pass->operation == BF_DEMODULATE && side == BF_SOURCE)
        lanes->count = 2 * segment;
    return set;
}

bool bf_has_local_addresses(const bf_stage *stage, bf_side side)
{
    return stage->place[side].shares.cyclic && stage->place[side].route == BF_DIRECT;
}

bf_index_set bf_touched_reals(const bf_plan *plan, const bf_stage *stage, bf_side side)
{
    const bf_place *place = &stage->place[side];
    int ranks = plan->request.ranks;
    bf_index_set set = bf_touched_elements(plan, &stage->pass, side);
    int64_t *dealt = &set.axis[stage->dealt].count, *chunked = &set.axis[stage->chunked].count;
    if (place->array == BF_CHUNK) {
        *chunked = bf_min(*chunked, stage->chunk);
        if (stage->dealt != stage->chunked)
            *dealt = bf_ceil_div(*dealt, ranks);
    } else if (stage->pass.operation == BF_CONVOLVE) {
        /* Each rank reads its own block, whatever the pass's axes say. */
        set = bf_set_of_range((bf_range){0, plan->request.segments.source.total});
    } else if (stage->dealing == BF_IN_TURN && bf_has_local_addresses(stage, side)) {
        /* Element i of rank r is position i P + r, and every rank touches the same i. */
        *dealt /= ranks;
        set = bf_set_expanded(set, ranks);
    } else if (stage->pass.operation == BF_DEMODULATE && place->route != BF_DIRECT) {
        /* No rank receives the bins beyond the end of a half spectrum. */
        bf_range hull = bf_set_hull(&set);
        if (bf_set_size(&set) == bf_length(hull))
            set = bf_set_of_range(bf_intersect(hull, (bf_range){hull.begin, place->shares.total}));
    }
    return bf_set_expanded(set, bf_reals_in_element(plan, stage, side));
}
