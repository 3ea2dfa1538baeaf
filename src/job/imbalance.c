#include "src/job/imbalance.h"

#include <string.h>

/* Collective. The least, the mean and the most of the ranks' times, and where the most is. */
static json_t *time_over_ranks(const bf_run *run, double seconds)
{
    struct {
        double seconds;
        int rank;
    } most = {.seconds = seconds};
    char node[MPI_MAX_PROCESSOR_NAME] = "";
    double least, sum;
    int ranks, length;
    MPI_Comm_rank(run->comm, &most.rank);
    MPI_Comm_size(run->comm, &ranks);
    MPI_Get_processor_name(node, &length);
    MPI_Allreduce(&seconds, &least, 1, MPI_DOUBLE, MPI_MIN, run->comm);
    MPI_Allreduce(&seconds, &sum, 1, MPI_DOUBLE, MPI_SUM, run->comm);
    MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_DOUBLE_INT, MPI_MAXLOC, run->comm);
    MPI_Bcast(node, sizeof node, MPI_CHAR, most.rank, run->comm);
    return json_pack("{sf sf sf si ss}", "min", least, "mean", sum / ranks, "max", most.seconds,
                     "rank", most.rank, "node", node);
}

/* The slowest node is the one with the most compute time. The others show that time as waiting. */
json_t *bf_describe_phases(const bf_run *run, const bf_phases *own)
{
    json_t *phases = json_object(), *by_phase = json_object();
    double working = 0;
    for (int p = 0; p < own->count; p++) {
        const char *name = own->name[p];
        double seconds = own->seconds[p];
        json_t *times = time_over_ranks(run, seconds);
        json_object_set(phases, name, json_object_get(times, "max"));
        json_object_set_new(by_phase, name, times);
        working += strcmp(name, "wait") == 0 || strcmp(name, "alltoall") == 0 ? 0 : seconds;
    }
    json_t *work = time_over_ranks(run, working);
    return json_pack("{so so sO so}", "phases", phases, "phase_spread", by_phase, "slowest_node",
                     json_object_get(work, "node"), "work_spread", work);
}

json_t *bf_describe_imbalance(const bf_run *run, const bf_benchmark_case *benchmark)
{
    bf_phases means = {0};
    for (int p = 0; p < bigfft_phase_count(benchmark->plan) && p < BF_REPORTED_PHASES; p++)
        bf_phases_add(&means, bigfft_phase_name(benchmark->plan, p),
                      benchmark->phase_seconds[p] / benchmark->runs);
    return bf_describe_phases(run, &means);
}
