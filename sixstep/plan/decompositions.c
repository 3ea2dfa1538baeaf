#include "sixstep/plan/decompositions.h"

#include "core/factors.h"

#include <stdlib.h>

/* Rows of the staging buffer are padded, so that they do not compete for the same cache sets. */
enum { PADDING = BF_LANE_GRAIN };

/* A pass has enough blocks to divide evenly among the engines. Without devices that matters less
 * than giving each thread some tiles. */
int64_t bf_dfts_in_block(const bf_pass *portion, int threads, bool offered)
{
    enum { LEAST_BLOCKS = 32, LEAST_ELEMENTS_PER_THREAD = 16 * 1024 };
    int64_t length = portion->axis[BF_POINTS].count, batch = portion->axis[BF_BATCH].count;
    int64_t least =
        offered ? 1 : bf_min((int64_t)threads * LEAST_ELEMENTS_PER_THREAD / length, batch);
    int64_t dfts =
        bf_min((int64_t)threads * BF_BLOCK_ELEMENTS_PER_THREAD / length, batch / LEAST_BLOCKS);
    return bf_max(bf_pow2(bf_log2(bf_max(dfts, 1))), least);
}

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

static bf_subpass device_dfts(int64_t device_length, int64_t count)
{
    return subpass_of(BF_DFT, (bf_axis){device_length, {1, 1}, 0},
                      (bf_axis){count, {device_length, device_length}, 0}, BF_STAGING, BF_STAGING);
}

/* The interface adapter's way to do DFTs of length L = m F on a device whose one length is F.
 *
 * The gather takes point n to place (n mod m) F + n / m. Cut at m and at the fold, n has three
 * digits, and the addresses on both sides are linear in them. The device transforms those m
 * decimated subsequences. Then target[k + F v] = sum over u < m of staging[u F + k] w_L^(u k)
 * w_m^(u v). */
static bf_decomposition for_fixed_length(int64_t length, int64_t fold, int64_t fixed)
{
    int64_t m = length / fixed, low = length / bf_max(fold, 1);
    const int64_t weight[] = {1, bf_min(m, low), bf_max(m, low), length};
    bf_decomposition self = {.device_length = fixed, .staging = length, .subpasses = 3};
    bf_subpass *gather = &self.subpass[BF_GATHER], *combine = &self.subpass[BF_COMBINE];
    *gather = (bf_subpass){.pass = {.operation = BF_MOVE},
                           .memory = {BF_BLOCK_SOURCE, BF_STAGING},
                           .lanes_axis = BF_NO_AXIS,
                           .batch_axis = BF_NO_AXIS};
    for (int d = 0; d < BF_AXES; d++) {
        int64_t n = weight[d], place = n < m ? n * fixed : n / m;
        gather->pass.axis[d] =
            (bf_axis){weight[d + 1] / n, {source_step(length, fold, n), place}, 0};
        if (weight[d + 1] == n) /* a digit with one value leaves its axis to the batch */
            gather->batch_axis = d;
    }
    self.subpass[BF_DEVICE_DFT] = device_dfts(fixed, m);
    *combine = subpass_of(BF_DFT, (bf_axis){m, {fixed, fixed}, 0}, (bf_axis){fixed, {1, 1}, 1},
                          BF_STAGING, BF_BLOCK_TARGET);
    combine->pass.order = length;
    combine->is_last = true;
    return self;
}

/* The host applies the twiddle as it gathers, and the scale as it scatters. */
static bf_decomposition for_any_length(int64_t length, bool twiddled, bool scaled)
{
    const bf_axis points = {length, {1, 1}, 0}, lane = {.count = 1};
    bf_decomposition self = {
        .device_length = length,
        .staging = length,
        .subpasses = 3,
        .subpass = {
            subpass_of(twiddled ? BF_TWIDDLE : BF_MOVE, points, lane, BF_BLOCK_SOURCE, BF_STAGING),
            device_dfts(length, 1),
            subpass_of(scaled ? BF_TWIDDLE : BF_MOVE, points, lane, BF_STAGING, BF_BLOCK_TARGET)}};
    for (int p = 0; p < self.subpasses; p++)
        self.subpass[p].lanes_axis = BF_LANES;
    self.subpass[BF_GATHER].takes_twiddle = self.subpass[BF_COMBINE].is_last = true;
    return self;
}

bf_decomposition bf_decompose_for_any_length(const bf_pass *pass)
{
    return for_any_length(pass->axis[BF_POINTS].count, bf_pass_is_twiddled(pass), pass->scale != 1);
}

int bf_decompose_pass(const bf_plan *plan, const bf_step *step, const bf_sizes *device_lengths,
                      bf_decomposition **decompositions)
{
    if (!step->is_long && !step->offered)
        return 0;
    int64_t length = step->pass.axis[BF_POINTS].count;
    bf_decomposition *list = *decompositions =
        calloc(1 + (size_t)bf_max(BF_MAX_SUBPASSES, device_lengths->count), sizeof *list);
    if (!list)
        return -1;
    int count = 0;
    if (!step->is_long) {
        list[count++] = bf_decompose_for_any_length(&step->pass);
        return count;
    }
    list[count++] = for_cpu(length, step->fold);
    for (int p = 0; step->offered && plan->strategy.offers_all && p < list->subpasses; p++) {
        bf_pass half = list->subpass[p].pass;
        half.scale = list->subpass[p].is_last ? step->pass.scale : 1;
        list[count++] = bf_decompose_for_any_length(&half);
    }
    for (int d = 0; step->offered && !plan->strategy.offers_all && d < device_lengths->count; d++)
        list[count++] = for_fixed_length(length, step->fold, device_lengths->size[d]);
    return count;
}
