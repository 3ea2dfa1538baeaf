/* Drives a job that filters an image: it transforms the image, sets the bins outside a range of
 * radii to zero, and transforms back. */
#ifndef BF_FILTER_H
#define BF_FILTER_H

#include "src/job/run.h"

/* Collective. The arguments are those of bf_run_transform. */
bf_status bf_run_filter(const bf_run *run, char **report, bool *wrong);

#endif
