/* The division of many files among ranks. */
#include "core/arith.h"
#include "core/hash.h"
#include "src/job/division.h"
#include "tests/check.h"

#include <stdlib.h>

enum { MOST_FILES = 30, MOST_RANKS = 13 };

/* The ranks that have a file, which must be consecutive and form one group. */
typedef struct {
    int ranks, last_rank, group;
} takers;

static void divide_round(bf_workload workload, int size, takers *of_file, double *work_of_rank)
{
    for (int rank = 0; rank < workload.ranks; rank++) {
        bf_own_files own;
        assert_int_equal(bf_divide_files(workload, size, rank, &own), BF_OK);
        assert_int_equal(own.count > 0, own.round_files > 0);
        for (int i = 0; i < own.count; i++) {
            takers *file = &of_file[own.files[i]];
            assert_true(!file->ranks || (file->last_rank == rank - 1 && file->group == own.group));
            *file = (takers){file->ranks + 1, rank, own.group};
            work_of_rank[rank] += bf_work_of_file(workload.needs[own.files[i]]);
        }
        free(own.files);
    }
}

static void each_file_gets_one_group_that_is_large_enough(void **state)
{
    uint64_t counter = 0;
    for (int ranks = 1; ranks <= MOST_RANKS; ranks++) {
        for (int files = 1; files <= MOST_FILES; files++) {
            bf_file_need needs[MOST_FILES];
            takers of_file[MOST_FILES] = {0};
            double work[MOST_RANKS] = {0};
            for (int i = 0; i < files; i++) {
                uint64_t bits = bf_scramble(counter++);
                needs[i] = (bf_file_need){(int64_t)(bits >> 40), bf_min(1 << bits % 5, ranks)};
            }
            for (int size = 1, done = 0; !done; size = bf_next_group_size(size, ranks)) {
                divide_round((bf_workload){needs, files, ranks}, size, of_file, work);
                done = size == ranks;
            }
            for (int i = 0; i < files; i++)
                assert_true(of_file[i].ranks >= needs[i].ranks);
        }
    }
}

static void no_rank_has_a_whole_file_more_than_another(void **state)
{
    bf_file_need needs[MOST_FILES];
    for (int i = 0; i < MOST_FILES; i++)
        needs[i] = (bf_file_need){(int64_t)(bf_scramble((uint64_t)i) >> 40), 1};
    for (int ranks = 1; ranks <= MOST_RANKS; ranks++) {
        takers of_file[MOST_FILES] = {0};
        double work[MOST_RANKS] = {0};
        divide_round((bf_workload){needs, MOST_FILES, ranks}, 1, of_file, work);
        for (int a = 0; a < ranks; a++)
            for (int b = 0; b < ranks; b++)
                assert_at_most(work[a] - work[b], bf_work_of_file((bf_file_need){1 << 24}));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_file_gets_one_group_that_is_large_enough),
        cmocka_unit_test(no_rank_has_a_whole_file_more_than_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
