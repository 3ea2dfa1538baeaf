/* Fits a job's files to its problem: the input gets the problem's lengths, and the output is
 * described. */
#ifndef BF_JOB_FILES_H
#define BF_JOB_FILES_H

#include "src/job/run.h"

/* Collective. Makes the open input present the array that the problem transforms, if the job pads
 * or cuts it. Padding with the mean reads the file once. */
bf_status bf_pad_input(const bf_run *run);

/* What the job's output file is to hold. */
bf_contents bf_result_contents(const bf_run *run, bool out_of_core);

#endif
