/* Chooses a plan's factors and steps.
 *
 * With N = A M B, input index n = (a M + m) B + b and output index k = p + A (q + M r), three
 * passes turn a into p, m into q and b into r. The twiddle index c of each is the part of k that
 * is known by then: 0, p, and p + A q, in units of N over the length of the digits done with it.
 * Each length is near the cube root of N, so that a tile of many lanes stays in cache. */
#include "sixstep/plan.h"

enum {
    ONE_PASS_BITS = 5,  /* shorter transforms cannot fill the lanes of two passes */
    TWO_PASS_BITS = 20, /* longer ones make tiles too narrow for the memory system */
    SLAB_BITS = 26,     /* a rank's part of a slab, and so any message, stays within 1 GiB */
};

int64_t bf_plan_chunk_bytes(int64_t array_bytes, int ranks, int64_t cache_bytes)
{
    /* Messages of 128 KiB amortise their latency, if the ring stays small beside the share. */
    int64_t wanted = bf_max(cache_bytes, 128 * BF_KIB * ranks);
    return bf_clamp(bf_min(wanted, array_bytes / ranks / 64), BF_MIB / 2, 64 * BF_MIB);
}

static bf_stage *add_stage(bf_plan *plan, const char *name, bf_pass pass, bf_place source,
                           bf_place target)
{
    pass.inverse = plan->request.inverse;
    pass.scale = 1;
    pass.streaming = !target.exchanged;
    bf_stage *stage = &plan->stage[plan->stages++];
    *stage = (bf_stage){.name = name,
                        .pass = pass,
                        .place = {source, target},
                        .dealt = pass.axis[BF_SLABS].count > 1 ? BF_SLABS : BF_LANES,
                        .chunked = BF_SLABS,
                        .chunk = pass.axis[BF_SLABS].count,
                        .chunks = 1};
    return stage;
}

/* Two arrays in one memory: the first pass turns (a, m, b) into (b, m, p), and the others work in
 * place, leaving (r, q, p). */
static void add_self_sorting_stages(bf_plan *plan)
{
    int bits = bf_log2(plan->request.points);
    int a_bits = bits <= ONE_PASS_BITS ? bits : bits <= TWO_PASS_BITS ? bits / 2 : (bits + 2) / 3;
    int b_bits = bits <= TWO_PASS_BITS ? bits - a_bits : bits / 3;
    int64_t a = bf_pow2(a_bits), b = bf_pow2(b_bits), m = bf_pow2(bits - a_bits - b_bits);
    const bf_place input = {BF_SOURCE, 1, false}, output = {BF_TARGET, 1, false};

    add_stage(plan, "columns",
              (bf_pass){.axis = {{a, {m * b, 1}, 0}, {b, {1, m * a}, 0}, {m, {b, a}, 0}}}, input,
              output);
    if (m > 1)
        add_stage(plan, "middle",
                  (bf_pass){.axis = {{m, {a, a}, 0}, {a, {1, 1}, b}, {b, {m * a, m * a}, 0}}},
                  output, output);
    if (b > 1)
        add_stage(plan, "rows",
                  (bf_pass){.axis = {{b, {m * a, m * a}, 0}, {a, {1, 1}, 1}, {m, {a, a}, a}}},
                  output, output);
}

/* log2 A, where B = A. A rank that sends should own enough rows to fill the lanes of the last
 * pass. One that shares takes whole slabs, which should be small beside its part of the array. */
static int outer_bits(const bf_plan_request *request)
{
    int bits = bf_log2(request->points), rank_bits = bf_log2(2 * (int64_t)request->ranks - 1);
    int64_t balanced = bits <= 16 && bits % 2 == 0 ? bits / 2 : (bits + 1) / 3;
    int64_t wide = bf_min(rank_bits + bf_log2(BF_LANE_GRAIN), bf_min(13, (bits - 4) / 2));
    int64_t chosen = request->shared ? bf_clamp((bits - rank_bits - 6) / 2, 0, balanced)
                                     : bf_max(balanced, wide);
    return (int)bf_min(chosen, bf_min(bits, SLAB_BITS + bf_log2(bf_plan_holders(request))) / 2);
}

/* Cuts the largest portion, rank 0's, into chunks along `axis`, in multiples of `grain`. */
static void cut_into_chunks(const bf_plan *plan, bf_stage *stage, bf_axis_name axis, int64_t grain)
{
    bf_pass portion = bf_plan_chunk(plan, stage, 0, 0);
    int64_t count = portion.axis[axis].count;
    int64_t bytes = bf_pass_elements(&portion) / count * bf_element_bytes(plan->request.precision);
    stage->chunked = axis;
    stage->chunk = bf_max(1, plan->request.chunk_bytes / (bytes * grain)) * grain;
    stage->chunks = bf_ceil_div(count, stage->chunk);
}

