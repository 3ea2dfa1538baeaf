#include "src/cli/imbalance.h"

#include <string.h>

static json_t *spread_of(const bf_job *job, double seconds)
{
    struct {
        double seconds;
        int rank;
    } most = {.seconds = seconds};
    char node[MPI_MAX_PROCESSOR_NAME] = "";
    double least, sum;
    int ranks, length;
    MPI_Comm_rank(job->comm, &most.rank);
    MPI_Comm_size(job->comm, &ranks);
    MPI_Get_processor_name(node, &length);
    MPI_Allreduce(&seconds, &least, 1, MPI_DOUBLE, MPI_MIN, job->comm);
    MPI_Allreduce(&seconds, &sum, 1, MPI_DOUBLE, MPI_SUM, job->comm);
    MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_DOUBLE_INT, MPI_MAXLOC, job->comm);
    MPI_Bcast(node, sizeof node, MPI_CHAR, most.rank, job->comm);
    return json_pack("{sf sf sf si ss}", "min", least, "mean", sum / ranks, "max", most.seconds,
                     "rank", most.rank, "node", node);
}

/* A straggler waits least, so it is found by the time that it works. */
json_t *bf_describe_imbalance(const bf_job *job, const bf_benchmark_case *contender)
{
    json_t *phases = json_object(), *spreads = json_object();
    double working = 0;
    for (int p = 0; p < bigfft_phase_count(contender->plan) && p < BF_REPORTED_PHASES; p++) {
        const char *name = bigfft_phase_name(contender->plan, p);
        double seconds = contender->phase_seconds[p] / contender->runs;
        json_t *spread = spread_of(job, seconds);
        json_object_set(phases, name, json_object_get(spread, "max"));
        json_object_set_new(spreads, name, spread);
        working += strcmp(name, "wait") == 0 || strcmp(name, "alltoall") == 0 ? 0 : seconds;
    }
    json_t *work = spread_of(job, working);
    return json_pack("{so so sO so}", "phases", phases, "phase_spread", spreads, "slowest_node",
                     json_object_get(work, "node"), "work_spread", work);
}
