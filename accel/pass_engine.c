#include "accel/pass_engine.h"

#include "core/element.h"

#include <omp.h>
#include <stdio.h>

static void list_passes(const bf_pass_engine *self, const bf_block *block, bf_device_passes *list)
{
    const bf_pass dense = bf_dense_pass(&block->pass);
    bf_list_device_passes(&dense, &block->shape, self->device.longest, list);
}

static int result_of(const bf_device_passes *list)
{
    return list->pass[list->count - 1].buffer[BF_TARGET];
}

/* The host's copy between one side of a block and its dense form in a staging buffer. */
static void copy_side(const bf_pass_engine *self, const bf_block *block, bf_side side,
                      void *staging)
{
    const bf_pass dense = bf_dense_pass(&block->pass);
    bf_block move = {.pass = {.operation = BF_MOVE,
                              .streaming = side == BF_TARGET && block->pass.streaming,
                              .scale = 1},
                     .source = side == BF_SOURCE ? block->source : staging,
                     .target = side == BF_TARGET ? block->target : staging};
    move.pass.origin[side] = block->pass.origin[side];
    for (int a = 0; a < BF_AXES; a++) {
        move.pass.axis[a].count = dense.axis[a].count;
        move.pass.axis[a].stride[side] = block->pass.axis[a].stride[side];
        move.pass.axis[a].stride[!side] = dense.axis[a].stride[side];
    }
    self->calls->host.run(self->calls->host.context, &move);
}

static void start_call(const bf_pass_engine *self, bf_pass_call call)
{
    bf_call_queue *calls = self->calls;
    int slot = bf_idle_slot(calls), transfers = call.uploads + call.downloads;
    if (transfers == 2 && calls->in_host_memory)
        transfers = 0;
    if (slot >= 0)
        bf_note_call(calls, self->device.submit(calls->device.context, slot, &call),
                     transfers * bf_length(call.elements));
}

/* ---- Blocks that stream through the device ---- */

static void submit(void *engine, const bf_block *block)
{
    bf_pass_engine *self = engine;
    int index = (self->first_block + self->blocks++) % BF_ENGINE_DEPTH;
    bf_device_passes list;
    list_passes(self, block, &list);
    copy_side(self, block, BF_SOURCE, self->calls->staging[index]);
    start_call(self, (bf_pass_call){.staging = self->calls->staging[index],
                                    .elements = {0, bf_pass_elements(&block->pass)},
                                    .uploads = true,
                                    .downloads = true,
                                    .passes = list.count,
                                    .pass = list.pass,
                                    .result = result_of(&list)});
    self->block[index] = *block;
    self->call[index] = self->calls->started;
}

static int poll(void *engine)
{
    bf_pass_engine *self = engine;
    bf_collect_calls(self->calls);
    int ready = 0;
    for (int i = 0; i < self->blocks; i++)
        ready += self->call[(self->first_block + i) % BF_ENGINE_DEPTH] <= self->calls->finished;
    return self->calls->failure[0] ? BF_ENGINE_FAILED : ready;
}

static void commit(void *engine, bool wanted)
{
    bf_pass_engine *self = engine;
    int index = self->first_block;
    if (wanted)
        copy_side(self, &self->block[index], BF_TARGET, self->calls->staging[index]);
    self->first_block = (index + 1) % BF_ENGINE_DEPTH;
    self->blocks--;
}

bf_engine bf_pass_engine_interface(bf_pass_engine *engine)
{
    return (bf_engine){engine, BF_ENGINE_DEPTH, submit, poll, commit};
}

/* ---- Planning ---- */

bool bf_pass_engine_reserve(bf_pass_engine *self)
{
    bf_call_queue *calls = self->calls;
    if (!calls->failure[0] &&
        !self->device.reserve(calls->device.context, self->staging_elements, false))
        bf_fail_device(calls, "it has no memory for its buffers");
    return !calls->failure[0];
}

bool bf_pass_engine_prepare(bf_pass_engine *self, const bf_block *block)
{
    bf_call_queue *calls = self->calls;
    bf_device_passes list;
    list_passes(self, block, &list);
    for (int p = 0; p < list.count && !calls->failure[0]; p++)
        if (!self->device.prepare(calls->device.context, &list.pass[p]))
            bf_fail_device(calls, "its kernel does not build");
    return !calls->failure[0];
}

static double seconds_for(const bf_pass_engine *self, bf_pass_call call)
{
    double start = omp_get_wtime();
    start_call(self, call);
    bf_await_calls(self->calls, self->calls->started);
    return omp_get_wtime() - start;
}

/* The least of a few times counts, since a driver allocates a buffer at its first use. */
bool bf_pass_engine_time(bf_pass_engine *self, const bf_block *block, double *upload_seconds,
                         double *kernel_seconds)
{
    bf_device_passes list;
    list_passes(self, block, &list);
    bf_pass_call call = {.staging = self->calls->staging[0],
                         .elements = {0, bf_pass_elements(&block->pass)},
                         .uploads = true};
    *upload_seconds = *kernel_seconds = INFINITY;
    for (int trial = 0; trial < 2 && !self->calls->in_host_memory; trial++)
        *upload_seconds = fmin(*upload_seconds, seconds_for(self, call));
    call.uploads = call.downloads = self->calls->in_host_memory;
    call.passes = list.count;
    call.pass = list.pass;
    call.result = result_of(&list);
    for (int trial = 0; trial < 2; trial++)
        *kernel_seconds = fmin(*kernel_seconds, seconds_for(self, call));
    if (self->calls->in_host_memory)
        *upload_seconds = 0;
    return !self->calls->failure[0];
}