/* Any rank count, in place or not: the array is A rows of M A. Panels of columns are fetched,
 * transformed and delivered back; each row is then transformed by the rank in whose block it
 * starts. The last pass turns slab q from (p, q, b) into (r, q, p), so it overwrites only what
 * it has read. */
static void add_exchanging_stages(bf_plan *plan)
{
    int64_t points = plan->request.points;
    int64_t a = bf_pow2(outer_bits(&plan->request));
    int64_t row = points / a, m = row / a;
    bool remote = bf_plan_holders(&plan->request) > 1;
    const bf_place rows = {BF_TARGET, row, false};

    bf_stage *stage = add_stage(
        plan, "columns",
        (bf_pass){.axis = {{a, {row, row}, 0}, {row, {1, 1}, 0}, {1, {points, points}, 0}}},
        (bf_place){BF_SOURCE, 1, remote}, (bf_place){BF_TARGET, row, remote});
    if (remote)
        cut_into_chunks(plan, stage, BF_LANES, BF_LANE_GRAIN);

    if (m > 1) {
        stage = add_stage(plan, "middle",
                          (bf_pass){.axis = {{m, {a, a}, 0}, {a, {1, 1}, 0}, {a, {row, row}, a}}},
                          rows, rows);
        stage->dealt = BF_SLABS;
    }

    stage = add_stage(plan, "rows",
                      (bf_pass){.axis = {{a, {1, row}, 0}, {a, {row, 1}, 1}, {m, {a, a}, a}}}, rows,
                      (bf_place){BF_TARGET, 1, true});
    stage->dealt = plan->request.shared ? BF_SLABS : BF_LANES;
    cut_into_chunks(plan, stage, BF_SLABS, 1);
}

/* log2 A for a plan with devices: rows are to be short, so that the adapter has little to add, as
 * long as columns stay cache-sized and slabs small. */
static int offering_bits(const bf_plan_request *request)
{
    int bits = bf_log2(request->points), rank_bits = bf_log2(2 * (int64_t)request->ranks - 1);
    int64_t wanted = bf_min(12, (bits - 6 - (request->shared ? rank_bits : 0)) / 2);
    return (int)bf_min(bf_max(bf_max(wanted, rank_bits), outer_bits(request)),
                       bf_min(bits / 2, bf_log2(request->points / request->device_length)));
}

/* Devices want long DFTs with no twiddle, so the order is mirrored. With n = a + A j, a
 * transposition puts subsequence a in row a; the rows are transformed; and the columns, twiddled
 * by their index, give natural order. In place, the transposition swaps a with the top digit of j,
 * slab by slab, which leaves each row folded. */
static void add_offering_stages(bf_plan *plan)
{
    int64_t points = plan->request.points;
    int64_t a = bf_pow2(offering_bits(&plan->request)), row = points / a, m = row / a;
    bool remote = bf_plan_holders(&plan->request) > 1, folds = remote || plan->request.in_place;
    const bf_place rows = {BF_TARGET, row, false};

    const bf_pass swap = {.axis = {{a, {row, 1}, 0}, {a, {1, row}, 0}, {m, {a, a}, 0}}};
    const bf_pass sort = {.axis = {{m, {a, 1}, 0}, {a, {1, row}, 0}, {a, {row, m}, 0}}};
    bf_stage *stage =
        add_stage(plan, "transpose", folds ? swap : sort, (bf_place){BF_SOURCE, 1, folds}, rows);
    stage->pass.moves = true;
    stage->dealt = remote ? BF_LANES : BF_SLABS;
    if (folds)
        cut_into_chunks(plan, stage, BF_SLABS, 1);

    stage = add_stage(plan, "rows",
                      (bf_pass){.axis = {{row, {1, 1}, 0}, {1, {1, 1}, 0}, {a, {row, row}, 0}},
                                .fold = folds ? a : 0},
                      rows, rows);
    stage->dealt = BF_SLABS;
    stage->offered = true;

    stage = add_stage(
        plan, "columns",
        (bf_pass){.axis = {{a, {row, row}, 0}, {row, {1, 1}, 1}, {1, {points, points}, 0}}},
        (bf_place){BF_TARGET, row, remote}, (bf_place){BF_TARGET, 1, remote});
    if (remote)
        cut_into_chunks(plan, stage, BF_LANES, BF_LANE_GRAIN);
}

bf_plan bf_plan_make(const bf_plan_request *request)
{
    bf_plan plan = {.request = *request};
    if (request->device_length)
        add_offering_stages(&plan);
    else if (bf_plan_holders(request) == 1 && !request->in_place)
        add_self_sorting_stages(&plan);
    else
        add_exchanging_stages(&plan);
    plan.stage[plan.stages - 1].pass.scale = request->scale;
    return plan;
}
