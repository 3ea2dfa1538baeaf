#include "sixstep/plan/decompositions.h"

#include "core/factors.h"

#include <stdlib.h>

/* Rows of the staging buffer are padded, so that they do not compete for the same cache sets. */
enum { PADDING = BF_LANE_GRAIN };

/* A block has about so many elements for each thread, which fill its cache. */
enum { BLOCK_ELEMENTS_PER_THREAD = 128 * 1024 };

/* A block for a device of a fixed length has at most so many elements, or else one DFT. */
enum { MOST_BLOCK_ELEMENTS = 1 << 22 };

/* ---- Blocks ---- */

/* A pass has enough blocks to divide evenly among the engines. A block has enough lanes to fill two
 * cache lines, and four if that leaves several blocks. Without devices, it matters more to give
 * each thread some tiles. */
static int64_t dfts_in_block(const bf_plan *plan, const bf_pass *portion, bool offered)
{
    enum { LEAST_BLOCKS = 32, LEAST_ELEMENTS_PER_THREAD = 16 * 1024, LEAST_RUN_BYTES = 128 };
    int64_t length = portion->axis[BF_POINTS].count, all = bf_pass_elements(portion) / length;
    int64_t threads = plan->strategy.threads, most = plan->strategy.offload.block_elements;
    int64_t dfts = bf_min(threads * BLOCK_ELEMENTS_PER_THREAD / length, all / LEAST_BLOCKS);
    dfts = bf_pow2(bf_log2(bf_max(dfts, 1)));
    if (!offered)
        return bf_max(dfts, bf_min(threads * LEAST_ELEMENTS_PER_THREAD / length, all));
    int64_t run = LEAST_RUN_BYTES / bf_element_bytes(plan->problem.precision);
    dfts = bf_max(
        dfts, bf_min(portion->axis[BF_LANES].count, all >= LEAST_BLOCKS / 2 * run ? 2 * run : run));
    return bf_min(dfts, bf_pow2(bf_log2(bf_max((most ? most : MOST_BLOCK_ELEMENTS) / length, 1))));
}

bf_block_size bf_block_size_of(const bf_plan *plan, const bf_pass *portion, bool offered)
{
    int64_t dfts = dfts_in_block(plan, portion, offered);
    int64_t lanes = bf_clamp(portion->axis[BF_LANES].count, 1, dfts);
    return (bf_block_size){{[BF_LANES] = lanes, [BF_BATCH] = dfts / lanes}};
}

/* ---- For the CPU ---- */

/* How far apart the source points 0 and n lie. With a fold, n is a power of two. */
static int64_t source_step(int64_t length, int64_t fold, int64_t n)
{
    int64_t low = length / bf_max(fold, 1);
    return n < low ? n * bf_max(fold, 1) : n / low;
}

/* A subpass of a long DFT with two axes of its own, and the block's DFTs as its batch. */
static bf_subpass subpass_of(bf_operation operation, bf_axis points, bf_axis lanes,
                             bf_block_memory source, bf_block_memory target)
{
    return (bf_subpass){.pass = {.axis = {points, lanes, {.count = 1}}, .operation = operation},
                        .memory = {source, target},
                        .lanes_axis = BF_NO_AXIS,
                        .batch_axis = BF_BATCH};
}

/* With L = L1 L2, n = n1 L2 + n2 and k = k1 + L1 k2, the first pass turns (n1, n2) into (n2, k1),
 * and the second, twiddled by k1, into (k2, k1). A fold is taken as L1 unless it is too lopsided.
 * In that case a move first unfolds the source into the staging buffer, and (n2, k1) is in the
 * target.
 */
