#include "sixstep/run/choice.h"

#include "mpi/agree.h"
#include "sixstep/plan/planner.h"
#include "sixstep/plan/segment_choice.h"
#include "sixstep/run/machine_probe.h"
#include "sixstep/run/offload_choice.h"

#include <stdlib.h>

enum {
    /* Below 2^18 points a rank, measuring the machine takes as long as a hundred transforms. */
    WORTHWHILE_BITS = 18,
    /* Fewer threads than this do not use up a node's memory bandwidth. */
    THREADS_THAT_FILL_MEMORY = 16,
};

/* The usual plan needs less memory or less arithmetic, so its rival must be faster by this factor.
 */
static const double least_gain = 1.03;

enum { USUAL, RIVAL, VARIANTS };

typedef struct {
    const bf_problem *problem;
    const bf_resources *resources;
    const bigfft_machine *given;
    int64_t array_bytes;

    bool fits; /* the rival does, in memory; otherwise the rest is not set */
    bigfft_machine machine;
    double seconds[VARIANTS];
} comparison;

static double seconds_of(const bf_plan_set *set, const bigfft_machine *machine)
{
    return bf_predict_plan_kind(set, BF_ON_CPU, machine, &(bf_phases){0});
}

/* Collective. The caller's arrays may be yet to come, so the rival's workspace must fit beside two.
 */
static bf_status measure_machine(comparison *self, const bf_plan_set *rival)
{
    const bf_resources *resources = self->resources;
    int64_t arrays = bf_max(resources->planned_arrays, 2) * self->array_bytes;
    self->fits = !bf_team_check_memory(&resources->team,
                                       bf_plan_set_bytes(rival, BF_ON_CPU, BF_ON_CPU) + arrays);
    return self->fits ? bf_probe_machine(self->problem, resources, &self->machine) : BF_OK;
}

/* Makes the plans of both variants, and takes the rival if the model favours it. Ranks on different
 * processors may predict differently, so rank 0 decides. */
static bf_status compare(comparison *self, bf_variant *usual, bf_variant rival)
{
    static const bf_device_selection no_devices;
    MPI_Comm comm = self->resources->team.comm;
    bf_plan_set *sets = calloc(VARIANTS, sizeof *sets);
    bf_status status = sets ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate a plan");
    for (int i = 0; i < VARIANTS && !status; i++)
        status = bf_plan_set_make(&sets[i], self->problem, self->resources, &no_devices,
                                  i == USUAL ? usual : &rival);
    if (self->given) {
        self->machine = *self->given;
        self->fits = true;
    } else if (!(status = bf_agree(comm, status))) {
        status = measure_machine(self, &sets[RIVAL]);
    }
    for (int i = 0; i < VARIANTS && sets; i++) {
        if (!status && self->fits)
            self->seconds[i] = seconds_of(&sets[i], &self->machine);
        bf_plan_set_release(&sets[i]);
    }
    free(sets);
    if (!self->given)
        bf_broadcast(self->seconds, VARIANTS, MPI_DOUBLE, 0, comm);
    if (least_gain * self->seconds[RIVAL] < self->seconds[USUAL])
        *usual = rival;
    return status;
}

/* Returns the reason why this rank takes the exact pipeline without comparing it with "soi", or
 * null if there is none. */
static const char *veto_of(const bf_problem *problem, const bf_resources *resources)
{
    if (resources->method == BF_EXACT)
        return "it was asked for";
    if (resources->team.nodes == 1)
        return "the job is on one node, so the one-exchange algorithm soi has no network traffic "
               "to save";
    const char *obstacle = bf_soi_obstacle(problem);
    if (obstacle)
        return obstacle;
    if (problem->in_place)
        return "in place, the one-exchange algorithm soi would need over twice the memory";
    if (problem->shape.length[0] / resources->team.ranks < bf_pow2(WORTHWHILE_BITS))
        return "each rank has too little data to repay timing the network, which the choice of the "
               "one-exchange algorithm soi needs";
    if (bf_insists_on_devices(&resources->accel))
        return "accelerators were asked for, and bigfft cannot predict whether the one-exchange "
               "algorithm soi would be faster with them";
    if (resources->plan_seconds == 0)
        return "there is no planning time for timing the network, which the choice of the "
               "one-exchange algorithm soi needs";
    return NULL;
}

static bf_status choose_algorithm(comparison *self, bf_variant *variant, char *reason, size_t room)
{
    const char *veto = veto_of(self->problem, self->resources);
    int vetoed = veto != NULL;
    if (!self->given)
        bf_allreduce(&vetoed, 1, MPI_INT, MPI_LOR, self->resources->team.comm);
    snprintf(reason, room, "%s", veto ? veto : "another rank asked for it, or for accelerators");
    if (vetoed)
        return BF_OK;
    bf_variant soi = *variant;
    soi.one_exchange = true;
    bf_status status = compare(self, variant, soi);
    if (self->fits)
        snprintf(reason, room,
                 "with a network of %.3g Gbit/s per node and local FFTs at %.3g GB/s, the "
                 "predicted time is %.3g s for the usual algorithm, pipeline, and %.3g s for the "
                 "one-exchange algorithm soi",
                 8e-9 * self->machine.link_rate, 1e-9 * self->machine.pass_rate,
                 self->seconds[USUAL], self->seconds[RIVAL]);
    else
        snprintf(reason, room, "the one-exchange algorithm soi would not fit in memory");
    return status;
}

bf_status bf_choose_variant(const bf_problem *problem, const bf_resources *resources,
                            const bigfft_machine *given, bf_variant *variant,
                            bf_footprint *footprint)
{
    const bf_hardware *hardware = &variant->hardware;
    comparison self = {.problem = problem,
                       .resources = resources,
                       .given = given,
                       .array_bytes = footprint->array_bytes};
    if (resources->method == BF_ONE_EXCHANGE) {
        const char *need = bf_soi_obstacle(problem);
        variant->one_exchange = true;
        return need ? bf_fail(BF_UNSUPPORTED, "%s; use the algorithm auto or pipeline", need)
                    : BF_OK;
    }
    bf_status status =
        choose_algorithm(&self, variant, footprint->choice, sizeof footprint->choice);
    if (status || variant->limits.sweeps || resources->plan_seconds == 0 ||
        hardware->threads * hardware->node_ranks < THREADS_THAT_FILL_MEMORY ||
        !bf_has_choice_of_sweeps(problem, hardware))
        return status;
    bf_variant two_sweeps = *variant;
    two_sweeps.limits.sweeps = 2;
    return compare(&self, variant, two_sweeps);
}
