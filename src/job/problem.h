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

static inline int bf_transformed_axes(const bf_shape *shape)
{
    int count = 0;
    for (int a = 0; a < shape->axes; a++)
        count += shape->kind[a] != BF_NO_TRANSFORM;
    return count;
}

/* The kind of the elements in the spectrum, or in the time domain. */
static inline bf_element_kind bf_kind_of_domain(const bf_problem *problem, bool spectrum)
{
    return (bf_element_kind){problem->precision, bf_is_real(&problem->shape) && !spectrum ? 1 : 2};
}

#endif
