/* Preloaded into one rank of the command, this makes a serial FFTW plan before bigfft plans, as a
 * user's program might. That rank's FFTW then lacks some threaded solvers, so it can exchange no
 * wisdom with the others, just as on a different processor. */
#include <bigfft.h>

#include <dlfcn.h>
#include <fftw3.h>

int bigfft_plan_create(MPI_Comm comm, int dimensions, const int64_t *shape,
                       const bigfft_options *options, bigfft_plan **plan)
{
    __typeof__(bigfft_plan_create) *real = dlsym(RTLD_NEXT, "bigfft_plan_create");
    fftw_complex data[8];
    fftw_destroy_plan(fftw_plan_dft_1d(8, data, data, FFTW_FORWARD, FFTW_ESTIMATE));
    return real(comm, dimensions, shape, options, plan);
}
