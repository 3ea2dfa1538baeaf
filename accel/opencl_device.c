/* Implements both kinds of device in OpenCL: the programmable one of accel/pass_device.h, and on
 * top of that, the one of a fixed length of bigfft_device.h.
 *
 * If the device has memory of its own, each slot has its own queue and buffers, so that one call's
 * upload, another's arithmetic and a third's download overlap, and the staging buffers are pinned.
 * A device that shares the host's memory works on the staging buffer itself, one call after
 * another. A matrix engine also has only one queue, because it has one set of buffers for its
 * operands. */
#include "accel/matrix_dft.h"
#include "accel/opencl.h"
#include "accel/pass_kernels.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SLOTS = 4, PINNED_BUFFERS = BF_ENGINE_DEPTH, WARM_UP_SECONDS = 120 };

typedef struct {
    cl_command_queue queue;
    cl_mem buffer[2]; /* the first is null where the staging memory stands for it */
} stream;

typedef struct {
    bf_found_device found;
    bf_recipe recipe;
    int64_t element_bytes;
    int64_t length, max_batch; /* of a device of a fixed length */
    cl_context context;
    bf_pass_kernels kernels;
    bf_matrix_dft matrix;
    int slots;
    int queues; /* the streams that the slots take in turn */
    stream streams[SLOTS];
    bf_commands calls[SLOTS];
    struct {
        cl_mem buffer;
        void *mapped;
    } pinned[PINNED_BUFFERS];
    void *zeros; /* the input of the warm-up call */
    char reason[256];
} opencl_device;

static bool succeeds(opencl_device *self, bf_status status)
{
    if (status)
        snprintf(self->reason, sizeof self->reason, "%s", bf_message());
    return !status;
}

static int conclude(opencl_device *self, cl_int error, const char *doing, int otherwise)
{
    return succeeds(self, bf_opencl_check(error, doing)) ? otherwise : BIGFFT_CALL_FAILED;
}

static bool has_matrices(const opencl_device *self)
{
    return self->recipe.kernel != BF_STOCKHAM;
}

/* ---- Calls ---- */

/* Whether a pass is plain DFTs of adjacent rows, in place, as a matrix engine computes them. */
static bool is_plain(const bf_device_pass *pass, const bf_device_pass *rows)
{
    bool plain = !pass->order && pass->scale == 1;
    for (int a = 0; a < BF_DEVICE_AXES; a++)
        for (bf_side side = BF_SOURCE; side < BF_SIDES; side++)
            plain &= pass->axis[a].count == 1 ||
                     pass->axis[a].stride[side] == rows->axis[a].stride[BF_TARGET];
    return plain;
}

/* A matrix engine gets its DFTs twiddled and moved to rows in buffer 1, and moved back from there.
 * So each of its passes starts and ends in buffer 0. */
static void enqueue_products(const opencl_device *self, bf_commands *commands,
                             const bf_device_pass *pass, const cl_mem buffers[2])
{
    bf_device_pass there = *pass, back = *pass;
    int64_t elements = 1, length = pass->axis[BF_POINTS].count;
    for (int a = 0; a < BF_DEVICE_AXES; elements *= pass->axis[a++].count)
        there.axis[a].stride[BF_TARGET] = back.axis[a].stride[BF_SOURCE] = elements;
    there.buffer[BF_SOURCE] = back.buffer[BF_TARGET] = 0;
    there.buffer[BF_TARGET] = back.buffer[BF_SOURCE] = 1;
    there.scale = 1;
    back.order = 0;
    bool moves = !is_plain(pass, &there);
    if (moves)
        bf_enqueue_move(&self->kernels, commands, &there, buffers);
    bf_matrix_dft_enqueue(&self->matrix, commands, buffers[moves], buffers[!moves], length,
                          elements / length, pass->inverse ? 1 : -1);
    if (moves)
        bf_enqueue_move(&self->kernels, commands, &back, buffers);
}

/* Returns the buffer that has the result. */
static cl_mem enqueue_passes(const opencl_device *self, bf_commands *commands,
                             const bf_pass_call *call, const cl_mem buffers[2])
{
    for (const bf_device_pass *pass = call->pass; pass < call->pass + call->passes; pass++) {
        if (has_matrices(self))
            enqueue_products(self, commands, pass, buffers);
        else
            bf_enqueue_stockham(&self->kernels, commands, pass, buffers);
    }
    return buffers[has_matrices(self) ? 0 : call->result];
}

