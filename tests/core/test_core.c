#include "core/distribution.h"
#include "core/factors.h"
#include "core/headroom.h"
#include "core/roots.h"
#include "core/topology.h"
#include "tests/check.h"

#include <math.h>
#include <stdlib.h>

static void roots_are_exact_on_the_axes(void **state)
{
    int64_t order = bf_pow2(48);
    const bf_complex expected[] = {{1, 0}, {0, -1}, {-1, 0}, {0, 1}};
    for (int quarter = 0; quarter < 4; quarter++) {
        bf_complex w = bf_root(quarter * (order / 4), order);
        assert_true(w.re == expected[quarter].re && w.im == expected[quarter].im);
    }
}

static void root_tables_hold_past_32_bits(void **state)
{
    const int64_t orders[] = {1, 2, 1000003, bf_pow2(36)};
    for (int i = 0; i < BF_COUNT(orders); i++) {
        bf_roots roots;
        assert_true(bf_roots_init(&roots, orders[i], 2));
        for (uint64_t trial = 0; trial < 10000; trial++) {
            int64_t exponent = (int64_t)(fabs(noise(trial)) * (double)orders[i]);
            long double angle = -2 * acosl(-1) * exponent / orders[i];
            bf_complex d = bf_root_minus_one(&roots, exponent);
            assert_at_most(hypotl(1.0L + d.re - cosl(angle), d.im - sinl(angle)), 3e-16);
        }
        bf_roots_release(&roots);
    }
}

static void fast_lengths_are_near_and_stay_as_they_are(void **state)
{
    const int64_t cases[][2] = {
        {1, 1},       {3, 4},       {21, 24},           {65, 72},
        {1000, 1000}, {1001, 1008}, {1000003, 1003520}, {67108863, 67108864}};
    for (int i = 0; i < BF_COUNT(cases); i++)
        assert_int_equal(bf_next_fast_length(cases[i][0]), cases[i][1]);
    for (int64_t n = 1024; n <= bf_pow2(48); n = bf_next_fast_length(n) + 1) {
        int64_t fast = bf_next_fast_length(n);
        assert_true(fast >= n && 100 * fast < 107 * n && fast % 8 == 0 && bf_is_smooth(fast));
        assert_int_equal(bf_next_fast_length(fast), fast);
    }
}

static void shares_tile_the_array_and_overhang_by_one_row_at_most(void **state)
{
    for (int ranks = 1; ranks <= 70; ranks++) {
        for (int64_t unit = 1; unit <= 64; unit *= 4) {
            bf_distribution shares = bf_equal_shares(64, ranks);
            shares.unit = unit;
            int64_t next = 0;
            for (int rank = 0; rank < ranks; rank++) {
                bf_range share = bf_owned_range(&shares, rank),
                         block = bf_array_range(&shares, rank);
                bf_range overhang = bf_overhang_range(&shares, rank);
                assert_int_equal(share.begin, next);
                assert_true(bf_length(overhang) == 0 || bf_length(overhang) == unit);
                assert_true(overhang.begin == share.begin || overhang.begin <= block.end);
                next = share.end;
            }
            assert_int_equal(next, 64);
        }
    }
}

static void headroom_follows_the_tightest_ancestor_in_cgroup_v2(void **state)
{
    bf_headroom headroom = bf_headroom_read(MACHINES "/cgroup2");
    assert_int_equal(headroom.node, 64000000 * BF_KIB);
    assert_int_equal(headroom.group, 8000000000 - 3000000000 + 400000000 + 600000000);
}

static void headroom_reads_cgroup_v1_as_a_container_sees_it(void **state)
{
    bf_headroom headroom = bf_headroom_read(MACHINES "/cgroup1");
    assert_int_equal(headroom.node, INT64_MAX);
    assert_int_equal(headroom.group, 2000000000 - 500000000 + 30 + 70);
}

static void hardware_threads_divide_their_cache(void **state)
{
    bf_topology topology = {.mask = hwloc_bitmap_alloc()};
    hwloc_topology_init(&topology.machine);
    hwloc_topology_set_synthetic(topology.machine, "package:1 l2:4(size=2097152) core:1 pu:2");
    hwloc_topology_load(topology.machine);
    hwloc_bitmap_set(topology.mask, 3);
    assert_int_equal(bf_topology_cache_bytes(&topology), BF_MIB);
    assert_int_equal(bf_topology_idle_cores(&topology, topology.mask), 3);
    bf_topology_release(&topology);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(roots_are_exact_on_the_axes),
        cmocka_unit_test(root_tables_hold_past_32_bits),
        cmocka_unit_test(fast_lengths_are_near_and_stay_as_they_are),
        cmocka_unit_test(shares_tile_the_array_and_overhang_by_one_row_at_most),
        cmocka_unit_test(headroom_follows_the_tightest_ancestor_in_cgroup_v2),
        cmocka_unit_test(headroom_reads_cgroup_v1_as_a_container_sees_it),
        cmocka_unit_test(hardware_threads_divide_their_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
