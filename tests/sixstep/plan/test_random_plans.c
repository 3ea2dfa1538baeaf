/* The validator passes random plans, on every rank.
 *
 * Usage: test_random_plans [PLANS [SEED [FIRST]]] */
#include "tests/sixstep/plan/paper_plans.h"

static int64_t plans = 10000, seed = 1, first_plan;

/* Neighbouring holders get different copies of the plan, as ranks have, so that their messages are
 * compared. */
static bf_status validate_everywhere(const paper_plan *made)
{
    const bf_plan_request *request = &made->plan[1].request;
    const bf_plan copies[2][2] = {{made->plan[0], made->plan[0]}, {made->plan[1], made->plan[1]}};
    const bf_plan **of_rank = calloc((size_t)request->ranks, sizeof(const bf_plan *));
    bf_status status = bf_validate_data_flow(&made->plan[0], &made->plan[1]);
    for (int p = 0; p < 2; p++) {
        for (int rank = 0; rank < request->ranks; rank++)
            of_rank[rank] = &copies[p][rank / request->group % 2];
        for (int rank = 0; rank < request->ranks && !status && made->plan[p].stages; rank++) {
            bf_plan_buffers buffers = bf_plan_buffers_of(made->plan, 2, rank);
            if (!(status = bf_validate_rank(&made->plan[p], rank, &buffers)))
                status = bf_validate_messages(of_rank, rank);
        }
    }
    free(of_rank);
    return status;
}

/* Returns false for a job that the library refuses. */
static bool check_job(const paper_job *job, int64_t number)
{
    static paper_plan made;
    bool accepted = make_paper_plan(job, &made);
    if (accepted && validate_everywhere(&made)) {
        const random_case *c = &job->transform;
        bf_plan_print(&made.plan[1], stderr);
        fail_msg(
            "plan %ld, of %ld x %ld on %d ranks, %d to a holder, real %d, inverse %d, in place "
            "%d, layouts %d and %d, own shares %d and %d: %s",
            number, c->rows, c->length, job->ranks, made.plan[1].request.group, c->real, c->inverse,
            c->in_place, c->layout[0], c->layout[1], c->own_shares[0], c->own_shares[1],
            bf_message());
    }
    free_paper_plan(&made);
    return accepted;
}

static paper_job draw_job(int64_t most_points, int nodes, int ranks_a_node)
{
    paper_job job = {.ranks = nodes * ranks_a_node, .ranks_a_node = ranks_a_node};
    job.transform = draw_case(most_points, job.ranks);
    job.device_length = draw(3) ? 0 : bf_pow2(1 + (int)draw(20));
    job.matrix_engine = !draw(10);
    return job;
}

static void random_plans_are_sound(void **state)
{
    int64_t number = first_plan;
    for (int64_t done = 0; done < plans; number++) {
        seed_draws((uint64_t)seed, (uint64_t)number);
        int nodes = 1 + (int)draw(draw(20) ? 7 : 24), ranks_a_node = DRAW(int, 1, 1, 1, 2, 3, 4);
        paper_job job = draw_job(bf_pow2(4 + (int)draw(draw(20) ? 20 : 40)), nodes, ranks_a_node);
        done += check_job(&job, number);
    }
    print_message("%ld plans are sound; %ld more were refused\n", plans,
                  number - first_plan - plans);
}

/* One for every 20000 of the others. */
static void plans_of_2_to_40_points_on_thousands_of_ranks_are_sound(void **state)
{
    for (int64_t done = 0, number = first_plan; done < bf_ceil_div(plans, 20000); number++) {
        seed_draws((uint64_t)seed + 1000, (uint64_t)number);
        int nodes = DRAW(int, 256, 257, 500, 512), ranks_a_node = DRAW(int, 4, 8);
        paper_job job = draw_job(bf_pow2(40), nodes, ranks_a_node);
        random_case *c = &job.transform;
        c->rows = c->rows ? bf_pow2(20) : 0;
        c->length = c->rows ? bf_pow2(20) : bf_pow2(40);
        c->limits = (bf_limits){0};
        done += check_job(&job, number);
    }
    print_message("%ld plans of 2^40 points are sound\n", bf_ceil_div(plans, 20000));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_plans_are_sound),
        cmocka_unit_test(plans_of_2_to_40_points_on_thousands_of_ranks_are_sound),
    };
    int64_t *const arguments[] = {&plans, &seed, &first_plan};
    for (int i = 1; i < argc && i <= BF_COUNT(arguments); i++)
        *arguments[i - 1] = strtoll(argv[i], NULL, 10);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