static void enqueue_copying(const opencl_device *self, const stream *on, const bf_pass_call *call,
                            bf_commands *commands)
{
    size_t offset = (size_t)(call->elements.begin * self->element_bytes);
    size_t bytes = (size_t)(bf_length(call->elements) * self->element_bytes);
    cl_event event;
    if (call->uploads)
        bf_note_command(commands,
                        clEnqueueWriteBuffer(on->queue, on->buffer[0], CL_FALSE, offset, bytes,
                                             call->staging, 0, NULL, &event),
                        &event);
    cl_mem result = enqueue_passes(self, commands, call, on->buffer);
    if (call->downloads && !commands->error)
        bf_note_command(commands,
                        clEnqueueReadBuffer(on->queue, result, CL_FALSE, offset, bytes,
                                            call->staging, 0, NULL, &event),
                        &event);
}

/* Queues a call for a device that works in the host's memory. The buffer is mapped and unmapped at
 * the end, because only mapping obliges the driver to bring the host's memory up to date. */
static void enqueue_in_place(const opencl_device *self, const stream *on, const bf_pass_call *call,
                             bf_commands *commands)
{
    size_t bytes = (size_t)(bf_length(call->elements) * self->element_bytes);
    cl_event event;
    cl_int error;
    void *mapped = NULL;
    cl_mem buffer =
        clCreateBuffer(self->context, CL_MEM_USE_HOST_PTR, bytes, call->staging, &commands->error);
    cl_mem result = enqueue_passes(self, commands, call, (cl_mem[]){buffer, on->buffer[1]});
    if (!commands->error && result != buffer)
        bf_note_command(
            commands, clEnqueueCopyBuffer(on->queue, result, buffer, 0, 0, bytes, 0, NULL, &event),
            &event);
    if (!commands->error) {
        mapped = clEnqueueMapBuffer(on->queue, buffer, CL_FALSE, CL_MAP_READ, 0, bytes, 0, NULL,
                                    &event, &error);
        bf_note_command(commands, error, &event);
    }
    if (!commands->error)
        bf_note_command(
            commands, clEnqueueUnmapMemObject(on->queue, buffer, mapped, 0, NULL, &event), &event);
    bf_release_buffer(buffer); /* OpenCL keeps the buffer until its commands are done */
}

static bool prepare(void *context, const bf_device_pass *pass)
{
    opencl_device *self = context;
    return succeeds(
        self, (has_matrices(self) ? bf_prepare_move : bf_prepare_stockham)(&self->kernels, pass));
}

static int submit_passes(void *context, int slot, const bf_pass_call *call)
{
    opencl_device *self = context;
    const stream *on = &self->streams[slot % self->queues];
    bf_commands *commands = &self->calls[slot];
    for (int p = 0; p < call->passes; p++)
        if (!prepare(self, &call->pass[p]))
            return BIGFFT_CALL_FAILED;
    *commands = (bf_commands){.queue = on->queue};
    (on->buffer[0] ? enqueue_copying : enqueue_in_place)(self, on, call, commands);
    return conclude(self, commands->error ? commands->error : clFlush(on->queue), "starting a call",
                    BIGFFT_CALL_RUNNING);
}

static int submit_rows(void *context, int slot, void *data, int64_t length, int64_t batch, int sign)
{
    opencl_device *self = context;
    if (length != self->length || batch < 1 || batch > self->max_batch || slot < 0 ||
        slot >= SLOTS || self->calls[slot].count || abs(sign) != 1)
        return conclude(self, CL_INVALID_VALUE, "checking a call", BIGFFT_CALL_FAILED);
    const bf_pass rows = {.axis = {{length, {1, 1}, 0}, {batch, {length, length}, 0}, {.count = 1}},
                          .inverse = sign > 0,
                          .scale = 1};
    bf_device_passes list;
    bf_list_device_passes(&rows, &(bf_shape){0},
                          has_matrices(self) ? (bf_longest_dfts){.row = length}
                                             : self->kernels.limits.longest,
                          &list);
    return submit_passes(self, slot,
                         &(bf_pass_call){.staging = data,
                                         .elements = {0, length * batch},
                                         .uploads = true,
                                         .downloads = true,
                                         .passes = list.count,
                                         .pass = list.pass});
}

/* Checks the status of every command of the call, not just the last, because OpenCL leaves it to
 * the driver what happens to the commands after a failed one. */
static int poll(void *context, int slot)
{
    opencl_device *self = context;
    bf_commands *current = &self->calls[slot];
    bool running = false;
    for (int e = 0; e < current->count; e++) {
        cl_int state, error = clGetEventInfo(current->event[e], CL_EVENT_COMMAND_EXECUTION_STATUS,
                                             sizeof state, &state, NULL);
        if (error || state < 0)
            return conclude(self, error ? error : state, "running a call", BIGFFT_CALL_FAILED);
        running |= state != CL_COMPLETE;
    }
    if (running)
        return BIGFFT_CALL_RUNNING;
    bf_forget_commands(current);
    return BIGFFT_CALL_DONE;
}

