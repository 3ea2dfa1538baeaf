/* Tests for leaks and for failed allocations, on 2 ranks. The library is linked statically with its
 * allocation calls wrapped, so that they can be counted and made to fail. */
#include "tests/api/layouts.h"

#include <errno.h>
#include <malloc.h>
#include <sys/mman.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap option dictates these names */
void *__real_malloc(size_t bytes), *__real_calloc(size_t count, size_t size), __real_free(void *);
void *__real_realloc(void *block, size_t bytes);
void *__real_aligned_alloc(size_t alignment, size_t bytes);
void *__real_mmap(void *at, size_t bytes, int protection, int flags, int file, off_t offset);
int __real_munmap(void *at, size_t bytes);

static void *live[1024];
/* The number of live allocations, and a countdown: the allocation that brings it to 0 fails. */
static int lives, countdown;

static void *note(void *block)
{
    assert_true(lives < BF_COUNT(live));
    return live[lives++] = block;
}

static void *forget(void *block)
{
    for (int i = 0; i < lives; i++)
        if (live[i] == block)
            live[i] = live[--lives];
    return block;
}

static bool fails(void)
{
    return countdown > 0 && --countdown == 0;
}

void *__wrap_malloc(size_t bytes)
{
    return fails() ? NULL : note(__real_malloc(bytes));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return fails() ? NULL : note(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t bytes)
{
    return fails() ? NULL : note(__real_realloc(forget(block), bytes));
}

void *__wrap_aligned_alloc(size_t alignment, size_t bytes)
{
    return fails() ? NULL
                   : note(__real_aligned_alloc(
                         alignment, (size_t)bf_round_up((int64_t)bytes, (int64_t)alignment)));
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t bytes)
{
    return (*block = __wrap_aligned_alloc(alignment, bytes)) ? 0 : ENOMEM;
}

void __wrap_free(void *block)
{
    __real_free(forget(block));
}

void *__wrap_mmap(void *at, size_t bytes, int protection, int flags, int file, off_t offset)
{
    void *mapped = fails() ? MAP_FAILED : __real_mmap(at, bytes, protection, flags, file, offset);
    return mapped == MAP_FAILED || flags & MAP_FIXED ? mapped : note(mapped);
}

int __wrap_munmap(void *at, size_t bytes)
{
    return __real_munmap(forget(at), bytes);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static bool apart;

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *node)
{
    return PMPI_Comm_split(comm, apart ? rank : 0, key, node);
}

/* Plans and allocates while allocation number `failing` fails on rank `victim`. Either all ranks
 * must get the error, or the plan must work. Returns whether that allocation was reached. */
static bool survives(trial t, arrangement a, const void *exact, int victim, int failing)
{
    strict_device strict;
    int64_t share[2];
    bigfft_options *options = options_for(t, a, &strict, share);
    bigfft_plan *plan;
    void *array = NULL;
    bigfft_set_plan_time(options, apart);
    countdown = rank == victim ? failing : 0;
    int status = try_trial(MPI_COMM_WORLD, options, t, &plan);
    if (!status)
        status = bigfft_alloc(plan, &array);
    int seen[] = {status, -status, rank == victim && !countdown};
    countdown = 0;
    MPI_Allreduce(MPI_IN_PLACE, seen, 3, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    assert_int_equal(seen[0], -seen[1]);
    if (status && status != BIGFFT_NO_MEMORY)
        fail_msg("allocation %d: %s", failing, bigfft_error_message());
    if (!status)
        assert_at_most(error_of(MPI_COMM_WORLD, plan, t, exact), error_limit(t));
    bigfft_free(plan, array);
    bigfft_plan_destroy(plan);
    bigfft_options_destroy(options);
    assert_int_equal(lives, 0);
    return seen[2];
}

static void every_allocation_may_fail_on_one_rank(void **state)
{
    const struct {
        trial t;
        arrangement a;
    } cases[] = {{{.bits = 12}, {.skew = {1, 2}}},
                 {{.bits = 13, .real = true}, {.algorithm = "soi"}},
                 {{.length = 131101, .single = true}, {{0}}},
                 {{.length = 34, .rows = 64, .planar = true}, {.device_length = 16}},
                 {{.bits = 10}, {.algorithm = "sixstep"}},
                 {{.bits = 19}, {.algorithm = "auto"}}};
    int failures = 0;
    for (int i = 0; i < BF_COUNT(cases); i++) {
        trial t = cases[i].t;
        t.direction = BIGFFT_FORWARD;
        t.scale = 1;
        apart = i == BF_COUNT(cases) - 1;
        void *exact = exact_output(MPI_COMM_WORLD, t);
        int failing = 1;
        while (survives(t, cases[i].a, exact, i % 2, failing))
            failing++;
        assert_true(failing > 5);
        failures += failing - 1;
        fftwl_free(exact);
    }
    apart = false;
    print_message("%d allocations failed in turn\n", failures);
}

/* MPICH allocates a pool of 1 MiB for the first message that arrives before its receive. That could
 * happen during any plan, so this makes it happen now. */
static void receive_an_early_message(void)
{
    int received;
    MPI_Request request;
    MPI_Isend(&rank, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD, &request);
    MPI_Probe(!rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(&received, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* The test reads malloc's own statistics, which also count the memory that MPI and FFTW keep for
 * our plans. */
static void a_thousand_plans_leave_memory_flat(void **state)
{
    const int lengths[] = {4096, 17 * 64, 3 * 1024};
    bigfft_options *options = bigfft_options_create();
    size_t settled = 0;
    receive_an_early_message();
    for (int i = 0; i < 1100; i++) {
        void *array;
        bigfft_set_algorithm(options, i % 3 == 2 ? "soi" : "auto");
        bigfft_plan *plan =
            plan_trial(MPI_COMM_WORLD, options, (trial){0, -1, 1, 1, .length = lengths[i % 3]});
        assert_int_equal(bigfft_alloc(plan, &array), BIGFFT_OK);
        assert_int_equal(bigfft_execute(plan, array, array), BIGFFT_OK);
        bigfft_free(plan, array);
        bigfft_plan_destroy(plan);
        settled = i < 100 ? mallinfo2().uordblks : settled;
    }
    bigfft_options_destroy(options);
    assert_int_equal(lives, 0);
    assert_at_most(mallinfo2().uordblks, settled + 32 * BF_KIB);
}

static void plans_on_split_communicators_run_at_once(void **state)
{
    MPI_Comm comm[2] = {MPI_COMM_WORLD};
    MPI_Comm_split(MPI_COMM_WORLD, rank, 0, &comm[1]);
    const trial t[] = {{14, BIGFFT_FORWARD, 1, 1}, {12 + rank, BIGFFT_INVERSE, 0, 1}};
    bigfft_options *options = bigfft_options_create();
    bigfft_plan *plan[] = {plan_trial(comm[0], options, t[0]), plan_trial(comm[1], options, t[1])};
    for (int i = 0; i < 4; i++) {
        void *exact = exact_output(comm[i % 2], t[i % 2]);
        assert_at_most(error_of(comm[i % 2], plan[i % 2], t[i % 2], exact), 6e-16);
        fftwl_free(exact);
    }
    bigfft_plan_destroy(plan[0]);
    bigfft_plan_destroy(plan[1]);
    bigfft_options_destroy(options);
    MPI_Comm_free(&comm[1]);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_allocation_may_fail_on_one_rank),
        cmocka_unit_test(a_thousand_plans_leave_memory_flat),
        cmocka_unit_test(plans_on_split_communicators_run_at_once),
    };
    start_mpi(&argc, &argv);
    return finish_mpi(cmocka_run_group_tests(tests, NULL, NULL));
}
