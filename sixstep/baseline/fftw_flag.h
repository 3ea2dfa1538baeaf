/* A planner flag that FFTW ignores. It tells the drop-in (src/fftw) that an MPI plan is the
 * baseline's, and must be made by the real FFTW. */
#ifndef BF_FFTW_FLAG_H
#define BF_FFTW_FLAG_H

#define BF_FFTW_BASELINE (1U << 26)

#endif
