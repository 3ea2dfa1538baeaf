/* The calls of FFTW's legacy Fortran interface that take a plan, for one precision. That interface
 * has no MPI planners, but programs pass it plans from the modern one. */
#include "src/fftw/precision.h"

BIGFFT_API void LEGACY_FORTRAN(execute)(const plan_handle *plan)
{
    FFTW(execute)(*plan);
}

BIGFFT_API void LEGACY_FORTRAN(execute_dft)(const plan_handle *plan, complex_number *in,
                                            complex_number *out)
{
    FFTW(execute_dft)(*plan, in, out);
}

BIGFFT_API void LEGACY_FORTRAN(execute_dft_r2c)(const plan_handle *plan, real *in,
                                                complex_number *out)
{
    FFTW(execute_dft_r2c)(*plan, in, out);
}

BIGFFT_API void LEGACY_FORTRAN(execute_dft_c2r)(const plan_handle *plan, complex_number *in,
                                                real *out)
{
    FFTW(execute_dft_c2r)(*plan, in, out);
}

BIGFFT_API void LEGACY_FORTRAN(execute_r2r)(const plan_handle *plan, real *in, real *out)
{
    FFTW(execute_r2r)(*plan, in, out);
}

BIGFFT_API void LEGACY_FORTRAN(print_plan)(const plan_handle *plan)
{
    FFTW(print_plan)(*plan);
    fflush(stdout);
}

BIGFFT_API void LEGACY_FORTRAN(flops)(const plan_handle *plan, double *additions,
                                      double *multiplications, double *fused)
{
    FFTW(flops)(*plan, additions, multiplications, fused);
}

BIGFFT_API void LEGACY_FORTRAN(estimate_cost)(double *cost, const plan_handle *plan)
{
    *cost = FFTW(estimate_cost)(*plan);
}

BIGFFT_API void LEGACY_FORTRAN(cost)(double *cost, const plan_handle *plan)
{
    *cost = FFTW(cost)(*plan);
}

BIGFFT_API void LEGACY_FORTRAN(destroy_plan)(const plan_handle *plan)
{
    FFTW(destroy_plan)(*plan);
}
