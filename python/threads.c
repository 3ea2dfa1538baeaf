/* What the Python package needs for threads, and to fork while other threads use serial plans. */
#include "bigfft.h"
#include "core/arith.h"

#include <omp.h>
#include <pthread.h>

/* Making and destroying a plan take locks, such as that of FFTW's planner. A child would inherit
 * them locked, without the thread to release them. So those calls share this lock, and a fork waits
 * to have it alone. */
static pthread_rwlock_t planning;

static void init_lock(void)
{
    pthread_rwlockattr_t attributes;
    pthread_rwlockattr_init(&attributes);
    pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    pthread_rwlock_init(&planning, &attributes);
    pthread_rwlockattr_destroy(&attributes);
}

static void await_planning(void)
{
    pthread_rwlock_wrlock(&planning);
}

static void allow_planning(void)
{
    pthread_rwlock_unlock(&planning);
}

/* The package calls this before it plans. Returns 0, or an error number. */
BIGFFT_API int bigfft_python_guard_forks(void)
{
    static bool guarded; /* a second import must not take the lock twice at a fork */
    if (guarded)
        return 0;
    guarded = true;
    init_lock();
    /* LLVM's OpenMP library has a handler that takes a lock which planning needs. Any call
     * registers that one, and a fork runs the later handler first. */
    omp_get_dynamic();
    return pthread_atfork(await_planning, allow_planning, init_lock);
}

BIGFFT_API int bigfft_python_create_serial(int dimensions, const int64_t *shape,
                                           const bigfft_options *options, bigfft_plan **plan)
{
    pthread_rwlock_rdlock(&planning);
    int status = bigfft_plan_create_serial(dimensions, shape, options, plan);
    pthread_rwlock_unlock(&planning);
    return status;
}

BIGFFT_API void bigfft_python_destroy_serial(bigfft_plan *plan)
{
    pthread_rwlock_rdlock(&planning);
    bigfft_plan_destroy(plan);
    pthread_rwlock_unlock(&planning);
}

/* OpenMP's threads do not survive a fork, and the child would wait for them. */
BIGFFT_API void bigfft_python_end_threads(void)
{
    omp_pause_resource_all(omp_pause_soft);
}

/* The most threads that a plan can have without a warning. */
BIGFFT_API int bigfft_python_most_threads(void)
{
    return (int)bf_min(omp_get_num_procs(), omp_get_thread_limit());
}

BIGFFT_API int bigfft_python_default_threads(void)
{
    return (int)bf_min(omp_get_max_threads(), bigfft_python_most_threads());
}
