#include "src/job/counters.h"

#include "core/hash.h"
#include "core/headroom.h"

#include <dirent.h>
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- RAPL. Its counters are called zones, and AMD's are named intel-rapl too. ---- */

static int64_t read_zone(const bf_counters *self, const char *zone, const char *file,
                         const char *key, int64_t absent)
{
    char name[NAME_MAX + 32];
    snprintf(name, sizeof name, "%s/%s", zone, file);
    return bf_read_number(self->root, name, key, absent);
}

/* Zones overlap: a package's includes its cores but not its memory, and the platform's includes
 * both. Taking only the packages and the memory counts everything once. */
static bool is_counted(const bf_counters *self, const char *zone)
{
    char path[PATH_MAX + NAME_MAX + 32], name[32] = "";
    snprintf(path, sizeof path, "%s/%s/name", self->root, zone);
    FILE *file = strncmp(zone, "intel-rapl:", 11) == 0 ? fopen(path, "re") : NULL;
    bool named = file && fgets(name, sizeof name, file);
    if (file)
        fclose(file);
    return named && (strncmp(name, "package", 7) == 0 || strncmp(name, "dram", 4) == 0);
}

static int open_rapl(bf_counters *self)
{
    DIR *folder = opendir(self->root);
    int count = 0;
    bool readable = folder;
    for (struct dirent *entry; readable && (entry = readdir(folder));) {
        if (!is_counted(self, entry->d_name))
            continue;
        bf_counter found = {.latest = read_zone(self, entry->d_name, "energy_uj", "", -1),
                            .range = read_zone(self, entry->d_name, "max_energy_range_uj", "", -1)};
        snprintf(found.zone, sizeof found.zone, "%.31s", entry->d_name);
        if ((readable = found.latest >= 0 && found.range > 0 && count < BF_MAX_COUNTERS))
            self->counter[BF_RAPL][count++] = found;
    }
    if (folder)
        closedir(folder);
    return readable ? count : 0;
}

/* ---- NVML is loaded from the driver at run time. Its calls return 0 on success. ---- */

#define NVML(self, name, ...) ((int (*)(__VA_ARGS__))function_of(self, name))

static int lacking(void)
{
    return -1;
}

static void (*function_of(const bf_counters *self, const char *name))(void)
{
    void (*function)(void) = (void (*)(void))lacking;
    void *found = dlsym(self->nvml, name);
    if (found)
        memcpy((void *)&function, (const void *)&found, sizeof function);
    return function;
}

static int64_t read_gpu(const bf_counters *self, void *gpu)
{
    unsigned long long millijoules = 0;
    if (NVML(self, "nvmlDeviceGetTotalEnergyConsumption", void *,
             unsigned long long *)(gpu, &millijoules))
        return -1;
    return 1000 * (int64_t)millijoules;
}

static int open_nvml(bf_counters *self)
{
    unsigned count = 0;
    if ((self->nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW)) && NVML(self, "nvmlInit_v2", void)()) {
        dlclose(self->nvml);
        self->nvml = NULL;
    }
    if (!self->nvml || NVML(self, "nvmlDeviceGetCount_v2", unsigned *)(&count) ||
        count > BF_MAX_COUNTERS)
        return 0;
    int usable = 0;
    for (unsigned i = 0; i < count; i++) {
        bf_counter *counter = &self->counter[BF_NVML][usable];
        /* The count includes GPUs that belong to other jobs, or are broken. They give no handle. */
        if (NVML(self, "nvmlDeviceGetHandleByIndex_v2", unsigned, void **)(i, &counter->gpu))
            continue;
        char uuid[96] = "";
        if (NVML(self, "nvmlDeviceGetUUID", void *, char *, unsigned)(counter->gpu, uuid,
                                                                      sizeof uuid) ||
            (counter->latest = read_gpu(self, counter->gpu)) < 0) {
            self->gpu_unreadable = true;
            return 0;
        }
        counter->identity = bf_hash(uuid, strlen(uuid));
        usable++;
    }
    return usable;
}

/* ---- All counters together ---- */

void bf_counters_open(bf_counters *counters, bool with_rapl)
{
    const char *root = getenv("BIGFFT_POWERCAP");
    memset(counters, 0, sizeof *counters);
    snprintf(counters->root, sizeof counters->root, "%s", root ? root : "/sys/class/powercap");
    counters->count[BF_RAPL] = with_rapl ? open_rapl(counters) : 0;
    counters->count[BF_NVML] = open_nvml(counters);
}

void bf_counters_close(bf_counters *counters)
{
    if (!counters->nvml)
        return;
    NVML(counters, "nvmlShutdown", void)();
    dlclose(counters->nvml);
    counters->nvml = NULL;
}

void bf_counters_update(bf_counters *counters)
{
    for (int source = 0; source < BF_ENERGY_SOURCES; source++) {
        for (int i = 0; i < counters->count[source]; i++) {
            bf_counter *counter = &counters->counter[source][i];
            int64_t now = source == BF_RAPL
                              ? read_zone(counters, counter->zone, "energy_uj", "", -1)
                              : read_gpu(counters, counter->gpu);
            int64_t used = now - counter->latest + (now < counter->latest ? counter->range : 0);
            counters->joules += now < 0 || used < 0 ? NAN : 1e-6 * (double)used;
            counter->latest = now;
        }
    }
}
