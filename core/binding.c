#include "core/binding.h"

#include <omp.h>

static void keep_to(const bf_topology *topology, hwloc_obj_type_t type, hwloc_obj_t processor,
                    hwloc_bitmap_t place)
{
    hwloc_obj_t around = hwloc_get_next_obj_covering_cpuset_by_type(topology->machine,
                                                                    processor->cpuset, type, NULL);
    if (around)
        hwloc_bitmap_and(place, place, around->cpuset);
}

void bf_place_of_thread(const bf_topology *topology, int thread, int threads, hwloc_bitmap_t place)
{
    int processors =
        hwloc_get_nbobjs_inside_cpuset_by_type(topology->machine, topology->mask, HWLOC_OBJ_PU);
    hwloc_obj_t processor = hwloc_get_obj_inside_cpuset_by_type(
        topology->machine, topology->mask, HWLOC_OBJ_PU, (unsigned)(thread * processors / threads));
    hwloc_bitmap_copy(place, topology->mask);
    if (processor) {
        keep_to(topology, HWLOC_OBJ_L3CACHE, processor, place);
        keep_to(topology, HWLOC_OBJ_NUMANODE, processor, place);
    }
}

/* A thread that cannot be bound works all the same, so failures are ignored. */
void bf_bind_threads(const bf_topology *topology, int threads)
{
#pragma omp parallel num_threads(threads)
    {
        hwloc_bitmap_t place = hwloc_bitmap_alloc();
        if (place && omp_get_thread_num() > 0) {
            bf_place_of_thread(topology, omp_get_thread_num(), threads, place);
            hwloc_set_cpubind(topology->machine, place, HWLOC_CPUBIND_THREAD);
        }
        hwloc_bitmap_free(place);
    }
}

int bf_domain_of(const bf_topology *topology, hwloc_const_bitmap_t processors)
{
    hwloc_obj_t domain = hwloc_get_next_obj_covering_cpuset_by_type(topology->machine, processors,
                                                                    HWLOC_OBJ_NUMANODE, NULL);
    return domain && hwloc_bitmap_isincluded(processors, domain->cpuset)
               ? (int)domain->logical_index
               : -1;
}

bf_domains bf_group_by_domain(const int *domain, int threads)
{
    bf_domains domains = {0};
    for (int thread = 0, latest = -1; thread < threads; thread++) {
        if (domain[thread] < 0)
            continue;
        if (latest >= 0 && domain[thread] != latest && domains.borders < BF_MOST_DOMAINS)
            domains.border[domains.borders++] = thread;
        latest = domain[thread];
    }
    return domains;
}

bf_domains bf_domains_of_team(const bf_topology *topology, int threads)
{
    if (threads == 1 || hwloc_get_nbobjs_by_type(topology->machine, HWLOC_OBJ_NUMANODE) == 1)
        return (bf_domains){0};
    int domain[threads];
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (int thread = 0; thread < threads; thread++) {
        hwloc_bitmap_t bound = hwloc_bitmap_alloc();
        bool known = bound && !hwloc_get_cpubind(topology->machine, bound, HWLOC_CPUBIND_THREAD);
        domain[thread] = known ? bf_domain_of(topology, bound) : -1;
        hwloc_bitmap_free(bound);
    }
    return bf_group_by_domain(domain, threads);
}