static const char *explain(void *context)
{
    return ((opencl_device *)context)->reason;
}

/* ---- Memory ---- */

/* Allocates a pinned staging buffer. Drivers pin the memory that they allocate under
 * CL_MEM_ALLOC_HOST_PTR. */
static void *allocate(void *context, size_t bytes)
{
    opencl_device *self = context;
    int i = 0;
    while (i < PINNED_BUFFERS && self->pinned[i].buffer)
        i++;
    cl_int error = CL_OUT_OF_HOST_MEMORY;
    if (i < PINNED_BUFFERS)
        self->pinned[i].buffer =
            clCreateBuffer(self->context, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &error);
    if (!error)
        self->pinned[i].mapped =
            clEnqueueMapBuffer(self->streams[0].queue, self->pinned[i].buffer, CL_TRUE,
                               CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, &error);
    conclude(self, error, "pinning its transfer buffers", 0);
    return error ? NULL : self->pinned[i].mapped;
}

static void release(void *context, void *mapped)
{
    opencl_device *self = context;
    for (int i = 0; i < PINNED_BUFFERS; i++)
        if (self->pinned[i].mapped == mapped)
            clEnqueueUnmapMemObject(self->streams[0].queue, self->pinned[i].buffer, mapped, 0, NULL,
                                    NULL);
}

static void release_buffers(opencl_device *self)
{
    for (stream *each = self->streams; each < self->streams + SLOTS; each++) {
        for (int b = 0; b < 2; b++) {
            bf_release_buffer(each->buffer[b]);
            each->buffer[b] = NULL;
        }
    }
}

/* Some drivers allocate a buffer only at its first use, so this also shows that it has its memory.
 */
static bf_status fill_with_zeros(const stream *on, size_t bytes)
{
    const cl_float2 zero = {{0}};
    cl_int error = CL_SUCCESS;
    for (int b = 0; b < 2 && !error; b++)
        error = clEnqueueFillBuffer(on->queue, on->buffer[b], &zero, sizeof zero, 0, bytes, 0, NULL,
                                    NULL);
    cl_int finished = clFinish(on->queue);
    return bf_opencl_check(error ? error : finished, "allocating its buffers");
}

static bool reserve(void *context, int64_t elements, bool resident)
{
    opencl_device *self = context;
    bool on_staging = self->found.unified && !resident;
    bf_status status = BF_OK;
    release_buffers(self);
    self->queues = resident || on_staging || has_matrices(self) ? 1 : self->slots;
    for (stream *each = self->streams; each < self->streams + self->queues; each++)
        for (int b = on_staging; b < 2 && !status; b++)
            status = bf_make_buffer(self->context, (size_t)(elements * self->element_bytes), NULL,
                                    &each->buffer[b]);
    if (!status && resident)
        status = fill_with_zeros(self->streams, (size_t)(elements * self->element_bytes));
    return succeeds(self, status);
}

/* ---- Opening and closing ---- */

/* Makes one call on zeros, because drivers finish compiling at the first call, and that delay must
 * not count as a stall. After a failure the device may still write, so none of its memory is
 * freed. */
static bf_status warm_up(opencl_device *self)
{
    self->zeros = calloc((size_t)self->length, (size_t)self->element_bytes);
    if (!self->zeros)
        return bf_fail(BF_NO_MEMORY, "there is no memory for its first call");
    double start = omp_get_wtime();
    int state = submit_rows(self, 0, self->zeros, self->length, 1, -1);
    while (state == BIGFFT_CALL_RUNNING && omp_get_wtime() - start < WARM_UP_SECONDS) {
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
        state = poll(self, 0);
    }
    if (state == BIGFFT_CALL_RUNNING)
        bf_set_message("its first call stalled for %d s", WARM_UP_SECONDS);
    return state == BIGFFT_CALL_DONE ? BF_OK : BF_FAILED;
}

/* Chooses the most DFTs in one call. Calls of 64 MiB reach the full rate of any link to a device,
 * and are still short enough to overlap. A CPU device gets calls of 2 MiB, which fit in its
 * cache. */
