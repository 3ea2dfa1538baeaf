/* Lists the OpenCL devices of this node. */
#include "accel/opencl.h"
#include "accel/pci.h"

#include <CL/cl.h>
#include <dlfcn.h>
#include <hwloc/opencl.h>
#include <stdio.h>
#include <string.h>

enum { MAX_PLATFORMS = 16 };

/* The queries of cl_khr_pci_bus_info and of AMD's extension, which older headers lack. */
enum { PCI_BUS_INFO_KHR = 0x410F, TOPOLOGY_AMD = 0x4037 };

/* Reads a device's name. It trims the spaces with which vendors pad names, and keeps to ASCII
 * because the name goes into JSON. An FPGA emulator runs on the CPU, which only its name shows, so
 * its type is corrected here. */
static void read_name(cl_device_id handle, bf_found_device *found)
{
    char name[1024] = "";
    clGetDeviceInfo(handle, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    for (char *c = name; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = ' ';
    if (found->type == BF_ACCELERATOR && strcasestr(name, "emulat"))
        found->type = BF_CPU_DEVICE;
    const char *start = name + strspn(name, " ");
    int length = (int)strnlen(start, sizeof found->name / 2);
    while (length && start[length - 1] == ' ')
        length--;
    snprintf(found->name, sizeof found->name, "%.*s%s", length, start,
             found->type == BF_CPU_DEVICE ? " (a CPU)" : "");
}

typedef struct {
    bool present, has_domain;
    bf_pci_address address;
} reported_address;

/* Asks the driver for a device's PCI address. Intel's driver has only the standard query, which is
 * tried first. AMD's own query does not report the PCI domain. */
static reported_address read_address(cl_device_id handle)
{
    cl_uint fields[6]; /* AMD's answer has six words, and the standard one has four */
    if (!clGetDeviceInfo(handle, PCI_BUS_INFO_KHR, 4 * sizeof *fields, fields, NULL))
        return (reported_address){true, true, {fields[0], fields[1], fields[2], fields[3]}};
    bf_pci_address at;
    if (hwloc_opencl_get_device_pci_busid(handle, &at.domain, &at.bus, &at.slot, &at.function))
        return (reported_address){0};
    bool from_amd = !clGetDeviceInfo(handle, TOPOLOGY_AMD, sizeof fields, fields, NULL);
    return (reported_address){true, !from_amd, at};
}

/* Finds the processors near a device, and its distance from this rank. If the PCI address is
 * unknown, `address` is null, and all processors count as equally near. */
static void measure_distance(const bf_topology *topology, const bf_pci_address *address,
                             bf_found_device *found)
{
    hwloc_bitmap_t near = hwloc_bitmap_alloc();
    if (!near)
        return;
    if (!address || !bf_pci_near_processors("", *address, near))
        hwloc_bitmap_copy(near, hwloc_topology_get_complete_cpuset(topology->machine));
    hwloc_bitmap_list_snprintf(found->near, sizeof found->near, near);
    /* The job's cgroup may allow only some of the near processors, or none of them. */
    hwloc_const_bitmap_t allowed = hwloc_topology_get_topology_cpuset(topology->machine);
    if (hwloc_bitmap_intersects(near, allowed))
        hwloc_bitmap_and(near, near, allowed);
    found->distance = bf_distance(topology->machine, topology->mask, near);
    hwloc_bitmap_free(near);
}

/* Gives a device its identity on the node, and its distance. A job scheduler may show each rank its
 * own GPU as number 0, so the identity comes from the PCI address. The `count` devices of one
 * platform are distinct even if they report the same address: they are then tiles or partitions of
 * a card, or differ only in a PCI domain that the driver leaves out. */
static void locate(const bf_topology *topology, const reported_address *reported, int count,
                   bf_found_device *found)
{
    reported_address own = reported[found->index];
    if (!own.present) {
        found->identity = -1 - (found->platform * BF_MAX_DEVICES + found->index);
        measure_distance(topology, NULL, found);
        return;
    }
    int alike = 0, position = 0;
    for (int d = 0; d < count; d++) {
        if (reported[d].present &&
            bf_pci_number(reported[d].address) == bf_pci_number(own.address)) {
            position += d < found->index;
            alike++;
        }
    }
    cl_uint vendor = 0;
    clGetDeviceInfo(found->handle, CL_DEVICE_VENDOR_ID, sizeof vendor, &vendor, NULL);
    if (!own.has_domain && bf_pci_find_domain("", vendor, position, alike, &own.address)) {
        own.has_domain = true;
        position = 0;
    }
    found->identity = bf_pci_number(own.address) * BF_MAX_DEVICES + position;
    measure_distance(topology, own.has_domain ? &own.address : NULL, found);
}

static bf_found_device describe(cl_device_id handle, int platform, int index)
{
    cl_device_type type = 0;
    cl_device_fp_config doubles = 0;
    cl_bool unified = CL_FALSE;
    cl_ulong memory = 0, largest = 0;
    clGetDeviceInfo(handle, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    clGetDeviceInfo(handle, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof doubles, &doubles, NULL);
    clGetDeviceInfo(handle, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified, NULL);
    clGetDeviceInfo(handle, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory, &memory, NULL);
    clGetDeviceInfo(handle, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, NULL);
    bf_found_device found = {.handle = handle,
                             .platform = platform,
                             .index = index,
                             .type = type & CL_DEVICE_TYPE_CPU   ? BF_CPU_DEVICE
                                     : type & CL_DEVICE_TYPE_GPU ? BF_GPU
                                                                 : BF_ACCELERATOR,
                             .doubles = doubles != 0,
                             .unified = unified,
                             .memory_bytes = (int64_t)memory,
                             .largest_buffer_bytes = (int64_t)largest};
    read_name(handle, &found);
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
        int listed = (int)bf_min(count, BF_MAX_DEVICES);
        reported_address reported[BF_MAX_DEVICES];
        for (int d = 0; d < listed; d++)
            reported[d] = read_address(handles[d]);
        for (int d = 0; d < listed && list->count < BF_MAX_DEVICES; d++) {
            list->device[list->count] = describe(handles[d], p, d);
            locate(topology, reported, listed, &list->device[list->count++]);
        }
    }
    if (!list->count)
        bf_set_message(platform_count ? "no OpenCL platform has a device"
                                      : "no OpenCL platform is installed");
}

#define REMEDY(library, file)                                                                      \
    "the driver " library " is installed, but OpenCL has not loaded it: if this node has such a "  \
    "GPU, write that name into /etc/OpenCL/vendors/" file ", or into an .icd file in a folder "    \
    "that OCL_ICD_VENDORS names"

static const struct {
    const char *library, *remedy;
} drivers[] = {{"libnvidia-opencl.so.1", REMEDY("libnvidia-opencl.so.1", "nvidia.icd")},
               {"libamdocl64.so", REMEDY("libamdocl64.so", "amdocl64.icd")}};

/* Container runtimes bring in the host's driver library, but often not the .icd file through which
 * the OpenCL loader would find it. */
const char *bf_opencl_remedy(void)
{
    for (int d = 0; d < BF_COUNT(drivers); d++) {
        void *loaded = dlopen(drivers[d].library, RTLD_LAZY | RTLD_NOLOAD);
        void *installed = loaded ? loaded : dlopen(drivers[d].library, RTLD_LAZY);
        if (installed)
            dlclose(installed);
        if (installed && !loaded)
            return drivers[d].remedy;
    }
    return NULL;
}
