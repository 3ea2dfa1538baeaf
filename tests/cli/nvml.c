/* Stands in for NVML, with two GPUs whose millijoules are in the files now/gpu0 and now/gpu1. The
 * variable FORBIDDEN_GPU names one that belongs to another job or task. */
#include <stdio.h>
#include <stdlib.h>

static char paths[][16] = {"now/gpu0", "now/gpu1"};

int nvmlInit_v2(void)
{
    return 0;
}

int nvmlShutdown(void)
{
    return 0;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = 2;
    return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device)
{
    const int no_permission = 4;
    const char *forbidden = getenv("FORBIDDEN_GPU");
    if (forbidden && strtoul(forbidden, NULL, 10) == index)
        return no_permission;
    *device = paths[index];
    return 0;
}

int nvmlDeviceGetUUID(void *device, char *uuid, unsigned size)
{
    snprintf(uuid, size, "GPU-%s", (const char *)device);
    return 0;
}

int nvmlDeviceGetTotalEnergyConsumption(void *device, unsigned long long *energy)
{
    const int not_supported = 3;
    char line[32];
    FILE *file = fopen(device, "re");
    if (!file)
        return not_supported;
    *energy = fgets(line, sizeof line, file) ? strtoull(line, NULL, 10) : 0;
    fclose(file);
    return 0;
}
