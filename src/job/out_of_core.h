/* Transforms a file that does not fit in memory, panel by panel; see sixstep/plan/out_of_core.h. */
#ifndef BF_JOB_OUT_OF_CORE_H
#define BF_JOB_OUT_OF_CORE_H

#include "src/job/benchmark_case.h"
#include "src/job/saved_work.h"

/* The flag that keeps a job in memory, or null. */
const char *bf_obstacle_to_out_of_core(const bigfft_job *job);

/* Collective. Resumes the saved work, or starts afresh. The output is then ready to be published,
 * and the case has the times and the verdict. */
bf_status bf_transform_out_of_core(bf_run *run, bf_saved_work *work, bf_output *output,
                                   bf_benchmark_case *benchmark);

#endif
