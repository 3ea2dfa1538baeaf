#include "sixstep/run/choice.h"

#include "sixstep/plan/model.h"
#include "sixstep/plan/segment_choice.h"

/* Below 2^18 points a rank, measuring the machine takes as long as a hundred transforms. */
enum { WORTHWHILE_BITS = 18 };

/* "soi" must be faster by this factor, because the exact pipeline needs less memory. */
static const double least_gain = 1.03;

const char *bf_choice_veto(const bf_problem *problem, const bf_resources *resources)
{
    if (resources->method == BF_EXACT)
        return "it was asked for";
    if (resources->team.nodes == 1)
        return "one node has no link to spare";
    const char *obstacle = bf_soi_obstacle(problem);
    if (obstacle)
        return obstacle;
    if (problem->in_place)
        return "in place, soi would need over twice the memory";
    if (problem->shape.length[0] / resources->team.ranks < bf_pow2(WORTHWHILE_BITS))
        return "the shares are too small to repay measuring the links";
    if (bf_insists_on_devices(&resources->accel))
        return "devices were asked for, and the model has none";
    if (resources->plan_seconds == 0)
        return "there is no planning time to measure the links in";
    return NULL;
}

static double seconds_of(const bf_local_plan *plan, const bigfft_machine *machine)
{
    bf_phases phases;
    double seconds = 0;
    bf_model(plan, machine, &phases);
    for (int p = 0; p < phases.count; p++)
        seconds += phases.seconds[p];
    return seconds;
}

bool bf_choice_prefers_soi(const bf_local_plan *exact, const bf_local_plan *soi,
                           const bigfft_machine *machine, bf_footprint *footprint)
{
    double exact_seconds = seconds_of(exact, machine), soi_seconds = seconds_of(soi, machine);
    snprintf(footprint->choice, sizeof footprint->choice,
             "with links of %.3g Gbit/s and passes of %.3g GB/s, the model gives the pipeline "
             "%.3g s and soi %.3g s",
             8e-9 * machine->link_rate, 1e-9 * machine->pass_rate, exact_seconds, soi_seconds);
    return least_gain * soi_seconds < exact_seconds;
}
