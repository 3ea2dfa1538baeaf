/* Preloaded into the command, this makes the OpenCL driver misbehave as the variable FAULT says. */
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

enum { SOUND_LAUNCHES = 200 }; /* more than planning makes, and fewer than a test's run */

static int launches;

static int fault_is(const char *name)
{
    const char *fault = getenv("FAULT");
    return fault && strcmp(fault, name) == 0;
}

/* Devices are numbered in the order in which they are first queried. */
static cl_uint number_of(cl_device_id device)
{
    static cl_device_id seen[16];
    cl_uint number = 0;
    while (seen[number] && seen[number] != device)
        number++;
    seen[number] = device;
    return number;
}

/* The GPUs of an MI300A node all report one bus. Intel's answer only the standard query; here they
 * are on the buses from the variable FIRST_BUS on, or are tiles of one card without it. */
static int gives_address(cl_device_id device, cl_device_info name, void *value)
{
    const int pci_bus_info_khr = 0x410F;
    const char *first = getenv("FIRST_BUS");
    if (name == CL_DEVICE_TOPOLOGY_AMD && fault_is("mi300a")) {
        *(cl_device_topology_amd *)value =
            (cl_device_topology_amd){.pcie = {.type = CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD, .bus = 2}};
        return 1;
    }
    if (name == pci_bus_info_khr && fault_is("intel")) {
        cl_uint address[4] = {0, first ? (cl_uint)strtoul(first, NULL, 10) + number_of(device) : 1};
        memcpy(value, address, sizeof address);
        return 1;
    }
    return 0;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value,
                       size_t *written)
{
    if (gives_address(device, name, value))
        return CL_SUCCESS;
    cl_int error = REAL(clGetDeviceInfo)(device, name, size, value, written);
    if (name == CL_DEVICE_TYPE && fault_is("fpga-emulator"))
        *(cl_device_type *)value = CL_DEVICE_TYPE_ACCELERATOR;
    if (name == CL_DEVICE_NAME && fault_is("fpga-emulator"))
        snprintf(value, size, "Intel(R) FPGA Emulation Device");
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
