/* The grey levels of a PGM image that a job writes. */
#ifndef BF_GREY_LEVELS_H
#define BF_GREY_LEVELS_H

#include "src/io/output.h"
#include "src/job/run.h"

/* The level of white in an image that is computed from this input. */
int bf_white_of(const bf_contents *input);

/* Collective. Warns if rounding to the image's grey levels will lose much of the result, of which
 * this rank has `count` real pixels in the run's precision. */
void bf_warn_of_lost_levels(const bf_run *run, const bf_contents *image, const void *pixels,
                            int64_t count);

#endif
