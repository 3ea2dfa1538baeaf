/* Places of threads, and the order in which they take work, on synthetic topologies. */
#include "core/binding.h"
#include "tests/check.h"

enum { MOST_THREADS = 512 };

/* 128 cores in 8 NUMA domains, each with two level-3 caches. */
static const char server[] = "package:2 numa:4 l3:2(size=33554432) core:8 pu:2";

static bf_topology topology_of(const char *description, const char *mask)
{
    bf_topology topology = {.mask = hwloc_bitmap_alloc()};
    hwloc_topology_init(&topology.machine);
    assert_int_equal(hwloc_topology_set_synthetic(topology.machine, description), 0);
    hwloc_topology_load(topology.machine);
    hwloc_bitmap_list_sscanf(topology.mask, mask);
    return topology;
}

static void destroy(bf_topology *topology)
{
    hwloc_topology_destroy(topology->machine);
    bf_topology_release(topology);
}

/* Checks that each thread's place is within the mask and has so many processors. */
static bf_domains placed(const char *description, const char *mask, int threads, int processors)
{
    bf_topology topology = topology_of(description, mask);
    hwloc_bitmap_t place = hwloc_bitmap_alloc();
    int domain[MOST_THREADS];
    for (int thread = 0; thread < threads; thread++) {
        bf_place_of_thread(&topology, thread, threads, place);
        assert_true(hwloc_bitmap_isincluded(place, topology.mask));
        assert_int_equal(hwloc_bitmap_weight(place), processors);
        domain[thread] = bf_domain_of(&topology, thread ? place : topology.mask);
    }
    hwloc_bitmap_free(place);
    destroy(&topology);
    return bf_group_by_domain(domain, threads);
}

static void threads_are_spread_over_the_domains_in_order(void **state)
{
    for (int threads = 16; threads <= MOST_THREADS; threads *= 2) {
        bf_domains domains = placed(server, "0-255", threads, 16);
        assert_int_equal(domains.borders, 7);
        for (int d = 0; d < domains.borders; d++)
            assert_int_equal(domains.border[d], (d + 1) * threads / 8);
    }
    assert_int_equal(placed(server, "32-63", 16, 16).borders, 0);
    assert_int_equal(placed(server, "28-35", 8, 4).border[0], 4);
    /* One cache over two domains, and no cache at all. */
    assert_int_equal(placed("l3:1 numa:2 core:6 pu:1", "0-11", 12, 6).border[0], 6);
    assert_int_equal(placed("numa:2 core:6 pu:1", "0-11", 4, 6).border[0], 2);
}

static void a_rank_counts_its_part_of_the_level_3_cache(void **state)
{
    bf_topology topology = topology_of(server, "4-31");
    bf_level3_cache cache = bf_topology_level3(&topology);
    assert_int_equal(cache.bytes_of_each, 2 * BF_MIB);
    assert_int_equal(cache.processors, 12);
    destroy(&topology);
}

/* One thread takes all tasks: first its own, then its domain's, and then the rest, each once. */
static void work_is_taken_from_the_own_domain_first(void **state)
{
    enum { EACH = 3 };
    static bf_work_queue queue;
    for (int threads = 128; threads <= MOST_THREADS; threads *= 4) {
        const bf_domains domains = placed(server, "0-255", threads, 16);
        int64_t tasks = (int64_t)EACH * threads, in_domain = tasks / 8;
        for (int thread = 0; thread < threads; thread += 13) {
            bool taken[EACH * MOST_THREADS] = {0};
            bf_work_queue_init(&queue, tasks, threads);
            bf_queue_cursor cursor = bf_cursor_of(&queue, &domains, thread);
            for (int64_t turn = 0; turn < tasks; turn++) {
                int64_t task = bf_next_task(&queue, &cursor);
                assert_in_range(task, 0, tasks - 1);
                assert_false(taken[task]);
                taken[task] = true;
                assert_true(turn || task / EACH / 2 == thread / 2);
                assert_int_equal(task / in_domain == thread * 8 / threads, turn < in_domain);
            }
            assert_int_equal(bf_next_task(&queue, &cursor), -1);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_are_spread_over_the_domains_in_order),
        cmocka_unit_test(a_rank_counts_its_part_of_the_level_3_cache),
        cmocka_unit_test(work_is_taken_from_the_own_domain_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
