/* With L = L1 L2, n = n1 L2 + n2 and k = k1 + L1 k2, the first pass turns (n1, n2) into (n2, k1),
 * and the second, twiddled by k1, into (k2, k1). */
#include "cpu/nested.h"

#include "core/factors.h"

enum { SLICES = 4, PADDING = BF_LANE_GRAIN };

/* A fold is the split, unless it is too lopsided: then a move undoes it first. */
static bool splits_at_fold(const bf_pass *block)
{
    int excess = 2 * bf_log2(bf_max(block->fold, 1)) - bf_log2(block->axis[BF_POINTS].count);
    return block->fold > 1 && excess >= -6 && excess <= 6;
}

static int64_t first_length(const bf_pass *block)
{
    int64_t length = block->axis[BF_POINTS].count;
    return splits_at_fold(block) ? block->fold : length / bf_root_divisor(length);
}

int64_t bf_nested_buffer(const bf_pass *block)
{
    return bf_pass_elements(block) / first_length(block) * (first_length(block) + PADDING);
}

void bf_nested_outline(const bf_pass *block, bf_pass halves[2])
{
    int64_t length = block->axis[BF_POINTS].count, first = first_length(block);
    bf_axis one = {.count = first}, other = {.count = length / first};
    halves[0] = (bf_pass){.axis = {one, other, block->axis[BF_BATCH]}};
    halves[1] = (bf_pass){.axis = {other, one, block->axis[BF_BATCH]}, .order = length};
}

/* Copies a folded source to the buffer in natural order, and returns the block that is left. */
static bf_block unfold(bf_nested *self, bf_block block)
{
    bf_pass *pass = &block.pass;
    bf_axis *points = &pass->axis[BF_POINTS], *slabs = &pass->axis[BF_BATCH];
    int64_t length = points->count, low = length / pass->fold;
    bf_pass move = {.axis = {{pass->fold, {bf_pass_source_step(pass, low), low}, 0},
                             {low, {bf_pass_source_step(pass, 1), 1}, 0},
                             {slabs->count, {slabs->stride[BF_SOURCE], length}, 0}},
                    .origin = {pass->origin[BF_SOURCE], 0},
                    .operation = BF_MOVE};
    self->step[self->steps++] = (bf_block){move, block.source, self->buffer};
    block.source = self->buffer;
    pass->origin[BF_SOURCE] = pass->fold = 0;
    points->stride[BF_SOURCE] = 1;
    slabs->stride[BF_SOURCE] = length;
    return block;
}

static void submit(void *engine, const bf_block *given)
{
    bf_nested *self = engine;
    self->steps = self->slices_done = 0;
    if (self->direct) {
        self->step[self->steps++] = *given;
        return;
    }
    bool unfolds = given->pass.fold > 1 && !splits_at_fold(&given->pass);
    bf_block block = unfolds ? unfold(self, *given) : *given;
    const bf_pass *pass = &block.pass;
    const bf_axis *points = &pass->axis[BF_POINTS], *slabs = &pass->axis[BF_BATCH];
    int64_t first = first_length(pass), second = points->count / first;
    int64_t out = points->stride[BF_TARGET];

    /* Where (n2, k1) lies: in the buffer, or in the target if the buffer holds the source. */
    void *middle = unfolds ? block.target : self->buffer;
    int64_t origin = unfolds ? pass->origin[BF_TARGET] : 0, step = unfolds ? out : 1;
    int64_t pitch = unfolds ? first * out : first + PADDING;
    int64_t slab = unfolds ? slabs->stride[BF_TARGET] : second * pitch;

    bf_pass one = {.axis = {{first, {bf_pass_source_step(pass, second), step}, 0},
                            {second, {bf_pass_source_step(pass, 1), pitch}, 0},
                            {slabs->count, {slabs->stride[BF_SOURCE], slab}, 0}},
                   .origin = {pass->origin[BF_SOURCE], origin},
                   .inverse = pass->inverse,
                   .scale = 1};
    bf_pass two = {.axis = {{second, {pitch, first * out}, 0},
                            {first, {step, out}, 1},
                            {slabs->count, {slab, slabs->stride[BF_TARGET]}, 0}},
                   .origin = {origin, pass->origin[BF_TARGET]},
                   .order = points->count,
                   .inverse = pass->inverse,
                   .streaming = pass->streaming,
                   .scale = pass->scale};
    self->step[self->steps++] = (bf_block){one, block.source, middle};
    self->step[self->steps++] = (bf_block){two, middle, block.target};
}

static int poll(void *engine)
{
    bf_nested *self = engine;
    bf_block slice = self->step[self->slices_done / SLICES];
    bf_range lanes = {0, slice.pass.axis[BF_LANES].count};
    int64_t width = bf_round_up(bf_ceil_div(lanes.end, SLICES), BF_LANE_GRAIN);
    slice.pass =
        bf_pass_slice(slice.pass, BF_LANES, bf_part(lanes, width, self->slices_done % SLICES));
    self->host.run(self->host.context, &slice);
    return ++self->slices_done == self->steps * SLICES;
}

void bf_nested_run(bf_nested *nested, const bf_block *block)
{
    submit(nested, block);
    for (int step = 0; step < nested->steps; step++)
        nested->host.run(nested->host.context, &nested->step[step]);
}

/* The CPU cannot fail, so it has written the target already. */
static void commit(void *engine, bool wanted)
{
    (void)engine;
    (void)wanted;
}

bf_engine bf_nested_engine(bf_nested *nested)
{
    return (bf_engine){nested, 1, submit, poll, commit};
}
