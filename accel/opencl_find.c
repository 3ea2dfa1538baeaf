/* Lists the OpenCL devices of this node. */
#include "accel/opencl.h"

#include <CL/cl.h>
#include <hwloc/opencl.h>
#include <stdio.h>
#include <string.h>

enum { MAX_PLATFORMS = 16 };

/* Vendors pad names with spaces; and a name goes into JSON, so it is kept to ASCII. */
static void read_name(cl_device_id handle, bf_found_device *found)
{
    char name[1024] = "";
    clGetDeviceInfo(handle, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    for (char *c = name; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = ' ';
    const char *start = name + strspn(name, " ");
    int length = (int)strnlen(start, sizeof found->name / 2);
    while (length && start[length - 1] == ' ')
        length--;
    snprintf(found->name, sizeof found->name, "%.*s%s", length, start,
             found->type == BF_CPU_DEVICE ? " (a CPU)" : "");
}

/* A scheduler may show each rank its own GPU as number 0, so the bus tells them apart. */
static void locate(const bf_topology *topology, cl_device_id handle, bf_found_device *found)
{
    unsigned domain, bus, slot, function;
    found->identity = -1 - (found->platform * BF_MAX_DEVICES + found->index);
    if (hwloc_opencl_get_device_pci_busid(handle, &domain, &bus, &slot, &function) == 0)
        found->identity = (int64_t)domain << 24 | bus << 16 | slot << 8 | function;
    hwloc_bitmap_t near = hwloc_bitmap_alloc();
    if (near && hwloc_opencl_get_device_cpuset(topology->machine, handle, near) == 0) {
        hwloc_bitmap_list_snprintf(found->near, sizeof found->near, near);
        /* The job's cgroup may leave it only some of them, or none. */
        hwloc_const_bitmap_t allowed = hwloc_topology_get_topology_cpuset(topology->machine);
        if (hwloc_bitmap_intersects(near, allowed))
            hwloc_bitmap_and(near, near, allowed);
        found->distance = bf_distance(topology->machine, topology->mask, near);
    }
    hwloc_bitmap_free(near);
}

static bf_found_device describe(const bf_topology *topology, cl_device_id handle, int platform,
                                int index)
{
    cl_device_type type = 0;
    cl_device_fp_config doubles = 0;
    cl_bool unified = CL_FALSE;
    cl_ulong memory = 0;
    clGetDeviceInfo(handle, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    clGetDeviceInfo(handle, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof doubles, &doubles, NULL);
    clGetDeviceInfo(handle, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified, NULL);
    clGetDeviceInfo(handle, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory, &memory, NULL);
    bf_found_device found = {.handle = handle,
                             .platform = platform,
                             .index = index,
                             .type = type & CL_DEVICE_TYPE_CPU   ? BF_CPU_DEVICE
                                     : type & CL_DEVICE_TYPE_GPU ? BF_GPU
                                                                 : BF_ACCELERATOR,
                             .doubles = doubles != 0,
                             .unified = unified,
                             .memory_bytes = (int64_t)memory};
    read_name(handle, &found);
    locate(topology, handle, &found);
    return found;
}

void bf_opencl_find(const bf_topology *topology, bf_device_list *list)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        platform_count = 0;
    list->count = 0;
    for (int p = 0; p < bf_min(platform_count, MAX_PLATFORMS); p++) {
        cl_device_id handles[BF_MAX_DEVICES];
        cl_uint count = 0;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, BF_MAX_DEVICES, handles, &count))
            continue;
        for (int d = 0; d < (int)count && list->count < BF_MAX_DEVICES; d++)
            list->device[list->count++] = describe(topology, handles[d], p, d);
    }
    if (!list->count)
        bf_set_message(platform_count ? "no OpenCL platform has a device"
                                      : "no OpenCL platform is installed");
}
