/* Segments 2 b and 2 b + 1 are bundle b, which one rank finishes. The even ones travel while the
 * rows are made, and the odd ones while the bundles are transformed, so the link is busy during
 * both chains of stages. Within a chain, a chunk stays in cache. */
#include "sixstep/plan/soi.h"

enum { PADDING = 8, BUNDLES_FOR_DEVICES = 8 };

typedef struct {
    bf_plan *plan;
    const bf_segments *segments;
    int64_t ranks, bundles, chunk_elements;
    bf_place even; /* (bundle, rank, row), at the bundle's holder */
    bf_place odd;  /* (rank, bundle, row), at the rank that made them */
} draft;

static bf_place chunk_of(int64_t elements)
{
    return (bf_place){BF_CHUNK, bf_equal_blocks(elements, 1), BF_DIRECT};
}

/* The stages from `head` on become a chain, cut as the head is. */
static void chain(bf_plan *plan, bf_stage *head)
{
    for (bf_stage *stage = head; stage < plan->stage + plan->stages; stage++) {
        stage->dealt = BF_BATCH;
        stage->dealing = head->dealing;
        stage->rows = head->rows;
        stage->chunked = head->chunked;
        stage->chunk = head->chunk;
        stage->chunks = head->chunks;
        stage->chained = stage > head;
        stage->pass.streaming &= stage->place[BF_TARGET].array != BF_CHUNK;
    }
}

/* The chunk has its rows, and then the same turned into segments. */
static void add_rows(const draft *d, bf_place source)
{
    bf_plan *plan = d->plan;
    int64_t points = d->segments->count, rows = d->segments->rows, bundles = d->bundles;
    int64_t grain = (int64_t)BF_GROUP_GRAIN * d->segments->window.p;
    int64_t chunk = bf_clamp(d->chunk_elements / points / grain * grain, grain, rows);
    int64_t row_pitch = points + PADDING, pitch = chunk + PADDING, turned = chunk * row_pitch;
    bf_place cache = chunk_of(turned + points * pitch);

    bf_stage *head = bf_add_stage(
        plan, "convolve",
        (bf_pass){
            .axis = {{points, {0, 1}, 0}, {rows, {0, row_pitch}, 1}, {d->ranks, {0, 0}, rows}},
            .operation = BF_CONVOLVE,
            .taps = d->segments->window.taps},
        source, cache);
    bf_add_stage(
        plan, "rows",
        (bf_pass){
            .axis = {{points, {1, pitch}, 0}, {rows, {row_pitch, 1}, 0}, {d->ranks, {0, 0}, 0}},
            .origin = {0, turned},
            .twiddle = 1,
            .order = 2 * points},
        cache, cache)
        ->pass.scale = plan->request.scale;
    bf_add_stage(plan, "sort",
                 (bf_pass){.axis = {{bundles, {2 * pitch, rows}, 0},
                                    {rows, {1, 1}, 0},
                                    {d->ranks, {0, bundles * rows}, 0}},
                           .origin = {turned + pitch, 0},
                           .operation = BF_MOVE},
                 cache, d->odd);
    bf_add_stage(plan, "sort",
                 (bf_pass){.axis = {{bundles, {2 * pitch, d->ranks * rows}, 0},
                                    {rows, {1, 1}, 0},
                                    {d->ranks, {0, rows}, 0}},
                           .origin = {turned, 0},
                           .operation = BF_MOVE},
                 cache, bf_by(d->even.shares.holders > 1 ? BF_AHEAD : BF_DIRECT, d->even));
    head->chunked = BF_LANES;
    head->chunk = chunk;
    head->chunks = bf_ceil_div(rows, chunk);
    chain(plan, head);
}

