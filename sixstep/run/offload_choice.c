#include "sixstep/run/offload_choice.h"

#include "sixstep/plan/model.h"

bigfft_machine bf_measured_machine(const bf_plan_set *set)
{
    const bf_engine_pool *pool = &set->engines;
    const bf_device_use *use = &pool->use;
    const bf_team *team = &pool->resources->team;
    const bf_local_plan *local = use->measured_plan;
    double bytes = team->node_ranks * (double)bf_element_bytes(local->plan->problem.precision);
    double copy_rate = bytes * bf_host_copies(&local->plan->step[use->measured_step]) /
                       fmax(use->host_seconds, 1e-15);
    bigfft_machine machine = {.ranks = team->ranks,
                              .ranks_per_node = team->node_ranks,
                              .pass_rate = copy_rate,
                              .copy_rate = copy_rate,
                              .message_rate = INFINITY,
                              .link_rate = INFINITY,
                              .gpus_per_node = use->devices * team->node_ranks,
                              .gpu_rate = use->memory_rate,
                              .bus_rate = use->bus_rate};
    /* A pass's time depends on the ratio of the two rates too, so a second step refines the first.
     */
    for (int step = 0; step < 2; step++)
        machine.pass_rate *=
            bytes *
            bf_seconds_a_byte(local, use->measured_step, &pool->config.processor, &machine) /
            fmax(use->cpu_seconds, 1e-15);
    return machine;
}

double bf_predict_plan_kind(const bf_plan_set *set, bf_plan_kind kind,
                            const bigfft_machine *machine, bf_phases *phases)
{
    double seconds = 0;
    bf_model(bf_plan_set_choose(set, kind, true), &set->engines.config.processor, machine, phases);
    for (int p = 0; p < phases->count; p++)
        seconds += phases->seconds[p];
    return seconds;
}

bf_plan_kind bf_choose_plan_kind(const bf_plan_set *set, const bigfft_machine *machine,
                                 bool optional)
{
    bf_phases phases;
    bf_plan_kind best = BF_ON_CPU;
    double least = optional ? 0.9 * bf_predict_plan_kind(set, best, machine, &phases) : INFINITY;
    for (bf_plan_kind kind = BF_IN_BLOCKS; kind <= bf_last_plan_kind(set); kind++) {
        double seconds = bf_predict_plan_kind(set, kind, machine, &phases);
        if (seconds < least) {
            least = seconds;
            best = kind;
        }
    }
    return best;
}
