/* Plans for ranks that are not here, made as the library makes them. */
#ifndef TESTS_PAPER_PLANS_H
#define TESTS_PAPER_PLANS_H

#include "sixstep/plan/request.h"
#include "sixstep/plan/soi.h"
#include "sixstep/plan/validator.h"
#include "src/api/describe.h"
#include "src/api/layouts.h"
#include "tests/random_cases.h"

typedef struct {
    random_case transform;
    int ranks, ranks_a_node;
    int64_t device_length; /* cut to what the transform has room for */
    bool matrix_engine;
    const int64_t *input_shares; /* if null, the caller's own shares are drawn */
} paper_job;

typedef struct {
    bigfft_plan front;
    bf_plan plan[2]; /* the prelude, and the plan */
} paper_plan;

static inline void free_paper_plan(paper_plan *made)
{
    free(made->front.borders);
    free(made->front.state);
}

static inline void describe_job(const paper_job *job, bigfft_plan *front)
{
    const random_case *c = &job->transform;
    const int64_t shape[] = {c->rows, c->length};
    bigfft_options *options = options_of_case(c);
    *front = (bigfft_plan){
        .problem.team = {.ranks = job->ranks, .group_ranks = (int)bf_max(job->ranks_a_node, 1)},
        .borders = calloc(2 * ((size_t)job->ranks + 1), sizeof(int64_t))};
    if (bf_describe_problem(front, 1 + c->planar, shape + !c->planar, options))
        fail_msg("%s", bf_message());
    bigfft_options_destroy(options);
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        int64_t *borders = front->borders + side * (job->ranks + 1);
        if (!c->own_shares[side])
            continue;
        if (side == BF_SOURCE && job->input_shares)
            memcpy(borders + 1, job->input_shares, (size_t)job->ranks * sizeof *borders);
        else
            draw_shares(c, side, job->ranks, borders + 1);
        assert_int_equal(bf_take_own_shares(&front->problem, side, borders), BF_OK);
    }
}

/* False if the library would refuse the job. Free the plan in either case. */
static inline bool make_paper_plan(const paper_job *job, paper_plan *made)
{
    describe_job(job, &made->front);
    const bf_problem *problem = &made->front.problem;
    bool soi = job->transform.one_exchange;
    bf_plan_request request =
        bf_request_of(problem, bf_can_share_arrays(problem) ? job->ranks_a_node : 1, BF_MIB);
    if (soi && bf_soi_obstacle(&request, problem->tolerance))
        return false;
    bf_device_room room =
        soi ? bf_soi_device_room(&request, problem->tolerance) : bf_plan_device_room(&request);
    if (job->device_length && room.longest >= 2 && !job->matrix_engine)
        request.device_length = bf_min(job->device_length, bf_pow2(bf_log2(room.longest)));
    if (soi)
        request.segments = bf_soi_segments(&request, problem->tolerance);
    request.offers_all = job->matrix_engine;
    made->plan[1] = bf_plan_make(&request);
    request = bf_request_of(problem, 1, BF_MIB);
    request.segments = made->plan[1].request.segments;
    made->plan[0] = bf_plan_make_prelude(&request);
    return true;
}

#endif
