#include "sixstep/run/autotuning.h"

#include "core/median.h"
#include "mpi/agree.h"

#include <omp.h>

/* A search takes as long as 24 of its shortest trials: 8 candidates run one each, then 4 run two,
 * and then 2 run four. */
enum { TRIALS = 3 * BF_TILINGS, MOST_RUNS = 2 * TRIALS };

enum { TIMED_RUNS = 3, MOST_VARIANTS = 3, LEAST_OWNERS_FOR_RELAYS = 9 };

/* A rival replaces the usual variant only if it is faster by more than the noise. */
static const double least_gain = 1.03;

static bool is_decided(const bf_tuner *tuner)
{
    for (int t = 0; t < tuner->searches; t++)
        if (tuner->search[t].candidates > 1)
            return false;
    return true;
}

/* Collective. */
static bf_status time_runs(const bf_tunable *subject, void *input, void *output, double *median)
{
    MPI_Comm comm = subject->resources->team.comm;
    double seconds[TIMED_RUNS] = {0};
    bf_status status = BF_OK;
    for (int run = 0; run < TIMED_RUNS && !status; run++) {
        double before = omp_get_wtime();
        status = bf_agree(comm, subject->execute(subject->state, input, output, &(bf_phases){0}));
        seconds[run] = omp_get_wtime() - before;
    }
    bf_allreduce(seconds, TIMED_RUNS, MPI_DOUBLE, MPI_MAX, comm);
    *median = bf_median(seconds, TIMED_RUNS);
    return status;
}

bf_status bf_autotune(const bf_tunable *subject, double time_limit, double *seconds)
{
    const bf_resources *resources = subject->resources;
    bf_footprint *footprint = subject->footprint;
    bf_tuner *tuner = subject->tuner;
    int output = !subject->problem->in_place;
    double start = omp_get_wtime();
    void *arrays[BF_SIDES] = {0};
    int64_t usual = tuner->trial_elements;
    bf_status status = BF_OK;
    for (int i = 0; i < footprint->planning_arrays && !status; i++)
        status = bf_array_allocate(resources, footprint,
                                   footprint->sides_differ ? (bf_side)i : BF_SIDES, &arrays[i]);
    enum { UNDECIDED, LATE, FAILED, VOTES };
    int any[VOTES] = {[UNDECIDED] = !status};
    for (int run = 0; any[UNDECIDED] && !any[LATE] && !any[FAILED]; run++) {
        double before = omp_get_wtime();
        status = subject->execute(subject->state, arrays[0], arrays[output], &(bf_phases){0});
        double now = omp_get_wtime(), left = time_limit - (now - start);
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
        bf_allreduce(any, VOTES, MPI_INT, MPI_LOR, resources->team.comm);
    }
    tuner->trial_elements = usual;
    footprint->cut_short |= any[UNDECIDED] && any[LATE];
    status = bf_agree(resources->team.comm, status);
    if (!status && seconds && !footprint->cut_short)
        status = time_runs(subject, arrays[0], arrays[output], seconds);
    for (int i = 0; i < BF_SIDES; i++)
        bf_array_free(arrays[i]);
    return status;
}

/* Lists the usual variant and then its rivals, and returns their count. Those for messages are for
 * the plan that runs on the library's own arrays, unless that one has a shared ring. */
static int list_variants(const bf_problem *problem, const bf_variant *usual,
                         bf_variant list[MOST_VARIANTS])
{
    const bf_hardware *hardware = &usual->hardware;
    const bf_strategy strategy =
        bf_cpu_strategy(problem, hardware, bf_can_share_arrays(problem), usual->limits);
    int owners = problem->layout->distribution.owners / strategy.group, count = 1;
    bool even = true;
    for (const bf_layout *side = problem->layout; side < problem->layout + BF_SIDES; side++)
        even &= !side->distribution.borders && !side->distribution.boxes;
    for (int i = 0; i < MOST_VARIANTS; i++)
        list[i] = *usual;
    if (!bf_outgrows_caches(problem->layout->distribution.total) || !even)
        return count;
    if (!usual->one_exchange && bf_has_choice_of_sweeps(problem, hardware))
        list[count++].limits.sweeps = usual->limits.sweeps == 2 ? 3 : 2;
    if (owners == 1 || strategy.transport == BF_SHARED_RING)
        return count;
    list[count++].limits.collective = true;
    if (owners >= LEAST_OWNERS_FOR_RELAYS)
        list[count++].limits.hops = strategy.transport == BF_TWO_HOPS ? 1 : 2;
    return count;
}

bool bf_has_rival_variants(const bf_problem *problem, const bf_variant *usual)
{
    bf_variant list[MOST_VARIANTS];
    return list_variants(problem, usual, list) > 1;
}

/* The usual variant may use all of the time, and its rivals get what it leaves. */
bf_status bf_autotune_variants(const bf_tunable *subject, bf_variant usual, bool *has_tilings)
{
    bf_variant list[MOST_VARIANTS];
    int count = list_variants(subject->problem, &usual, list), best = 0, present = 0;
    double end = omp_get_wtime() + subject->resources->plan_seconds, least = INFINITY;
    bf_status status = bf_autotune(subject, subject->resources->plan_seconds, &least);
    bf_tuner best_tuner = *subject->tuner;
    *has_tilings = !subject->footprint->cut_short;
    for (int i = 1; i < count && !status && !subject->footprint->cut_short; i++) {
        double seconds = INFINITY;
        status = subject->take_variant(subject->state, &list[present = i]);
        if (!status)
            status = bf_autotune(subject, end - omp_get_wtime(), &seconds);
        if (status == BF_NO_MEMORY) /* a rival that does not fit has lost */
            status = BF_OK;
        if (least_gain * seconds < least) {
            best = i;
            least = seconds;
            best_tuner = *subject->tuner;
        }
    }
    if (!status && best != present)
        status = subject->take_variant(subject->state, &list[best]);
    *subject->tuner = best_tuner;
    return status;
}
