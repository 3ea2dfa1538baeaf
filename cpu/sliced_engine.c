#include "cpu/sliced_engine.h"

enum { SLICES = 4 };

static void submit(void *engine, const bf_block *block)
{
    bf_sliced_engine *self = engine;
    const bf_decomposition *decomposition = bf_find_decomposition(block, 0);
    self->slices_done = 0;
    self->passes = decomposition ? decomposition->subpasses : 1;
    for (int p = 0; p < self->passes; p++)
        self->pass[p] =
            decomposition ? bf_subpass_block(decomposition, p, block, self->staging, 0) : *block;
}

static int poll(void *engine)
{
    bf_sliced_engine *self = engine;
    bf_block slice = self->pass[self->slices_done / SLICES];
    bf_range lanes = {0, slice.pass.axis[BF_LANES].count};
    int64_t width = bf_round_up(bf_ceil_div(lanes.end, SLICES), BF_LANE_GRAIN);
    slice.pass =
        bf_pass_slice(slice.pass, BF_LANES, bf_part(lanes, width, self->slices_done % SLICES));
    self->host.run(self->host.context, &slice);
    return ++self->slices_done == self->passes * SLICES;
}

/* The commit has nothing to do: the CPU cannot fail, so it has already written the target while it
 * was polled. */
static void commit(void *engine, bool wanted)
{
    (void)engine;
    (void)wanted;
}

bf_engine bf_sliced_engine_interface(bf_sliced_engine *engine)
{
    return (bf_engine){engine, 1, submit, poll, commit};
}
