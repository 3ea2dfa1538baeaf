/* Tests the search for PCI domains on a made-up node like AMD's MI300A. It has four GPUs at one bus
 * address, in the domains 0, 1, 2 and 4. In domain 3, that address holds a network card. */
#include "accel/pci.h"
#include "tests/check.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { AMD = 0x1002, NETWORK = 0x15b3 };

static char root[] = "/tmp/bigfft-pci-XXXXXX";

static void write_number(int domain, const char *name, const char *format, int number)
{
    char path[128];
    snprintf(path, sizeof path, "%s/sys/bus/pci/devices/%04x:02:00.0/%s", root, domain, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fprintf(file, format, number);
    fclose(file);
}

static int make_node(void **state)
{
    assert_non_null(mkdtemp(root));
    for (int domain = 0; domain < 5; domain++) {
        write_number(domain, "vendor", "0x%04x\n", domain == 3 ? NETWORK : AMD);
        write_number(domain, "local_cpus", "%08x\n", 0xf << 4 * domain);
    }
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    return remove(path);
}

static int remove_node(void **state)
{
    return nftw(root, remove_entry, 8, FTW_DEPTH);
}

static void each_gpu_gets_its_domain_and_its_processors(void **state)
{
    const int domains[] = {0, 1, 2, 4};
    hwloc_bitmap_t near = hwloc_bitmap_alloc();
    for (int gpu = 0; gpu < 4; gpu++) {
        bf_pci_address address = {.bus = 2};
        assert_true(bf_pci_find_domain(root, AMD, gpu, 4, &address));
        assert_int_equal(address.domain, domains[gpu]);
        assert_true(bf_pci_near_processors(root, address, near));
        assert_int_equal(hwloc_bitmap_to_ulong(near), 0xf << 4 * domains[gpu]);
    }
    assert_false(bf_pci_near_processors(root, (bf_pci_address){.bus = 3}, near));
    hwloc_bitmap_free(near);
}

static void no_domain_is_guessed_for_a_rank_that_sees_only_some(void **state)
{
    assert_false(bf_pci_find_domain(root, AMD, 0, 1, &(bf_pci_address){.bus = 2}));
    assert_false(bf_pci_find_domain(root, AMD, 0, 1, &(bf_pci_address){.bus = 3}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_gpu_gets_its_domain_and_its_processors),
        cmocka_unit_test(no_domain_is_guessed_for_a_rank_that_sees_only_some),
    };
    return cmocka_run_group_tests(tests, make_node, remove_node);
}
