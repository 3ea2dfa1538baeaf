#include "core/topology.h"

#include "core/arith.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

/* The topology is read once and kept, because reading it takes milliseconds and moves the thread
 * over every processor. */
static hwloc_topology_t this_node;

static void read_node(void)
{
    if (hwloc_topology_init(&this_node) == 0 && hwloc_topology_load(this_node) != 0) {
        hwloc_topology_destroy(this_node);
        this_node = NULL;
    }
}

/* Adds the processors of all OpenMP places to the mask. With OMP_PROC_BIND or OMP_PLACES, the
 * runtime has narrowed this thread's mask to one place, and the places together are the mask that
 * the launcher gave. */
static bool add_openmp_places(hwloc_bitmap_t mask)
{
    for (int place = 0; place < omp_get_num_places(); place++) {
        int count = omp_get_place_num_procs(place);
        int *processors = calloc((size_t)count + 1, sizeof *processors);
        if (!processors)
            return false;
        omp_get_place_proc_ids(place, processors);
        for (int i = 0; i < count; i++)
            hwloc_bitmap_set(mask, (unsigned)processors[i]);
        free(processors);
    }
    return true;
}

bf_status bf_topology_load(bf_topology *topology)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_node);
    *topology = (bf_topology){this_node, hwloc_bitmap_alloc()};
    if (topology->mask &&
        (!topology->machine ||
         hwloc_get_cpubind(topology->machine, topology->mask, HWLOC_CPUBIND_THREAD)))
        return bf_fail(BF_FAILED, "hwloc cannot read this node's processors; try lstopo there");
    if (!topology->mask || !add_openmp_places(topology->mask))
        return bf_fail(BF_NO_MEMORY, "cannot allocate a list of processors");
    return BF_OK;
}

void bf_topology_release(bf_topology *topology)
{
    hwloc_bitmap_free(topology->mask);
    *topology = (bf_topology){0};
}

const char *bf_topology_model(const bf_topology *topology)
{
    hwloc_obj_t package = hwloc_get_obj_by_type(topology->machine, HWLOC_OBJ_PACKAGE, 0);
    const char *name = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL;
    return name ? name : "";
}

int64_t bf_topology_cache_bytes(const bf_topology *topology)
{
    hwloc_obj_t cache = hwloc_get_next_obj_covering_cpuset_by_type(
        topology->machine, topology->mask, HWLOC_OBJ_L2CACHE, NULL);
    if (!cache || !cache->attr->cache.size)
        return 512 * BF_KIB; /* some virtual machines describe no caches */
    return (int64_t)cache->attr->cache.size / hwloc_bitmap_weight(cache->cpuset);
}

bf_level3_cache bf_topology_level3(const bf_topology *topology)
{
    hwloc_obj_t cache = hwloc_get_next_obj_covering_cpuset_by_type(
        topology->machine, topology->mask, HWLOC_OBJ_L3CACHE, NULL);
    if (!cache || !cache->attr->cache.size)
        return (bf_level3_cache){bf_topology_cache_bytes(topology), 1};
    bf_level3_cache level3 = {(int64_t)cache->attr->cache.size / hwloc_bitmap_weight(cache->cpuset),
                              0};
    for (int p = -1; (p = hwloc_bitmap_next(cache->cpuset, p)) >= 0;)
        level3.processors += hwloc_bitmap_isset(topology->mask, (unsigned)p);
    return level3;
}

int bf_topology_idle_cores(const bf_topology *topology, hwloc_const_bitmap_t used)
{
    int idle = 0;
    for (hwloc_obj_t core = NULL;
         (core = hwloc_get_next_obj_by_type(topology->machine, HWLOC_OBJ_CORE, core));)
        idle += !hwloc_bitmap_intersects(core->cpuset, used);
    return idle;
}
