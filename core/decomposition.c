#include "core/decomposition.h"

#include <stddef.h>

const bf_decomposition *bf_find_decomposition(const bf_block *block, int64_t device_length)
{
    for (int d = 0; d < block->decompositions; d++)
        if (block->decomposition[d].device_length == device_length)
            return &block->decomposition[d];
    return NULL;
}

int64_t bf_subpass_runs(const bf_subpass *subpass, const bf_block *block)
{
    return subpass->batch_axis == BF_NO_AXIS ? block->pass.axis[BF_BATCH].count : 1;
}

bf_block bf_subpass_block(const bf_decomposition *decomposition, int number, const bf_block *block,
                          void *staging, int64_t run)
{
    const bf_subpass *subpass = &decomposition->subpass[number];
    const bf_pass *whole = &block->pass;
    void *const memory[] = {(void *)block->source, block->target, staging};
    bf_block part = {.pass = subpass->pass,
                     .source = memory[subpass->memory[BF_SOURCE]],
                     .target = memory[subpass->memory[BF_TARGET]]};
    bf_pass *pass = &part.pass;
    bf_axis lanes = whole->axis[BF_LANES], batch = whole->axis[BF_BATCH];
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        if (subpass->memory[side] == BF_STAGING) {
            lanes.stride[side] = decomposition->staging;
            batch.stride[side] = decomposition->staging * lanes.count;
        } else {
            bf_side outer = subpass->memory[side] == BF_BLOCK_SOURCE ? BF_SOURCE : BF_TARGET;
            for (int a = 0; a < BF_AXES; a++)
                pass->axis[a].stride[side] *= whole->axis[BF_POINTS].stride[outer];
            lanes.stride[side] = whole->axis[BF_LANES].stride[outer];
            batch.stride[side] = whole->axis[BF_BATCH].stride[outer];
            pass->origin[side] = whole->origin[outer];
        }
        pass->origin[side] += run * batch.stride[side];
    }
    if (subpass->takes_twiddle) {
        pass->twiddle = whole->twiddle;
        pass->order = whole->order;
    } else {
        lanes.twiddle = batch.twiddle = 0;
    }
    if (subpass->lanes_axis != BF_NO_AXIS)
        pass->axis[subpass->lanes_axis] = lanes;
    if (subpass->batch_axis != BF_NO_AXIS)
        pass->axis[subpass->batch_axis] = batch;
    pass->inverse = whole->inverse;
    pass->scale = subpass->is_last ? whole->scale : 1;
    pass->streaming = subpass->is_last && whole->streaming;
    return part;
}
