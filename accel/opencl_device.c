/* Implements the interface of bigfft_device.h for an OpenCL device.
 *
 * If the device has memory of its own, each slot has its own queue and buffers, so that one call's
 * upload, another's arithmetic and a third's download overlap, and the staging buffers are pinned.
 * A device that shares the host's memory works on the staging buffer itself, one call after
 * another. A matrix engine also has only one queue, because it has one set of buffers for its
 * operands. */
#include "accel/matrix_dft.h"
#include "accel/opencl.h"
#include "accel/stockham.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SLOTS = 4, PINNED_BUFFERS = BF_ENGINE_DEPTH, WARM_UP_SECONDS = 120 };

typedef struct {
    cl_command_queue queue;
    cl_mem data, scratch;
} stream;

typedef struct {
    bf_found_device found;
    bf_recipe recipe;
    bf_sizes lengths;
    int64_t element_bytes, length, max_batch;
    cl_context context;
    bf_stockham fft;
    bf_matrix_dft matrix;
    int queues;
    stream streams[SLOTS];
    bf_commands calls[SLOTS];
    struct {
        cl_mem buffer;
        void *mapped;
    } pinned[PINNED_BUFFERS];
    void *zeros; /* the input of the warm-up call */
    char reason[256];
} opencl_device;

static int conclude(opencl_device *self, cl_int error, const char *doing, int otherwise)
{
    if (!bf_opencl_check(error, doing))
        return otherwise;
    snprintf(self->reason, sizeof self->reason, "%s", bf_message());
    return BIGFFT_CALL_FAILED;
}

typedef struct {
    void *data;
    size_t bytes;
    int64_t length, batch;
    int sign;
} call;

static void enqueue_dfts(const opencl_device *self, const stream *on, call asked, cl_mem data,
                         bf_commands *commands)
{
    if (self->recipe.kernel == BF_STOCKHAM)
        bf_stockham_enqueue(&self->fft, commands, data, on->scratch, asked.batch, asked.sign);
    else
        bf_matrix_dft_enqueue(&self->matrix, commands, data, on->scratch, asked.length, asked.batch,
                              asked.sign);
}

static void enqueue_copying(const opencl_device *self, const stream *on, call asked,
                            bf_commands *commands)
{
    cl_event event;
    bf_note_command(commands,
                    clEnqueueWriteBuffer(on->queue, on->data, CL_FALSE, 0, asked.bytes, asked.data,
                                         0, NULL, &event),
                    &event);
    enqueue_dfts(self, on, asked, on->data, commands);
    if (!commands->error)
        bf_note_command(commands,
                        clEnqueueReadBuffer(on->queue, on->data, CL_FALSE, 0, asked.bytes,
                                            asked.data, 0, NULL, &event),
                        &event);
}

/* Queues a call for a device that works in the host's memory. The buffer is mapped and unmapped at
 * the end, because only mapping obliges the driver to bring the host's memory up to date. */
static void enqueue_in_place(const opencl_device *self, const stream *on, call asked,
                             bf_commands *commands)
{
    cl_event event;
    cl_int error;
    cl_mem buffer = clCreateBuffer(self->context, CL_MEM_USE_HOST_PTR, asked.bytes, asked.data,
                                   &commands->error);
    enqueue_dfts(self, on, asked, buffer, commands);
    if (!commands->error) {
        asked.data = clEnqueueMapBuffer(on->queue, buffer, CL_FALSE, CL_MAP_READ, 0, asked.bytes, 0,
                                        NULL, &event, &error);
        bf_note_command(commands, error, &event);
    }
    if (!commands->error)
        bf_note_command(commands,
                        clEnqueueUnmapMemObject(on->queue, buffer, asked.data, 0, NULL, &event),
                        &event);
    bf_release_buffer(buffer); /* OpenCL keeps the buffer until its commands are done */
}

