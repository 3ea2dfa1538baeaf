/* FFTW-MPI's planners for one precision, and for C or Fortran. The two languages differ only in the
 * functions' names and in the type of the communicator. */
#include "src/fftw/precision.h"

#ifdef BF_FORTRAN
typedef MPI_Fint communicator;
#define PLANNER(name) FFTW(mpi_plan_##name##_f03)
#define C_COMMUNICATOR(comm) MPI_Comm_f2c(comm)
#else
typedef MPI_Comm communicator;
#define PLANNER(name) FFTW(mpi_plan_##name)
#define C_COMMUNICATOR(comm) (comm)
#endif

static plan_handle plan(bf_mpi_problem problem, void *in, void *out, communicator comm,
                        unsigned flags)
{
    problem.precision = PRECISION;
    problem.array[BIGFFT_INPUT] = in;
    problem.array[BIGFFT_OUTPUT] = out;
    problem.comm = C_COMMUNICATOR(comm);
    problem.flags = flags;
    return bf_plan_mpi_problem(&problem, &REAL_FFTW);
}

static bf_mpi_problem many(bf_mpi_planner planner, int dimensions, const ptrdiff_t *n,
                           ptrdiff_t howmany, ptrdiff_t iblock, ptrdiff_t oblock)
{
    return (bf_mpi_problem){.planner = planner,
                            .dimensions = dimensions,
                            .n = n,
                            .howmany = howmany,
                            .block = {iblock, oblock}};
}

/* ---- Complex transforms. A block size of 0 is FFTW_MPI_DEFAULT_BLOCK. ---- */

BIGFFT_API plan_handle PLANNER(many_dft)(int dimensions, const ptrdiff_t *n, ptrdiff_t howmany,
                                         ptrdiff_t iblock, ptrdiff_t oblock, complex_number *in,
                                         complex_number *out, communicator comm, int sign,
                                         unsigned flags)
{
    bf_mpi_problem problem = many(BF_C2C, dimensions, n, howmany, iblock, oblock);
    problem.sign = sign;
    return plan(problem, in, out, comm, flags);
}

BIGFFT_API plan_handle PLANNER(dft)(int dimensions, const ptrdiff_t *n, complex_number *in,
                                    complex_number *out, communicator comm, int sign,
                                    unsigned flags)
{
    return PLANNER(many_dft)(dimensions, n, 1, 0, 0, in, out, comm, sign, flags);
}

BIGFFT_API plan_handle PLANNER(dft_1d)(ptrdiff_t n0, complex_number *in, complex_number *out,
                                       communicator comm, int sign, unsigned flags)
{
    return PLANNER(dft)(1, &n0, in, out, comm, sign, flags);
}

BIGFFT_API plan_handle PLANNER(dft_2d)(ptrdiff_t n0, ptrdiff_t n1, complex_number *in,
                                       complex_number *out, communicator comm, int sign,
                                       unsigned flags)
{
    return PLANNER(dft)(2, (ptrdiff_t[]){n0, n1}, in, out, comm, sign, flags);
}

BIGFFT_API plan_handle PLANNER(dft_3d)(ptrdiff_t n0, ptrdiff_t n1, ptrdiff_t n2, complex_number *in,
                                       complex_number *out, communicator comm, int sign,
                                       unsigned flags)
{
    return PLANNER(dft)(3, (ptrdiff_t[]){n0, n1, n2}, in, out, comm, sign, flags);
}

/* ---- Real to complex ---- */

BIGFFT_API plan_handle PLANNER(many_dft_r2c)(int dimensions, const ptrdiff_t *n, ptrdiff_t howmany,
                                             ptrdiff_t iblock, ptrdiff_t oblock, real *in,
                                             complex_number *out, communicator comm, unsigned flags)
{
    return plan(many(BF_R2C, dimensions, n, howmany, iblock, oblock), in, out, comm, flags);
}

BIGFFT_API plan_handle PLANNER(dft_r2c)(int dimensions, const ptrdiff_t *n, real *in,
                                        complex_number *out, communicator comm, unsigned flags)
{
    return PLANNER(many_dft_r2c)(dimensions, n, 1, 0, 0, in, out, comm, flags);
}

BIGFFT_API plan_handle PLANNER(dft_r2c_2d)(ptrdiff_t n0, ptrdiff_t n1, real *in,
                                           complex_number *out, communicator comm, unsigned flags)
{
    return PLANNER(dft_r2c)(2, (ptrdiff_t[]){n0, n1}, in, out, comm, flags);
}

