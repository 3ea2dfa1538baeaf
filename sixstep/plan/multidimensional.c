/* The shares of every place here have a row as their weight: R rows of C samples or K bins, or in
 * the transposed layout, K rows of R. */
#include "sixstep/plan/multidimensional.h"

#include "core/factors.h"
#include "sixstep/plan/stages.h"

/* Longer DFTs are not tiles. For columns that costs two transpositions. */
enum { LONGEST_ROW_TILE = 4096, LONGEST_COLUMN_TILE = 16384, LEAST_USUAL_DEVICE_LENGTH = 1024 };

/* Of the complex DFTs along the rows. */
static int64_t row_length(const bf_shape *shape)
{
    return shape->real && shape->points % 2 == 0 ? shape->points / 2 : shape->points;
}

bf_device_room bf_grid_device_room(const bf_shape *shape)
{
    int64_t along = bf_power_of_two_in(row_length(shape));
    int64_t down = shape->planar ? bf_power_of_two_in(shape->rows) : along;
    int64_t both = bf_min(along, down), either = bf_max(along, down);
    return (bf_device_room){either, both >= LEAST_USUAL_DEVICE_LENGTH ? both : either};
}

static bool is_offered(const bf_plan *plan, int64_t length)
{
    return plan->request.device_length && length % plan->request.device_length == 0;
}

static bool is_long(const bf_plan *plan, int64_t length, int64_t longest_tile)
{
    if (plan->request.limits.longest_tile)
        longest_tile = plan->request.limits.longest_tile;
    return is_offered(plan, length) || (length > longest_tile && bf_root_divisor(length) > 1);
}

static int64_t rows_of(bf_place place)
{
    return place.shares.total / place.shares.weight;
}

/* The same rows on the same holders, with another length, in another array. */
static bf_place like(bf_place place, bf_array_name array, int64_t length)
{
    return (bf_place){array, bf_reweighed(place.shares, length), BF_DIRECT};
}

static bool same_rows(bf_place one, bf_place other)
{
    return bf_same_division(bf_reweighed(one.shares, 1), bf_reweighed(other.shares, 1));
}

static void deal_rows_of(bf_stage *stage, bf_axis_name axis, bf_place place)
{
    place.shares.unit = place.shares.weight;
    bf_deal_by_rows(stage, axis, place.shares);
    stage->dealt = axis;
}

/* ---- Along the rows, where they lie ---- */

/* `along` is the axis of the `count` elements of each row that it works on. */
static bf_stage *add_along_rows(bf_plan *plan, const char *name, bf_operation operation,
                                bf_axis_name along, int64_t count, bf_axis_name across,
                                bf_place source, bf_place target)
{
    bf_pass pass = {.axis = {{.count = 1}, {.count = 1}, {.count = 1}}, .operation = operation};
    pass.axis[along] = (bf_axis){count, {1, 1}, along == BF_LANES};
    pass.axis[across] = (bf_axis){rows_of(source), {source.shares.weight, target.shares.weight}, 0};
    bf_stage *stage = bf_add_stage(plan, name, pass, source, target);
    deal_rows_of(stage, across, source);
    return stage;
}

static bf_pass *add_map(bf_plan *plan, const char *name, bf_operation operation, int64_t count,
                        bf_place source, bf_place target)
{
    return &add_along_rows(plan, name, operation, BF_LANES, count, BF_BATCH, source, target)->pass;
}

static bf_stage *add_dfts(bf_plan *plan, const char *name, int64_t length, bf_place source,
                          bf_place target, double scale)
{
    bool nested = is_long(plan, length, LONGEST_ROW_TILE);
    bf_stage *stage = add_along_rows(plan, name, BF_DFT, BF_POINTS, length,
                                     nested ? BF_BATCH : BF_LANES, source, target);
    stage->is_long = nested;
    stage->offered = is_offered(plan, length);
    stage->pass.scale = scale;
    return stage;
}

static void add_paired_rows(bf_plan *plan, bf_place source, bf_place target, double scale)
{
    int64_t length = row_length(&plan->request.shape), bins = length / 2 + 1;
    bf_place *time = plan->request.inverse ? &target : &source;
    *time = like(*time, time->array, length);
    if (!is_long(plan, length, LONGEST_ROW_TILE) && !plan->request.offers_all) {
        bf_pass *pass = &add_dfts(plan, "rows", length, source, target, scale)->pass;
        pass->kind = BF_REAL_ROWS;
        pass->order = length;
    } else if (plan->request.inverse) {
        add_map(plan, "untangle", BF_REAL_SPLIT, bins, source, target)->order = length;
        add_dfts(plan, "rows", length, target, target, scale);
    } else {
        add_dfts(plan, "rows", length, source, target, scale);
        add_map(plan, "untangle", BF_REAL_SPLIT, bins, target, target)->order = length;
    }
}