static bf_decomposition for_cpu(int64_t length, int64_t fold)
{
    int excess = 2 * bf_log2(bf_max(fold, 1)) - bf_log2(length);
    bool splits_at_fold = fold > 1 && excess >= -6 && excess <= 6;
    bool unfolds = fold > 1 && !splits_at_fold;
    int64_t first = splits_at_fold ? fold : length / bf_root_divisor(length),
            second = length / first;
    int64_t pitch = unfolds ? first : first + PADDING;
    bf_block_memory source = unfolds ? BF_STAGING : BF_BLOCK_SOURCE;
    bf_block_memory middle = unfolds ? BF_BLOCK_TARGET : BF_STAGING;
    bf_decomposition self = {.staging = second * pitch};
    if (unfolds) {
        int64_t low = length / fold;
        self.subpass[self.subpasses++] = subpass_of(
            BF_MOVE, (bf_axis){fold, {source_step(length, fold, low), low}, 0},
            (bf_axis){low, {source_step(length, fold, 1), 1}, 0}, BF_BLOCK_SOURCE, BF_STAGING);
        fold = 0;
    }
    self.subpass[self.subpasses++] =
        subpass_of(BF_DFT, (bf_axis){first, {source_step(length, fold, second), 1}, 0},
                   (bf_axis){second, {source_step(length, fold, 1), pitch}, 0}, source, middle);
    bf_subpass *last = &self.subpass[self.subpasses++];
    *last = subpass_of(BF_DFT, (bf_axis){second, {pitch, first}, 0}, (bf_axis){first, {1, 1}, 1},
                       middle, BF_BLOCK_TARGET);
    last->pass.order = length;
    last->is_last = true;
    return self;
}

/* Splits long DFTs that have several lanes or a twiddle into the two passes of for_cpu. The block's
 * lanes stay the lanes of both, unless the target has each DFT's points adjacent. Between the
 * passes, (n2, k1) is in the target, or in the staging buffer if the step works in place. */
static bf_decomposition with_lanes(const bf_pass *whole, bool in_place)
{
    int64_t length = whole->axis[BF_POINTS].count, second = bf_root_divisor(length);
    int64_t first = length / second, order = bf_pass_is_twiddled(whole) ? whole->order : length;
    bool lanes_adjacent = whole->axis[BF_POINTS].stride[BF_TARGET] != 1;
    bf_block_memory middle = in_place ? BF_STAGING : BF_BLOCK_TARGET;
    const bf_axis free = {.count = 1}, bins = {first, {1, 1}, order / length};
    const bf_subpass passes[] = {
        {.pass = {.axis = {{first, {second, 1}, 0}, free, {second, {1, first}, 0}}, .order = order},
         .memory = {BF_BLOCK_SOURCE, middle},
         .lanes_axis = BF_LANES,
         .batch_axis = BF_NO_AXIS,
         .twiddle_factor = second},
        {.pass = {.axis = {{second, {first, first}, 0},
                           lanes_adjacent ? free : bins,
                           lanes_adjacent ? bins : free},
                  .order = order},
         .memory = {middle, BF_BLOCK_TARGET},
         .lanes_axis = lanes_adjacent ? BF_LANES : BF_BATCH,
         .batch_axis = BF_NO_AXIS,
         .twiddle_factor = 1,
         .is_last = true}};
    return (bf_decomposition){.staging = in_place * length,
                              .lanes_adjacent = lanes_adjacent,
                              .subpasses = BF_COUNT(passes),
                              .subpass = {passes[0], passes[1]}};
}

/* A transform of several axes is a pass along each, from the last one on. */
static bf_decomposition by_axes(const bf_shape *shape)
{
    int64_t elements = bf_shape_elements(shape, false), inner = 1;
    bf_decomposition self = {0};
    for (int a = shape->axes - 1; a >= 0; inner *= shape->length[a--]) {
        int64_t length = shape->length[a], plane = length * inner;
        const bf_axis within = {inner, {1, 1}, 0}, across = {elements / plane, {plane, plane}, 0};
        if (shape->kind[a] == BF_NO_TRANSFORM || length == 1)
            continue;
        bf_subpass *subpass = &self.subpass[self.subpasses++];
        *subpass = subpass_of(
            BF_DFT, (bf_axis){length, {inner, inner}, 0}, inner > 1 ? within : across,
            subpass == self.subpass ? BF_BLOCK_SOURCE : BF_BLOCK_TARGET, BF_BLOCK_TARGET);
        if (inner > 1 && across.count > 1) {
            subpass->pass.axis[BF_BATCH] = across;
            subpass->batch_axis = BF_NO_AXIS;
        }
    }
    self.subpass[self.subpasses - 1].is_last = true;
    return self;
}

/* ---- For a device of a fixed length ---- */

/* An axis with one index is free to take the block's lanes, if it has several, or else its batch.
 */
