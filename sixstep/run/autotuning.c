#include "sixstep/run/autotuning.h"

#include <omp.h>

/* A search takes as long as 24 of its shortest trials: 8 candidates run one each, then 4 run two,
 * and then 2 run four. */
enum { TRIALS = 3 * BF_TILINGS, MOST_RUNS = 2 * TRIALS };

static bool is_decided(const bf_tuner *tuner)
{
    for (int t = 0; t < tuner->searches; t++)
        if (tuner->search[t].candidates > 1)
            return false;
    return true;
}

bf_status bf_autotune(const bf_problem *problem, const bf_resources *resources, bf_execute *execute,
                      void *state, bf_tuner *tuner, bf_footprint *footprint)
{
    double start = omp_get_wtime();
    void *arrays[BF_SIDES] = {0};
    int64_t usual = tuner->trial_elements;
    bf_status status = BF_OK;
    for (int i = 0; i < footprint->planning_arrays && !status; i++)
        status = bf_array_allocate(resources, footprint, &arrays[i]);
    enum { UNDECIDED, LATE, FAILED, VOTES };
    int any[VOTES] = {[UNDECIDED] = !status};
    for (int run = 0; any[UNDECIDED] && !any[LATE] && !any[FAILED]; run++) {
        double before = omp_get_wtime();
        status = execute(state, arrays[0], arrays[!problem->in_place], &(bf_phases){0});
        double now = omp_get_wtime(), left = resources->plan_seconds - (now - start);
        double runs_left = left / (now - before);
        /* Restart the searches, with trials as long as time allows. */
        if (run == 0 && runs_left > 4) {
            double part = fmin(runs_left / MOST_RUNS, 1);
            *tuner = (bf_tuner){
                .trial_elements = bf_max(usual, (int64_t)(part * (double)footprint->array_length))};
        }
        any[UNDECIDED] = run < MOST_RUNS && (!is_decided(tuner) || (run == 0 && runs_left > 4));
        any[LATE] = runs_left < 1;
        any[FAILED] = status != BF_OK;
        MPI_Allreduce(MPI_IN_PLACE, any, VOTES, MPI_INT, MPI_LOR, resources->team.comm);
    }
    tuner->trial_elements = usual;
    footprint->cut_short = any[UNDECIDED] && any[LATE];
    for (int i = 0; i < BF_SIDES; i++)
        bf_array_free(arrays[i]);
    return status;
}
