#include "mpi/threads.h"

#include "core/arith.h"
#include "core/headroom.h"
#include "mpi/agree.h"

#include <ctype.h>
#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Parses a value of OMP_STACKSIZE: a whole number with an optional unit B, K, M or G, and K by
 * default. Returns 0 for other text, which OpenMP runtimes ignore. */
static size_t parse_stack_size(const char *text)
{
    static const char units[] = "BKMG";
    char *end;
    long long number = strtoll(text, &end, 10);
    end += strspn(end, " \t");
    const char *unit = strchr(units, *end ? toupper((unsigned char)*end++) : 'K');
    if (number <= 0 || !unit || end[strspn(end, " \t")])
        return 0;
    return (size_t)fmin(ldexp((double)number, 10 * (int)(unit - units)), 0x1p62);
}

/* Gives the attributes the stack size that OpenMP's environment variables ask for. Without a valid
 * one, threads get the system's default, which follows `ulimit -s`. */
static void take_openmp_stack_size(pthread_attr_t *attributes)
{
    static const char *const variables[] = {"OMP_STACKSIZE", "GOMP_STACKSIZE"};
    size_t bytes = 0;
    for (int v = 0; v < BF_COUNT(variables) && !bytes; v++) {
        const char *text = getenv(variables[v]);
        bytes = text ? parse_stack_size(text) : 0;
    }
    if (bytes)
        pthread_attr_setstacksize(attributes, bytes);
}

static void *wait_at(void *gate)
{
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

/* Collective. Tests whether `threads` - 1 more threads can be created, and ends them again. They
 * live until the ranks have voted, since the ranks of a node count against one limit on
 * processes. */
static bf_status try_threads(MPI_Comm comm, int threads)
{
    pthread_t *others = calloc((size_t)threads, sizeof *others);
    if (!others)
        return bf_agree(comm, bf_fail(BF_NO_MEMORY, "cannot allocate a list of threads"));
    pthread_attr_t attributes;
    size_t stack_bytes;
    pthread_attr_init(&attributes);
    take_openmp_stack_size(&attributes);
    pthread_attr_getstacksize(&attributes, &stack_bytes);

    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&gate);
    int created = 0;
    while (created < threads - 1 && !pthread_create(&others[created], &attributes, wait_at, &gate))
        created++;
    bf_status status = BF_OK;
    if (created < threads - 1)
        status = bf_fail(BF_FAILED,
                         "cannot start %d threads per rank, with %s of stack each: only %d "
                         "started; use fewer threads or a smaller OMP_STACKSIZE, or raise the "
                         "limit on address space (ulimit -v) or on processes (ulimit -u)",
                         threads, bf_format_bytes((double)stack_bytes).text, 1 + created);
    status = bf_agree(comm, status);
    pthread_mutex_unlock(&gate);
    while (created)
        pthread_join(others[--created], NULL);
    pthread_attr_destroy(&attributes);
    free(others);
    return status;
}

static int64_t threads_in_process(void)
{
    return bf_read_number("/proc/self", "status", "Threads:", 0);
}

bf_status bf_threads_start(MPI_Comm comm, int threads)
{
    /* The size of the OpenMP team that this thread started last, and the process's thread count at
     * that time. Unless that count has fallen, the team is taken to be alive, so later plans need
     * no test. */
    static _Thread_local struct {
        int team;
        int64_t process;
    } started;
    bool is_nested = omp_get_active_level() >= omp_get_max_active_levels();
    bool needs_none = threads == 1 || is_nested ||
                      (threads <= started.team && threads_in_process() >= started.process);

    bf_status status = try_threads(comm, needs_none ? 1 : threads);
    if (status == BF_FAILED) {
        /* The OpenMP runtime's idle threads may have used up the limit, though the team would reuse
         * them. So end them, and try again. */
        if (!needs_none && !omp_in_parallel())
            omp_pause_resource(omp_pause_soft, omp_get_initial_device());
        status = try_threads(comm, needs_none ? 1 : threads);
    }
    if (status || needs_none)
        return status;

    /* Start the team now, before large arrays can take the address space that its stacks need. */
    int team = 0;
#pragma omp parallel num_threads(threads) reduction(+ : team)
    team++;
    started.team = team;
    started.process = threads_in_process();
    return BF_OK;
}
