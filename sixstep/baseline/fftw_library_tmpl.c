/* The calls into FFTW for the precision whose reals have BF_REAL_BYTES. */
#include "sixstep/baseline/fftw_library.h"

#include <fftw3.h>

#if BF_REAL_BYTES == 8
#define FFTW(name) fftw_##name
#define LIBRARY bf_fftw_double
#define WISDOM_SUFFIX ""
#else
#define FFTW(name) fftwf_##name
#define LIBRARY bf_fftw_single
#define WISDOM_SUFFIX ".single"
#endif

static int sign_of(const bf_fftw_transform *transform)
{
    return transform->inverse ? FFTW_BACKWARD : FFTW_FORWARD;
}

static void list_r2r_kinds(const bf_fftw_transform *transform, FFTW(r2r_kind) kinds[BF_MAX_AXES])
{
    static const FFTW(r2r_kind) names[BF_AXIS_KINDS] = {
        [BF_DCT1] = FFTW_REDFT00, [BF_DCT2] = FFTW_REDFT10, [BF_DCT3] = FFTW_REDFT01,
        [BF_DCT4] = FFTW_REDFT11, [BF_DST1] = FFTW_RODFT00, [BF_DST2] = FFTW_RODFT10,
        [BF_DST3] = FFTW_RODFT01, [BF_DST4] = FFTW_RODFT11, [BF_R2HC] = FFTW_R2HC,
        [BF_HC2R] = FFTW_HC2R,    [BF_DHT] = FFTW_DHT};
    for (int a = 0; a < transform->axes; a++) {
        bf_axis_kind kind = transform->kind[a];
        kinds[a] = names[transform->inverse ? bf_inverse_kind(kind) : kind];
    }
}

static void *plan_local(const bf_fftw_transform *transform, int64_t count, void *input,
                        void *output, unsigned flags)
{
    int rank = transform->axes;
    FFTW(iodim64) axes[BF_MAX_AXES];
    ptrdiff_t stride[BF_SIDES] = {transform->howmany, transform->howmany};
    for (int a = rank - 1; a >= 0; a--) {
        axes[a] = (FFTW(iodim64)){transform->length[a], stride[BF_SOURCE], stride[BF_TARGET]};
        for (bf_side side = BF_SOURCE; side < BF_SIDES; side++)
            stride[side] *= bf_fftw_bins(transform, a);
        /* A padded row has room for two reals for each of its bins. */
        if (transform->kind[a] == BF_REAL_DFT)
            stride[transform->inverse ? BF_TARGET : BF_SOURCE] *= 2;
    }
    FFTW(iodim64)
    loops[] = {{count, stride[BF_SOURCE], stride[BF_TARGET]}, {transform->howmany, 1, 1}};
    bf_axis_kind last = bf_fftw_last_kind(transform);
    if (last == BF_COMPLEX_DFT)
        return FFTW(plan_guru64_dft)(rank, axes, 2, loops, input, output, sign_of(transform),
                                     flags);
    if (last == BF_REAL_DFT && transform->inverse)
        return FFTW(plan_guru64_dft_c2r)(rank, axes, 2, loops, input, output, flags);
    if (last == BF_REAL_DFT)
        return FFTW(plan_guru64_dft_r2c)(rank, axes, 2, loops, input, output, flags);
    FFTW(r2r_kind) kinds[BF_MAX_AXES];
    list_r2r_kinds(transform, kinds);
    return FFTW(plan_guru64_r2r)(rank, axes, 2, loops, input, output, kinds, flags);
}

static void print_plan(void *plan, FILE *stream)
{
    FFTW(fprint_plan)(plan, stream);
}

static void destroy_plan(void *plan)
{
    FFTW(destroy_plan)(plan);
}

#ifdef BF_HAVE_FFTW_MPI
#include "sixstep/baseline/fftw_flag.h"

#include <fftw3-mpi.h>

static void *plan_distributed(const bf_fftw_transform *transform, void *input, void *output,
                              MPI_Comm comm, unsigned flags)
{
    int rank = transform->axes;
    const ptrdiff_t *n = transform->length, howmany = transform->howmany;
    const ptrdiff_t block = FFTW_MPI_DEFAULT_BLOCK;
    flags |= BF_FFTW_BASELINE;
    flags |= transform->transposed[BF_SOURCE] ? FFTW_MPI_TRANSPOSED_IN : 0;
    flags |= transform->transposed[BF_TARGET] ? FFTW_MPI_TRANSPOSED_OUT : 0;
    bf_axis_kind last = bf_fftw_last_kind(transform);
    if (last == BF_COMPLEX_DFT)
        return FFTW(mpi_plan_many_dft)(rank, n, howmany, block, block, input, output, comm,
                                       sign_of(transform), flags);
    if (last == BF_REAL_DFT && transform->inverse)
        return FFTW(mpi_plan_many_dft_c2r)(rank, n, howmany, block, block, input, output, comm,
                                           flags);
    if (last == BF_REAL_DFT)
        return FFTW(mpi_plan_many_dft_r2c)(rank, n, howmany, block, block, input, output, comm,
                                           flags);
    FFTW(r2r_kind) kinds[BF_MAX_AXES];
    list_r2r_kinds(transform, kinds);
    return FFTW(mpi_plan_many_r2r)(rank, n, howmany, block, block, input, output, comm, kinds,
                                   flags);
}

static void execute_distributed(const bf_fftw_transform *transform, void *plan, void *input,
                                void *output)
{
    bf_axis_kind last = bf_fftw_last_kind(transform);
    if (last == BF_COMPLEX_DFT)
        FFTW(mpi_execute_dft)(plan, input, output);
    else if (last == BF_REAL_DFT && transform->inverse)
        FFTW(mpi_execute_dft_c2r)(plan, input, output);
    else if (last == BF_REAL_DFT)
        FFTW(mpi_execute_dft_r2c)(plan, input, output);
    else
        FFTW(mpi_execute_r2r)(plan, input, output);
}
#endif

const bf_fftw_library LIBRARY = {
    .wisdom_suffix = WISDOM_SUFFIX,
    .init_threads = FFTW(init_threads),
    .planner_nthreads = FFTW(planner_nthreads),
    .plan_with_nthreads = FFTW(plan_with_nthreads),
    .set_timelimit = FFTW(set_timelimit),
    .import_wisdom_from_filename = FFTW(import_wisdom_from_filename),
    .import_wisdom_from_string = FFTW(import_wisdom_from_string),
    .export_wisdom_to_string = FFTW(export_wisdom_to_string),
    .plan_local = plan_local,
    .print_plan = print_plan,
    .destroy_plan = destroy_plan,
#ifdef BF_HAVE_FFTW_MPI
    .mpi_init = FFTW(mpi_init),
    .plan_distributed = plan_distributed,
    .execute_distributed = execute_distributed,
#endif
};
