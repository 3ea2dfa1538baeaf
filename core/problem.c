#include "core/problem.h"

#include "core/hash.h"

uint64_t bf_problem_hash(const bf_problem *problem)
{
    uint64_t hash = bf_hash(&problem->scale, sizeof problem->scale);
    hash = bf_hash_more(hash, &problem->tolerance, sizeof problem->tolerance);
    hash =
        BF_HASH_NUMBERS(hash, problem->precision, problem->inverse, problem->in_place,
                        problem->overwrite_input, problem->grid_columns, problem->shape.stays_real);
    for (int a = 0; a < problem->shape.axes; a++)
        hash = BF_HASH_NUMBERS(hash, problem->shape.length[a], problem->shape.kind[a],
                               problem->shape.modes[a]);
    for (const bf_layout *side = problem->layout; side < problem->layout + BF_SIDES; side++)
        hash = bf_distribution_hash(BF_HASH_NUMBERS(hash, side->transposed), &side->distribution);
    return hash;
}
