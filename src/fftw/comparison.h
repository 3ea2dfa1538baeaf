/* Finds the problems on which FFTW is faster than bigfft, so that the drop-in leaves them alone. */
#ifndef BF_DROP_IN_COMPARISON_H
#define BF_DROP_IN_COMPARISON_H

#include "src/fftw/layout.h"
#include "src/fftw/plan.h"

/* Whether the problem is too large to time, and has an axis for which bigfft's kernels lack a
 * butterfly. bigfft would copy each of those lines for FFTW, which does better on its own. */
bool bf_is_large_and_not_smooth(const bf_mpi_problem *problem);

/* Collective. FFTW's straight-line code can win on data that fits the caches. So if the program
 * asks for a measured plan of such a problem, this makes FFTW's and times both. The data in the
 * arrays is kept. */
bool bf_fftw_measures_faster(const bf_mpi_problem *problem, const bf_mpi_layout *layout,
                             const bf_taken_plan *taken, const bf_real_fftw *fftw);

#endif