static bf_status limit_batch(opencl_device *self, int64_t batch)
{
    int64_t length = self->length;
    int64_t room =
        bf_min(self->found.largest_buffer_bytes, self->found.memory_bytes / (2 * SLOTS + 2));
    int64_t wanted = self->found.type == BF_CPU_DEVICE ? 2 * BF_MIB : 64 * BF_MIB;
    /* Each int8 slice adds time, and a long call might look like a stall. */
    wanted /= bf_max(self->recipe.slices, 1);
    self->max_batch = bf_clamp(bf_min(room, wanted) / (self->element_bytes * length), 1, batch);
    if (self->element_bytes * length > room)
        return bf_fail(
            BF_NO_MEMORY,
            "its memory has room for DFTs of %s at most; use a shorter length (--accel-length)",
            bf_format_bytes((double)room).text);
    return BF_OK;
}

/* Makes the state and the interface of a device, of which nothing is open yet. */
static bf_status begin(const bf_found_device *found, bf_precision precision, bf_recipe recipe,
                       int slots, bigfft_device *device)
{
    if (precision == BF_DOUBLE && !found->doubles)
        return bf_fail(BF_UNSUPPORTED, "it has no double precision");
    opencl_device *self = calloc(1, sizeof *self);
    if (!self)
        return bf_fail(BF_NO_MEMORY, "there is no memory for its tables");
    self->found = *found;
    self->element_bytes = bf_element_bytes(precision);
    self->recipe = recipe;
    self->slots = slots;
    *device = (bigfft_device){.size = sizeof *device,
                              .name = self->found.name,
                              .context = self,
                              .element_bytes = (int)self->element_bytes,
                              .slots = slots,
                              .poll = poll,
                              .explain = explain,
                              .allocate = found->unified ? NULL : allocate,
                              .release = found->unified ? NULL : release};
    return BF_OK;
}

static bf_status set_up(opencl_device *self, bf_precision precision, const bf_sizes *lengths,
                        int64_t elements)
{
    cl_device_id handle = self->found.handle;
    cl_int error;
    self->context = clCreateContext(NULL, 1, &handle, NULL, NULL, &error);
    for (int s = 0; s < self->slots && !error; s++)
        self->streams[s].queue = clCreateCommandQueue(self->context, handle, 0, &error);
    bf_pass_kernels_init(&self->kernels, self->context, &self->found, precision);
    if (error || !has_matrices(self))
        return bf_opencl_check(error, "opening it");
    return bf_matrix_dft_init(&self->matrix, self->context, handle, self->streams[0].queue,
                              precision, self->recipe, lengths, elements);
}

bf_status bf_opencl_open(const bf_found_device *found, bf_precision precision, bf_recipe recipe,
                         int64_t length, int64_t batch, bigfft_device *device)
{
    bf_status status = begin(found, precision, recipe, SLOTS, device);
    if (status)
        return status;
    opencl_device *self = device->context;
    self->length = device->length = length;
    if (!(status = limit_batch(self, batch)))
        status = set_up(self, precision, &(bf_sizes){1, {length}}, length * self->max_batch);
    if (!status && !reserve(self, length * self->max_batch, false))
        status = BF_FAILED;
    device->max_batch = self->max_batch;
    device->submit = submit_rows;
    if (status)
        bf_opencl_close(device);
    return status ? status : warm_up(self);
}

bf_status bf_opencl_open_for_passes(const bf_found_device *found, bf_precision precision,
                                    bf_recipe recipe, const bf_sizes *lengths, int64_t elements,
                                    bf_pass_device *device)
{
    *device = (bf_pass_device){.in_host_memory = found->unified,
                               .reserve = reserve,
                               .prepare = prepare,
                               .submit = submit_passes};
    bf_status status = begin(found, precision, recipe, BF_ENGINE_DEPTH, &device->common);
    if (status)
        return status;
    opencl_device *self = device->common.context;
    if ((status = set_up(self, precision, lengths, elements)))
        bf_opencl_close(&device->common);
    else
        device->longest = has_matrices(self) ? bf_longest_products : self->kernels.limits.longest;
    return status;
}

void bf_opencl_close(bigfft_device *device)
{
    opencl_device *self = device->context;
    for (stream *each = self->streams; each < self->streams + SLOTS && each->queue; each++) {
        clFinish(each->queue);
        clReleaseCommandQueue(each->queue);
    }
    release_buffers(self);
    for (int i = 0; i < PINNED_BUFFERS; i++)
        bf_release_buffer(self->pinned[i].buffer);
    bf_pass_kernels_release(&self->kernels);
    bf_matrix_dft_release(&self->matrix);
    if (self->context)
        clReleaseContext(self->context);
    free(self->zeros);
    free(self);
    *device = (bigfft_device){0};
}
