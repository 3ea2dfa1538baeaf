/* The probes of an array in memory. */
#include "src/job/probe_sums.h"

#include <pthread.h>

static void sum_own_elements(const bf_array_view *array, bf_probe_totals *all)
{
    const bf_local_axes axes = bf_local_axes_of(array);
    bf_probe_sweeps sweeps;
    bf_prepare_probe_sweeps(&sweeps, array, &axes, !axes.is_box);
    int64_t share = bf_probe_span(&sweeps);
    pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
/* There is no reduction clause, because Clang's needs libatomic for long doubles. */
#pragma omp parallel num_threads(array->run->threads)
    {
        bf_probe_totals own = {0};
#pragma omp for schedule(static) nowait
        for (int64_t s = 0; s < bf_ceil_div(array->count, share); s++)
            bf_probe_range(&sweeps, array, bf_part((bf_range){0, array->count}, share, s), &own);
        pthread_mutex_lock(&adding);
        bf_add_probe_totals(all, &own);
        pthread_mutex_unlock(&adding);
    }
}

bf_probes bf_probe(const bf_array_view *array)
{
    bf_probe_sums sums = {0};
    int rank;
    MPI_Comm_rank(array->run->comm, &rank);
    sum_own_elements(array, &sums.totals);
    for (int pick = 0; pick < BF_PICKS; pick++) {
        int64_t index = bf_picked_index(array, pick), local;
        if (index >= 0 && bigfft_locate(array->plan, array->side, index, &local) == rank)
            bf_take_picked(array, pick, local, &sums);
    }
    MPI_Allreduce(MPI_IN_PLACE, sums.number, BF_PROBE_NUMBERS, MPI_LONG_DOUBLE, MPI_SUM,
                  array->run->comm);
    return bf_probes_of_sums(&array->run->problem.shape, array->spectrum, &sums);
}
