/* Keeps bigfft from starting FFTW's threads behind the program's back.
 *
 * bigfft calls fftw_init_threads before it makes a serial plan in double precision. That adds
 * algorithms to FFTW's planner, which then refuses all wisdom that was written without them. */
#include "src/fftw/plan.h"

#include <dlfcn.h>

BIGFFT_API int fftw_init_threads(void)
{
    int (*next)(void) = dlsym(RTLD_NEXT, "fftw_init_threads");
    return bf_is_inside_bigfft() || next();
}
