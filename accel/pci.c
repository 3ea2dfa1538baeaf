#include "accel/pci.h"

#include <glob.h>
#include <hwloc/linux.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool has_vendor(const char *device_folder, unsigned vendor)
{
    char path[PATH_MAX], text[16];
    snprintf(path, sizeof path, "%s/vendor", device_folder);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool same = fgets(text, sizeof text, file) && strtoul(text, NULL, 16) == vendor;
    fclose(file);
    return same;
}

bool bf_pci_find_domain(const char *root, unsigned vendor, int position, int count,
                        bf_pci_address *address)
{
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/sys/bus/pci/devices/*:%02x:%02x.%x", root, address->bus,
             address->slot, address->function);
    glob_t folders = {0};
    glob(pattern, 0, NULL, &folders);
    int found = 0;
    unsigned domain = 0;
    for (size_t f = 0; f < folders.gl_pathc; f++)
        if (has_vendor(folders.gl_pathv[f], vendor) && found++ == position)
            domain = (unsigned)strtoul(strrchr(folders.gl_pathv[f], '/') + 1, NULL, 16);
    globfree(&folders);
    if (found == count)
        address->domain = domain;
    return found == count;
}

bool bf_pci_near_processors(const char *root, bf_pci_address address, hwloc_bitmap_t near)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/sys/bus/pci/devices/%04x:%02x:%02x.%x/local_cpus", root,
             address.domain, address.bus, address.slot, address.function);
    return hwloc_linux_read_path_as_cpumask(path, near) == 0 && !hwloc_bitmap_iszero(near);
}
