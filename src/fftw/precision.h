/* FFTW's names and types for the precision whose reals have BF_REAL_BYTES. */
#ifndef BF_DROP_IN_PRECISION_H
#define BF_DROP_IN_PRECISION_H

#include "src/fftw/plan.h"

#if BF_REAL_BYTES == 8
typedef double real;
#define FFTW(name) fftw_##name
#define FFTW_PREFIX "fftw_"
#define LEGACY_FORTRAN(name) dfftw_##name##_
#define PRECISION BIGFFT_DOUBLE
#define REAL_FFTW bf_real_fftw_double
#else
typedef float real;
#define FFTW(name) fftwf_##name
#define FFTW_PREFIX "fftwf_"
#define LEGACY_FORTRAN(name) sfftw_##name##_
#define PRECISION BIGFFT_SINGLE
#define REAL_FFTW bf_real_fftw_single
#endif

typedef FFTW(complex) complex_number;
typedef FFTW(plan) plan_handle;

#endif
