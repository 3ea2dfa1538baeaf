/* Preloaded into the command, this makes the OpenCL driver misbehave as the variable FAULT says. */
#include <CL/cl.h>

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

enum { SOUND_LAUNCHES = 200 }; /* planning takes fewer, and the tests' runs more */

static int launches;

static int fault_is(const char *name)
{
    const char *fault = getenv("FAULT");
    return fault && strcmp(fault, name) == 0;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value,
                       size_t *written)
{
    cl_int error = REAL(clGetDeviceInfo)(device, name, size, value, written);
    if (name == CL_DEVICE_DOUBLE_FP_CONFIG && fault_is("no-doubles"))
        *(cl_device_fp_config *)value = 0;
    if (name == CL_DEVICE_TYPE && fault_is("poses-as-gpu"))
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (name == CL_DEVICE_HOST_UNIFIED_MEMORY && fault_is("poses-as-gpu"))
        *(cl_bool *)value = CL_FALSE;
    return error;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *error)
{
    const char *nonsense = "kernel void stockham(nonsense x) {}";
    return REAL(clCreateProgramWithSource)(
        context, count, fault_is("no-build") ? &nonsense : strings, lengths, error);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *all, const size_t *group,
                              cl_uint waits, const cl_event *awaited, cl_event *event)
{
    launches++;
    if (fault_is("no-memory") || (fault_is("refuses") && launches > SOUND_LAUNCHES))
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, all, group, waits,
                                        awaited, event);
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t size, void *value, size_t *written)
{
    cl_int error = REAL(clGetEventInfo)(event, name, size, value, written);
    if (launches > SOUND_LAUNCHES && (fault_is("dies") || fault_is("stalls")))
        *(cl_int *)value = fault_is("dies") ? CL_OUT_OF_RESOURCES : CL_RUNNING;
    return error;
}
