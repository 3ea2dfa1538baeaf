/* FFTW's calls that take a plan, for one precision. Each serves a plan of the drop-in, and passes
 * any other to the real FFTW, which is the next library in the dynamic linker's search order. */
#include "src/fftw/precision.h"

#include <dlfcn.h>
#include <pthread.h>

/* ---- The real FFTW ---- */

/* FFTW has this call from release 3.3.11 on. */
BIGFFT_API plan_handle FFTW(copy_plan)(plan_handle plan);

/* clang-format off */
#define EACH_REAL_FUNCTION(DO)                                                                     \
    DO(mpi_plan_many_dft) DO(mpi_plan_many_dft_r2c) DO(mpi_plan_many_dft_c2r)                      \
    DO(mpi_plan_many_r2r) DO(mpi_plan_many_transpose)                                              \
    DO(mpi_execute_dft) DO(mpi_execute_dft_r2c) DO(mpi_execute_dft_c2r) DO(mpi_execute_r2r)        \
    DO(execute) DO(execute_dft) DO(execute_dft_r2c) DO(execute_dft_c2r) DO(execute_r2r)            \
    DO(fprint_plan) DO(sprint_plan) DO(flops) DO(estimate_cost) DO(cost)                           \
    DO(copy_plan) DO(destroy_plan)
/* clang-format on */

#define DECLARE(name) __typeof__(FFTW(name)) *(name);
#define LOOK_UP(name) functions.name = dlsym(RTLD_NEXT, FFTW_PREFIX #name);

static struct real_functions {
    EACH_REAL_FUNCTION(DECLARE)
} functions;

static void look_up_functions(void)
{
    EACH_REAL_FUNCTION(LOOK_UP)
}

/* Another library's constructor may call FFTW before one of ours would have run. */
static const struct real_functions *next(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_up_functions);
    return &functions;
}

static void *plan_with_fftw(const bf_mpi_problem *problem, unsigned flags)
{
    int dimensions = problem->dimensions;
    const ptrdiff_t *n = problem->n, howmany = problem->howmany;
    ptrdiff_t iblock = problem->block[BIGFFT_INPUT], oblock = problem->block[BIGFFT_OUTPUT];
    void *in = problem->array[BIGFFT_INPUT], *out = problem->array[BIGFFT_OUTPUT];
    MPI_Comm comm = problem->comm;
    switch (problem->planner) {
    case BF_C2C:
        return next()->mpi_plan_many_dft(dimensions, n, howmany, iblock, oblock, in, out, comm,
                                         problem->sign, flags);
    case BF_R2C:
        return next()->mpi_plan_many_dft_r2c(dimensions, n, howmany, iblock, oblock, in, out, comm,
                                             flags);
    case BF_C2R:
        return next()->mpi_plan_many_dft_c2r(dimensions, n, howmany, iblock, oblock, in, out, comm,
                                             flags);
    case BF_R2R:
        return next()->mpi_plan_many_r2r(dimensions, n, howmany, iblock, oblock, in, out, comm,
                                         problem->kinds, flags);
    default:
        return next()->mpi_plan_many_transpose(n[0], n[1], howmany, iblock, oblock, in, out, comm,
                                               flags);
    }
}

static void execute_with_fftw(void *plan)
{
    next()->execute(plan);
}

static bf_operations count_and_destroy(void *plan)
{
    bf_operations operations = {.cost = next()->estimate_cost(plan)};
    next()->flops(plan, &operations.additions, &operations.multiplications, &operations.fused);
    next()->destroy_plan(plan);
    return operations;
}

/* If no library after the drop-in has the serial calls, then FFTW comes before it. */
static bool is_intercepted(void)
{
    return next()->execute;
}

const bf_real_fftw REAL_FFTW = {plan_with_fftw, execute_with_fftw, count_and_destroy,
                                FFTW(planner_nthreads), is_intercepted};

/* ---- Executing. Programs pass MPI plans to the serial calls too. ---- */

/* Executes a plan of the drop-in. For any other, it does nothing and returns false. */
static bool executed(plan_handle plan, void *in, void *out)
{
    const bf_taken_plan *taken = bf_as_taken(plan);
    if (taken)
        bf_execute_taken(taken, in, out);
    return taken;
}

