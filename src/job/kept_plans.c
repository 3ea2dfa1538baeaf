#include "src/job/kept_plans.h"

static void move_plans(bf_benchmark_case *from, bf_benchmark_case *to)
{
    *to = (bf_benchmark_case){.algorithm = from->algorithm,
                              .plan = from->plan,
                              .reverse_plan = from->reverse_plan,
                              .input = from->input,
                              .output = from->output,
                              .owns_arrays = from->owns_arrays};
    from->plan = from->reverse_plan = NULL;
    from->owns_arrays = false;
}

/* Files that share their settings differ in placement only where two arrays did not fit. */
static bool is_kept(const bf_kept_plans *kept, bf_problem problem)
{
    problem.in_place = kept->problem.in_place;
    return kept->benchmark.plan && bf_problem_hash(&problem) == bf_problem_hash(&kept->problem);
}

bool bf_take_kept_plans(bf_run *run, bf_benchmark_case *benchmark)
{
    bf_kept_plans *kept = run->kept;
    if (!kept)
        return false;
    kept->reused = is_kept(kept, run->problem);
    if (kept->reused) {
        run->problem = kept->problem;
        move_plans(&kept->benchmark, benchmark);
    }
    bf_release_kept_plans(kept);
    return kept->reused;
}

void bf_keep_plans(const bf_run *run, bf_benchmark_case *benchmark, bf_status status)
{
    if (!run->kept || !benchmark->plan || (status != BF_OK && status != BF_INVALID))
        return;
    run->kept->problem = run->problem;
    move_plans(benchmark, &run->kept->benchmark);
}

void bf_release_kept_plans(bf_kept_plans *kept)
{
    bf_case_release(&kept->benchmark);
}
