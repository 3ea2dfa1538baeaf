/* An OpenCL device behind the fixed interface.
 *
 * With memory of its own, each slot has a queue and buffers, so that one call's upload, another's
 * arithmetic and a third's download overlap, and the staging buffers are pinned. A device in the
 * host's memory works on the staging buffer itself, one call after another. */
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
    cl_event event[BF_STOCKHAM_MAX_PASSES + 2]; /* null where unused */
} call;

typedef struct {
    bf_found_device found;
    int64_t element_bytes, max_batch;
    cl_context context;
    bf_stockham fft;
    stream streams[SLOTS];
    call calls[SLOTS];
    struct {
        cl_mem buffer;
        void *mapped;
    } pinned[PINNED_BUFFERS];
    void *zeros; /* of the first call */
    char reason[256];
} opencl_device;

static int conclude(opencl_device *self, cl_int error, const char *doing, int otherwise)
{
    if (!bf_opencl_check(error, doing))
        return otherwise;
    snprintf(self->reason, sizeof self->reason, "%s", bf_message());
    return BIGFFT_CALL_FAILED;
}

static cl_int enqueue_copying(opencl_device *self, const stream *on, void *data, size_t bytes,
                              int64_t batch, int sign, cl_event *events)
{
    cl_int error =
        clEnqueueWriteBuffer(on->queue, on->data, CL_FALSE, 0, bytes, data, 0, NULL, events);
    if (!error)
        error = bf_stockham_enqueue(&self->fft, on->queue, on->data, on->scratch, batch, sign,
                                    events + 2);
    return error ? error
                 : clEnqueueReadBuffer(on->queue, on->data, CL_FALSE, 0, bytes, data, 0, NULL,
                                       events + 1);
}

/* Mapping is what obliges the driver to bring the host's memory up to date. */
static cl_int enqueue_in_place(opencl_device *self, const stream *on, void *data, size_t bytes,
                               int64_t batch, int sign, cl_event *events)
{
    cl_int error;
    cl_mem buffer = clCreateBuffer(self->context, CL_MEM_USE_HOST_PTR, bytes, data, &error);
    if (error)
        return error;
    error =
        bf_stockham_enqueue(&self->fft, on->queue, buffer, on->scratch, batch, sign, events + 2);
    if (!error)
        data = clEnqueueMapBuffer(on->queue, buffer, CL_FALSE, CL_MAP_READ, 0, bytes, 0, NULL,
                                  events, &error);
    if (!error)
        error = clEnqueueUnmapMemObject(on->queue, buffer, data, 0, NULL, events + 1);
    clReleaseMemObject(buffer); /* it lasts until its commands are done */
    return error;
}

static int submit(void *context, int slot, void *data, int64_t length, int64_t batch, int sign)
{
    opencl_device *self = context;
    if (length != self->fft.length || batch < 1 || batch > self->max_batch || slot < 0 ||
        slot >= SLOTS || self->calls[slot].event[0] || abs(sign) != 1)
        return conclude(self, CL_INVALID_VALUE, "checking a call", BIGFFT_CALL_FAILED);
    const stream *on = &self->streams[self->found.unified ? 0 : slot];
    cl_int error = (self->found.unified ? enqueue_in_place : enqueue_copying)(
        self, on, data, (size_t)(self->element_bytes * length * batch), batch, sign,
        self->calls[slot].event);
    return conclude(self, error ? error : clFlush(on->queue), "starting a call",
                    BIGFFT_CALL_RUNNING);
}

static void forget(call *done)
{
    for (int e = 0; e < BF_COUNT(done->event); e++)
        if (done->event[e])
            clReleaseEvent(done->event[e]);
    *done = (call){0};
}

/* What follows a failed command is up to the driver, so every command is asked. */
static int poll(void *context, int slot)
{
    opencl_device *self = context;
    call *current = &self->calls[slot];
    bool running = false;
    for (int e = 0; e < BF_COUNT(current->event) && current->event[e]; e++) {
        cl_int state, error = clGetEventInfo(current->event[e], CL_EVENT_COMMAND_EXECUTION_STATUS,
                                             sizeof state, &state, NULL);
        if (error || state < 0)
            return conclude(self, error ? error : state, "running a call", BIGFFT_CALL_FAILED);
        running |= state != CL_COMPLETE;
    }
    if (running)
        return BIGFFT_CALL_RUNNING;
    forget(current);
    return BIGFFT_CALL_DONE;
}

static const char *explain(void *context)
{
    return ((opencl_device *)context)->reason;
}