static void add_widened_rows(bf_plan *plan, bf_place source, bf_place target, double scale)
{
    int64_t length = plan->request.shape.points, bins = length / 2 + 1;
    bf_place wide = like(source, BF_WORK + 1, length);
    if (plan->request.inverse) {
        add_map(plan, "widen", BF_ZERO, length, wide, wide);
        add_map(plan, "widen", BF_ONE_SIDED, bins, source, wide)->order = length;
    } else {
        add_map(plan, "widen", BF_WIDEN, length, source, wide);
    }
    add_dfts(plan, "rows", length, wide, wide, scale);
    if (plan->request.inverse)
        add_map(plan, "narrow", BF_NARROW, length, wide, target);
    else
        add_map(plan, "narrow", BF_MOVE, bins, wide, target);
}

static void add_rows(bf_plan *plan, bf_place source, bf_place target, double scale)
{
    const bf_shape *shape = &plan->request.shape;
    if (!shape->real)
        add_dfts(plan, "rows", shape->points, source, target, scale);
    else
        (shape->points % 2 ? add_widened_rows : add_paired_rows)(plan, source, target, scale);
}

/* ---- Down the columns ---- */

/* A side that is `turned` has whole columns, and the pass works where they lie. */
static bf_stage *add_down_columns(bf_plan *plan, bf_operation operation, bf_place source,
                                  bf_place target, const bool turned[BF_SIDES])
{
    int64_t rows = plan->request.shape.rows, total = source.shares.total, columns = total / rows;
    bf_place place[] = {source, target};
    bf_pass pass = {.axis = {{.count = rows}, {.count = columns}, {1, {total, total}, 0}},
                    .operation = operation};
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        pass.axis[BF_POINTS].stride[side] = turned[side] ? 1 : columns;
        pass.axis[BF_LANES].stride[side] = turned[side] ? rows : 1;
        place[side] = turned[side] ? place[side] : bf_from_afar(place[side]);
    }
    bf_stage *stage = bf_add_stage(plan, operation == BF_MOVE ? "transpose" : "columns", pass,
                                   place[BF_SOURCE], place[BF_TARGET]);
    if (turned[BF_SOURCE] || turned[BF_TARGET])
        deal_rows_of(stage, BF_LANES, turned[BF_SOURCE] ? source : target);
    bf_cut_into_chunks(plan, stage, BF_LANES);
    return stage;
}

/* Long columns are turned into rows for their DFTs. */
static void add_columns(bf_plan *plan, bf_place source, bf_place target, double scale)
{
    const bf_plan_request *request = &plan->request;
    const bool turned[] = {request->layout[BF_SOURCE].outer, request->layout[BF_TARGET].outer};
    int64_t rows = request->shape.rows;
    if (!is_long(plan, rows, request->offers_all ? LONGEST_ROW_TILE : LONGEST_COLUMN_TILE)) {
        add_down_columns(plan, BF_DFT, source, target, turned)->pass.scale = scale;
        return;
    }
    bf_shares usual = bf_equal_blocks(source.shares.total / rows, request->ranks);
    bf_place whole = {BF_WORK + 1, bf_reweighed(bf_grouped(usual, request->group), rows),
                      BF_DIRECT};
    if (turned[BF_SOURCE])
        whole.shares = source.shares;
    else if (turned[BF_TARGET])
        whole = target;
    if (!turned[BF_SOURCE])
        add_down_columns(plan, BF_MOVE, source, whole, (bool[]){false, true});
    add_dfts(plan, "columns", rows, turned[BF_SOURCE] ? source : whole, whole, scale);
    if (!turned[BF_TARGET])
        add_down_columns(plan, BF_MOVE, whole, target, (bool[]){true, false});
}

/* What a batch has in place of columns: its rows go to other holders, or out of the way. */
static void add_across(bf_plan *plan, bf_place source, bf_place target, double scale)
{
    int64_t total = source.shares.total;
    if (plan->request.shape.planar)
        add_columns(plan, source, target, scale);
    else if (source.array != target.array)
        bf_add_elementwise(plan, "transpose", bf_map_of(BF_MOVE, total, 0), source, target);
}

/* The rows are transformed on the side that has real samples, or is not transposed. Between the
 * two steps the data lies in the output, unless it does not fit there or would overrun itself. */
void bf_add_grid(bf_plan *plan, bf_place source, bf_place target)
{
    const bf_plan_request *request = &plan->request;
    const bf_shape *shape = &request->shape;
    bool turned = request->layout[BF_SOURCE].outer || request->layout[BF_TARGET].outer;
    bool aligned = !turned && same_rows(source, target);
    bool overruns = request->in_place && (shape->real || !aligned);
    if (shape->real ? !request->inverse : !request->layout[BF_SOURCE].outer) {
        bf_place between = like(source, aligned && !overruns ? BF_OUTPUT : BF_WORK, bf_bins(shape));
        add_rows(plan, source, between, shape->planar ? 1 : request->scale);
        add_across(plan, between, target, request->scale);
    } else {
        bf_place between =
            like(target, shape->real || overruns ? BF_WORK : BF_OUTPUT, bf_bins(shape));
        if (!shape->planar && aligned && !overruns)
            between = source;
        add_across(plan, source, between, 1);
        add_rows(plan, between, target, request->scale);
    }
}