BIGFFT_API void FFTW(execute)(plan_handle plan)
{
    const bf_taken_plan *taken = bf_as_taken(plan);
    if (taken)
        bf_execute_taken(taken, taken->array[BIGFFT_INPUT], taken->array[BIGFFT_OUTPUT]);
    else
        next()->execute(plan);
}

BIGFFT_API void FFTW(execute_dft)(plan_handle plan, complex_number *in, complex_number *out)
{
    if (!executed(plan, in, out))
        next()->execute_dft(plan, in, out);
}

BIGFFT_API void FFTW(execute_dft_r2c)(plan_handle plan, real *in, complex_number *out)
{
    if (!executed(plan, in, out))
        next()->execute_dft_r2c(plan, in, out);
}

BIGFFT_API void FFTW(execute_dft_c2r)(plan_handle plan, complex_number *in, real *out)
{
    if (!executed(plan, in, out))
        next()->execute_dft_c2r(plan, in, out);
}

BIGFFT_API void FFTW(execute_r2r)(plan_handle plan, real *in, real *out)
{
    if (!executed(plan, in, out))
        next()->execute_r2r(plan, in, out);
}

BIGFFT_API void FFTW(mpi_execute_dft)(plan_handle plan, complex_number *in, complex_number *out)
{
    if (!executed(plan, in, out))
        next()->mpi_execute_dft(plan, in, out);
}

BIGFFT_API void FFTW(mpi_execute_dft_r2c)(plan_handle plan, real *in, complex_number *out)
{
    if (!executed(plan, in, out))
        next()->mpi_execute_dft_r2c(plan, in, out);
}

BIGFFT_API void FFTW(mpi_execute_dft_c2r)(plan_handle plan, complex_number *in, real *out)
{
    if (!executed(plan, in, out))
        next()->mpi_execute_dft_c2r(plan, in, out);
}

BIGFFT_API void FFTW(mpi_execute_r2r)(plan_handle plan, real *in, real *out)
{
    if (!executed(plan, in, out))
        next()->mpi_execute_r2r(plan, in, out);
}

/* ---- Printing, counting, copying and destroying ---- */

BIGFFT_API void FFTW(fprint_plan)(plan_handle plan, FILE *stream)
{
    const bf_taken_plan *taken = bf_as_taken(plan);
    if (taken)
        bf_print_taken(taken, stream);
    else
        next()->fprint_plan(plan, stream);
}

BIGFFT_API void FFTW(print_plan)(plan_handle plan)
{
    FFTW(fprint_plan)(plan, stdout);
}

BIGFFT_API char *FFTW(sprint_plan)(plan_handle plan)
{
    const bf_taken_plan *taken = bf_as_taken(plan);
    if (!taken)
        return next()->sprint_plan(plan);
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (stream) {
        bf_print_taken(taken, stream);
        fclose(stream);
    }
    return text;
}

BIGFFT_API void FFTW(flops)(plan_handle plan, double *additions, double *multiplications,
                            double *fused)
{
    const bf_taken_plan *taken = bf_as_taken(plan);
    if (taken) {
        *additions = taken->operations.additions;
        *multiplications = taken->operations.multiplications;
        *fused = taken->operations.fused;
    } else {
        next()->flops(plan, additions, multiplications, fused);
    }
}

BIGFFT_API double FFTW(estimate_cost)(plan_handle plan)
{
    const bf_taken_plan *taken = bf_as_taken(plan);
    return taken ? taken->operations.cost : next()->estimate_cost(plan);
}

/* Nothing was measured for a plan of the drop-in, so its cost is the estimate. */
BIGFFT_API double FFTW(cost)(plan_handle plan)
{
    const bf_taken_plan *taken = bf_as_taken(plan);
    return taken ? taken->operations.cost : next()->cost(plan);
}

BIGFFT_API plan_handle FFTW(copy_plan)(plan_handle plan)
{
    bf_taken_plan *taken = bf_as_taken(plan);
    if (!taken)
        return next()->copy_plan(plan);
    taken->handles++;
    return plan;
}

BIGFFT_API void FFTW(destroy_plan)(plan_handle plan)
{
    bf_taken_plan *taken = bf_as_taken(plan);
    if (taken)
        bf_destroy_taken(taken);
    else
        next()->destroy_plan(plan);
}
