/* While a stage's chunks travel, a node computes, copies and serves MPI. So the stage takes the
 * longer of the host's time and the link's, and one chunk of the shorter to fill the pipe. The
 * network is taken to have full bisection bandwidth. */
#include "sixstep/plan/model.h"

#include "core/region.h"

#include <math.h>

typedef struct {
    const bf_plan *plan;
    const bigfft_machine *machine;
    bf_phases *phases;
    int node_ranks;
    double node_bytes; /* for each element of rank 0 */
} model;

typedef struct {
    double host, link;
} load;

static double pass_seconds(const model *self, const bf_stage *stage)
{
    bf_pass portion = bf_plan_portion(self->plan, stage, 0);
    double bytes = (double)bf_pass_elements(&portion) * self->node_bytes;
    double seconds = bytes * bf_pass_weight(&portion) / self->machine->pass_rate;
    bf_phases_add(self->phases, stage->name, seconds);
    return seconds;
}

/* What a holder has of one rank's portion; of a cyclic array, on average. */
static int64_t held(const model *self, const bf_stage *stage, bf_side side, int rank, int holder)
{
    bf_shares shares = stage->place[side].shares;
    bf_pass portion = bf_plan_portion(self->plan, stage, rank);
    bf_region region = bf_region_of(&portion, side);
    if (shares.cyclic)
        return bf_pass_elements(&portion) / shares.holders;
    return bf_region_held(&region, shares, holder);
}

static void add_exchange(const model *self, const bf_stage *stage, bf_side side, load *total)
{
    const bf_plan_request *request = &self->plan->request;
    const bigfft_machine *machine = self->machine;
    int64_t near = 0, far = 0, messages = 0;
    for (int holder = 1; holder < bf_plan_holders(request); holder++) {
        int partner = holder * request->group;
        int64_t sent = side == BF_SOURCE ? held(self, stage, side, partner, 0)
                                         : held(self, stage, side, 0, holder);
        *(partner < self->node_ranks ? &near : &far) += sent;
        messages += sent ? stage->chunks : 0;
    }
    bf_pass portion = bf_plan_portion(self->plan, stage, 0);
    int64_t copied = bf_pass_elements(&portion) * (1 + stage->place[side].shares.cyclic) + near;
    double copying = (double)copied * self->node_bytes / machine->copy_rate;
    double serving = (double)far * self->node_bytes / machine->message_rate +
                     (far ? (double)messages * machine->latency : 0);
    bf_phases_add(self->phases, "copy", copying);
    bf_phases_add(self->phases, "wait", serving);
    self->phases->sent_bytes += (near + far) * bf_element_bytes(request->precision);
    self->phases->sent_messages += messages;
    total->host += copying + serving;
    total->link += (double)far * self->node_bytes / machine->link_rate;
}

void bf_model(const bf_plan *plan, const bigfft_machine *machine, bf_phases *phases)
{
    int node_ranks = (int)bf_min(machine->ranks, machine->ranks_per_node);
    const model self = {plan, machine, phases, node_ranks,
                        (double)(node_ranks * bf_element_bytes(plan->request.precision))};
    *phases = (bf_phases){.exchanges = bf_plan_exchanges(plan)};
    load together = {0};
    for (const bf_stage *stage = plan->stage, *end = stage + plan->stages; stage < end; stage++) {
        bool travels = false;
        for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
            if (stage->place[side].route != BF_DIRECT) {
                add_exchange(&self, stage, side, &together);
                travels = true;
            }
        }
        /* A stage beside one that travels is hidden but for one wave. */
        bool feeds = stage + 1 < end && stage[1].chained;
        double hidden = travels || feeds || stage->chained ? 1 : 1 - 1 / (double)stage->waves;
        together.host += pass_seconds(&self, stage) * hidden;
        if (feeds || (stage + 1 < end && stage[1].trails))
            continue;
        bf_phases_add(phases, "wait",
                      fmax(together.link - together.host, 0) +
                          fmin(together.link, together.host) / (double)stage->chunks);
        together = (load){0};
    }
}
