/* Works out a job's problem from its settings and its files. */
#ifndef BF_JOB_PROBLEM_H
#define BF_JOB_PROBLEM_H

#include "core/problem.h"
#include "src/job/settings.h"

/* `input` is null for random numbers. The problem's layouts stay empty, since only a plan knows
 * them. */
bf_status bf_problem_of_job(const bigfft_job *job, const bf_contents *input, bf_problem *problem);

/* The transform that undoes a problem's. */
bf_problem bf_reversed_problem(const bf_problem *problem);

/* What a file of this format holds when it has the problem's output. */
bf_contents bf_output_contents(const bf_problem *problem, bf_format format);

/* Refuses an output file whose format cannot hold the problem's output. */
bf_status bf_check_output(const bigfft_job *job, const bf_problem *problem);

bf_format bf_output_format(const bigfft_job *job);

static inline int bf_axes_of_kind(const bf_shape *shape, bf_axis_kind kind)
{
    int count = 0;
    for (int a = 0; a < shape->axes; a++)
        count += shape->kind[a] == kind;
    return count;
}

static inline int bf_transformed_axes(const bf_shape *shape)
{
    return shape->axes - bf_axes_of_kind(shape, BF_NO_TRANSFORM);
}

static inline bool bf_has_cosine_or_sine(const bf_shape *shape)
{
    return bf_transformed_axes(shape) >
           bf_axes_of_kind(shape, BF_COMPLEX_DFT) + bf_axes_of_kind(shape, BF_REAL_DFT);
}

/* The kind of the elements in the spectrum, or in the time domain. */
static inline bf_element_kind bf_kind_of_domain(const bf_problem *problem, bool spectrum)
{
    bool real = spectrum ? problem->shape.stays_real : bf_is_real(&problem->shape);
    return (bf_element_kind){problem->precision, real ? 1 : 2};
}

#endif
