/* A problem says what is to be computed, and nothing about the resources that compute it. */
#ifndef BF_PROBLEM_H
#define BF_PROBLEM_H

#include "core/layout.h"
#include "core/pass.h"
#include "core/shape.h"

typedef struct {
    bf_shape shape;
    bf_layout layout[BF_SIDES]; /* each rank is an owner */
    bf_precision precision;
    bool inverse, in_place, overwrite_input;
    double scale, tolerance;
    int grid_columns; /* if set, any pencils are on a grid of ranks with so many columns */
} bf_problem;

/* Whether the elements of the input or the output are real samples. */
static inline bool bf_has_real_elements(const bf_problem *problem, bf_side side)
{
    return problem->shape.stays_real ||
           (bf_is_real(&problem->shape) && side != bf_spectrum_side(problem->inverse));
}

static inline int64_t bf_side_element_bytes(const bf_problem *problem, bf_side side)
{
    return bf_element_bytes(problem->precision) / (bf_has_real_elements(problem, side) ? 2 : 1);
}

static inline int64_t bf_spectrum_bytes(const bf_problem *problem)
{
    return bf_shape_elements(&problem->shape, true) *
           bf_side_element_bytes(problem, bf_spectrum_side(problem->inverse));
}

/* Equal problems have equal hashes on every rank. */
uint64_t bf_problem_hash(const bf_problem *problem);

#endif
