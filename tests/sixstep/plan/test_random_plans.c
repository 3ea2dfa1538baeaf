/* The validator passes random plans, on every rank.
 *
 * Usage: test_random_plans [PLANS [SEED [FIRST]]] */
#include "sixstep/plan/print.h"
#include "tests/sixstep/plan/paper_plans.h"

static int64_t plans = 10000, seed = 1, first_plan;

static void check_plan(const paper_job *job, int64_t number, const paper_plan *made,
                       const bf_plan *plan)
{
    if (!validate_everywhere(made, plan))
        return;
    bf_local_plan local = local_plan_of(made, plan, 0);
    bf_plan_print(&local, stderr);
    fail_msg("plan %ld, of %s, on %d ranks, %d to an owner: %s", number,
             text_of_case(&job->transform), job->ranks, plan->strategy.group, bf_message());
}

/* Returns false for a job that the library refuses. Some jobs also read or write a file. */
static bool check_job(const paper_job *job, int64_t number)
{
    static paper_plan made;
    bool accepted = make_paper_plan(job, &made);
    if (accepted) {
        check_plan(job, number, &made, &made.prelude);
        check_plan(job, number, &made, &made.plan);
    }
    if (accepted && !draw(4)) {
        bf_plan transfer;
        int64_t kind = draw(8);
        assert_int_equal(bf_plan_make_file_transfer(&made.front.problem, kind & 1, kind & 2,
                                                    kind & 4, job->transform.limits, &transfer),
                         BF_OK);
        check_plan(job, number, &made, &transfer);
        bf_plan_release(&transfer);
    }
    free_paper_plan(&made);
    return accepted;
}

static paper_job draw_job(int64_t most_points, int nodes, int ranks_a_node)
{
    paper_job job = {.ranks = nodes * ranks_a_node, .ranks_a_node = ranks_a_node};
    job.transform = draw_case(most_points, job.ranks);
    job.device_length = draw(3) ? 0 : bf_pow2(1 + (int)draw(20));
    job.offload = (bf_offload){.may_stage = draw(2), .has_room = draw(4)};
    if (!draw(4)) {
        job.offload.block_elements = bf_pow2(4 + (int)draw(21));
        job.offload.resident_elements = draw(2) * most_points;
    }
    job.threads = DRAW(int, 1, 1, 4, 128);
    job.own_arrays = !draw(3);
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
        int axes = c->outer_axes + 1;
        for (int a = 0; a < c->outer_axes; a++)
            c->outer[a] = bf_pow2(40 / axes);
        c->length = bf_pow2(40 - 40 / axes * c->outer_axes);
        c->limits = (bf_limits){0};
        bool cosine_line = !c->outer_axes && (*c->kinds || *c->modes);
        done += !cosine_line && !c->fields && check_job(&job, number);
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
