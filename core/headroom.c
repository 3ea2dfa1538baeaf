#include "core/headroom.h"

#include "core/arith.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    const char *controller, *mount, *limit, *usage, *page_cache[2];
} cgroup_version;

static const cgroup_version versions[] = {
    {"", "/sys/fs/cgroup", "memory.max", "memory.current", {"active_file ", "inactive_file "}},
    {"memory",
     "/sys/fs/cgroup/memory",
     "memory.limit_in_bytes",
     "memory.usage_in_bytes",
     {"total_active_file ", "total_inactive_file "}},
};

static FILE *open_in(const char *folder, const char *name)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return fopen(path, "re");
}

int64_t bf_read_number(const char *folder, const char *name, const char *key, int64_t absent)
{
    FILE *file = open_in(folder, name);
    if (!file)
        return absent;
    int64_t value = absent;
    for (char line[256]; fgets(line, sizeof line, file);) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        char *start = line + strlen(key), *end;
        int64_t number = strtoll(start, &end, 10);
        value = end == start ? absent : number;
        break;
    }
    fclose(file);
    return value;
}

int64_t bf_resident_bytes(void)
{
    int64_t shared = bf_read_number("/proc/self", "status", "RssShmem:", 0);
    return (bf_read_number("/proc/self", "status", "VmRSS:", 0) - shared +
            bf_read_number("/proc/self", "smaps_rollup", "Pss_Shmem:", shared)) *
           BF_KIB;
}

/* Lowers the headroom to what the limits of a cgroup and of all its ancestors leave. Page cache
 * counts as free, because the kernel gives it up for allocations. */
static void apply_limits(const char *root, const cgroup_version *version, const char *group,
                         bf_headroom *headroom)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s%s/", root, version->mount, group);
    const char *top = folder + strlen(root) + strlen(version->mount);
    for (char *slash; (slash = strrchr(top, '/'));) {
        *slash = '\0';
        int64_t limit = bf_read_number(folder, version->limit, "", INT64_MAX);
        int64_t used = bf_read_number(folder, version->usage, "", 0);
        for (int i = 0; i < BF_COUNT(version->page_cache); i++)
            used -= bf_read_number(folder, "memory.stat", version->page_cache[i], 0);
        int64_t room = bf_max(0, limit - bf_max(0, used));
        struct stat identity;
        if (limit < INT64_MAX / 2 && room < headroom->group && stat(folder, &identity) == 0) {
            headroom->group = room;
            headroom->group_id = (int64_t)identity.st_ino;
        }
    }
}

bf_headroom bf_headroom_read(const char *root)
{
    int64_t available = bf_read_number(root, "proc/meminfo", "MemAvailable:", -1);
    bf_headroom headroom = {available < 0 ? INT64_MAX : available * BF_KIB, INT64_MAX, 0};
    FILE *groups = open_in(root, "proc/self/cgroup");
    if (!groups)
        return headroom;
    /* Each line is id:controller:path. */
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controller = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        for (int v = 0; group && v < BF_COUNT(versions); v++)
            if (strcmp(controller, versions[v].controller) == 0)
                apply_limits(root, &versions[v], group, &headroom);
    }
    fclose(groups);
    return headroom;
}
