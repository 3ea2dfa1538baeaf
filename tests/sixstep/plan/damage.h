/* One plan at a time, which a test makes sound, damages, and hands to the validator. */
#ifndef TESTS_DAMAGE_H
#define TESTS_DAMAGE_H

#include "tests/sixstep/plan/paper_plans.h"

enum { MOST_RANKS = 4 };

static paper_plan made;
static bf_plan *const plan = &made.plan;
static bf_local_plan locals[MOST_RANKS];

static inline void release_locals(void)
{
    for (int rank = 0; rank < MOST_RANKS; rank++)
        bf_local_plan_release(&locals[rank]);
}

static inline bf_status validate(void)
{
    uint64_t balance = 0;
    bf_status status = bf_validate_plan(plan, &made.prelude);
    for (int rank = 0; rank < bf_plan_ranks(plan) && !status; rank++) {
        if (!locals[rank].step)
            locals[rank] = local_plan_of(&made, plan, rank);
        status = bf_validate_local_plan(&locals[rank]);
        balance += bf_message_balance(&locals[rank]);
    }
    return status ? status : bf_validate_balance(balance);
}

/* Makes a sound plan, and returns its first pass of that name. */
static inline bf_step *sound(paper_job job, const char *name)
{
    release_locals();
    free_paper_plan(&made);
    assert_true(make_paper_plan(&job, &made));
    assert_int_equal(validate(), BF_OK);
    release_locals();
    bf_step *step = plan->step;
    while (step->kind != BF_PASS || strcmp(step->name, name) != 0)
        assert_true(++step < plan->step + plan->steps);
    return step;
}

/* A rank's local form of a step. */
static inline bf_local_step *on_rank(int rank, const bf_step *step)
{
    assert_int_equal(validate(), BF_OK);
    return &locals[rank].step[step - plan->step];
}

static inline void assert_rejected(const char *cause)
{
    assert_int_equal(validate(), BF_FAILED);
    assert_contains(bf_message(), cause);
}

static inline void remove_steps(bf_step *step, int count)
{
    plan->steps -= count;
    memmove(step, step + count, (size_t)(plan->step + plan->steps - step) * sizeof *step);
}

#endif