static int submit(void *context, int slot, void *data, int64_t length, int64_t batch, int sign)
{
    opencl_device *self = context;
    if (bf_place_of(&self->lengths, length) == self->lengths.count || batch < 1 ||
        batch > self->max_batch * (self->length / length) || slot < 0 || slot >= SLOTS ||
        self->calls[slot].count || abs(sign) != 1)
        return conclude(self, CL_INVALID_VALUE, "checking a call", BIGFFT_CALL_FAILED);
    const stream *on = &self->streams[slot % self->queues];
    bf_commands *commands = &self->calls[slot];
    *commands = (bf_commands){.queue = on->queue};
    (self->found.unified ? enqueue_in_place : enqueue_copying)(
        self, on, (call){data, (size_t)(self->element_bytes * length * batch), length, batch, sign},
        commands);
    return conclude(self, commands->error ? commands->error : clFlush(on->queue), "starting a call",
                    BIGFFT_CALL_RUNNING);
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
    conclude(self, error, "pinning its staging buffers", 0);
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

static bf_status make_streams(opencl_device *self)
{
    size_t bytes = (size_t)(self->element_bytes * self->length * self->max_batch);
    cl_int error = CL_SUCCESS;
    for (int s = 0; s < self->queues && !error; s++) {
        stream *made = &self->streams[s];
        made->queue = clCreateCommandQueue(self->context, self->found.handle, 0, &error);
        if (!error)
            made->scratch = clCreateBuffer(self->context, CL_MEM_READ_WRITE, bytes, NULL, &error);
        if (!error && !self->found.unified)
            made->data = clCreateBuffer(self->context, CL_MEM_READ_WRITE, bytes, NULL, &error);
    }
    return bf_opencl_check(error, "allocating its buffers");
}

/* Makes one call on zeros, because drivers finish compiling at the first call, and that delay must
 * not count as a stall. After a failure the device may still write, so none of its memory is
 * freed. */
static bf_status warm_up(opencl_device *self)
{
    self->zeros = calloc((size_t)self->length, (size_t)self->element_bytes);
    if (!self->zeros)
        return bf_fail(BF_NO_MEMORY, "there is no memory for its first call");
    double start = omp_get_wtime();
    int state = submit(self, 0, self->zeros, self->length, 1, -1);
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
    cl_ulong largest = 0;
    clGetDeviceInfo(self->found.handle, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest,
                    NULL);
    int64_t room = bf_min((int64_t)largest, self->found.memory_bytes / (2 * SLOTS + 2));
    int64_t wanted = self->found.type == BF_CPU_DEVICE ? 2 * BF_MIB : 64 * BF_MIB;
    /* Each int8 slice adds time, and a long call might look like a stall. */
    wanted /= bf_max(self->recipe.slices, 1);
    self->max_batch = bf_clamp(bf_min(room, wanted) / (self->element_bytes * length), 1, batch);
    if (self->element_bytes * length > room)
        return bf_fail(BF_NO_MEMORY, "its memory takes calls of %s at most; use a shorter length",
                       bf_format_bytes((double)room).text);
    return BF_OK;
}

static bf_status set_up(opencl_device *self, bf_precision precision, int64_t batch)
{
    if (precision == BF_DOUBLE && !self->found.doubles)
        return bf_fail(BF_UNSUPPORTED, "it has no double precision");
    bf_status status = limit_batch(self, batch);
    if (status)
        return status;
    cl_device_id handle = self->found.handle;
    cl_int error;
    self->context = clCreateContext(NULL, 1, &handle, NULL, NULL, &error);
    status = bf_opencl_check(error, "opening it");
    if (status || (status = make_streams(self)))
        return status;
    if (self->recipe.kernel == BF_STOCKHAM)
        return bf_stockham_init(&self->fft, self->context, &self->found, precision, self->length);
    return bf_matrix_dft_init(&self->matrix, self->context, handle, self->streams[0].queue,
                              precision, self->recipe, &self->lengths,
                              self->length * self->max_batch);
}

bf_status bf_opencl_open(const bf_found_device *found, bf_precision precision, bf_recipe recipe,
                         const bf_sizes *lengths, int64_t batch, bigfft_device *device)
{
    opencl_device *self = calloc(1, sizeof *self);
    if (!self)
        return bf_fail(BF_NO_MEMORY, "there is no memory for its tables");
    self->found = *found;
    self->element_bytes = bf_element_bytes(precision);
    self->recipe = recipe;
    self->lengths = *lengths;
    self->length = bf_max(bf_largest_size(lengths), 1);
    self->queues = found->unified || recipe.kernel != BF_STOCKHAM ? 1 : SLOTS;
    bf_status status = set_up(self, precision, batch);
    *device = (bigfft_device){.size = sizeof *device,
                              .name = self->found.name,
                              .context = self,
                              .length = self->length,
                              .max_batch = self->max_batch,
                              .element_bytes = (int)self->element_bytes,
                              .slots = SLOTS,
                              .submit = submit,
                              .poll = poll,
                              .explain = explain,
                              .allocate = found->unified ? NULL : allocate,
                              .release = found->unified ? NULL : release};
    if (status)
        bf_opencl_close(device);
    return status ? status : warm_up(self);
}

void bf_opencl_close(bigfft_device *device)
{
    opencl_device *self = device->context;
    for (stream *each = self->streams; each < self->streams + SLOTS && each->queue; each++) {
        clFinish(each->queue);
        clReleaseCommandQueue(each->queue);
        bf_release_buffer(each->data);
        bf_release_buffer(each->scratch);
    }
    for (int i = 0; i < PINNED_BUFFERS; i++)
        bf_release_buffer(self->pinned[i].buffer);
    bf_stockham_release(&self->fft);
    bf_matrix_dft_release(&self->matrix);
    if (self->context)
        clReleaseContext(self->context);
    free(self->zeros);
    free(self);
    *device = (bigfft_device){0};
}
