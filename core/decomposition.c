#include "core/decomposition.h"

#include <stddef.h>

bf_pass bf_first_block(const bf_pass *pass, bf_block_size size)
{
    bf_pass block = *pass;
    for (bf_axis_name a = BF_LANES; a < BF_AXES; a++)
        block.axis[a].count = bf_min(block.axis[a].count, size.length[a]);
    return block;
}

const bf_decomposition *bf_find_decomposition(const bf_block *block, int64_t device_length)
{
    for (int d = 0; d < block->decompositions; d++)
        if (block->decomposition[d].device_length == device_length)
            return &block->decomposition[d];
    return NULL;
}

static int64_t runs_along(int taken_by, const bf_axis *axis)
{
    return taken_by == BF_NO_AXIS ? axis->count : 1;
}

int64_t bf_subpass_runs(const bf_subpass *subpass, const bf_block *block)
{
    return runs_along(subpass->lanes_axis, &block->pass.axis[BF_LANES]) *
           runs_along(subpass->batch_axis, &block->pass.axis[BF_BATCH]);
}

/* Returns the block with the addresses that it has in one of its memories, on both sides. */
static bf_pass in_memory(const bf_decomposition *decomposition, bf_pass pass,
                         bf_block_memory memory)
{
    bf_side side = memory == BF_BLOCK_SOURCE ? BF_SOURCE : BF_TARGET;
    int64_t lanes = pass.axis[BF_LANES].count;
    const int64_t in_staging[BF_AXES] = {decomposition->lanes_adjacent ? lanes : 1,
                                         decomposition->lanes_adjacent ? 1 : decomposition->staging,
                                         decomposition->staging * lanes};
    for (int a = 0; a < BF_AXES; a++) {
        int64_t *stride = pass.axis[a].stride;
        stride[BF_SOURCE] = stride[BF_TARGET] = memory == BF_STAGING ? in_staging[a] : stride[side];
    }
    pass.origin[BF_SOURCE] = pass.origin[BF_TARGET] = memory == BF_STAGING ? 0 : pass.origin[side];
    return pass;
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
    bf_pass *pass = &part.pass, outer = *whole;
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        const bf_pass placed = in_memory(decomposition, *whole, subpass->memory[side]);
        for (int a = 0; a < BF_AXES; a++) {
            pass->axis[a].stride[side] *= placed.axis[BF_POINTS].stride[side];
            outer.axis[a].stride[side] = placed.axis[a].stride[side];
        }
        outer.origin[side] = placed.origin[side];
    }
    const int taken_by[BF_AXES] = {BF_NO_AXIS, subpass->lanes_axis, subpass->batch_axis};
    for (bf_axis_name a = BF_LANES; a < BF_AXES; a++) {
        int64_t runs = bf_max(runs_along(taken_by[a], &whole->axis[a]), 1);
        if (taken_by[a] == BF_NO_AXIS) {
            outer = bf_pass_slice(outer, a, (bf_range){run % runs, run % runs + 1});
        } else {
            pass->axis[taken_by[a]] = outer.axis[a];
            pass->axis[taken_by[a]].twiddle *= subpass->twiddle_factor;
        }
        run /= runs;
    }
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++)
        pass->origin[side] = outer.origin[side];
    pass->twiddle = outer.twiddle * subpass->twiddle_factor;
    pass->inverse = whole->inverse;
    pass->scale = subpass->is_last ? whole->scale : 1;
    pass->streaming = subpass->is_last ? whole->streaming : subpass->pass.streaming;
    return part;
}
