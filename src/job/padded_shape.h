/* The shape of a job that pads or cuts its input. */
#ifndef BF_PADDED_SHAPE_H
#define BF_PADDED_SHAPE_H

#include "core/problem.h"
#include "src/job/settings.h"

/* If a job that pads has one length for each of its --axes, and its input has more axes, the
 * lengths are those of the named axes, as in NumPy. The shape then gets the input's other axes. */
void bf_take_lengths_of_axes(const bigfft_job *job, const bf_contents *input, bf_shape *shape);

/* How the array of a file with these contents becomes the problem's input. */
bf_padding bf_padding_of_problem(const bf_problem *problem, const bf_contents *input);

bool bf_adds_elements(const bf_padding *padding);

/* Refuses padding that has no meaning. */
bf_status bf_check_padding(const bigfft_job *job, const bf_problem *problem,
                           const bf_contents *input);

#endif