static void take_block_axes(bf_subpass *subpass, bool has_lanes)
{
    subpass->lanes_axis = subpass->batch_axis = BF_NO_AXIS;
    for (int a = BF_AXES - 1; a >= (subpass->pass.operation == BF_DFT ? BF_LANES : BF_POINTS);
         a--) {
        int *taker = has_lanes && subpass->lanes_axis == BF_NO_AXIS ? &subpass->lanes_axis
                                                                    : &subpass->batch_axis;
        if (subpass->pass.axis[a].count == 1 && *taker == BF_NO_AXIS)
            *taker = a;
    }
}

/* The interface adapter's way to do DFTs of length L = m F on a device whose one length is F.
 *
 * The gather takes point n to place (n mod m) F + n / m. Cut at m and at the fold, n has three
 * digits, and the addresses on both sides are linear in them. The device transforms those m
 * decimated subsequences. Then target[k + F v] = sum over u < m of staging[u F + k] w_L^(u k)
 * w_m^(u v), which for m = 1 is a move, or nothing if the staging memory is the target. */
static bf_decomposition for_fixed_length(const bf_step *step, int64_t fixed)
{
    int64_t length = step->pass.axis[BF_POINTS].count, m = length / fixed;
    int64_t low = length / bf_max(step->fold, 1);
    const int64_t weight[] = {1, bf_min(m, low), bf_max(m, low), length};
    bf_block_memory staging = step->staged ? BF_BLOCK_TARGET : BF_STAGING;
    bool moves = m == 1 && step->pass.scale == 1;
    bf_decomposition self = {.device_length = fixed,
                             .staging = step->staged ? 0 : length,
                             .subpasses = moves && step->staged ? BF_COMBINE : BF_COMBINE + 1};
    bf_subpass *gather = &self.subpass[BF_GATHER], *combine = &self.subpass[BF_COMBINE];
    *gather = (bf_subpass){.pass = {.operation = BF_MOVE, .streaming = step->staged},
                           .memory = {BF_BLOCK_SOURCE, staging}};
    for (int d = 0; d < BF_AXES; d++) {
        int64_t n = weight[d], place = n < m ? n * fixed : n / m;
        gather->pass.axis[d] =
            (bf_axis){weight[d + 1] / n, {source_step(length, step->fold, n), place}, 0};
    }
    self.subpass[BF_DEVICE_DFT] = subpass_of(BF_DFT, (bf_axis){fixed, {1, 1}, 0},
                                             (bf_axis){m, {fixed, fixed}, 0}, staging, staging);
    *combine = subpass_of(moves ? BF_MOVE : BF_DFT, (bf_axis){m, {fixed, fixed}, 0},
                          (bf_axis){fixed, {1, 1}, !moves}, staging, BF_BLOCK_TARGET);
    combine->pass.order = moves ? 0 : length;
    combine->is_last = true;
    take_block_axes(gather, step->pass.axis[BF_LANES].count > 1);
    take_block_axes(combine, step->pass.axis[BF_LANES].count > 1);
    return self;
}

int bf_decompose_pass(const bf_plan *plan, const bf_step *step, const bf_sizes *device_lengths,
                      bf_decomposition **decompositions)
{
    const bf_pass *pass = &step->pass;
    bool on_cpu = step->is_long && !step->resident;
    int devices = step->offered && !bf_has_whole_passes(plan) ? device_lengths->count : 0;
    if (!on_cpu && !devices)
        return 0;
    bf_decomposition *list = *decompositions =
        calloc((size_t)on_cpu + (size_t)devices, sizeof *list);
    if (!list)
        return -1;
    bool in_place = step->buffer[BF_SOURCE].memory == step->buffer[BF_TARGET].memory;
    if (on_cpu && step->shape.axes)
        *list = by_axes(&step->shape);
    else if (on_cpu && (pass->axis[BF_LANES].count > 1 || bf_pass_is_twiddled(pass)))
        *list = with_lanes(pass, in_place);
    else if (on_cpu)
        *list = for_cpu(pass->axis[BF_POINTS].count, step->fold);
    for (int d = 0; d < devices; d++)
        list[on_cpu + d] = for_fixed_length(step, device_lengths->size[d]);
    return on_cpu + devices;
}
