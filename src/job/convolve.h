/* Drives a job that convolves a file with a kernel. */
#ifndef BF_CONVOLVE_H
#define BF_CONVOLVE_H

#include "src/job/run.h"

/* Collective. The arguments are those of bf_run_transform. */
bf_status bf_run_convolution(const bf_run *run, char **report, bool *wrong);

#endif
