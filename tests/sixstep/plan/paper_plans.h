/* Plans for ranks that are not here, made as the library makes them. */
#ifndef TESTS_PAPER_PLANS_H
#define TESTS_PAPER_PLANS_H

#include "sixstep/plan/segment_choice.h"
#include "sixstep/plan/validator/validator.h"
#include "src/api/describe.h"
#include "src/api/layouts.h"
#include "tests/random_cases.h"

typedef struct {
    random_case transform;
    int ranks, ranks_a_node;
    int64_t device_length; /* it is cut to what the transform has room for */
    int threads;
    bool own_arrays;
    bf_offload offload;          /* all of it but the length */
    const int64_t *input_shares; /* if null, the caller's own shares are drawn */
} paper_job;

typedef struct {
    bigfft_plan front;
    bf_plan prelude, plan;
    bf_sizes device_lengths;
} paper_plan;

static inline void free_paper_plan(paper_plan *made)
{
    bf_plan_release(&made->prelude);
    bf_plan_release(&made->plan);
    free(made->front.borders);
    free(made->front.boxes);
    free(made->front.state);
    made->front = (bigfft_plan){0};
}

static inline void describe_job(const paper_job *job, bigfft_plan *front)
{
    const random_case *c = &job->transform;
    int64_t shape[BIGFFT_MAX_DIMENSIONS];
    size_t ranges = (size_t)job->ranks * BIGFFT_MAX_DIMENSIONS;
    bigfft_options *options = options_of_case(c);
    *front = (bigfft_plan){.resources.team = {.ranks = job->ranks},
                           .borders = calloc(2 * ((size_t)job->ranks + 1), sizeof(int64_t)),
                           .boxes = calloc(4 * ranges, sizeof(bf_range))};
    if (bf_describe_problem(front, shape_of_case(c, shape), shape, options))
        fail_msg("%s", bf_message());
    bigfft_options_destroy(options);
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        int64_t *borders = front->borders + side * (job->ranks + 1);
        bf_range *boxes = front->boxes + side * ranges;
        if (c->shares[side] == OWN_BOXES) {
            draw_boxes(c, side, job->ranks, boxes);
            assert_int_equal(bf_take_own_boxes(&front->problem, side, boxes, 0, borders), BF_OK);
        } else if (c->shares[side] == OWN_SHARES) {
            if (side == BF_SOURCE && job->input_shares)
                memcpy(borders + 1, job->input_shares, (size_t)job->ranks * sizeof *borders);
            else
                draw_shares(c, side, job->ranks, borders + 1);
            assert_int_equal(bf_take_own_shares(&front->problem, side, borders), BF_OK);
        }
        if (c->has_ghosts[side]) {
            draw_ghosts(c, job->ranks, boxes + 2 * ranges);
            bf_take_ghost_cells(&front->problem, side, boxes + 2 * ranges);
        }
    }
}

/* False if the library would refuse the job. Free the plan in either case. */
static inline bool make_paper_plan(const paper_job *job, paper_plan *made)
{
    describe_job(job, &made->front);
    const bf_problem *problem = &made->front.problem;
    const bf_limits limits = job->transform.limits;
    bool soi = job->transform.one_exchange;
    if (soi && bf_soi_obstacle(problem))
        return false;
    int group = (int)bf_max(job->ranks_a_node, 1), threads = (int)bf_max(job->threads, 1);
    const bf_hardware hardware = {threads, threads * BF_MIB,  threads * 4 * BF_MIB, group,
                                  group,   job->ranks / group};
    bool shares = !job->own_arrays && bf_can_share_arrays(problem);
    bf_strategy strategy = bf_cpu_strategy(problem, &hardware, shares, limits);
    bf_strategy alone = bf_cpu_strategy(problem, &hardware, false, limits);
    bf_device_room room = soi ? bf_soi_device_room(problem) : bf_plan_device_room(problem, &alone);
    strategy.offload = job->offload;
    if (job->device_length && room.longest >= 2 && !job->offload.block_elements)
        strategy.offload.length = bf_min(job->device_length, bf_pow2(bf_log2(room.longest)));
    if (soi)
        strategy.segments = alone.segments = bf_soi_segments(problem, strategy.offload.length);
    made->device_lengths =
        (bf_sizes){strategy.offload.length ? 2 : 0, {strategy.offload.length, 2}};
    assert_int_equal(bf_plan_make(problem, &strategy, &made->plan), BF_OK);
    assert_int_equal(bf_plan_make_prelude(problem, &alone, &made->prelude), BF_OK);
    return true;
}

static inline bf_local_plan local_plan_of(const paper_plan *made, const bf_plan *plan, int rank)
{
    bf_local_plan local;
    assert_int_equal(bf_local_plan_make(plan, rank, &made->device_lengths, &local), BF_OK);
    return local;
}

/* All of the validator, on every rank. */
static inline bf_status validate_everywhere(const paper_plan *made, const bf_plan *plan)
{
    uint64_t balance = 0;
    bf_status status = bf_validate_plan(plan, plan == &made->plan ? &made->prelude : NULL);
    for (int rank = 0; rank < bf_plan_ranks(plan) && !status && plan->steps; rank++) {
        bf_local_plan local = local_plan_of(made, plan, rank);
        status = bf_validate_local_plan(&local);
        balance += bf_message_balance(&local);
        bf_local_plan_release(&local);
    }
    return status ? status : bf_validate_balance(balance);
}

#endif