/* Drivers pin the memory that they allocate for the host. */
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
    size_t bytes = (size_t)(self->element_bytes * self->fft.length * self->max_batch);
    cl_int error = CL_SUCCESS;
    for (int s = 0; s < (self->found.unified ? 1 : SLOTS) && !error; s++) {
        stream *made = &self->streams[s];
        made->queue = clCreateCommandQueue(self->context, self->found.handle, 0, &error);
        if (!error)
            made->scratch = clCreateBuffer(self->context, CL_MEM_READ_WRITE, bytes, NULL, &error);
        if (!error && !self->found.unified)
            made->data = clCreateBuffer(self->context, CL_MEM_READ_WRITE, bytes, NULL, &error);
    }
    return bf_opencl_check(error, "allocating its buffers");
}

/* Drivers finish compiling at the first call, which must not count as a stall. After a failure the
 * device may yet write, so everything of it is left as it is. */
static bf_status warm_up(opencl_device *self)
{
    self->zeros = calloc((size_t)self->fft.length, (size_t)self->element_bytes);
    if (!self->zeros)
        return bf_fail(BF_NO_MEMORY, "there is no memory for its first call");
    double start = omp_get_wtime();
    int state = submit(self, 0, self->zeros, self->fft.length, 1, -1);
    while (state == BIGFFT_CALL_RUNNING && omp_get_wtime() - start < WARM_UP_SECONDS) {
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
        state = poll(self, 0);
    }
    if (state == BIGFFT_CALL_RUNNING)
        bf_set_message("its first call stalled for %d s", WARM_UP_SECONDS);
    return state == BIGFFT_CALL_DONE ? BF_OK : BF_FAILED;
}

/* Calls of 64 MiB fill any link, and still overlap; a processor wants them in its cache. */
static bf_status limit_batch(opencl_device *self, int64_t length, int64_t batch)
{
    cl_ulong largest = 0;
    clGetDeviceInfo(self->found.handle, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest,
                    NULL);
    int64_t room = bf_min((int64_t)largest, self->found.memory_bytes / (2 * SLOTS + 2));
    int64_t wanted = self->found.type == BF_CPU_DEVICE ? 2 * BF_MIB : 64 * BF_MIB;
    self->max_batch = bf_clamp(bf_min(room, wanted) / (self->element_bytes * length), 1, batch);
    if (self->element_bytes * length > room)
        return bf_fail(BF_NO_MEMORY, "its memory takes calls of %s at most; use a shorter length",
                       bf_format_bytes((double)room).text);
    return BF_OK;
}

static bf_status set_up(opencl_device *self, bf_precision precision, int64_t length, int64_t batch)
{
    if (precision == BF_DOUBLE && !self->found.doubles)
        return bf_fail(BF_UNSUPPORTED, "it has no double precision");
    bf_status status = limit_batch(self, length, batch);
    if (status)
        return status;
    cl_device_id handle = self->found.handle;
    cl_int error;
    self->context = clCreateContext(NULL, 1, &handle, NULL, NULL, &error);
    status = bf_opencl_check(error, "opening it");
    if (!status)
        status = bf_stockham_init(&self->fft, self->context, &self->found, precision, length);
    return status ? status : make_streams(self);
}

bf_status bf_opencl_open(const bf_found_device *found, bf_precision precision, int64_t length,
                         int64_t batch, bigfft_device *device)
{
    opencl_device *self = calloc(1, sizeof *self);
    if (!self)
        return bf_fail(BF_NO_MEMORY, "there is no memory for its tables");
    self->found = *found;
    self->element_bytes = bf_element_bytes(precision);
    bf_status status = set_up(self, precision, length, batch);
    *device = (bigfft_device){.size = sizeof *device,
                              .name = self->found.name,
                              .context = self,
                              .length = length,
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

static void release_buffer(cl_mem buffer)
{
    if (buffer)
        clReleaseMemObject(buffer);
}

void bf_opencl_close(bigfft_device *device)
{
    opencl_device *self = device->context;
    for (stream *each = self->streams; each < self->streams + SLOTS && each->queue; each++) {
        clFinish(each->queue);
        clReleaseCommandQueue(each->queue);
        release_buffer(each->data);
        release_buffer(each->scratch);
    }
    for (int i = 0; i < PINNED_BUFFERS; i++)
        release_buffer(self->pinned[i].buffer);
    bf_stockham_release(&self->fft);
    if (self->context)
        clReleaseContext(self->context);
    free(self->zeros);
    free(self);
    *device = (bigfft_device){0};
}