/* ---- A block that stays in the device's memory ---- */

static bf_pass_call call_for_piece(const bf_pass_engine *self, const bf_block *block, int64_t piece)
{
    const bf_range all = {0, bf_pass_elements(&block->pass)};
    return (bf_pass_call){.staging = self->calls->staging[piece % BF_ENGINE_DEPTH],
                          .elements = bf_part(all, self->staging_elements, piece)};
}

static void copy_piece(const bf_pass_engine *self, bf_block block, bf_side side,
                       const bf_pass_call *call)
{
    block.pass = bf_pass_slice(block.pass, BF_POINTS, call->elements);
    copy_side(self, &block, side, call->staging);
}

/* Waits until the next call has a slot and a staging buffer. */
static bool await_room(const bf_pass_engine *self)
{
    return bf_await_calls(self->calls, self->calls->started - (BF_ENGINE_DEPTH - 1));
}

/* Each pass is a call of its own, so that a long transform does not look like a stall. */
static void start_passes(const bf_pass_engine *self, const bf_device_passes *list)
{
    for (int p = 0; p < list->count && await_room(self); p++)
        start_call(self, (bf_pass_call){.passes = 1, .pass = &list->pass[p]});
}

/* Returns an element of the transform of an impulse at the block's last point. That is point -1 on
 * every axis, so the result is the product of the roots for the element's negated indices. Along an
 * axis that is not transformed, it stays an impulse. */
static bf_complex impulse_response(const bf_block *block, int64_t element)
{
    const bf_pass *pass = &block->pass;
    const bf_shape line = {
        .axes = 1, .length = {pass->axis[BF_POINTS].count}, .kind = {BF_COMPLEX_DFT}};
    const bf_shape *shape = block->shape.axes ? &block->shape : &line;
    bf_complex value = {1, 0};
    for (int a = shape->axes - 1; a >= 0; element /= shape->length[a--]) {
        int64_t length = shape->length[a], index = element % length;
        if (shape->kind[a] != BF_NO_TRANSFORM)
            value =
                bf_times(value, bf_root(pass->inverse ? index : (length - index) % length, length));
        else if (index != length - 1)
            return (bf_complex){0, 0};
    }
    return value;
}

/* Transforms that impulse in the zeroed buffers, and compares the end of the result. */
static void check_resident(const bf_pass_engine *self, const bf_block *block)
{
    enum { COMPARED = 4096 };
    bf_call_queue *calls = self->calls;
    bf_precision precision = calls->device.element_bytes == 16 ? BF_DOUBLE : BF_SINGLE;
    int64_t total = bf_pass_elements(&block->pass);
    const bf_range end = {total - bf_min(bf_min(total, COMPARED), self->staging_elements), total};
    bf_device_passes list;
    list_passes(self, block, &list);
    bf_set_element(calls->staging[0], 0, precision, (bf_complex){1, 0});
    start_call(self, (bf_pass_call){.staging = calls->staging[0],
                                    .elements = {total - 1, total},
                                    .uploads = true});
    start_passes(self, &list);
    if (await_room(self))
        start_call(self, (bf_pass_call){.staging = calls->staging[1],
                                        .elements = end,
                                        .downloads = true,
                                        .result = result_of(&list)});
    if (!bf_await_calls(calls, calls->started))
        return;
    double limit = 64 * bf_epsilon(precision);
    for (int64_t i = 0; i < bf_length(end); i++) {
        bf_complex found = bf_element_at(calls->staging[1], i, precision),
                   wanted = impulse_response(block, end.begin + i);
        if (!(hypot(found.re - wanted.re, found.im - wanted.im) <= limit))
            snprintf(calls->failure, sizeof calls->failure, "its results are wrong");
    }
}

bool bf_pass_engine_make_resident(bf_pass_engine *self, const bf_block *block)
{
    if (!self->device.reserve(self->calls->device.context, bf_pass_elements(&block->pass), true)) {
        bf_pass_engine_reserve(self);
        return false;
    }
    /* A scale of 1 keeps the result far from the limits of the precision. */
    bf_block unscaled = *block;
    unscaled.pass.scale = 1;
    if (bf_pass_engine_prepare(self, block))
        check_resident(self, &unscaled);
    return !self->calls->failure[0];
}

/* The host copies one piece while the bus carries others. */
bool bf_pass_engine_run_resident(bf_pass_engine *self, const bf_block *block)
{
    int64_t pieces = bf_ceil_div(bf_pass_elements(&block->pass), self->staging_elements);
    bf_device_passes list;
    list_passes(self, block, &list);
    for (int64_t piece = 0; piece < pieces && await_room(self); piece++) {
        bf_pass_call call = call_for_piece(self, block, piece);
        call.uploads = true;
        copy_piece(self, *block, BF_SOURCE, &call);
        start_call(self, call);
    }
    start_passes(self, &list);
    int64_t before = self->calls->started, asked = 0;
    for (int64_t piece = 0; piece < pieces; piece++) {
        for (; asked < bf_min(piece + BF_ENGINE_DEPTH, pieces) && await_room(self); asked++) {
            bf_pass_call call = call_for_piece(self, block, asked);
            call.downloads = true;
            call.result = result_of(&list);
            start_call(self, call);
        }
        if (!bf_await_calls(self->calls, before + piece + 1))
            return false;
        const bf_pass_call arrived = call_for_piece(self, block, piece);
        copy_piece(self, *block, BF_TARGET, &arrived);
    }
    return true;
}
