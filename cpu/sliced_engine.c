#include "cpu/sliced_engine.h"

enum { SLICES = 4 };

static void submit(void *engine, const bf_block *block)
{
    bf_sliced_engine *self = engine;
    self->block = *block;
    self->subpass = 0;
    self->slices_done = 0;
}

/* Slices cut the longer of the two axes that count DFTs. */
static bf_pass slice_of(bf_pass pass, int64_t slices, int64_t number)
{
    bf_axis_name axis = pass.axis[BF_BATCH].count > pass.axis[BF_LANES].count ? BF_BATCH : BF_LANES;
    bf_range all = {0, pass.axis[axis].count};
    int64_t length =
        bf_round_up(bf_ceil_div(all.end, slices), axis == BF_LANES ? BF_LANE_GRAIN : 1);
    return bf_pass_slice(pass, axis, bf_part(all, length, number));
}

static int poll(void *engine)
{
    bf_sliced_engine *self = engine;
    const bf_decomposition *decomposition = bf_find_decomposition(&self->block, 0);
    int64_t runs =
        decomposition ? bf_subpass_runs(&decomposition->subpass[self->subpass], &self->block) : 1;
    int64_t slices = bf_ceil_div(SLICES, runs); /* of each run */
    bf_block part = decomposition ? bf_subpass_block(decomposition, self->subpass, &self->block,
                                                     self->staging, self->slices_done / slices)
                                  : self->block;
    part.pass = slice_of(part.pass, slices, self->slices_done % slices);
    self->host.run(self->host.context, &part);
    if (++self->slices_done == runs * slices) {
        self->subpass++;
        self->slices_done = 0;
    }
    return self->subpass == (decomposition ? decomposition->subpasses : 1);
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