BIGFFT_API plan_handle PLANNER(dft_r2c_3d)(ptrdiff_t n0, ptrdiff_t n1, ptrdiff_t n2, real *in,
                                           complex_number *out, communicator comm, unsigned flags)
{
    return PLANNER(dft_r2c)(3, (ptrdiff_t[]){n0, n1, n2}, in, out, comm, flags);
}

/* ---- Complex to real ---- */

BIGFFT_API plan_handle PLANNER(many_dft_c2r)(int dimensions, const ptrdiff_t *n, ptrdiff_t howmany,
                                             ptrdiff_t iblock, ptrdiff_t oblock, complex_number *in,
                                             real *out, communicator comm, unsigned flags)
{
    return plan(many(BF_C2R, dimensions, n, howmany, iblock, oblock), in, out, comm, flags);
}

BIGFFT_API plan_handle PLANNER(dft_c2r)(int dimensions, const ptrdiff_t *n, complex_number *in,
                                        real *out, communicator comm, unsigned flags)
{
    return PLANNER(many_dft_c2r)(dimensions, n, 1, 0, 0, in, out, comm, flags);
}

BIGFFT_API plan_handle PLANNER(dft_c2r_2d)(ptrdiff_t n0, ptrdiff_t n1, complex_number *in,
                                           real *out, communicator comm, unsigned flags)
{
    return PLANNER(dft_c2r)(2, (ptrdiff_t[]){n0, n1}, in, out, comm, flags);
}

BIGFFT_API plan_handle PLANNER(dft_c2r_3d)(ptrdiff_t n0, ptrdiff_t n1, ptrdiff_t n2,
                                           complex_number *in, real *out, communicator comm,
                                           unsigned flags)
{
    return PLANNER(dft_c2r)(3, (ptrdiff_t[]){n0, n1, n2}, in, out, comm, flags);
}

/* ---- Real to real ---- */

BIGFFT_API plan_handle PLANNER(many_r2r)(int dimensions, const ptrdiff_t *n, ptrdiff_t howmany,
                                         ptrdiff_t iblock, ptrdiff_t oblock, real *in, real *out,
                                         communicator comm, const fftw_r2r_kind *kinds,
                                         unsigned flags)
{
    bf_mpi_problem problem = many(BF_R2R, dimensions, n, howmany, iblock, oblock);
    problem.kinds = kinds;
    return plan(problem, in, out, comm, flags);
}

BIGFFT_API plan_handle PLANNER(r2r)(int dimensions, const ptrdiff_t *n, real *in, real *out,
                                    communicator comm, const fftw_r2r_kind *kinds, unsigned flags)
{
    return PLANNER(many_r2r)(dimensions, n, 1, 0, 0, in, out, comm, kinds, flags);
}

BIGFFT_API plan_handle PLANNER(r2r_2d)(ptrdiff_t n0, ptrdiff_t n1, real *in, real *out,
                                       communicator comm, fftw_r2r_kind kind0, fftw_r2r_kind kind1,
                                       unsigned flags)
{
    return PLANNER(r2r)(2, (ptrdiff_t[]){n0, n1}, in, out, comm, (fftw_r2r_kind[]){kind0, kind1},
                        flags);
}

BIGFFT_API plan_handle PLANNER(r2r_3d)(ptrdiff_t n0, ptrdiff_t n1, ptrdiff_t n2, real *in,
                                       real *out, communicator comm, fftw_r2r_kind kind0,
                                       fftw_r2r_kind kind1, fftw_r2r_kind kind2, unsigned flags)
{
    return PLANNER(r2r)(3, (ptrdiff_t[]){n0, n1, n2}, in, out, comm,
                        (fftw_r2r_kind[]){kind0, kind1, kind2}, flags);
}

/* ---- Transposes ---- */

BIGFFT_API plan_handle PLANNER(many_transpose)(ptrdiff_t n0, ptrdiff_t n1, ptrdiff_t howmany,
                                               ptrdiff_t block0, ptrdiff_t block1, real *in,
                                               real *out, communicator comm, unsigned flags)
{
    return plan(many(BF_TRANSPOSE, 2, (ptrdiff_t[]){n0, n1}, howmany, block0, block1), in, out,
                comm, flags);
}

BIGFFT_API plan_handle PLANNER(transpose)(ptrdiff_t n0, ptrdiff_t n1, real *in, real *out,
                                          communicator comm, unsigned flags)
{
    return PLANNER(many_transpose)(n0, n1, 1, 0, 0, in, out, comm, flags);
}
