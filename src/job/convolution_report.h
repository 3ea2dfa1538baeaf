/* The report of a job that convolves. Its record describes the padded transforms as one run, and
 * has the key "convolution" for the arrays, the mode and the method. */
#ifndef BF_CONVOLUTION_REPORT_H
#define BF_CONVOLUTION_REPORT_H

#include "src/job/benchmark_case.h"

/* Collective. `all` has the sums over the run's transforms. */
bf_status bf_report_convolution(const bf_run *run, bf_benchmark_case all,
                                const bigfft_convolution *convolution, char **report);

#endif
