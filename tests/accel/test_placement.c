/* Tests how devices are divided among ranks, on nodes with synthetic hwloc topologies. */
#include "accel/placement.h"
#include "tests/check.h"

#include <stdlib.h>

enum { MOST_RANKS = 32 };

static const bf_device_choice any_gpu = {.kind = BF_ASK_GPU};

typedef struct {
    const char *machine;
    int ranks, devices;
    hwloc_obj_type_t bound_to; /* rank r is bound to object r of this type, wrapping around */
    int package[BF_MAX_DEVICES];
} node;

/* Divides the node's devices among its ranks, and sets bit d of got[r] if rank r gets device d. */
static void place(node described, unsigned *got)
{
    hwloc_topology_t machine;
    assert_int_equal(hwloc_topology_init(&machine), 0);
    assert_int_equal(hwloc_topology_set_synthetic(machine, described.machine), 0);
    assert_int_equal(hwloc_topology_load(machine), 0);
    bf_claim claims[MOST_RANKS];
    int places = hwloc_get_nbobjs_by_type(machine, described.bound_to);
    for (int r = 0; r < described.ranks; r++) {
        hwloc_obj_t home = hwloc_get_obj_by_type(machine, described.bound_to, r % places);
        bf_device_list list = {.count = described.devices};
        for (int d = 0; d < list.count; d++) {
            hwloc_obj_t side =
                hwloc_get_obj_by_type(machine, HWLOC_OBJ_PACKAGE, described.package[d]);
            list.device[d] =
                (bf_found_device){.type = BF_ACCELERATOR,
                                  .doubles = true,
                                  .identity = d,
                                  .distance = bf_distance(machine, home->cpuset, side->cpuset)};
        }
        claims[r] = bf_claim_devices(&list, any_gpu);
    }
    bf_grant_claims(claims, described.ranks);
    for (int r = 0; r < described.ranks; r++) {
        got[r] = 0;
        for (int d = 0; d < claims[r].count; d++)
            got[r] |= (unsigned)claims[r].device[d].granted << claims[r].device[d].listed;
    }
    hwloc_topology_destroy(machine);
}

#define assert_placed(described, ...)                                                              \
    do {                                                                                           \
        unsigned got[MOST_RANKS], expected[] = {__VA_ARGS__};                                      \
        place(described, got);                                                                     \
        assert_memory_equal(got, expected, sizeof expected);                                       \
    } while (0)

static void four_processors_take_their_own_accelerators(void **state)
{
    node four = {"package:4 core:2 pu:2", 4, 4, HWLOC_OBJ_PACKAGE, {2, 0, 3, 1}};
    assert_placed(four, 2, 8, 1, 4);
    four.ranks = 8;
    four.bound_to = HWLOC_OBJ_CORE;
    assert_placed(four, 2, 2, 8, 8, 1, 1, 4, 4);
    four.ranks = 1;
    four.bound_to = HWLOC_OBJ_MACHINE;
    assert_placed(four, 15);
}

static void a_rank_takes_all_the_devices_on_its_side(void **state)
{
    node two = {"package:2 core:4 pu:1", 2, 4, HWLOC_OBJ_PACKAGE, {1, 0, 1, 0}};
    assert_placed(two, 10, 5);
}

static void far_ranks_share_evenly_too(void **state)
{
    node lopsided = {"package:2 core:2 pu:1", 4, 2, HWLOC_OBJ_CORE, {1, 1}};
    assert_placed(lopsided, 1, 2, 1, 2);
}

static void any_counts_are_divided_evenly(void **state)
{
    for (int ranks = 1; ranks <= MOST_RANKS; ranks++) {
        for (int devices = 1; devices <= 8; devices++) {
            unsigned got[MOST_RANKS];
            place((node){"package:4 core:8 pu:1",
                         ranks,
                         devices,
                         HWLOC_OBJ_CORE,
                         {0, 3, 3, 1, 2, 0, 1, 2}},
                  got);
            int users[8] = {0};
            for (int r = 0; r < ranks; r++) {
                assert_in_range(__builtin_popcount(got[r]), bf_max(devices / ranks, 1),
                                bf_ceil_div(devices, ranks));
                for (int d = 0; d < devices; d++)
                    users[d] += (int)(got[r] >> d & 1);
            }
            for (int d = 0; d < devices; d++)
                assert_in_range(users[d], bf_max(ranks / devices, 1), bf_ceil_div(ranks, devices));
        }
    }
}

static void ranks_may_see_different_devices(void **state)
{
    bf_claim claims[3];
    for (int r = 0; r < 3; r++) {
        bf_device_list list = {r > 0, {{.type = BF_GPU, .doubles = true, .identity = r}}};
        claims[r] = bf_claim_devices(&list, any_gpu);
    }
    bf_grant_claims(claims, 3);
    assert_int_equal(claims[0].count, 0);
    for (int r = 1; r < 3; r++)
        assert_true(claims[r].device[0].granted && claims[r].device[0].users == 1);
}

static int first_claimed(const bf_device_list *list, const char *name, int count)
{
    bf_device_choice choice;
    assert_int_equal(bf_choice_parse(name, &choice), BF_OK);
    bf_claim claim = bf_claim_devices(list, choice);
    assert_int_equal(claim.count, count);
    return claim.device[0].listed;
}

static void each_choice_admits_its_own_devices(void **state)
{
    bf_device_list list = {2,
                           {{.type = BF_CPU_DEVICE, .doubles = true, .identity = 0},
                            {.platform = 1, .type = BF_GPU, .identity = 1},
                            {.platform = 2, .type = BF_GPU, .doubles = true, .identity = 2},
                            {.platform = 3, .type = BF_GPU, .doubles = true, .identity = 2}}};
    first_claimed(&list, "auto", 0);
    assert_int_equal(first_claimed(&list, "opencl", 1), 0);
    assert_int_equal(first_claimed(&list, "gpu", 1), 1);
    list.count = 4; /* the last two devices are one card, listed by two platforms */
    first_claimed(&list, "none", 0);
    first_claimed(&list, "opencl:0.1", 0);
    assert_int_equal(first_claimed(&list, "auto", 1), 2);
    assert_int_equal(first_claimed(&list, "opencl", 1), 2);
    assert_int_equal(first_claimed(&list, "opencl:3.0", 1), 3);

    const char *malformed[] = {
        "", "GPU", "opencl:", "opencl:0", "opencl:0.", "opencl:0.0x", "opencl:99999999999.0"};
    for (int i = 0; i < BF_COUNT(malformed); i++)
        assert_int_equal(bf_choice_parse(malformed[i], &(bf_device_choice){0}), BF_INVALID);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(four_processors_take_their_own_accelerators),
        cmocka_unit_test(a_rank_takes_all_the_devices_on_its_side),
        cmocka_unit_test(far_ranks_share_evenly_too),
        cmocka_unit_test(any_counts_are_divided_evenly),
        cmocka_unit_test(ranks_may_see_different_devices),
        cmocka_unit_test(each_choice_admits_its_own_devices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
