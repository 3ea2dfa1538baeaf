/* Opens the three files of a job that convolves, and works out the shapes and the type. */
#ifndef BF_CONVOLUTION_FILES_H
#define BF_CONVOLUTION_FILES_H

#include "src/io/output.h"
#include "src/job/run.h"

typedef struct {
    bf_input input, kernel;
    bf_output output;
    /* For each bigfft_side, the problem whose time domain has that array's shape and type. */
    bf_problem problem[BIGFFT_KERNEL + 1];
} bf_convolution_files;

/* Collective. The files must start as zeros. Close them after a failure too. */
bf_status bf_convolution_files_open(bf_convolution_files *files, const bf_run *run);
void bf_convolution_files_close(bf_convolution_files *files);

#endif
