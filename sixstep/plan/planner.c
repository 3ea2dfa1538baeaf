/* Chooses a plan's steps. Whatever is not one complex DFT with a split is brought to that form. */
#include "core/factors.h"
#include "sixstep/plan/multidimensional.h"
#include "sixstep/plan/six_step.h"
#include "sixstep/plan/soi.h"

int64_t bf_plan_chunk_bytes(int64_t share_bytes, int holders, int64_t cache_bytes)
{
    /* Messages of 128 KiB amortise their latency, if the ring stays small beside the share. */
    int64_t wanted = bf_max(cache_bytes, 128 * BF_KIB * holders);
    return bf_clamp(bf_min(wanted, share_bytes / 64), BF_MIB / 2, 64 * BF_MIB);
}

/* Real samples are taken two at a time if no rank holds half of a pair. */
static bool is_paired(const bf_plan_request *request)
{
    return request->shape.real &&
           request->layout[!bf_spectrum_side(request->inverse)].shares.weight == 2;
}

static int64_t complex_points(const bf_plan_request *request)
{
    return request->shape.points / (is_paired(request) ? 2 : 1);
}

static bool takes_convolution(const bf_plan_request *request)
{
    return request->limits.bluestein || !bf_has_split(complex_points(request));
}

/* ---- Bluestein's transform. With the chirp h[n] = w_2N^(n^2), X = h ((x h) * conj h): a
 * convolution, which is done at a length that has a split. ---- */

/* Forward and in place, into the transposed layout. */
static bf_series convolution_in(const bf_plan *plan, bf_array_name array)
{
    const bf_plan_request *request = &plan->request;
    int64_t length = bf_convolution_length(complex_points(request));
    bf_place place = {array, bf_grouped(bf_equal_blocks(length, request->ranks), request->group),
                      BF_DIRECT};
    return (bf_series){.points = length,
                       .side = {place, place},
                       .shown = {[BF_TARGET] = bf_transposed_split(length, request->ranks)},
                       .scale = 1,
                       .spare = array + 1};
}

static void add_bluestein(bf_plan *plan, const bf_series *series)
{
    bf_series there = convolution_in(plan, series->spare), back = there;
    bf_place padded = there.side[BF_SOURCE], filter = padded;
    bf_pass chirp = bf_map_of(BF_CHIRP, series->points, 2 * series->points);
    filter.array = BF_FILTER_BINS;
    back.inverse = true;
    back.shown[BF_SOURCE] = there.shown[BF_TARGET];
    back.shown[BF_TARGET] = (bf_split){0};

    bf_add_elementwise(plan, "chirp", bf_map_of(BF_ZERO, there.points, 0), padded, padded);
    bf_add_elementwise(plan, "chirp", chirp, series->side[BF_SOURCE], padded);
    bf_add_series(plan, &there);
    bf_add_elementwise(plan, "filter", bf_map_of(BF_MULTIPLY, there.points, 0), filter, padded);
    bf_add_series(plan, &back);
    bf_add_elementwise(plan, "chirp", chirp, padded, series->side[BF_TARGET])->pass.scale =
        series->scale;
}

bf_plan bf_plan_make_prelude(const bf_plan_request *request)
{
    bf_plan plan = {.request = *request};
    if (request->shape.rows || request->segments.count || !takes_convolution(request))
        return plan;
    bf_series there = convolution_in(&plan, BF_FILTER_BINS);
    bf_pass fill = bf_map_of(BF_FILTER, there.points, 2 * complex_points(request));
    fill.taps = there.points;
    there.scale = 1 / (double)there.points;
    bf_add_elementwise(&plan, "filter", fill, there.side[BF_SOURCE], there.side[BF_SOURCE]);
    bf_add_series(&plan, &there);
    return plan;
}

static void add_complex(bf_plan *plan, const bf_series *series)
{
    (takes_convolution(&plan->request) ? add_bluestein : bf_add_series)(plan, series);
}

/* ---- Real data ---- */

