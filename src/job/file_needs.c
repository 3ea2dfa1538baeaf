#include "src/job/file_needs.h"

#include "core/headroom.h"
#include "src/job/prediction.h"
#include "src/job/problem.h"

/* Collective. A rank's part of the free memory, within its limit, on the node where that is least.
 * A tenth is left for what a prediction does not count. */
static int64_t memory_of_rank(const bf_team *team, int64_t limit)
{
    bf_headroom headroom = bf_headroom_read("");
    int64_t bytes = bf_min(headroom.node, headroom.group) / 10 * 9 / team->node_ranks;
    if (limit)
        bytes = bf_min(bytes, limit - bf_resident_bytes());
    MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_INT64_T, MPI_MIN, team->comm);
    return bytes;
}

static bf_status find_problem(const bigfft_job *job, bf_problem *problem)
{
    bf_contents contents;
    bf_status status = bf_input_inspect(bf_input_request_of(job), &contents);
    return status ? status : bf_problem_of_job(job, &contents, problem);
}

static bf_file_need need_of(const bigfft_job *job, const bf_problem *problem, int all_ranks,
                            int64_t rank_bytes)
{
    int ranks = 1;
    while (ranks < all_ranks && bf_predict_memory(job, problem, ranks) > rank_bytes)
        ranks = bf_next_group_size(ranks, all_ranks);
    return (bf_file_need){.bytes = bf_shape_elements(&problem->shape, false) *
                                   bf_kind_bytes(bf_kind_of_domain(problem, false)),
                          .ranks = ranks};
}

/* Each rank reads a part of the headers, and predicts a run of equal problems only once. */
void bf_find_file_needs(const bf_team *team, const bigfft_job *job, const bf_file_list *list,
                        bf_file_need *needs)
{
    int64_t rank_bytes = memory_of_rank(team, job->options->memory_limit);
    bf_range own =
        bf_part((bf_range){0, list->count}, bf_ceil_div(list->count, team->ranks), team->rank);
    bf_file_need latest = {0};
    uint64_t latest_hash = 0;
    for (int64_t i = own.begin; i < own.end; i++) {
        const bigfft_job of_file = bf_job_of_file(job, list, (int)i);
        bf_problem problem;
        if (find_problem(&of_file, &problem)) {
            needs[i].ranks = 1;
            continue;
        }
        if (!latest.ranks || bf_problem_hash(&problem) != latest_hash)
            latest = need_of(&of_file, &problem, team->ranks, rank_bytes);
        latest_hash = bf_problem_hash(&problem);
        needs[i] = latest;
    }
    MPI_Allreduce(MPI_IN_PLACE, needs, 2 * list->count, MPI_INT64_T, MPI_SUM, team->comm);
}
