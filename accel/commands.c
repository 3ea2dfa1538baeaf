#include "accel/commands.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

void bf_note_command(bf_commands *commands, cl_int error, const cl_event *event)
{
    if ((commands->error = error))
        return;
    if (commands->count == BF_MAX_COMMANDS)
        clReleaseEvent(commands->event[--commands->count]);
    commands->event[commands->count++] = *event;
}

void bf_launch(bf_commands *commands, cl_kernel kernel, const size_t items[3], const size_t *group,
               const bf_argument *arguments)
{
    cl_int error = commands->error;
    cl_event event = NULL;
    for (cl_uint i = 0; arguments[i].size && !error; i++)
        error = clSetKernelArg(kernel, i, arguments[i].size, arguments[i].value);
    if (!error)
        error =
            clEnqueueNDRangeKernel(commands->queue, kernel, 3, NULL, items, group, 0, NULL, &event);
    bf_note_command(commands, error, &event);
}

void bf_forget_commands(bf_commands *commands)
{
    while (commands->count)
        clReleaseEvent(commands->event[--commands->count]);
}

bf_status bf_opencl_check(cl_int error, const char *doing)
{
    if (error == CL_SUCCESS)
        return BF_OK;
    bool memory = error == CL_MEM_OBJECT_ALLOCATION_FAILURE || error == CL_OUT_OF_RESOURCES ||
                  error == CL_OUT_OF_HOST_MEMORY;
    return bf_fail(BF_FAILED, "OpenCL error %d while %s%s", error, doing,
                   memory ? "; another job may hold its memory" : "");
}

static bf_status explain_build(cl_program program, cl_device_id device, cl_int error)
{
    size_t bytes = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = calloc(bytes + 1, 1);
    if (log)
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    const char *line = log && strstr(log, "error") ? strstr(log, "error") : "no log";
    bf_set_message("its kernel does not build (OpenCL error %d; %.*s)", error,
                   (int)strcspn(line, "\n"), line);
    free(log);
    return BF_FAILED;
}

bf_status bf_build_kernels(cl_context context, cl_device_id device, const char *source,
                           const char *options, int count, const char *const *names,
                           cl_kernel *kernels)
{
    cl_int error;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
    if (error)
        return bf_opencl_check(error, "loading the kernel");
    error = clBuildProgram(program, 1, &device, options, NULL, NULL);
    bf_status status = error ? explain_build(program, device, error) : BF_OK;
    for (int k = 0; k < count && !status; k++) {
        kernels[k] = clCreateKernel(program, names[k], &error);
        status = bf_opencl_check(error, "creating the kernel");
    }
    clReleaseProgram(program);
    return status;
}

bf_status bf_make_buffer(cl_context context, size_t bytes, void *contents, cl_mem *buffer)
{
    cl_int error;
    cl_mem_flags flags = contents ? CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE;
    *buffer = clCreateBuffer(context, flags, bytes, contents, &error);
    return bf_opencl_check(error, "allocating its buffers");
}

void bf_release_buffer(cl_mem buffer)
{
    if (buffer)
        clReleaseMemObject(buffer);
}

void bf_release_kernel(cl_kernel kernel)
{
    if (kernel)
        clReleaseKernel(kernel);
}
