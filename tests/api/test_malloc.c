/* Arrays from bigfft_malloc, which the ranks of a node share once they have a plan. */
#include "bigfft.h"
#include "tests/check_mpi.h"

#include <complex.h>
#include <dirent.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Each rank has the least that is shared: 32 MiB. */
enum { PLANES = 128, SIDE = 128, SHARE = PLANES * SIDE * SIDE };
static const int64_t share_bytes = SHARE * sizeof(double complex);

static bigfft_plan *plan_for(int64_t planes, int64_t side, bool in_place)
{
    bigfft_plan *plan;
    bigfft_options *options = bigfft_options_create();
    bigfft_set_in_place(options, in_place);
    bigfft_set_threads(options, 1);
    assert_int_equal(bigfft_plan_create(MPI_COMM_WORLD, 3, (int64_t[]){planes * ranks, side, side},
                                        options, &plan),
                     BIGFFT_OK);
    bigfft_options_destroy(options);
    return plan;
}

/* An impulse in the last plane has a spectrum that turns once along the first axis. Returns whether
 * the ranks worked in each other's arrays. */
static bool is_transformed_in_shared_memory(bigfft_plan *plan, double complex *in,
                                            double complex *out)
{
    int64_t start[3], count[3];
    bigfft_local_box(plan, BIGFFT_INPUT, start, count);
    int64_t plane = count[1] * count[2], wrong = 0;
    memset(in, 0, (size_t)(count[0] * plane) * sizeof *in);
    in[(count[0] - 1) * plane] = rank == ranks - 1;
    assert_int_equal(bigfft_execute(plan, in, out), BIGFFT_OK);
    for (int64_t p = 0; p < count[0]; p++) {
        double complex exact =
            cexp(2 * M_PI * I * (double)(start[0] + p) / (double)count[0] / ranks);
        for (int64_t i = p * plane; i < (p + 1) * plane; i++)
            wrong += !(fabs(creal(out[i] - exact)) + fabs(cimag(out[i] - exact)) < 1e-14);
    }
    assert_int_equal(wrong, 0);
    return bigfft_exchanges(plan) == 0;
}

static int mapped_files(void)
{
    int count = 0;
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (maps && fgets(line, sizeof line, maps))
        count += strstr(line, "memfd:bigfft") != NULL;
    assert_true(maps && fclose(maps) == 0);
    return count;
}

static int open_files(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (folder && readdir(folder))
        count++;
    assert_true(folder && closedir(folder) == 0);
    return count;
}

/* An advice that the kernel does not know fails even for no bytes. */
static void need_huge_pages_for_files(void)
{
    enum { COLLAPSE = 25 };
    if (madvise(NULL, 0, COLLAPSE))
        skip();
}

static void large_arrays_are_shared_and_given_back(void **state)
{
    need_huge_pages_for_files();
    bigfft_plan *plan = plan_for(PLANES, SIDE, false), *in_place = plan_for(PLANES, SIDE, true);
    int mapped = mapped_files(), opened = open_files();
    double complex *first = bigfft_malloc(share_bytes), *second = bigfft_malloc(share_bytes + 99);
    assert_true(is_transformed_in_shared_memory(plan, first, second));
    assert_true(is_transformed_in_shared_memory(in_place, second, second));
    /* The ranks' arrays were not joined in these combinations. */
    assert_false(
        is_transformed_in_shared_memory(plan, rank ? first : second, rank ? second : first));
    bigfft_free(NULL, first);
    bigfft_free(NULL, second);
    assert_int_equal(mapped_files(), mapped);
    assert_int_equal(open_files(), opened);
    bigfft_plan_destroy(plan);
    bigfft_plan_destroy(in_place);
}

static void other_shares_and_other_arrays_take_messages(void **state)
{
    need_huge_pages_for_files();
    bigfft_plan *plan = plan_for(PLANES, SIDE, true), *odd = plan_for(3, 10, true);
    bigfft_plan *shorter = plan_for(8, SIDE, true);
    double complex *array = bigfft_malloc(share_bytes), *private = malloc((size_t)share_bytes);
    assert_false(is_transformed_in_shared_memory(odd, array, array));
    assert_true(is_transformed_in_shared_memory(shorter, array, array));
    assert_false(is_transformed_in_shared_memory(plan, array, array));
    double complex *either = rank ? array : private;
    assert_false(is_transformed_in_shared_memory(shorter, either, either));
    bigfft_free(NULL, array);
    free(private);
    bigfft_plan_destroy(plan);
    bigfft_plan_destroy(odd);
    bigfft_plan_destroy(shorter);
}

/* The C allocator tends to return the same address again. */
static void arrays_that_go_to_free_leave_nothing_stale(void **state)
{
    need_huge_pages_for_files();
    bigfft_plan *plan = plan_for(8, SIDE, true);
    int opened = open_files(), mapped = mapped_files();
    for (int round = 0; round < 6; round++) {
        double complex *array = round % 3 < 2 ? bigfft_malloc(share_bytes)
                                              : aligned_alloc(2 << 20, (size_t)share_bytes);
        assert_int_equal(is_transformed_in_shared_memory(plan, array, array), round % 3 < 2);
        free(array);
    }
    assert_true(open_files() <= opened + 1 && mapped_files() <= mapped + ranks);
    bigfft_plan_destroy(plan);
}

static void small_arrays_are_private_and_wrong_sizes_give_null(void **state)
{
    int mapped = mapped_files();
    void *array = bigfft_malloc(share_bytes - 1);
    assert_true(array && (uintptr_t)array % 64 == 0 && mapped_files() == mapped);
    bigfft_free(NULL, array);
    assert_null(bigfft_malloc(-1));
    assert_null(bigfft_malloc(INT64_MAX));
}

int main(int argc, char **argv)
{
    start_mpi(&argc, &argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(large_arrays_are_shared_and_given_back),
        cmocka_unit_test(other_shares_and_other_arrays_take_messages),
        cmocka_unit_test(small_arrays_are_private_and_wrong_sizes_give_null),
#ifndef __SANITIZE_ADDRESS__ /* its allocator keeps freed memory mapped */
        cmocka_unit_test(arrays_that_go_to_free_leave_nothing_stale),
#endif
    };
    return finish_mpi(cmocka_run_group_tests(tests, NULL, NULL));
}