static bf_stage *add_segments(const draft *d, bool odd, bf_place cache)
{
    int64_t rows = d->segments->rows, length = d->segments->length;
    bf_pass join = {.axis = {{rows, {1, 1}, 0},
                             {d->ranks, {odd ? d->bundles * rows : rows, 0}, 0},
                             {d->bundles, {odd ? rows : d->ranks * rows, 2 * length}, 0}},
                    .origin = {0, odd * length},
                    .operation = BF_JOIN};
    bf_pass transform = {
        .axis = {{length, {1, 1}, 0}, {1, {1, 1}, 0}, {d->bundles, {2 * length, 2 * length}, 0}},
        .origin = {odd * length, odd * length}};
    bf_stage *first =
        bf_add_stage(d->plan, "join", join, odd ? bf_from_afar(d->odd) : d->even, cache);
    bf_stage *second = bf_add_stage(d->plan, "segments", transform, cache, cache);
    second->is_long = true;
    second->offered = d->plan->request.device_length;
    return first;
}

/* Bundles that are not wholly in their holder's block of the output are delivered. So are those of
 * a half spectrum, whose last bundle has only one bin that any holder wants. */
static bf_route route_out(const draft *d, bf_shares target, int64_t width)
{
    bf_shares bundles = d->even.shares;
    for (int holder = 0; holder < target.holders; holder++)
        if (bf_share_of(bundles, holder).end / bundles.unit * width !=
            bf_block_of(target, holder).end)
            return BF_NEIGHBOURS;
    return BF_DIRECT;
}

/* Devices need several DFTs at a time, where there is memory for them. */
static void add_bundles(const draft *d, bf_place target)
{
    bf_plan *plan = d->plan;
    const bf_plan_request *request = &plan->request;
    int64_t length = d->segments->length, width = 2 * d->segments->bins, most = 1;
    if (request->shape.real && request->inverse) {
        target.shares = bf_reweighed(target.shares, 1);
        width /= 2;
    }
    bf_stage dealt = {.pass.axis[BF_BATCH].count = d->bundles};
    bf_deal_by_rows(&dealt, BF_BATCH, d->even.shares);
    for (int rank = 0; rank < request->ranks; rank++)
        most = bf_max(most, bf_length(bf_plan_dealt(plan, &dealt, rank)));
    int64_t least = request->device_length && !request->in_place ? BUNDLES_FOR_DEVICES : 1;
    int64_t chunk = bf_min(bf_max(d->chunk_elements / (2 * length), least), most);
    bf_place cache = chunk_of(chunk * 2 * length);

    bf_stage *head = add_segments(d, true, cache);
    add_segments(d, false, cache);
    bf_add_stage(
        plan, "demodulate",
        (bf_pass){
            .axis = {{1, {1, 1}, 0}, {width, {1, 1}, 1}, {d->bundles, {2 * length, width}, width}},
            .operation = BF_DEMODULATE},
        cache, bf_by(route_out(d, target.shares, width), target));
    bf_deal_by_rows(head, BF_BATCH, d->even.shares);
    head->chunk = chunk;
    head->chunks = bf_ceil_div(most, chunk);
    chain(plan, head);
}

void bf_add_soi(bf_plan *plan, bf_place source, bf_place target)
{
    const bf_plan_request *request = &plan->request;
    const bf_segments *segments = &request->segments;
    bool halved = request->shape.real && !request->inverse;
    int64_t whole = segments->count / (halved ? 4 : 2), bundles = whole + halved;
    int64_t unit = request->ranks * segments->rows;
    bf_shares by_rank = bf_equal_blocks(bundles * unit, request->ranks);
    bf_shares by_bundle = bf_equal_blocks(whole * unit, request->ranks);
    by_bundle.total = bundles * unit;
    by_bundle.unit = unit;
    const draft d = {plan,
                     segments,
                     request->ranks,
                     bundles,
                     request->chunk_bytes / bf_element_bytes(request->precision),
                     {BF_WORK, bf_grouped(by_bundle, request->group), BF_DIRECT},
                     {BF_WORK + 1, bf_grouped(by_rank, request->group), BF_DIRECT}};
    add_rows(&d, source);
    add_bundles(&d, target);
}
