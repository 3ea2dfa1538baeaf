/* A rule is one way to solve a problem. It adds steps to a plan, and may hand a simpler problem to
 * another rule. Each has a file in this folder, and bf_apply_rules chooses among them. */
#ifndef BF_RULES_H
#define BF_RULES_H

#include "sixstep/plan/builder.h"
#include "sixstep/plan/layouts.h"

/* A problem, and the memories that a rule may use for it. The two sides are one memory if the
 * problem is in place. */
typedef struct {
    bf_problem problem;
    bf_memory memory[BF_SIDES];
    bf_memory spare; /* this work array and those after it are free */
} bf_subproblem;

static inline bf_buffer bf_buffer_of(const bf_plan *plan, const bf_subproblem *sub, bf_side side)
{
    return (bf_buffer){sub->memory[side],
                       bf_grouped(sub->problem.layout[side].distribution, plan->strategy.group),
                       bf_has_real_elements(&sub->problem, side)};
}

/* Puts one side of a subproblem in another memory, in natural order. */
void bf_relocate_side(bf_subproblem *sub, bf_side side, bf_memory memory,
                      bf_distribution distribution);

/* Adds the steps of the first rule that suits the subproblem. */
void bf_apply_rules(bf_plan *plan, const bf_subproblem *sub);

/* Slabs, pencils or any other boxes, with every kind of axis. This rule makes a whole plan, and the
 * second function says whether the plan's problem takes it. */
void bf_rule_pencils(bf_plan *plan);
bool bf_takes_pencil_rule(const bf_plan *plan);

/* Whether the complex DFTs along an axis are too long for tiles. */
bool bf_is_long_axis(const bf_plan *plan, int axis);

/* The remaining rules are for plain DFTs (core/shape.h). This one brings a side that is in boxes to
 * or from the block layout. */
void bf_rule_given_boxes(bf_plan *plan, const bf_subproblem *sub);

/* Two or more axes in slabs, however long, and with all that devices can take of them. */
void bf_rule_multidimensional(bf_plan *plan, const bf_subproblem *sub);

/* The length of the rows that it takes by Bluestein's transform, or 0. */
int64_t bf_length_for_bluestein(const bf_plan *plan);

/* The length of the complex DFTs along an axis: real samples go two at a time if they can. */
int64_t bf_complex_length(const bf_shape *shape, int axis);

/* The other rules are for one axis. This one takes the strategy's segments. */
void bf_rule_one_exchange(bf_plan *plan, const bf_subproblem *sub);

/* Real data. */
void bf_rule_real(bf_plan *plan, const bf_subproblem *sub);

/* Whether real samples can be taken two at a time, because no rank holds half of a pair; and the
 * length of the complex DFT that a 1-D problem comes down to. */
bool bf_is_paired(const bf_problem *problem);
int64_t bf_complex_points(const bf_problem *problem);

/* A complex DFT whose length has a split, or such a DFT of paired real samples. With devices, the
 * latter must be forward. */
void bf_rule_six_step(bf_plan *plan, const bf_subproblem *sub);

/* A complex DFT on one rank, in any dimension, that stays in a device's memory. */
void bf_rule_resident(bf_plan *plan, const bf_subproblem *sub);
bool bf_can_be_resident(const bf_plan *plan, const bf_subproblem *sub);

/* Whether no step so far writes the plan's input, so that the transform could start again. */
bool bf_keeps_input(const bf_plan *plan);

/* Whether DFTs of this length are computed in subpasses, where tiles take up to `longest_tile`. */
bool bf_outgrows_tiles(const bf_plan *plan, int64_t length, int64_t longest_tile);

/* A complex DFT of any length; and the steps that make its filter, once, for so many points. */
void bf_rule_bluestein(bf_plan *plan, const bf_subproblem *sub);
void bf_rule_bluestein_filter(bf_plan *plan, int64_t points);

/* Whether a 1-D problem takes that rule. */
bool bf_needs_bluestein(const bf_problem *problem, const bf_strategy *strategy);

/* Whether a length has a large prime factor, of whose DFTs so many points have too few for the
 * threads of so many ranks. FFTW would compute each of them on one thread. */
bool bf_has_few_prime_dfts(int64_t length, int64_t points, int ranks, const bf_strategy *strategy);

/* A complex DFT on one owner, in two sweeps. The other two functions say whether the rule can solve
 * a problem, and whether its chunks then fit a rank's part of the level-3 cache. */
void bf_rule_two_sweeps(bf_plan *plan, const bf_subproblem *sub);
bool bf_two_sweeps_apply(const bf_problem *problem);
bool bf_two_sweeps_fit(const bf_problem *problem, int64_t level3_bytes);

/* These add the DFTs of a few contiguous rows, for the rule of several axes: by Bluestein's
 * transform, at most once in a plan; or in two passes, which the ranks of one owner divide. The
 * third adds to a prelude the filter that such a plan needs, if any. */
void bf_add_bluestein_rows(bf_plan *plan, int64_t length, int64_t rows, bf_buffer source,
                           bf_buffer target, double scale);
void bf_add_divided_rows(bf_plan *plan, const char *name, int64_t length, int64_t rows,
                         bf_buffer source, bf_buffer target, double scale);
void bf_add_filter_of_rows(bf_plan *prelude, const bf_plan *plan);

/* Moves one side of the plan's problem from a file to its array, or back. The file has the elements
 * in row-major or in column-major order. */
void bf_rule_file(bf_plan *plan, bf_side side, bool column_major, bool fills_array);

#endif