/* Where no pass can untangle the pairs, columns of one point do. */
static void add_paired(bf_plan *plan, bf_series series)
{
    bf_place *time = &series.side[!bf_spectrum_side(series.inverse)];
    bf_place *spectrum = &series.side[bf_spectrum_side(series.inverse)];
    bf_place bins = bf_from_afar(*spectrum);
    time->shares = bf_reweighed(time->shares, 1);
    if (!takes_convolution(&plan->request) && !plan->request.offers_all &&
        !(series.inverse && plan->request.device_length)) {
        series.untangles = true;
        bf_add_series(plan, &series);
        return;
    }
    bool in_target = bf_same_division(time->shares, spectrum->shares);
    *spectrum = (bf_place){in_target ? BF_OUTPUT : series.spare++, time->shares, BF_DIRECT};
    if (series.inverse)
        bf_add_real_columns(plan, "untangle", 1, series.points, bins, bf_from_afar(*spectrum));
    add_complex(plan, &series);
    if (!series.inverse)
        bf_add_real_columns(plan, "untangle", 1, series.points, bf_from_afar(*spectrum), bins);
}

/* The samples become complex ones where they lie. An inverse keeps the real part of the DFT of a
 * one-sided spectrum. */
static void add_widened(bf_plan *plan, bf_series series)
{
    bf_place source = series.side[BF_SOURCE], target = series.side[BF_TARGET];
    bf_place wide = {series.spare++, (series.inverse ? target : source).shares, BF_DIRECT};
    int64_t points = series.points, bins = points / 2 + 1;
    series.side[BF_SOURCE] = series.side[BF_TARGET] = wide;
    if (series.inverse) {
        bf_add_elementwise(plan, "widen", bf_map_of(BF_ZERO, points, 0), wide, wide);
        bf_add_elementwise(plan, "widen", bf_map_of(BF_ONE_SIDED, bins, points), source, wide);
    } else {
        bf_add_elementwise(plan, "widen", bf_map_of(BF_WIDEN, points, 0), source, wide);
    }
    add_complex(plan, &series);
    bf_add_elementwise(plan, "narrow",
                       series.inverse ? bf_map_of(BF_NARROW, points, 0)
                                      : bf_map_of(BF_MOVE, bins, 0),
                       wide, target);
}

/* ---- Plans ---- */

bf_device_room bf_plan_device_room(const bf_plan_request *request)
{
    if (request->shape.rows)
        return bf_grid_device_room(&request->shape);
    const bf_layout *layout = request->layout;
    int64_t points = complex_points(request);
    int64_t rows = bf_max(layout[BF_SOURCE].outer, layout[BF_TARGET].inner);
    if (takes_convolution(request)) {
        points = bf_convolution_length(points);
        bf_split split = bf_transposed_split(points, request->ranks);
        rows = bf_max(bf_power_of_two_in(split.a), bf_power_of_two_in(split.b));
    }
    int64_t longest = bf_min(points / request->ranks, bf_power_of_two_in(points / bf_max(rows, 1)));
    return (bf_device_room){longest, longest};
}

bf_plan bf_plan_make(const bf_plan_request *request)
{
    bf_plan plan = {.request = *request};
    bf_series series = {.points = complex_points(request),
                        .inverse = request->inverse,
                        .scale = request->scale,
                        .spare = BF_WORK};
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        const bf_layout *layout = &request->layout[side];
        series.side[side] =
            (bf_place){side == BF_SOURCE && !request->in_place ? BF_INPUT : BF_OUTPUT,
                       bf_grouped(layout->shares, request->group), BF_DIRECT};
        if (layout->outer)
            series.shown[side] = (bf_split){
                layout->outer, layout->shares.total / layout->outer / layout->inner, layout->inner};
    }
    if (request->segments.count)
        bf_add_soi(&plan, series.side[BF_SOURCE], series.side[BF_TARGET]);
    else if (request->shape.rows)
        bf_add_grid(&plan, series.side[BF_SOURCE], series.side[BF_TARGET]);
    else if (is_paired(request))
        add_paired(&plan, series);
    else if (request->shape.real)
        add_widened(&plan, series);
    else
        add_complex(&plan, &series);
    for (bf_stage *stage = plan.stage; stage < plan.stage + plan.stages; stage++)
        stage->offered |= request->offers_all && stage->pass.operation == BF_DFT &&
                          stage->pass.axis[BF_POINTS].count > 1;
    return plan;
}
